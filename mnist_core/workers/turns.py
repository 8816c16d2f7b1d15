"""Whose turn it is. Only the rule lives here: no threads, no clock and no training."""

from collections.abc import Callable, Hashable
from itertools import zip_longest
from typing import Generic, TypeVar

TURN_SECONDS = 8

Person = Hashable
Job = TypeVar("Job")


class Turns(Generic[Job]):
    """People stand in a line, each with their own list of jobs. A shared job is in several lists.

    The slots go to everyone's first job before anyone's second. Whoever has had a turn goes to the
    back, so nobody waits longer than one turn for each other person.
    """

    def __init__(self, slots: int, seconds_left: Callable[[Job], float]) -> None:
        self.slots, self.seconds_left = slots, seconds_left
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
        """The jobs that should have the slots now."""
        if len({jobs[0] for jobs in self.line.values()}) > self.slots:
            for person in [person for person in self._served_since if self._is_over(person, now)]:
                self._to_the_back(person)
        chosen = self.in_order()[: self.slots]
        served = [person for person, jobs in self.line.items() if jobs[0] in chosen]
        self._served_since = {person: self._served_since.get(person, now) for person in served}
        return chosen

    def waits(self, now: float) -> dict[Job, float]:
        """About how many seconds until each job gets a slot."""
        free_after, waits = [0.0] * self.slots, {}
        firsts = {jobs[0]: person for person, jobs in self.line.items()}
        for job in self.in_order():
            slot = free_after.index(min(free_after))
            waits[job], needs = free_after[slot], self.seconds_left(job)
            if len(firsts) > self.slots and job in firsts:
                used = now - self._served_since.get(firsts[job], now)
                needs = needs if used + needs < 2 * TURN_SECONDS else max(TURN_SECONDS - used, 0)
            free_after[slot] += needs
        return waits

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
