"""Runs jobs in the worker, side by side, and pauses them so that people take turns."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any

from mnist_core.errors import DigitLabError
from mnist_core.workers.control import Signal, Unfinished
from mnist_core.workers.turns import Person, Turns
from mnist_core.workers.worker import Task, Worker

SECONDS_BETWEEN_CHECKS = 0.25
WORN_MEGABYTES = 1_400  # TensorFlow never gives back all the memory of a graph.
MEGABYTES_FOR_JOBS = 600
"""For those that run and those that are paused. Paused jobs that do not fit are set aside."""
MEGABYTES_FOR_A_SHORT_JOB = 150
"""On top of that, so that it need not wait while others make room."""


@dataclass(eq=False, kw_only=True)
class Job:
    call: Callable[[], tuple[str, tuple[Any, ...]]]
    """Gives the name of a function in `tasks.py` and its arguments, when the job begins."""
    on_end: Callable[[Future[Any]], None]
    seconds_left: Callable[[], float]
    on_update: Callable[[Any], None] = lambda update: None
    on_set_aside: Callable[[Any], None] = lambda progress: None
    """Its task has ended unfinished. `call` is used again when its turn comes."""
    megabytes: float = 200
    """What its task holds in the worker, also while paused. This much covers a tuning."""
    task: Task | None = None
    last_signal: Signal = "resume"
    is_cancelled: bool = False

    def signal(self, signal: Signal) -> None:
        """A task that is making room or stopping cannot be called back."""
        is_ending = self.last_signal in ("make room", "stop")
        if self.task and signal != self.last_signal and (signal == "stop" or not is_ending):
            self.last_signal = signal
            self.task.signal(signal)


@dataclass(frozen=True)
class Wait:
    place: int
    """In the queue, or 0 for a job that has a lane."""
    seconds: float


class Scheduler:
    def __init__(self, lanes: int) -> None:
        self.lock = threading.RLock()
        """Held while any job is changed, or told of news."""
        self.waits: dict[Job, Wait] = {}
        self._turns: Turns[Job] = Turns(
            lanes, lambda job: job.seconds_left(), lambda job: job.megabytes, MEGABYTES_FOR_JOBS
        )
        self._begun: list[Job] = []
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
            self._hand_out()

    def withdraw(self, person: Person, job: Job) -> None:
        """A job that has begun goes on until it is told to stop."""
        with self.lock:
            if job in self._turns.line.get(person, ()):
                self._turns.withdraw(person, job)
            self._hand_out()

    def cancel(self, person: Person, job: Job) -> None:
        """This person wants no result. If nobody else does, it stops and `on_end` is not called."""
        with self.lock:
            if job in self._turns.line.get(person, ()):
                self._turns.withdraw(person, job)
            if job not in self._turns.in_order():
                job.is_cancelled = True
                job.signal("stop")
            self._hand_out()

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
                    self._hand_out()
                    self._renew_worker()

    def _hand_out(self) -> None:
        if self._closed.is_set():
            return
        now = time.monotonic()
        # A job that is making room must first finish its step, which may be a long one.
        blocked = sum(job.last_signal == "make room" for job in self._begun)
        running, waits = self._turns.running(now, blocked), self._turns.waits(now)
        queued = [job for job in waits if job not in running]
        self.waits = {job: Wait(0, 0) for job in running}
        self.waits |= {job: Wait(place, waits[job]) for place, job in enumerate(queued, start=1)}
        self._pause(queued, MEGABYTES_FOR_JOBS - megabytes_of(running))
        for job in running:
            job.signal("resume")
            if not job.task and job in self.waits and self._has_room_for(job):
                self._begin(job)

    def _has_room_for(self, job: Job) -> bool:
        extra = MEGABYTES_FOR_A_SHORT_JOB if job in self._turns.short else 0
        return not self._begun or megabytes_of([*self._begun, job]) <= MEGABYTES_FOR_JOBS + extra

    def _pause(self, jobs: list[Job], spare_megabytes: float) -> None:
        for job in jobs:
            if job.task and job.last_signal != "make room":
                spare_megabytes -= job.megabytes
                job.signal("pause" if spare_megabytes >= 0 else "make room")

    def _begin(self, job: Job) -> None:
        def on_update(update: object) -> None:
            with self.lock:
                if not job.is_cancelled:
                    job.on_update(update)

        self._begun.append(job)
        try:
            job.task, job.last_signal = self._worker().start(*job.call(), on_update), "resume"
            result = job.task.result
        except DigitLabError as problem:
            result = Future()
            result.set_exception(problem)
        result.add_done_callback(lambda result: self._end(job, result))

    def _end(self, job: Job, result: Future[Any]) -> None:
        with self.lock:
            self._begun.remove(job)
            if not result.exception() and isinstance(result.result(), Unfinished):
                job.task = None
                if not job.is_cancelled:
                    job.on_set_aside(result.result().progress)
            else:
                self._turns.finish(job)
                if not job.is_cancelled:
                    job.on_end(result)
            self._hand_out()

    def _worker(self) -> Worker:
        """The newest that is warm. One that has died is replaced when it is next needed."""
        if self._closed.is_set():
            raise DigitLabError("Digit Lab has been closed.")
        self._workers = [worker for worker in self._workers if worker.alive] or [Worker()]
        return next((each for each in reversed(self._workers) if each.warm), self._workers[0])

    def _renew_worker(self) -> None:
        """A worn worker goes on until its replacement is warm. Then its runs move over."""
        old, *newer = self._workers
        # A new worker would be no smaller under a job that is this large.
        unavoidable = max(megabytes_of(self._begun) - MEGABYTES_FOR_JOBS, 0)
        if not newer and old.megabytes > WORN_MEGABYTES + unavoidable:
            self._workers.append(Worker())
        elif newer and newer[0].warm:
            for job in self._begun:
                if job.task and job.task.worker is old:
                    job.signal("make room")
            if not old.tasks:
                self._workers.remove(old)
                old.close()


def megabytes_of(jobs: list[Job]) -> float:
    return sum(job.megabytes for job in jobs)
