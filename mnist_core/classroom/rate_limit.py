"""Counting what each address does."""

import time
from collections import deque

from cachetools import LRUCache


class RateLimit:
    """How many times each address may do something, in any stretch of so many seconds."""

    def __init__(self, most: int, seconds: float) -> None:
        self.most, self.seconds = most, seconds
        self._times: LRUCache[str, deque[float]] = LRUCache(10_000)

    def is_reached(self, address: str) -> bool:
        times = self._times.get(address, deque())
        return len(times) == self.most and time.monotonic() - times[0] < self.seconds

    def count(self, address: str) -> None:
        self._times.setdefault(address, deque(maxlen=self.most)).append(time.monotonic())
