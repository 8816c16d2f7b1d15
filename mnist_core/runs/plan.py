"""Settings applied to a data set: the network, the steps, and what is measured at each."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.dataset import Dataset
from mnist_core.data.summary import DataSummary, summary_of
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Floats
from mnist_core.network.layers import Layers, count_parameters
from mnist_core.settings.settings import Settings

WARM_UP_FRACTION = 0.15
FEWEST_CHECKS, MOST_CHECKS_PER_EPOCH = 8, 4
FEWEST_POINTS = 20
MOST_EPOCHS_REPLAYED_IN_FULL = 10


@dataclass(frozen=True)
class Plan:
    """One press of Train or Train more. Batches are counted from the first Train."""

    settings: Settings
    data: DataSummary
    train_size: int
    """How many different images the network learns from."""
    start: int = 0
    finishes_epoch_first: bool = False
    """Whether the rest of an epoch that Stop broke off comes before its own, or is their first."""

    @cached_property
    def layers(self) -> Layers:
        return self.settings.layers(len(self.data.classes))

    @property
    def parameters(self) -> int:
        return count_parameters(self.layers)

    @property
    def validation_size(self) -> int:
        return validation_size(self.settings, self.data.train_count)

    @property
    def epoch_size(self) -> int:
        return self.train_size * self.settings.copies

    @property
    def batch_size(self) -> int:
        return min(self.settings.batch_size, self.epoch_size)

    @property
    def batches_per_epoch(self) -> int:
        return ceil(self.epoch_size / self.settings.batch_size)

    @property
    def end(self) -> int:
        epochs_before = self.start // self.batches_per_epoch + self.finishes_epoch_first
        return (epochs_before + self.settings.epochs) * self.batches_per_epoch

    @cached_property
    def early_snapshots(self) -> set[int]:
        """Batches 1, 2, 4, 8… of the first epoch, where most of the learning happens."""
        return {2**power for power in range((self.batches_per_epoch - 1).bit_length())}

    @cached_property
    def frames(self) -> set[int]:
        """The batches that the replay shows before the end. A long run's are epochs 1, 2, 4, 8…"""
        per_epoch = self.batches_per_epoch
        ends = list(range((self.start // per_epoch + 1) * per_epoch, self.end, per_epoch))
        if self.settings.epochs > MOST_EPOCHS_REPLAYED_IN_FULL:
            ends = [ends[2**power - 1] for power in range(len(ends).bit_length())]
        return {self.start, *(each for each in self.early_snapshots if each > self.start), *ends}

    @cached_property
    def validation_batches(self) -> set[int]:
        """Every snapshot and, in a short run, more. Checking must not outlast training."""
        if not self.validation_size:
            return set()
        affordable = self.epoch_size // self.validation_size
        wanted = min(ceil(FEWEST_CHECKS / self.settings.epochs), MOST_CHECKS_PER_EPOCH)
        return self._evenly_spaced(max(min(wanted, affordable), 1)) | self.early_snapshots

    @cached_property
    def point_batches(self) -> set[int]:
        """The batches after which the curves gain a point."""
        per_quarter = ceil(FEWEST_POINTS / (4 * self.settings.epochs))
        evenly_spaced = self._evenly_spaced(4 * per_quarter)
        # A point that stood for only a batch or two would be a spike in the curve.
        near = self.batches_per_epoch / (4 * per_quarter) / 4
        crowded = {
            batch
            for batch in evenly_spaced
            if batch < self.batches_per_epoch
            and any(abs(batch - snapshot) < near for snapshot in self.early_snapshots)
        }
        return evenly_spaced - crowded | self.validation_batches | self.early_snapshots

    @property
    def schedule_lengths(self) -> tuple[int, int]:
        """The steps of warm-up, and of decay."""
        warm_up = int((self.end - self.start) * WARM_UP_FRACTION)
        return warm_up, self.end - self.start - warm_up

    def learning_rates(self, first: int, last: int) -> Floats:
        """The rate for each of these batches. `cosine` is Keras's `CosineDecay` with warm-up."""
        step = np.arange(first, last) - self.start
        match self.settings.schedule:
            case "constant":
                factors = np.ones(len(step))
            case "cosine":
                warm_up, decay = self.schedule_lengths
                falling = (1 + np.cos(np.pi * (step - warm_up) / decay)) / 2
                factors = np.where(step < warm_up, step / max(warm_up, 1), falling)
            case unknown:
                raise NotImplementedError(f"There is no formula for the schedule {unknown}.")
        return (self.settings.learning_rate * factors).astype(np.float32)

    def _evenly_spaced(self, per_epoch: int) -> set[int]:
        batches = self.batches_per_epoch
        marks = range(1, self.end // batches * per_epoch + 1)
        return {ceil(mark * batches / per_epoch) for mark in marks}


def plan_for(settings: Settings, data: Dataset) -> Plan:
    if settings.early_stopping and not settings.validation_split:
        raise DigitLabError(
            "Early stopping needs validation images. Set a validation split above 0."
        )
    train_size = len(training_indices(settings, data))
    if not train_size:
        raise DigitLabError("Those settings leave no images to train on.")
    return Plan(settings.changed(data=data.name), summary_of(data), train_size)


def validation_size(settings: Settings, available: int) -> int:
    split = settings.validation_split
    return max(round(available * split), 1) if split else 0


def training_indices(settings: Settings, data: Dataset) -> NDArray[np.intp]:
    """Which images are learned from: the first ones, less what a rare class loses."""
    count = len(data.train) - validation_size(settings, len(data.train))
    indices = np.arange(min(settings.train_images, count))
    if settings.rare in data.classes:
        of_rare_class = np.flatnonzero(
            data.train.labels[indices] == data.classes.index(settings.rare)
        )
        return np.delete(indices, of_rare_class[settings.rare_images :])
    if settings.rare.lower() not in ("", "none"):
        raise DigitLabError(
            f"The rare class must be one of the data's, such as {data.classes[-1]}, but got "
            f"{settings.rare[:40]}."
        )
    return indices
