"""The Keras callback that feeds the live curves and keeps snapshots."""

import time
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from mnist_core.runs.divergence import LARGEST_LOSS, LARGEST_WEIGHT, explanation, has_collapsed
from mnist_core.runs.record import Checkpoint, Point, Record, Update
from mnist_core.training.framework import keras
from mnist_core.training.loop import Logs

OVERFLOW = "Its numbers grew too large to work with."
COLLAPSE = "The loss shot up, and now the network does about as well as guessing."


class Recorder(keras.callbacks.Callback):
    """Adds to a run's record as it trains, and reports each change."""

    def __init__(
        self, record: Record, report: Callable[[Update], None], should_stop: Callable[[], bool]
    ) -> None:
        super().__init__()
        self.record, self.plan = replace(record, status="training"), record.plan
        self.report, self.should_stop = report, should_stop
        self.clock_zero = time.perf_counter() - record.seconds
        self.pace_since: tuple[int, float] | None = None

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.publish(snapshot=not self.record.snapshots)

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self.opening = epoch * self.plan.batches_per_epoch
        self.images_before = self.record.images_at(max(self.record.batches, self.opening))
        self.totals = np.zeros(3)

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        self.advance(self.opening + batch + 1)
        if self.asked_to_stop() or not logs["loss"] < LARGEST_LOSS:
            self.model.stop_training = True
        if self.model.stop_training or batch + 1 == self.plan.batches_per_epoch:
            return  # `on_epoch_end` comes next, with validation figures.
        if self.record.batches in self.plan.point_batches:
            self.add_point(logs)
        self.publish(snapshot=self.record.batches in self.plan.early_snapshots)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self.record.status == "training":
            self.add_point(logs)
        has_usable_weights = self.record.status == "training"
        if has_usable_weights and has_collapsed(self.record):
            self.diverge(COLLAPSE)
        self.publish(snapshot=has_usable_weights)

    def advance(self, batches: int) -> None:
        """The first call includes tracing, so the pace is measured from its end."""
        seconds = time.perf_counter() - self.clock_zero
        self.pace_since = self.pace_since or (batches, seconds)
        pace = (seconds - self.pace_since[1]) / max(batches - self.pace_since[0], 1)
        self.record = replace(self.record, batches=batches, seconds_per_batch=pace)

    def asked_to_stop(self) -> bool:
        """The question blocks while it is someone else's turn, which is not training time."""
        began = time.perf_counter()
        answer = self.should_stop()
        self.clock_zero += time.perf_counter() - began
        return answer

    def add_point(self, logs: Logs) -> None:
        """Keras gives means since the epoch began. A point needs those since the last point."""
        if not (logs["loss"] < LARGEST_LOSS and logs.get("val_loss", 0) < LARGEST_LOSS):
            self.diverge(OVERFLOW)
            return
        seen = self.record.images_at(self.record.batches) - self.images_before
        totals = np.array([logs["loss"], logs["accuracy"], 1]) * seen
        loss, hits, images = (totals - self.totals).tolist()
        if images:
            self.totals = totals
            checked = [logs[name] for name in ("val_loss", "val_accuracy") if name in logs]
            figures = (round(figure, 6) for figure in (loss / images, hits / images, *checked))
            point = Point(self.record.batches, *figures)
            self.record = replace(self.record, points=(*self.record.points, point))

    def publish(self, snapshot: bool) -> None:
        is_new = self.record.batches not in self.record.snapshots[-1:]
        checkpoint = self.take_snapshot() if snapshot and is_new else None
        self.record = replace(self.record, seconds=time.perf_counter() - self.clock_zero)
        # Only the scored record ends a run.
        self.report(Update(replace(self.record, status="training"), checkpoint))

    def take_snapshot(self) -> Checkpoint | None:
        weights = tuple(self.model.get_weights())
        if not all(np.abs(part).max() < LARGEST_WEIGHT for part in weights):
            self.diverge(OVERFLOW)
            return None
        self.record = replace(self.record, snapshots=(*self.record.snapshots, self.record.batches))
        return Checkpoint(weights, tuple(each.numpy() for each in self.model.optimizer.variables))

    def diverge(self, symptom: str) -> None:
        message = explanation(self.plan.settings, symptom)
        self.record = replace(self.record, status="diverged", message=message)
        self.model.stop_training = True
