"""A run's own time, which stands still while it is someone else's turn."""

import time
from collections.abc import Callable

SECONDS_TO_SCORE_AFTER_STOP = 0.8


class Clock:
    def __init__(self, should_stop: Callable[[], bool], seconds: float = 0) -> None:
        self._should_stop, self._zero = should_stop, time.perf_counter() - seconds
        self._stopped_at: float | None = None

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self._zero

    def asked_to_stop(self) -> bool:
        """Ask between any two pieces of work: the question blocks while the run is paused."""
        began = time.perf_counter()
        answer = self._should_stop()
        self._zero += time.perf_counter() - began
        if answer and self._stopped_at is None:
            self._stopped_at = self.seconds
        return answer

    def is_out_of_time(self) -> bool:
        """A stopped run is still scored, if that can be done quickly."""
        self.asked_to_stop()
        if self._stopped_at is None:
            return False
        return self.seconds - self._stopped_at >= SECONDS_TO_SCORE_AFTER_STOP
