"""The Keras callback that feeds the live curves, keeps snapshots and stops early."""

from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from mnist_core.runs.divergence import LARGEST_LOSS, LARGEST_WEIGHT, explanation, has_collapsed
from mnist_core.runs.record import Checkpoint, Point, Record, Update
from mnist_core.training.clock import Clock
from mnist_core.training.framework import keras
from mnist_core.training.loop import Logs

OVERFLOW = "Its numbers grew too large to work with."
COLLAPSE = "The loss shot up, and now the network does about as well as guessing."


class SetAside(Exception):
    """The run gives up its memory for now. It goes on exactly, from its latest snapshot."""


class Recorder(keras.callbacks.Callback):
    """Adds to a run's record as it trains, and reports each change."""

    def __init__(
        self,
        record: Record,
        checkpoints: Mapping[int, Checkpoint],
        report: Callable[[Update], None],
        clock: Clock,
        should_make_room: Callable[[], bool],
    ) -> None:
        super().__init__()
        self.record, self.plan = replace(record, status="training"), record.plan
        self.report, self.clock, self.should_make_room = report, clock, should_make_room
        self.weights = {batch: each.weights for batch, each in checkpoints.items()}
        """Those that early stopping may go back to."""
        self.pace_since: tuple[int, float] | None = None
        self.has_stopped_early = False

    def on_train_begin(self, logs: Logs | None = None) -> None:
        self.publish(snapshot=not self.record.snapshots)

    def on_epoch_begin(self, epoch: int, logs: Logs | None = None) -> None:
        self.opening = epoch * self.plan.batches_per_epoch
        self.images_before = self.record.images_at(max(self.record.batches, self.opening))
        self.totals = -np.array(self.record.since_point or (0, 0, 0), float)

    def on_train_batch_end(self, batch: int, logs: Logs) -> None:
        self.advance(self.opening + batch + 1)
        if self.clock.asked_to_stop() or not logs["loss"] < LARGEST_LOSS:
            self.model.stop_training = True
        if self.model.stop_training or batch + 1 == self.plan.batches_per_epoch:
            return  # `on_epoch_end` comes next, with validation figures.
        if self.record.batches in self.plan.point_batches:
            self.add_point(logs)
        self.publish(snapshot=self.record.batches in self.plan.early_snapshots)
        self.make_room_if_asked(logs)

    def on_epoch_end(self, epoch: int, logs: Logs) -> None:
        if self.record.status == "training":
            self.add_point(logs)
        has_usable_weights = self.record.status == "training"
        if has_usable_weights and has_collapsed(self.record):
            self.diverge(COLLAPSE)
        self.publish(snapshot=has_usable_weights)
        if (best := self.record.best_so_far) is not None:
            waited = self.record.epoch_at(self.record.batches - best)
            self.has_stopped_early = waited >= self.plan.settings.early_stopping
        if self.has_stopped_early or self.clock.asked_to_stop():
            self.model.stop_training = True
        if self.record.batches < self.plan.end:
            self.make_room_if_asked(logs)

    def on_train_end(self, logs: Logs | None = None) -> None:
        if self.record.status == "training":
            if self.record.since_point:  # It was set aside, and stopped before it could go on.
                self.plot(*self.record.since_point)
            is_done = self.record.batches == self.plan.end or self.has_stopped_early
            ended = replace(self.record, status="finished" if is_done else "stopped")
            self.record = replace(ended, best=ended.best_so_far, since_point=())
            if self.record.best not in (None, self.record.batches):
                self.model.set_weights(self.weights[self.record.kept])

    def advance(self, batches: int) -> None:
        """The first call includes tracing, so the pace is measured from its end."""
        seconds = self.clock.seconds
        self.pace_since = self.pace_since or (batches, seconds)
        pace = (seconds - self.pace_since[1]) / max(batches - self.pace_since[0], 1)
        self.record = replace(self.record, batches=batches, seconds_per_batch=pace, since_point=())

    def totals_since_point(self, logs: Logs) -> tuple[float, ...]:
        """Loss, hits and images. Keras gives only means, and since the epoch began."""
        seen = self.record.images_at(self.record.batches) - self.images_before
        return tuple((np.array([logs["loss"], logs["accuracy"], 1]) * seen - self.totals).tolist())

    def add_point(self, logs: Logs) -> None:
        if not (logs["loss"] < LARGEST_LOSS and logs.get("val_loss", 0) < LARGEST_LOSS):
            self.diverge(OVERFLOW)
            return
        loss, hits, images = self.totals_since_point(logs)
        self.totals += loss, hits, images
        self.plot(loss, hits, images)
        if "val_loss" in logs:
            checked = logs["val_loss"], logs["val_accuracy"]
            self.record = self.record.with_validation(self.record.batches, *checked)

    def plot(self, loss: float, hits: float, images: float) -> None:
        if images:
            point = Point(self.record.batches, round(loss / images, 6), round(hits / images, 6))
            self.record = replace(self.record, points=(*self.record.points, point))

    def make_room_if_asked(self, logs: Logs) -> None:
        if self.should_make_room() and not self.model.stop_training:
            self.publish(snapshot=True)
            if self.record.status == "training":
                self.record = replace(self.record, since_point=self.totals_since_point(logs))
                raise SetAside

    def publish(self, snapshot: bool) -> None:
        is_new = self.record.batches not in self.record.snapshots[-1:]
        checkpoint = self.take_snapshot() if snapshot and is_new else None
        self.record = replace(self.record, seconds=self.clock.seconds)
        # Only the scored record ends a run.
        self.report(Update(replace(self.record, status="training"), checkpoint))

    def take_snapshot(self) -> Checkpoint | None:
        weights = tuple(self.model.get_weights())
        if not all(np.abs(part).max() < LARGEST_WEIGHT for part in weights):
            self.diverge(OVERFLOW)
            return None
        self.record = self.record.with_snapshot()
        self.weights[self.record.batches] = weights
        best = self.record.best_so_far
        self.weights = {} if best is None else {best: self.weights[best]}
        return Checkpoint(weights, tuple(each.numpy() for each in self.model.optimizer.variables))

    def diverge(self, symptom: str) -> None:
        message = explanation(self.plan.settings, symptom)
        self.record = replace(self.record, status="diverged", message=message)
        self.model.stop_training = True
