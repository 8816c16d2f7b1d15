"""A data folder, the worker, and a desk for each person."""

import itertools
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Self

from mnist_core.errors import DigitLabError
from mnist_core.files import remove_folder
from mnist_core.lab.collection import Collection
from mnist_core.lab.desk import Desk, Surroundings
from mnist_core.lab.home import claim, default_home
from mnist_core.lab.inbox import take_deliveries
from mnist_core.lab.limits import STUDENT_LIMITS, Limits
from mnist_core.network.remembering import forget_unused
from mnist_core.workers.control import lanes
from mnist_core.workers.scheduler import Scheduler
from mnist_core.workers.trainings import Trainings

OWNER = "owner"
"""Whoever started the server: the only user or, in a class, the teacher."""

SECONDS_BETWEEN_ROUNDS = 2
ROUNDS_BETWEEN_TIDYING = 15
SECONDS_TO_SAVE_ON_CLOSING = 5


class Lab:
    """Stored runs and background training, without the page.

    >>> with Lab() as lab:
    ...     desk = lab.desk()
    ...     run = desk.wait(desk.train(Settings(epochs=2)).id)
    """

    def __init__(self, home: str | Path | None = None) -> None:
        self.home = Path(home or default_home())
        self._claim = claim(self.home)
        self.trainings = Trainings(Scheduler(lanes()))
        self.class_data: Collection | None = None
        self.check_shared_disk: Callable[[int], None] = lambda needed: None
        self.on_change: Callable[[str], None] = lambda person: None
        """Called, on any thread, with the person whose desk has changed."""
        self._desks: dict[str, Desk] = {}
        self._removed: set[str] = set()
        self._lock, self._closed = threading.RLock(), threading.Event()
        threading.Thread(target=self._keep_house, daemon=True).start()

    def desk(self, person: str = OWNER) -> Desk:
        if desk := self._desks.get(person):
            return desk
        with self._lock:
            if person in self._removed:
                raise DigitLabError("This desk has been removed.")
            if person not in self._desks:
                self._desks[person] = self._open(person)
            return self._desks[person]

    def open_desks(self) -> list[Desk]:
        return list(self._desks.values())

    def stored_students(self) -> list[str]:
        return sorted({folder.name for folder in self.home.glob("people/*/")} - {OWNER})

    def remove_desk(self, person: str, for_good: bool = True) -> None:
        """Stop and delete everything of theirs. Unless it is for good, they may start afresh."""
        with self._lock:
            if for_good:
                self._removed.add(person)
            desk = self._desks.pop(person, None)
        if desk:
            with desk.in_use:
                desk.abandon()
        remove_folder(self.home / "people" / person)

    def close(self) -> None:
        """Keep every model as it is now, and end the worker."""
        self._closed.set()
        self.trainings.stop_all(SECONDS_TO_SAVE_ON_CLOSING)
        self.trainings.scheduler.close()
        self._claim.release()

    def _open(self, person: str) -> Desk:
        surroundings = Surroundings(
            class_data=lambda: self.class_data,
            check_shared_disk=lambda needed: self.check_shared_disk(needed),
            on_change=lambda: self.on_change(person),
        )
        limits = Limits() if person == OWNER else STUDENT_LIMITS
        desk = Desk(self.home / "people" / person, self.trainings, limits, surroundings)
        desk.discard_unfinished()
        desk.tidy()
        if person == OWNER:
            take_deliveries(self.home, desk)
        return desk

    def _keep_house(self) -> None:
        """Take in what the command has trained, and now and then free the room of what is due."""
        for round_number in itertools.count(1):
            if self._closed.wait(SECONDS_BETWEEN_ROUNDS):
                return
            if owners := self._desks.get(OWNER):
                take_deliveries(self.home, owners)
            forget_unused()
            if round_number % ROUNDS_BETWEEN_TIDYING == 0:
                for desk in self.open_desks():
                    desk.tidy()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Lab({str(self.home)!r})"
