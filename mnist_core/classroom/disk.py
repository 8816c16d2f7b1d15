"""The disk that all students share. Only runs, imports and models are ever refused for it."""

import shutil
import threading
import time
from math import inf

from mnist_core.classroom.register import Register
from mnist_core.errors import DigitLabError
from mnist_core.files import folder_size, or_not_saved
from mnist_core.lab.lab import OWNER, Lab

SECONDS_BETWEEN_COUNTS = 30
BYTES_KEPT_FREE = 500e6  # For words, drawings and hand-ins.
MOST_GIGABYTES = 100_000


class SharedDisk:
    def __init__(self, lab: Lab, register: Register) -> None:
        self.lab, self.register = lab, register
        self.has_refused = False
        """Whether the latest request found no room. The teacher is told."""
        self._used, self._counted_at = 0, -inf
        self._lock = threading.RLock()

    def used(self) -> int:
        """Counting every file is slow, so between counts each request is added to the total."""
        with self._lock:
            if time.monotonic() - self._counted_at > SECONDS_BETWEEN_COUNTS:
                people = self.lab.home / "people"
                desks = (each for each in self.lab.open_desks() if each.folder.name != OWNER)
                self._used = folder_size(people) - folder_size(people / OWNER)
                self._used += sum(desk.bytes_to_come() for desk in desks)
                self._counted_at = time.monotonic()
            return self._used

    def free(self) -> int:
        with or_not_saved(self.lab.home):
            return shutil.disk_usage(self.lab.home).free

    def admit(self, needed: int) -> None:
        with self._lock:
            is_over = self.used() + needed > self.register.now.gigabytes * 1e9
            self.has_refused = is_over or self.free() - needed < BYTES_KEPT_FREE
            if self.has_refused:
                self.lab.on_change(OWNER)
                raise DigitLabError(
                    "This server has no room for more runs or data. You can still write and "
                    "hand in. Tell whoever runs it."
                )
            self._used += needed

    def set_limit(self, gigabytes: int) -> None:
        if not 1 <= gigabytes <= MOST_GIGABYTES:
            raise DigitLabError(f"The limit must be between 1 and {MOST_GIGABYTES:,} GB.")
        self.register.change(gigabytes=gigabytes)
        self.has_refused = False

    def count_again(self) -> None:
        self._counted_at, self.has_refused = -inf, False
