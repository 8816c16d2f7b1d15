"""Shares the workers out fairly: people take turns, and identical requests share one training."""

import os
import threading
import time
from dataclasses import dataclass, replace
from typing import Any

from mnist_core.errors import DigitLabError
from mnist_core.runs.record import Checkpoint, Record
from mnist_core.runs.store import RunStore, share_file
from mnist_core.workers.job import Job, Seat, copy_weights
from mnist_core.workers.worker import Worker

TURN_SECONDS = 8  # After this, a run pauses if someone else is waiting.
SHARE_FINISHED_FOR_SECONDS = 60  # A class does not press Train in the same instant.
USES_PER_WORKER = 12  # TensorFlow never gives back all the memory of a graph.


def workers_for_a_class() -> int:
    """One core is left for the page. Each worker also takes about a gigabyte."""
    return min(max((os.cpu_count() or 1) // 2, 1), 4)


@dataclass(frozen=True)
class Wait:
    place: int
    seconds: float
    warming_up: bool


class Scheduler:
    def __init__(self, workers: int) -> None:
        self._changed = threading.Condition()
        self._waiting: list[Job] = []
        self._running: dict[Job, float] = {}  # With the time at which its turn began.
        self._finished: dict[Seat, tuple[Record, float]] = {}
        self._last_turn: dict[RunStore, float] = {}
        self._seconds_per_work = 5e-11  # A first guess, corrected by every turn.
        self._closing = False
        self._workers = [Worker() for _ in range(workers)]
        self._spares: dict[int, Worker] = {}
        self._threads = [
            threading.Thread(target=self._serve, args=(slot,), daemon=True)
            for slot in range(workers)
        ]
        for thread in self._threads:
            thread.start()

    def submit(self, seat: Seat, record: Record, checkpoint: Checkpoint | None = None) -> None:
        with self._changed:
            if checkpoint or not self._share(seat, record):
                self._waiting.append(Job(record, checkpoint, [seat]))
                self._changed.notify_all()

    def stop(self, seat: Seat) -> None:
        with self._changed:
            for job in self._running:
                if seat in job.seats:
                    job.leaving.add(seat)
            for job in [job for job in self._waiting if seat in job.seats]:
                job.release([seat], replace(job.record, status="stopped"))
                if not job.seats:
                    self._waiting.remove(job)

    def stop_and_wait(self, seats: list[Seat], timeout: float = 30) -> None:
        with self._changed:
            for seat in seats:
                self.stop(seat)
            self._changed.wait_for(lambda: not set(seats) & set(self.seats()), timeout)

    def seats(self) -> list[Seat]:
        return [seat for job in [*self._running, *self._waiting] for seat in job.seats]

    def wait_for(self, seat: Seat) -> Wait:
        """The seat's place in the queue, and about how long until its turn."""
        now, ahead = time.monotonic(), self._in_order()
        place = next((index for index, job in enumerate(ahead) if seat in job.seats), 0)
        turns = [(job, now - began) for job, began in list(self._running.items())]
        if any(seat in job.seats for job, _ in turns):  # Its turn has only just begun.
            return Wait(1, 0, warming_up=False)
        seconds = 0.0
        for job, used in turns + [(job, 0) for job in ahead[:place]]:
            needs = job.work_left * self._seconds_per_work
            own = any(other.store is seat.store for other in job.seats)
            seconds += needs if own else min(needs, max(TURN_SECONDS - used, 0))
        cold = not any(worker.started.is_set() for worker in self._workers)
        return Wait(place + 1, seconds / len(self._workers), cold)

    def run_errand(self, name: str, *arguments: object) -> Any:
        with self._changed:
            worker = self._living_worker(0)
        return worker.run_errand(name, *arguments)

    def close(self) -> None:
        """Keep every model as it is now, and end the workers."""
        with self._changed:
            self._closing = True
            self.stop_and_wait(self.seats(), timeout=3)
            self._changed.notify_all()
        for worker in [*self._workers, *self._spares.values()]:
            worker.close()
        for thread in self._threads:
            thread.join()

    def _share(self, seat: Seat, record: Record) -> bool:
        for job in [*self._running, *self._waiting]:
            strangers = job.seats and all(other.store is not seat.store for other in job.seats)
            if strangers and job.record.stages == record.stages:
                job.admit(seat)
                return True
        cutoff = time.monotonic() - SHARE_FINISHED_FOR_SECONDS
        self._finished = {key: done for key, done in self._finished.items() if done[1] > cutoff}
        for host, (done, _) in self._finished.items():
            run = host.store.get(host.run_id)
            if (
                run
                and run.record is done
                and done.stages == record.stages
                and host.store is not seat.store
            ):
                copy_weights(host, seat, done)
                share_file(*(s.store.optimizer_file(s.run_id, done.batches) for s in (host, seat)))
                seat.store.change(seat.run_id, record=done, shared=True)
                return True
        return False

    def _in_order(self) -> list[Job]:
        """Everyone's first job before anyone's second, starting with who has waited longest."""
        counts: dict[RunStore, int] = {}
        ranks = {}
        for job in list(self._waiting):
            for seat in job.seats[:1]:
                counts[seat.store] = counts.get(seat.store, 0) + 1
                ranks[job] = (counts[seat.store], self._last_turn.get(seat.store, 0))
        return sorted(ranks, key=lambda job: ranks[job])

    def _serve(self, slot: int) -> None:
        while True:
            self._workers[slot].started.wait()
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing)
                if self._closing:
                    return
                job = self._in_order()[0]
                self._waiting.remove(job)
                self._running[job] = time.monotonic()
                worker = self._living_worker(slot)
            problem = self._take_turn(job, worker)
            with self._changed:
                self._end_turn(job, problem)
                self._renew_worker(slot)
                self._changed.notify_all()

    def _take_turn(self, job: Job, worker: Worker) -> str:
        """Train until the job ends or pauses. Returns what went wrong, if anything."""
        problem, work = "", job.work_left
        try:
            for update in worker.train(job.record, job.checkpoint):
                with self._changed:
                    try:
                        if not problem:
                            job.take_in(update)
                    except DigitLabError as refusal:
                        problem = f"{refusal} What was saved before is kept."
                    should_pause = problem or job.leaving or self._turn_is_over(job)
                if should_pause:
                    worker.interrupt()
        except DigitLabError as failure:
            return f"{failure} The finished epochs are kept, and you can train again."
        if (done := work - job.work_left) > 1e10:
            measured = (time.monotonic() - self._running[job]) / done
            self._seconds_per_work = (self._seconds_per_work + measured) / 2
        return problem

    def _turn_is_over(self, job: Job) -> bool:
        owner = job.seats[0].store
        others_wait = any(other.seats[0].store is not owner for other in self._waiting)
        return others_wait and time.monotonic() - self._running[job] > TURN_SECONDS

    def _end_turn(self, job: Job, problem: str) -> None:
        now, record = time.monotonic(), job.record
        self._last_turn |= {seat.store: now for seat in job.seats}
        if problem:
            job.release(job.seats, record.cut_short(problem))
        elif record.status == "stopped":
            job.release(list(job.leaving), record)
            job.record = replace(record, status="waiting")
            job.show(job.seats, job.record)
        else:
            if record.status == "finished":
                self._finished[job.seats[0]] = (record, now)
            job.release(job.seats, record)
        del self._running[job]
        if job.seats:
            self._waiting.insert(0, job)

    def _living_worker(self, slot: int) -> Worker:
        if not self._workers[slot].alive and not self._closing:
            self._workers[slot].close()
            self._workers[slot] = self._spares.pop(slot) if slot in self._spares else Worker()
        return self._workers[slot]

    def _renew_worker(self, slot: int) -> None:
        """A worn worker goes on until its replacement is warm, so nobody waits."""
        worker, spare = self._living_worker(slot), self._spares.get(slot)
        if spare and spare.started.is_set():
            self._workers[slot] = self._spares.pop(slot)
            threading.Thread(target=worker.retire, daemon=True).start()
        elif not spare and worker.uses >= USES_PER_WORKER and not self._closing:
            self._spares[slot] = Worker()
