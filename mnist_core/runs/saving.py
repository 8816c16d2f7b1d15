"""Storing a training's news, for everyone who shares it."""

import time
from collections.abc import Sequence

from mnist_core.files import share_file, writing
from mnist_core.network.network import forget_networks
from mnist_core.runs.record import Checkpoint, Record, Update
from mnist_core.runs.store import RunRef, save_optimizer

SECONDS_BETWEEN_SAVES = 1


class Saver:
    """New weights are stored at once, and the rest at most once a second."""

    def __init__(self, record: Record, checkpoint: Checkpoint | None = None) -> None:
        self.record, self.checkpoint = record, checkpoint
        self._saved_at = 0.0

    def take_in(self, update: Update, runs: Sequence[RunRef]) -> None:
        if update.checkpoint:
            first, *others = (run.weights_file(update.record.snapshots[-1]) for run in runs)
            with writing(first) as file:
                update.record.network(update.checkpoint.weights).save(file)
            for other in others:
                share_file(first, other)
            for path in (first, *others):  # Whoever is watching moves on to this snapshot.
                forget_networks(path.parent)
            self.checkpoint = update.checkpoint
        self.record = update.record
        if update.checkpoint and time.monotonic() - self._saved_at > SECONDS_BETWEEN_SAVES:
            self.save(self.record, runs)
        for run in runs:
            run.store.show(run.id, record=self.record)

    def save(self, record: Record, runs: Sequence[RunRef]) -> None:
        """The record goes last, so that it never names a file that is not there."""
        if self.checkpoint:
            first, *others = (run.optimizer_file(record.snapshots[-1]) for run in runs)
            save_optimizer(first, self.checkpoint)
            for other in others:
                share_file(first, other)
        for run in runs:
            run.store.save(run.id, record)
        self._saved_at = time.monotonic()
