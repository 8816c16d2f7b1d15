"""A data folder, the worker, and a desk for each person."""

import shutil
import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Self

from mnist_core.errors import DigitLabError
from mnist_core.files import changing, folder_size
from mnist_core.lab.collection import Collection, open_collection
from mnist_core.lab.desk import Desk
from mnist_core.lab.home import claim, default_home
from mnist_core.lab.inbox import take_deliveries
from mnist_core.lab.limits import (
    ALL_STUDENTS_MEGABYTES,
    MEGABYTES_KEPT_FREE,
    STUDENT_LIMITS,
    Limits,
)
from mnist_core.runs.store import RunRef
from mnist_core.workers.control import slots
from mnist_core.workers.scheduler import Scheduler
from mnist_core.workers.trainings import Trainings

OWNER = "owner"
"""Whoever started the server: the only user or, in a class, the teacher."""

SECONDS_BETWEEN_DISK_COUNTS = 30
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
        self.trainings = Trainings(Scheduler(slots()))
        self.class_data: Collection | None = None
        self._desks: dict[str, Desk] = {}
        self._lock = threading.RLock()
        self._students_bytes, self._counted_at = 0, -float(SECONDS_BETWEEN_DISK_COUNTS)

    def desk(self, person: str = OWNER) -> Desk:
        with self._lock:
            if person not in self._desks:
                self._desks[person] = Desk(
                    self.home / "people" / person,
                    self.trainings,
                    Limits() if person == OWNER else STUDENT_LIMITS,
                    lambda: self.class_data,
                    self._check_shared_disk,
                )
                self._desks[person].tidy()
            desk = self._desks[person]
        if person == OWNER:
            take_deliveries(self.home, desk)
        return desk

    def students(self) -> list[str]:
        """Everyone else who has a desk, open or stored."""
        stored = {folder.name for folder in self.home.glob("people/*/")}
        return sorted((stored | set(self._desks)) - {OWNER})

    def open_class_data(self) -> None:
        for path in self.home.glob("class-data/*/collection.json"):
            self.class_data = open_collection(path.parent)

    def clear_students(self) -> None:
        """Stop and delete everything that is not the owner's."""
        with self._lock:
            for person in self.students():
                if desk := self._desks.pop(person, None):
                    for run in reversed(desk.store.with_deleted()):
                        self.trainings.abandon(RunRef(desk.store, run.id))
                remove_folder(self.home / "people" / person)
            self.clear_class_data()

    def clear_class_data(self) -> None:
        self.class_data = None
        remove_folder(self.home / "class-data")

    def close(self) -> None:
        """Keep every model as it is now, and end the worker."""
        self.trainings.stop_all(SECONDS_TO_SAVE_ON_CLOSING)
        self.trainings.scheduler.close()
        self._claim.release()

    def _check_shared_disk(self, needed: int) -> None:
        """Counting every file is slow, so between counts each request is added to the total."""
        if time.monotonic() - self._counted_at > SECONDS_BETWEEN_DISK_COUNTS:
            people = self.home / "people"
            self._students_bytes = folder_size(people) - folder_size(people / OWNER)
            self._counted_at = time.monotonic()
        with changing(self.home):
            free = shutil.disk_usage(self.home).free
        is_over = self._students_bytes + needed > ALL_STUDENTS_MEGABYTES * 1e6
        if is_over or free - needed < MEGABYTES_KEPT_FREE * 1e6:
            raise DigitLabError("This server has no room for more. Tell whoever runs it.")
        self._students_bytes += needed

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Lab({str(self.home)!r})"


def remove_folder(folder: Path) -> None:
    with changing(folder), suppress(FileNotFoundError):
        shutil.rmtree(folder)
