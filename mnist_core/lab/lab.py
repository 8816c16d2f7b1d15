"""A data folder, the workers, and a desk for each person."""

import shutil
import threading
from pathlib import Path
from typing import Self

from mnist_core.files import changing
from mnist_core.lab.desk import Desk, Limits
from mnist_core.lab.home import claim, default_home
from mnist_core.workers.scheduler import Scheduler

OWNER = "owner"
"""Whoever started the server: the only user or, in a class, the teacher."""

STUDENT_LIMITS = Limits(parameters=1_000_000, epochs=200, queued_runs=12, megabytes=500)


class Lab:
    """Stored runs and background training, without the page.

    >>> with Lab() as lab:
    ...     desk = lab.desk()
    ...     run = desk.wait(desk.train(Settings(epochs=2)).id)
    """

    def __init__(self, home: str | Path | None = None, workers: int = 1) -> None:
        self.home = Path(home or default_home())
        self._claim = claim(self.home)
        self.scheduler = Scheduler(workers)
        self._desks: dict[str, Desk] = {}
        self._lock = threading.Lock()

    def desk(self, person: str = OWNER) -> Desk:
        with self._lock:
            if person not in self._desks:
                limits = Limits() if person == OWNER else STUDENT_LIMITS
                self._desks[person] = Desk(self.home / "people" / person, self.scheduler, limits)
            return self._desks[person]

    def open_desks(self) -> dict[str, Desk]:
        return dict(self._desks)

    def clear_students(self) -> None:
        """Stop and delete everything that is not the owner's."""
        own = self.desk().store
        self.scheduler.stop_and_wait([s for s in self.scheduler.seats() if s.store is not own])
        with self._lock:
            self._desks = {OWNER: self._desks[OWNER]}
            for folder in self.home.glob("people/*"):
                if folder.name != OWNER:
                    with changing(folder):
                        shutil.rmtree(folder)

    def close(self) -> None:
        self.scheduler.close()
        self._claim.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
