"""How a task that runs on a thread is paused, resumed and stopped."""

import os
import threading
from collections.abc import Callable
from typing import Any

MOST_SLOTS = 8  # Threads share Python's lock between their calls to TensorFlow.


def slots() -> int:
    """How many runs train side by side."""
    return min(os.cpu_count() or 1, MOST_SLOTS)


class Control:
    def __init__(self, report: Callable[[Any], None] = lambda update: None) -> None:
        self.report = report
        self.ended = self._stopped = False
        self._may_go_on = threading.Event()
        self._may_go_on.set()

    def obey(self, signal: str) -> None:
        self._stopped |= signal == "stop"
        if signal == "pause" and not self._stopped:
            self._may_go_on.clear()
        else:
            self._may_go_on.set()

    def should_stop(self) -> bool:
        """A paused task waits here, so taking turns changes nothing about its result."""
        self._may_go_on.wait()
        return self._stopped
