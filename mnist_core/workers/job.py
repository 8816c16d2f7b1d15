"""One training, and the runs that it fills in: one for each person who asked for it."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from mnist_core.errors import DigitLabError
from mnist_core.files import writing
from mnist_core.network.layers import count_multiplications
from mnist_core.network.network import Network
from mnist_core.runs.record import Checkpoint, Record, Update
from mnist_core.runs.store import RunStore, save_optimizer, share_file

SECONDS_BETWEEN_SAVES = 1
STEP_OVERHEAD = 1_500_000  # What any step costs, counted in multiplications.


@dataclass(frozen=True)
class Seat:
    store: RunStore
    run_id: str


@dataclass(eq=False)
class Job:
    record: Record
    checkpoint: Checkpoint | None
    seats: list[Seat]
    leaving: set[Seat] = field(default_factory=set)
    """Those who have pressed Stop, and are waiting for the model so far."""
    saved_at: float = 0

    @property
    def work_left(self) -> float:
        settings = self.record.settings
        per_image = count_multiplications(settings.layers)
        batches = self.record.stages[-1].end - self.record.batches
        return batches * (per_image * settings.batch_size + STEP_OVERHEAD)

    def take_in(self, update: Update) -> None:
        """Store new weights at once, and the rest at most once a second."""
        if update.checkpoint:
            first, *others = self.weights_files(update.record.snapshots[-1])
            with writing(first) as file:
                Network(update.record.settings.layers, update.checkpoint.weights).save(file)
            for other in others:
                share_file(first, other)
            self.checkpoint = update.checkpoint
        self.record = update.record
        if update.checkpoint and time.monotonic() - self.saved_at > SECONDS_BETWEEN_SAVES:
            self.save(self.seats, self.record)
        elif self.record.active:
            self.show(self.seats, self.record)

    def weights_files(self, batch: int) -> list[Path]:
        return [seat.store.weights_file(seat.run_id, batch) for seat in self.seats]

    def show(self, seats: Iterable[Seat], record: Record) -> None:
        for seat in seats:
            seat.store.change(seat.run_id, save=False, record=record)

    def save(self, seats: list[Seat], record: Record) -> None:
        """The record goes last, so that it never names a file that is not there."""
        if self.checkpoint and seats:
            first, *others = (s.store.optimizer_file(s.run_id, record.snapshots[-1]) for s in seats)
            save_optimizer(first, self.checkpoint)
            for other in others:
                share_file(first, other)
        for seat in seats:
            seat.store.change(seat.run_id, record=record)
        self.saved_at = time.monotonic()

    def release(self, seats: list[Seat], record: Record) -> None:
        """End these seats' runs. If the disk refuses, they say so."""
        try:
            self.save(seats, record)
        except DigitLabError as problem:
            for seat in seats:
                seat.store.fall_back(seat.run_id, f"{problem} What was saved before is kept.")
        self.seats = [seat for seat in self.seats if seat not in seats]
        self.leaving -= set(seats)

    def admit(self, seat: Seat) -> None:
        """Let one more person in, with all that has been trained so far."""
        host = self.seats[0]
        copy_weights(host, seat, self.record)
        self.seats.append(seat)
        self.show([seat], self.record)
        for each in (host, seat):
            each.store.change(each.run_id, save=False, shared=True)


def copy_weights(source: Seat, target: Seat, record: Record) -> None:
    for batch in record.snapshots:
        share_file(*(seat.store.weights_file(seat.run_id, batch) for seat in (source, target)))
