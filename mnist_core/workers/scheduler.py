"""Runs jobs in the worker, side by side, and pauses them so that people take turns."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from mnist_core.errors import DigitLabError
from mnist_core.workers.turns import Person, Turns
from mnist_core.workers.worker import Task, Worker

SECONDS_BETWEEN_CHECKS = 0.25
WORN_MEGABYTES = 1_400  # TensorFlow never gives back all the memory of a graph.


@dataclass(eq=False, kw_only=True)
class Job:
    call: Callable[[], tuple[str, tuple[Any, ...]]]
    """Gives the name of a function in `tasks.py` and its arguments, when the job begins."""
    on_end: Callable[[Future[Any]], None]
    seconds_left: Callable[[], float]
    on_update: Callable[[Any], None] = lambda update: None
    task: Task | None = None
    paused: bool = False


@dataclass(frozen=True)
class Wait:
    place: int
    """In the queue, or 0 for a job that has a slot."""
    seconds: float


class Scheduler:
    def __init__(self, slots: int) -> None:
        self.lock = threading.RLock()
        """Held while any job is changed, or told of news."""
        self.waits: dict[Job, Wait] = {}
        self._turns: Turns[Job] = Turns(slots, lambda job: job.seconds_left())
        self._workers = [Worker()]
        self._closed = threading.Event()
        threading.Thread(target=self._keep_time, daemon=True).start()

    @property
    def warm(self) -> bool:
        return any(worker.warm for worker in self._workers)

    def submit(self, person: Person, job: Job) -> None:
        """Several people may submit the same job."""
        with self.lock:
            self._turns.add(person, job)
            self._share_out()

    def withdraw(self, person: Person, job: Job) -> None:
        """A job that has begun goes on until it is told to stop."""
        with self.lock:
            if job in self._turns.line.get(person, ()):
                self._turns.withdraw(person, job)
            self._share_out()

    def start_now(self, name: str, *arguments: object) -> Future[Any]:
        """For short tasks, which never wait for a turn."""
        with self.lock:
            return self._worker().start(name, arguments).result

    def close(self) -> None:
        with self.lock:
            self._closed.set()
        for worker in self._workers:
            worker.close()

    def _keep_time(self) -> None:
        while not self._closed.wait(SECONDS_BETWEEN_CHECKS):
            with self.lock:
                if not self._closed.is_set():
                    self._share_out()
                    self._renew_worker()

    def _share_out(self) -> None:
        if self._closed.is_set():
            return
        now = time.monotonic()
        running, waits = self._turns.running(now), self._turns.waits(now)
        self.waits = {
            job: Wait(max(index + 1 - self._turns.slots, 0), seconds)
            for index, (job, seconds) in enumerate(waits.items())
        }
        for job in waits:
            if job.task and job.paused == (job in running):
                job.paused = not job.paused
                job.task.signal("pause" if job.paused else "resume")
        for job in running:
            if not job.task:
                self._begin(job)

    def _begin(self, job: Job) -> None:
        def on_update(update: object) -> None:
            with self.lock:
                job.on_update(update)

        def on_end(result: Future[Any]) -> None:
            with self.lock:
                self._turns.finish(job)
                job.on_end(result)
                self._share_out()

        job.task = self._worker().start(*job.call(), on_update)
        job.task.result.add_done_callback(on_end)

    def _worker(self) -> Worker:
        """The newest that is warm. One that has died is replaced when it is next needed."""
        if self._closed.is_set():
            raise DigitLabError("Digit Lab has been closed.")
        self._workers = [worker for worker in self._workers if worker.alive] or [Worker()]
        return next((each for each in reversed(self._workers) if each.warm), self._workers[0])

    def _renew_worker(self) -> None:
        """A worn worker goes on until its replacement is warm, so nobody waits."""
        old, *newer = self._workers
        if not newer and old.megabytes > WORN_MEGABYTES:
            self._workers.append(Worker())
        elif newer and newer[0].warm and not old.tasks:
            self._workers.remove(old)
            old.close()
