"""What is known about one training: its settings, curves and result."""

import base64
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Floats
from mnist_core.settings.settings import RULES, Settings

Status = Literal["waiting", "training", "finished", "stopped", "diverged", "failed"]

CHANGEABLE = ("epochs", "dropout", "learning_rate", "schedule")
"""The settings that may differ when a run is trained more."""


class Point(NamedTuple):
    """Training figures since the point before, and validation figures at this moment."""

    batch: int
    loss: float
    accuracy: float
    val_loss: float | None = None
    val_accuracy: float | None = None


@dataclass(frozen=True)
class Stage:
    """One press of Train or Train more. Batches are counted from the start of the run."""

    settings: Settings
    start: int = 0

    @property
    def end(self) -> int:
        """An epoch that Stop broke off counts as the first of the next stage."""
        per_epoch = self.settings.batches_per_epoch
        return (self.start // per_epoch + self.settings.epochs) * per_epoch


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that it takes to go on exactly where training left off."""

    weights: tuple[Floats, ...]
    optimizer: tuple[NDArray[np.generic], ...]


@dataclass(frozen=True)
class Record:
    stages: tuple[Stage, ...]
    status: Status = "waiting"
    message: str = ""
    batches: int = 0
    seconds: float = 0
    seconds_per_batch: float = 0
    points: tuple[Point, ...] = ()
    snapshots: tuple[int, ...] = ()
    """The batches after which the weights were kept."""
    test_loss: float | None = None
    test_accuracy: float | None = None
    validation_bits: str = ""
    """Whether each validation image was read correctly, as bits in base64."""

    @property
    def active(self) -> bool:
        return self.status in ("waiting", "training")

    @property
    def can_continue(self) -> bool:
        return bool(self.snapshots) and not self.active and self.status != "diverged"

    @cached_property
    def settings(self) -> Settings:
        """The latest stage's settings, with the epochs of all stages as far as they fit."""
        epochs = min(self.planned_epochs, RULES["epochs"].high)
        return self.stages[-1].settings.changed(epochs=epochs)

    @property
    def planned_epochs(self) -> int:
        return self.stages[-1].end // self.stages[0].settings.batches_per_epoch

    @property
    def seconds_left(self) -> float:
        return self.seconds_per_batch * (self.stages[-1].end - self.batches)

    def epoch_at(self, batch: int) -> float:
        return batch / self.stages[0].settings.batches_per_epoch

    def images_at(self, batch: int) -> int:
        """How many images the network has seen by then. An epoch's last batch may be short."""
        epochs, batches = divmod(batch, self.settings.batches_per_epoch)
        return epochs * self.settings.train_size + batches * self.settings.batch_size

    @cached_property
    def history(self) -> dict[str, list[float]]:
        """One value an epoch, under Keras's names. A last epoch that was broken off counts."""
        names = Point._fields[1:] if self.settings.validation_size else Point._fields[1:3]
        history: dict[str, list[float]] = {name: [] for name in names}
        seen = pairwise([0, *(self.images_at(point.batch) for point in self.points)])
        sized = [
            (point, after - before)
            for point, (before, after) in zip(self.points, seen, strict=True)
        ]
        per_epoch = self.settings.batches_per_epoch
        for _, epoch in groupby(sized, lambda pair: (pair[0].batch - 1) // per_epoch):
            points, sizes = zip(*epoch, strict=True)
            if self.settings.validation_size and points[-1].val_loss is None:
                continue
            for name in names:
                if name.startswith("val_"):
                    history[name].append(getattr(points[-1], name))
                else:
                    total = sum(getattr(p, name) * n for p, n in zip(points, sizes, strict=True))
                    history[name].append(round(total / sum(sizes), 6))
        return history

    @cached_property
    def validation_hits(self) -> NDArray[np.bool_]:
        bits = np.unpackbits(np.frombuffer(base64.b64decode(self.validation_bits), np.uint8))
        return bits[: self.settings.validation_size].astype(bool)

    def scored(self, test_loss: float, test_accuracy: float, hits: NDArray[np.bool_]) -> "Record":
        bits = base64.b64encode(np.packbits(hits).tobytes()).decode()
        return replace(self, test_loss=test_loss, test_accuracy=test_accuracy, validation_bits=bits)

    def unscored(self) -> "Record":
        return replace(self, test_loss=None, test_accuracy=None, validation_bits="")

    def continued(self, settings: Settings) -> "Record":
        """The record of training on for `settings.epochs` more epochs."""
        if not self.can_continue:
            raise DigitLabError(
                "Only a run that has ended with a working model can be trained more."
            )
        if fixed := [
            name for name in self.settings.differences(settings) if name not in CHANGEABLE
        ]:
            raise DigitLabError(
                f"This run has {self.settings.describe(fixed[0])}, which cannot change midway. "
                "Only the epochs, dropout, learning rate and schedule can. Train a new run instead."
            )
        done = [stage for stage in self.stages if stage.start < self.batches]
        stages = (*done, Stage(settings, self.batches))
        return replace(self, stages=stages, status="waiting", message="")

    def cut_short(self, message: str) -> "Record":
        """The record of a run that failed, wound back to its last kept weights."""
        batches = self.snapshots[-1] if self.snapshots else 0
        points = tuple(point for point in self.points if point.batch <= batches)
        return replace(self, status="failed", message=message, batches=batches, points=points)


def new_record(settings: Settings) -> Record:
    return Record((Stage(settings),))


@dataclass(frozen=True)
class Update:
    """News from a training. It has a checkpoint whenever the record gains a snapshot."""

    record: Record
    checkpoint: Checkpoint | None = None
