"""Whose turn it is. Only the rule lives here: no threads, no clock and no training."""

from collections.abc import Callable, Hashable
from itertools import zip_longest
from math import inf
from typing import Generic, TypeVar

TURN_SECONDS = 8
SHORT_SECONDS = 2 * TURN_SECONDS

Person = Hashable
Job = TypeVar("Job")


class Turns(Generic[Job]):
    """People stand in a line, each with their own list of jobs. A shared job is in several lists.

    The lanes go to everyone's first job before anyone's second. Whoever has had a turn goes to the
    back, so nobody waits longer than one turn for each other person. One short job at a time may
    overtake long ones. Jobs run together only if their memory allows.
    """

    def __init__(
        self,
        lanes: int,
        seconds_left: Callable[[Job], float],
        megabytes: Callable[[Job], float] = lambda job: 0,
        most_megabytes: float = inf,
    ) -> None:
        self.lanes, self.seconds_left = lanes, seconds_left
        self.megabytes, self.most_megabytes = megabytes, most_megabytes
        self.line: dict[Person, list[Job]] = {}
        self.short: set[Job] = set()
        """Judged when they are added, because company makes any job seem long."""
        self._served_since: dict[Person, float] = {}

    def add(self, person: Person, job: Job) -> None:
        self.line.setdefault(person, []).append(job)
        if self.seconds_left(job) <= SHORT_SECONDS:
            self.short.add(job)

    def withdraw(self, person: Person, job: Job) -> None:
        """The person keeps their place, and what is left of their turn."""
        self.line[person].remove(job)
        if not any(job in jobs for jobs in self.line.values()):
            self.short.discard(job)
        if not self.line[person]:
            del self.line[person]
            self._served_since.pop(person, None)

    def finish(self, job: Job) -> None:
        for person, jobs in list(self.line.items()):
            if job in jobs:
                if jobs[0] == job:
                    self._to_the_back(person)
                self.withdraw(person, job)

    def in_order(self) -> list[Job]:
        rounds = zip_longest(*self.line.values())
        return list(dict.fromkeys(job for jobs in rounds for job in jobs if job is not None))

    def running(self, now: float, blocked_lanes: int = 0) -> list[Job]:
        """The jobs that should have the lanes now. Work that is out of turn may block some."""
        if {jobs[0] for jobs in self.line.values()} - set(self._chosen(blocked_lanes)):
            for person in [person for person in self._served_since if self._is_over(person, now)]:
                self._to_the_back(person)
        chosen = self._chosen(blocked_lanes)
        served = [person for person, jobs in self.line.items() if jobs[0] in chosen]
        self._served_since = {person: self._served_since.get(person, now) for person in served}
        return chosen

    def waits(self, now: float) -> dict[Job, float]:
        """About how many seconds until each job gets a lane."""
        free_after, waits = [0.0] * self.lanes, {}
        firsts = {jobs[0]: person for person, jobs in self.line.items()}
        for job in self.in_order():
            lane = free_after.index(min(free_after))
            waits[job], needs = free_after[lane], self.seconds_left(job)
            if len(firsts) > self.lanes and job in firsts:
                used = now - self._served_since.get(firsts[job], now)
                needs = needs if used + needs < 2 * TURN_SECONDS else max(TURN_SECONDS - used, 0)
            free_after[lane] += needs
        return waits

    def _chosen(self, blocked_lanes: int) -> list[Job]:
        front = self.in_order()[: max(self.lanes - blocked_lanes, 0)]
        while len(front) > 1 and not self._fit_together(front):
            front.pop()
        if len(self.short.intersection(front)) == self.lanes:
            return front
        # The first in line always keeps its lane, so a stream of short jobs starves nobody.
        gives_way = len(front) + blocked_lanes >= self.lanes and len(front) > 1
        staying = front[:-1] if gives_way and front[-1] not in self.short else front
        for job, *_ in self.line.values():
            if job in self.short and job not in front and self._fit_together([*staying, job]):
                return [*staying, job]
        return front

    def _fit_together(self, jobs: list[Job]) -> bool:
        return sum(map(self.megabytes, jobs)) <= self.most_megabytes

    def _is_over(self, person: Person, now: float) -> bool:
        """A turn may take twice as long if that ends the job, and so spares it a whole round."""
        used = now - self._served_since[person]
        return (
            used >= TURN_SECONDS
            and used + self.seconds_left(self.line[person][0]) >= 2 * TURN_SECONDS
        )

    def _to_the_back(self, person: Person) -> None:
        self.line[person] = self.line.pop(person)
        self._served_since.pop(person, None)
