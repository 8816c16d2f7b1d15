"""How a task that runs on a thread is paused, resumed, set aside and stopped."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from mnist_core.training.cores import usable_cores

MOST_LANES = 8  # Threads share Python's lock between their calls to TensorFlow.

Signal = Literal["pause", "resume", "make room", "stop"]


def lanes() -> int:
    """How many runs train side by side."""
    return min(usable_cores(), MOST_LANES)


@dataclass(frozen=True)
class Unfinished:
    """What a task returns when it has made room for others, and must be begun again."""

    progress: Any


class Control:
    def __init__(self, report: Callable[[Any], None] = lambda update: None) -> None:
        self.report = report
        self.ended = self._stopped = self._must_make_room = False
        self._may_go_on = threading.Event()
        self._may_go_on.set()

    def receive(self, signal: Signal) -> None:
        self._stopped |= signal == "stop"
        self._must_make_room |= signal == "make room"
        if signal == "pause" and not (self._stopped or self._must_make_room):
            self._may_go_on.clear()
        else:
            self._may_go_on.set()

    def should_stop(self) -> bool:
        """A paused task waits here, so taking turns changes nothing about its result."""
        self._may_go_on.wait()
        return self._stopped

    def should_make_room(self) -> bool:
        """A task that cannot be begun again from where it is goes on until it can, or ends."""
        return self._must_make_room and not self._stopped
