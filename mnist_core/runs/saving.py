"""Storing a training's news, for everyone who shares it."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import BinaryIO

from mnist_core.files import hard_link, writing
from mnist_core.network.network import Network
from mnist_core.runs.record import Checkpoint, Record, Update
from mnist_core.runs.store import RunRef

SECONDS_BETWEEN_SAVES = 1


class Saver:
    """Holds the checkpoints that a run may go on from, and stores them at most once a second.

    Once one of them has been overtaken, all that the replay keeps of it is a compact frame.
    """

    def __init__(self, record: Record) -> None:
        self.record = record
        self.checkpoints: dict[int, Checkpoint] = {}
        """By batch."""
        self.network: Network | None = None
        """At the latest snapshot, which may not be on the disk yet."""
        self._saved_at = -float(SECONDS_BETWEEN_SAVES)

    def take_in(self, update: Update, runs: Sequence[RunRef]) -> None:
        if update.checkpoint:
            self._keep_frames(update.record, runs)
            self.checkpoints[update.record.snapshots[-1]] = update.checkpoint
            self.network = update.record.network(update.checkpoint.weights)
        self.record = update.record
        if update.checkpoint and time.monotonic() - self._saved_at >= SECONDS_BETWEEN_SAVES:
            self.save(self.record, runs)
        for run in runs:
            run.store.show_training(run.id, self.record, self.network)

    def save(self, record: Record, runs: Sequence[RunRef]) -> None:
        """The record goes last, so that it never names a file that is not there."""
        self._keep_frames(record, runs)
        for batch, checkpoint in self.checkpoints.items():
            network = record.network(checkpoint.weights)
            write_once([run.weights_file(batch) for run in runs], network.save)
            write_once([run.optimizer_file(batch) for run in runs], checkpoint.save_optimizer)
        for run in runs:
            run.store.save(run.id, record)
        self.record, self._saved_at = record, time.monotonic()

    def let_go(self) -> None:
        """Free the memory of what has been saved."""
        self.checkpoints, self.network = {}, None

    def _keep_frames(self, record: Record, runs: Sequence[RunRef]) -> None:
        for batch in set(self.checkpoints) - record.exact_snapshots:
            network = record.network(self.checkpoints.pop(batch).weights)
            if batch in record.snapshots:
                paths = [run.frame_file(batch) for run in runs]
                write_once(paths, partial(network.save, compact=True))


def write_once(paths: Sequence[Path], write: Callable[[BinaryIO], None]) -> None:
    """Give each path the same file. What a run had after a certain batch never changes."""
    first, *others = paths
    if not first.exists():
        with writing(first) as file:
            write(file)
    for other in others:
        if not other.exists():
            hard_link(first, other)
