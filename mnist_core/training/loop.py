"""The training loop. To callbacks it looks like `model.fit` with `steps_per_execution`."""

import time
from bisect import bisect_right
from collections.abc import Sequence

import numpy as np

from mnist_core.data.dataset import Dataset
from mnist_core.images.pixels import Floats
from mnist_core.runs.plan import Plan
from mnist_core.training.feed import Feed
from mnist_core.training.framework import keras
from mnist_core.training.scoring import Score, Scorer, score
from mnist_core.training.steps import Stepper, StoppedMidStep

SECONDS_PER_CALL = 0.15  # So that progress shows, and Stop is noticed, this often.

Logs = dict[str, float]


class Loop:
    def __init__(
        self,
        stepper: Stepper,
        scorer: Scorer,
        plan: Plan,
        data: Dataset,
        callbacks: Sequence[keras.callbacks.Callback],
        every_batch: bool = False,
    ) -> None:
        self.stepper, self.model, self.plan = stepper, stepper.model, plan
        self.scorer = scorer
        self.feed, self.validation = Feed(plan, data), data.held_out(plan.validation_size)
        self.rate = LearningRate(self.model.optimizer, plan)
        self.callbacks = keras.callbacks.CallbackList(
            list(callbacks),
            add_history=True,
            model=self.model,
            verbose=0,
            epochs=plan.end // plan.batches_per_epoch,
            steps=plan.batches_per_epoch,
        )
        self.points = sorted(plan.point_batches)
        self.every_batch = every_batch or stepper.is_in_pieces
        self.batches_per_call = 1
        self.last_check: dict[int, Score] = {}
        """The latest validation, by its batch."""

    def fit(self, batch: int) -> None:
        """Train from `batch` to the end of the plan, or until a callback sets `stop_training`."""
        per_epoch = self.plan.batches_per_epoch
        logs: Logs = {}
        self.model.stop_training = False
        self.callbacks.on_train_begin()
        # This is how `BackupAndRestore` tells `fit` where to go on.
        batch = max(batch, (getattr(self.model, "_initial_epoch", None) or 0) * per_epoch)
        self.rate.begin(batch)
        while batch < self.plan.end and not self.model.stop_training:
            epoch = batch // per_epoch
            self.rate.show(batch)
            self.callbacks.on_epoch_begin(epoch)
            batch, logs = self.train_epoch(batch, epoch * per_epoch)
            if not logs:
                break  # It was stopped before the end of its first step.
            if "val_loss" not in logs:
                logs |= self.validate(batch)
            self.callbacks.on_epoch_end(epoch, logs)
        self.callbacks.on_train_end(logs)
        self.rate.end()

    def train_epoch(self, batch: int, opening: int) -> tuple[int, Logs]:
        closing, means = opening + self.plan.batches_per_epoch, Means()
        logs: Logs = {}
        while True:
            self.callbacks.on_train_batch_begin(batch - opening)
            until = self.end_of_call(batch)
            try:
                logs = means.including(self.train_batches(batch, until))
            except StoppedMidStep:
                self.model.stop_training = True
                return batch, logs
            if until in self.plan.validation_batches and until < closing:
                logs |= self.validate(until)
            self.callbacks.on_train_batch_end(until - opening - 1, dict(logs))
            batch = until
            if batch == closing or self.model.stop_training:
                return batch, logs

    def end_of_call(self, batch: int) -> int:
        next_point = self.points[bisect_right(self.points, batch)]
        return min(batch + self.batches_per_call, next_point, self.feed.block_end(batch))

    def train_batches(self, first: int, last: int) -> Score:
        examples, began = self.feed.batches(first, last), time.perf_counter()
        target_rows = smoothed(self.stepper.classes, self.plan.settings.label_smoothing)
        targets = target_rows[examples.labels]
        logits = self.stepper.train(examples.images, targets, self.rate.take(first, last))
        if not self.every_batch:
            batches_per_second = (last - first) / (time.perf_counter() - began)
            self.batches_per_call = max(int(SECONDS_PER_CALL * batches_per_second), 1)
        return score(logits, examples.labels)

    def validate(self, batch: int) -> Logs:
        if not self.validation:
            return {}
        self.callbacks.on_test_begin()
        if not (checked := self.scorer.evaluate(self.validation)):
            return {}
        self.last_check = {batch: checked}
        self.callbacks.on_test_end({"accuracy": checked.accuracy, "loss": checked.loss})
        return {"val_accuracy": checked.accuracy, "val_loss": checked.loss}


class Means:
    """Accuracy and loss since the epoch began."""

    def __init__(self) -> None:
        self.hits, self.loss, self.images = 0, 0.0, 0

    def including(self, more: Score) -> Logs:
        self.hits += int(more.hits.sum())
        self.loss += float(more.losses.sum())
        self.images += len(more.hits)
        return {"accuracy": self.hits / self.images, "loss": self.loss / self.images}


class LearningRate:
    """Keeps the optimiser's rate on the plan's schedule, until a callback sets its own."""

    def __init__(self, optimizer: keras.Optimizer, plan: Plan) -> None:
        self.variable, self.plan = optimizer.learning_rate, plan
        self.last_shown = self.variable.numpy()

    def begin(self, batch: int) -> None:
        """A restored backup brings the schedule's own rate, which is not a callback's choice."""
        if self.variable.numpy() == self.plan.learning_rates(batch, batch + 1)[0]:
            self.last_shown = self.variable.numpy()

    def take(self, first: int, last: int) -> Floats:
        """The rates for these batches. Callbacks then see the rate for the next."""
        if self._is_scheduled():
            self.show(last)
            return self.plan.learning_rates(first, last)
        return np.full(last - first, self.variable.numpy(), np.float32)

    def show(self, batch: int) -> None:
        if self._is_scheduled():
            self.variable.assign(self.plan.learning_rates(batch, batch + 1)[0])
            self.last_shown = self.variable.numpy()

    def end(self) -> None:
        """A schedule ends at zero, at which the saved model could never learn again."""
        if self._is_scheduled():
            self.variable.assign(self.plan.settings.learning_rate)

    def _is_scheduled(self) -> bool:
        return (
            self.plan.settings.schedule != "constant" and self.variable.numpy() == self.last_shown
        )


def smoothed(classes: int, smoothing: float) -> Floats:
    """A row for each label: one-hot, with the smoothing spread over all classes."""
    return (np.eye(classes) * (1 - smoothing) + smoothing / classes).astype(np.float32)


def watches_batches(callback: keras.callbacks.Callback) -> bool:
    """Whether the callback expects to hear of every batch, as it would from plain `fit`."""
    hooks = ("on_batch_begin", "on_batch_end", "on_train_batch_begin", "on_train_batch_end")
    stock = keras.callbacks.Callback
    return any(
        getattr(getattr(callback, hook), "__func__", None) is not getattr(stock, hook)
        for hook in hooks
    )
