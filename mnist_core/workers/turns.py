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
    back, so nobody waits longer than one turn for each other person. While long jobs have all the
    lanes, a short one gets a lane of its own. Jobs run together only if their memory allows.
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
        self._served_since: dict[Person, float] = {}

    def add(self, person: Person, job: Job) -> None:
        self.line.setdefault(person, []).append(job)

    def withdraw(self, person: Person, job: Job) -> None:
        """The person keeps their place, and what is left of their turn."""
        self.line[person].remove(job)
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

    def running(self, now: float) -> list[Job]:
        """The jobs that should have the lanes now."""
        if {jobs[0] for jobs in self.line.values()} - set(self._at_the_front()):
            for person in [person for person in self._served_since if self._is_over(person, now)]:
                self._to_the_back(person)
        chosen = self._at_the_front()
        served = [person for person, jobs in self.line.items() if jobs[0] in chosen]
        self._served_since = {person: self._served_since.get(person, now) for person in served}
        return chosen + self._overtaking(chosen)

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

    def _at_the_front(self) -> list[Job]:
        jobs = self.in_order()[: self.lanes]
        while len(jobs) > 1 and not self._fit_together(jobs):
            jobs.pop()
        return jobs

    def _overtaking(self, chosen: list[Job]) -> list[Job]:
        if any(self.seconds_left(job) <= SHORT_SECONDS for job in chosen):
            return []
        firsts = (jobs[0] for jobs in self.line.values())
        short = [job for job in firsts if self.seconds_left(job) <= SHORT_SECONDS]
        return [job for job in short if self._fit_together([*chosen, job])][:1]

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
