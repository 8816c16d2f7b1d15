"""The Keras callback that feeds the live curves and keeps snapshots."""

import math
import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mnist_core.runs import plan
from mnist_core.runs.record import Checkpoint, Point, Record, Update
from mnist_core.training.framework import keras

LARGEST_LOSS = 1e6
LARGEST_WEIGHT = 1e4
Logs = dict[str, float]


class Recorder(keras.callbacks.Callback):
    """Adds to a run's record as it trains, and reports each change."""

    def __init__(
        self, record: Record, report: Callable[[Update], None], should_stop: Callable[[], bool]
    ) -> None:
        super().__init__()
        self.record = replace(record.unscored(), status="training")
        self.report, self.should_stop = report, should_stop
        self.points = plan.point_batches(record.stages[-1])
        self.early_snapshots = plan.early_snapshots(record.settings)
        self.clock_zero = time.perf_counter() - record.seconds
        self.after_tracing: tuple[int, float] | None = None

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.publish(snapshot=not self.record.snapshots)

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self.opening = epoch * self.params["steps"]
        self.images_before = self.record.images_at(self.record.batches)
        self.totals = np.zeros(3)

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        batches, seconds = self.opening + batch + 1, time.perf_counter() - self.clock_zero
        since, then = self.after_tracing = self.after_tracing or (batches, seconds)
        pace = (seconds - then) / max(batches - since, 1)
        self.record = replace(self.record, batches=batches, seconds_per_batch=pace)
        if self.should_stop() or not logs["loss"] < LARGEST_LOSS:
            self.model.stop_training = True
        if self.model.stop_training or batch + 1 == self.params["steps"]:
            return  # `on_epoch_end` comes next, with validation figures.
        if batches in self.points:
            self.add_point(logs)
        self.publish(snapshot=batches in self.early_snapshots)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self.record.status == "training":
            self.add_point(logs)
        if self.record.status == "training" and has_collapsed(self.record):
            self.diverge("The loss shot up, and now the network does no better than guessing.")
            self.publish(snapshot=True)
        else:
            self.publish(snapshot=self.record.status == "training")

    def add_point(self, logs: Logs) -> None:
        """Keras gives means since the epoch began. A point needs those since the last point."""
        if not all(math.isfinite(value) and value < LARGEST_LOSS for value in logs.values()):
            self.blow_up()
            return
        seen = self.record.images_at(self.record.batches) - self.images_before
        totals = np.array([logs["loss"], logs["accuracy"], 1]) * seen
        loss, hits, images = (totals - self.totals).tolist()
        self.totals = totals
        point = Point(
            self.record.batches,
            round(loss / images, 6),
            round(hits / images, 6),
            *(round(logs[name], 6) for name in ("val_loss", "val_accuracy") if name in logs),
        )
        self.record = replace(self.record, points=(*self.record.points, point))

    def publish(self, snapshot: bool) -> None:
        checkpoint = None
        if snapshot:
            weights = tuple(self.model.get_weights())
            if all(np.abs(part).max() < LARGEST_WEIGHT for part in weights):
                state = tuple(variable.numpy() for variable in self.model.optimizer.variables)
                checkpoint = Checkpoint(weights, state)
                snapshots = (*self.record.snapshots, self.record.batches)
                self.record = replace(self.record, snapshots=snapshots)
            else:
                self.blow_up()
        self.record = replace(self.record, seconds=time.perf_counter() - self.clock_zero)
        self.report(Update(self.record, checkpoint))

    def blow_up(self) -> None:
        self.diverge("Its numbers grew too large to work with.")

    def diverge(self, symptom: str) -> None:
        settings = self.record.settings
        hint = f"Try a learning rate of {min(settings.learning_rate / 10, 0.01):g} or less."
        if not settings.divide_by_255:
            hint = "Try dividing the pixels by 255, or a lower learning rate."
        message = f"Training diverged: its steps were so big that they overshot. {symptom} {hint}"
        self.record = replace(self.record, status="diverged", message=message)
        self.model.stop_training = True


def has_collapsed(record: Record) -> bool:
    """Not all divergence overflows: often the loss spikes, and then every unit is dead."""
    had_its_chance = record.batches >= min(100, record.stages[-1].end)
    guessing = record.history["accuracy"][-1] < 0.2 or record.points[-1].accuracy < 0.13
    worst = max(point.loss for point in record.points)
    return had_its_chance and guessing and worst > 1.5 * max(record.points[0].loss, math.log(10))
