"""What is known about one training: its plans, curves and result."""

import base64
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import groupby
from math import floor
from typing import BinaryIO, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.summary import DataSummary
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Floats
from mnist_core.network.network import Network
from mnist_core.runs.plan import Plan
from mnist_core.settings.settings import Settings

Status = Literal["waiting", "training", "finished", "stopped", "diverged", "failed"]

CHANGEABLE = ("epochs", "dropout", "learning_rate", "schedule", "weight_decay", "early_stopping")
"""The settings that may differ when a run is trained more."""


class Point(NamedTuple):
    """Training figures since the point before, and validation figures at this moment."""

    batch: int
    loss: float
    accuracy: float
    val_loss: float | None = None
    val_accuracy: float | None = None


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """All that it takes to go on exactly where training left off."""

    weights: tuple[Floats, ...]
    optimizer: tuple[NDArray[np.generic], ...]

    def save_optimizer(self, file: BinaryIO) -> None:
        np.savez(file, *self.optimizer)


@dataclass(frozen=True, repr=False)
class Record:
    plans: tuple[Plan, ...]
    """Those of the runs that this one carries on from, and then its own."""
    status: Status = "waiting"
    message: str = ""
    batches: int = 0
    seconds: float = 0
    seconds_per_batch: float = 0
    points: tuple[Point, ...] = ()
    snapshots: tuple[int, ...] = ()
    """The batches after which the weights were kept."""
    best: int | None = None
    """The snapshot that early stopping went back to."""
    test_loss: float | None = None
    test_accuracy: float | None = None
    validation_bits: str = ""
    """Whether each validation image was read correctly, as bits in base64."""
    since_point: tuple[float, ...] = ()
    """While a run is set aside: the loss, hits and images that are not yet in a point."""

    @property
    def plan(self) -> Plan:
        return self.plans[-1]

    @property
    def settings(self) -> Settings:
        return self.plan.settings

    @property
    def data(self) -> DataSummary:
        return self.plan.data

    @property
    def active(self) -> bool:
        return self.status in ("waiting", "training")

    @property
    def can_continue(self) -> bool:
        return bool(self.snapshots) and not self.active and self.status != "diverged"

    @property
    def kept(self) -> int:
        """The snapshot that is this run's model."""
        return self.snapshots[-1] if self.best is None else self.best

    @property
    def best_so_far(self) -> int | None:
        """With early stopping, the snapshot to go back to. It may be the one that it began from."""
        if not self.settings.early_stopping:
            return None
        others = (self.plan.start,) if self.active else (self.plan.start, self.batches)
        losses = {
            point.batch: point.val_loss
            for point in self.points
            if point.batch >= self.plan.start and point.val_loss is not None
            if point.batch % self.plan.batches_per_epoch == 0 or point.batch in others
            if point.batch in self.snapshots
        }
        return min(losses, key=losses.__getitem__, default=None)

    @property
    def exact_snapshots(self) -> set[int]:
        """Those that training may go on from, and that therefore keep a whole checkpoint."""
        if not self.snapshots:
            return set()
        best = self.best_so_far if self.active else None
        return {self.kept} if best is None else {self.kept, best}

    def with_snapshot(self) -> "Record":
        """This snapshot replaces the latest, unless the replay or early stopping needs that."""
        grown = replace(self, snapshots=(*self.snapshots, self.batches))
        needed = self.plan.frames | replace(grown, status="training").exact_snapshots
        kept = (batch for batch in grown.snapshots if batch < self.plan.start or batch in needed)
        return replace(self, snapshots=tuple(kept))

    @property
    def epochs(self) -> float:
        """How many it will have trained or, once it has ended, how many it did."""
        return self.epoch_at(self.plan.end if self.active else self.batches)

    @property
    def epochs_shown(self) -> str:
        """Rounded down, so that a stopped run never seems to have finished."""
        return f"{floor(100 * self.epochs) / 100 or self.epochs:.4g}"

    @property
    def progress(self) -> float:
        return (self.batches - self.plan.start) / (self.plan.end - self.plan.start)

    def epoch_at(self, batch: int) -> float:
        return batch / self.plan.batches_per_epoch

    def images_at(self, batch: int) -> int:
        """How many images the network has seen by then. An epoch's last batch may be short."""
        epochs, batches = divmod(batch, self.plan.batches_per_epoch)
        return epochs * self.plan.epoch_size + batches * self.settings.batch_size

    @cached_property
    def by_epoch(self) -> list[Point]:
        """A point an epoch, with its means as Keras gives them. A broken-off epoch counts."""
        per_epoch, epochs = self.plan.batches_per_epoch, []
        for epoch, group in groupby(self.points, lambda point: (point.batch - 1) // per_epoch):
            points = list(group)
            edges = [epoch * per_epoch, *(point.batch for point in points)]
            sizes = np.diff([self.images_at(batch) for batch in edges])
            means = np.average([(p.loss, p.accuracy) for p in points], axis=0, weights=sizes)
            loss, accuracy = means.round(6).tolist()
            if points[-1].val_loss is not None or not self.plan.validation_size:
                epochs.append(points[-1]._replace(loss=loss, accuracy=accuracy))
        return epochs

    @property
    def history(self) -> dict[str, list[float]]:
        names = Point._fields[1:] if self.plan.validation_size else Point._fields[1:3]
        return {name: [getattr(point, name) for point in self.by_epoch] for name in names}

    @property
    def result(self) -> Point | None:
        """The epoch that this run's model comes from."""
        if self.best is None:
            return self.by_epoch[-1] if self.by_epoch else None
        whole_epoch = next((point for point in self.by_epoch if point.batch == self.best), None)
        return whole_epoch or self.wound_back().result

    @property
    def validation_accuracy(self) -> float | None:
        """Of the model that is kept, on all of its validation images."""
        if self.status == "diverged" or not self.snapshots:
            return None
        if len(self.validation_hits):
            return round(float(self.validation_hits.mean()), 6)  # As its point is.
        return self.validation_accuracy_at(self.kept)

    def validation_accuracy_at(self, batch: int) -> float | None:
        return next((point.val_accuracy for point in self.points if point.batch == batch), None)

    @cached_property
    def validation_hits(self) -> NDArray[np.bool_]:
        bits = np.unpackbits(np.frombuffer(base64.b64decode(self.validation_bits), np.uint8))
        return bits[: self.plan.validation_size].astype(bool)

    def with_validation(self, batch: int, loss: float, accuracy: float) -> "Record":
        """Complete the last point, if it is this batch's."""
        if not self.points or self.points[-1].batch != batch:
            return self
        point = self.points[-1]._replace(val_loss=round(loss, 6), val_accuracy=round(accuracy, 6))
        return replace(self, points=(*self.points[:-1], point))

    def with_hits(self, hits: NDArray[np.bool_]) -> "Record":
        return replace(self, validation_bits=base64.b64encode(np.packbits(hits).tobytes()).decode())

    def network(self, weights: tuple[Floats, ...]) -> Network:
        return Network(
            self.plan.layers,
            weights,
            self.data.classes,
            self.data.framed,
            data=self.data.name,
            on_black=self.data.on_black,
        )

    def continued(self, settings: Settings) -> "Record":
        """The record of a new run, which takes this one's model at least `settings.epochs` on."""
        if not self.can_continue:
            raise DigitLabError("Only a run that has ended with a working model can train more.")
        for name in self.settings.differences(settings):
            if name not in CHANGEABLE and self.settings.uses(name):
                raise DigitLabError(
                    f"This run has {self.settings.describe(name)}, which cannot change midway. "
                    "Set that back to train it more, or press Train for a new network."
                )
        if settings.early_stopping and not self.plan.validation_size:
            raise DigitLabError("Early stopping needs validation images, and this run has none.")
        done = [plan for plan in self.plans if plan.start < self.kept]
        is_mid_epoch = self.kept % self.plan.batches_per_epoch > 0
        plan = Plan(settings, self.data, self.plan.train_size, self.kept, is_mid_epoch)
        return replace(self.wound_back(), plans=(*done, plan))

    def cut_short(self, message: str, status: Status = "failed") -> "Record":
        """The record of a run that could not go on, as it was at its last kept weights."""
        return replace(self.wound_back(), status=status, message=message)

    def wound_back(self) -> "Record":
        """Only what led to the model that is kept, and no scores."""
        batches = self.kept if self.snapshots else 0
        return Record(
            self.plans,
            batches=batches,
            seconds=self.seconds,
            points=tuple(point for point in self.points if point.batch <= batches),
            snapshots=tuple(batch for batch in self.snapshots if batch <= batches),
        )

    def __repr__(self) -> str:
        return f"Record({self.status}, {self.settings!r}, test_accuracy={self.test_accuracy})"


@dataclass(frozen=True)
class Update:
    """News from a training. It has a checkpoint whenever the record gains a snapshot."""

    record: Record
    checkpoint: Checkpoint | None = None
