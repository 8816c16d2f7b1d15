"""Runs in the queue. People who ask for the same one share a training, but not a Stop."""

import time
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import replace
from typing import Any

from mnist_core.errors import DigitLabError
from mnist_core.runs.cost import expected_memory, expected_seconds
from mnist_core.runs.plan import Plan
from mnist_core.runs.record import Checkpoint, Record, Update
from mnist_core.runs.saving import Saver
from mnist_core.runs.store import INTERRUPTED, RunRef, link_model, link_snapshots
from mnist_core.workers.scheduler import Job, Scheduler, Wait

SHARE_FINISHED_FOR_SECONDS = 60  # A class does not press Train in the same instant.


class Training:
    """One job for the worker, and the runs that it fills in."""

    def __init__(self, trainings: "Trainings", record: Record) -> None:
        self.trainings, self.saver = trainings, Saver(record)
        self.runs: dict[RunRef, str] = {}
        """Each with where its owner keeps the data."""
        self.stopping = False
        self.job = Job(
            call=lambda: ("train", self.arguments()),
            on_update=self.take_in,
            on_set_aside=self.set_aside,
            on_end=self.end,
            megabytes=expected_memory(record.plan) / 1e6,
            seconds_left=lambda: trainings.seconds_left(self.saver.record),
        )

    def arguments(self) -> tuple[Any, ...]:
        """A run that had to wait has left its checkpoints on the disk."""
        record, (run, source) = self.saver.record, next(iter(self.runs.items()))
        for batch in record.exact_snapshots - set(self.saver.checkpoints):
            self.saver.checkpoints[batch] = run.checkpoint(record, batch)
        return record, source, dict(self.saver.checkpoints)

    def take_in(self, update: Update) -> None:
        try:
            if self.runs:
                self.saver.take_in(update, list(self.runs))
        except DigitLabError as refusal:
            self.fail(f"{refusal} What was saved before is kept.")

    def set_aside(self, record: Record) -> None:
        try:
            if self.runs:
                self.saver.save(record, list(self.runs))
        except DigitLabError as refusal:
            self.fail(f"{refusal} What was saved before is kept.")
        if self.stopping and self.runs:
            self.score()
        else:
            self.saver.let_go()

    def score(self) -> None:
        """End at the latest snapshot, without waiting for a turn."""

        def end(result: Future[Record]) -> None:
            with self.trainings.scheduler.lock:
                self.end(result)

        if self.saver.record.batches != self.saver.record.kept:
            self.saver.record = replace(self.saver.record.wound_back(), status="training")
        try:
            self.trainings.scheduler.start_now("score", *self.arguments()).add_done_callback(end)
        except DigitLabError as problem:
            self.fail(str(problem))

    def end(self, result: Future[Record]) -> None:
        try:
            record = result.result()
        except DigitLabError as failure:
            record = self.saver.record.cut_short(f"{failure} The finished epochs are kept.")
        self.keep(record)

    def keep(self, record: Record) -> None:
        if self.trainings.is_closing and record.status == "stopped":
            record = replace(record, message=INTERRUPTED)
        try:
            if self.runs:
                self.saver.save(record, list(self.runs))
                self.trainings.note_end(record, list(self.runs))
        except DigitLabError as refusal:
            self.fail(f"{refusal} What was saved before is kept.")
        # This and its job refer to each other, so Python would be slow to free the weights.
        self.saver.let_go()
        self.runs = {}

    def fail(self, message: str) -> None:
        for run in list(self.runs):
            run.store.fail(run.id, message)
            self.leave(run)

    def leave(self, run: RunRef) -> None:
        del self.runs[run]
        self.trainings.scheduler.withdraw(run.store, self.job)
        if not self.runs:
            self.stop()

    def stop(self) -> None:
        self.stopping = True
        self.job.signal("stop")


class Trainings:
    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler, self.is_closing = scheduler, False
        self._going: list[Training] = []
        self._finished: dict[tuple[Plan, ...], tuple[float, list[RunRef]]] = {}
        self._slowness = 1.0
        """Measured seconds over expected seconds, on this computer."""

    def submit(
        self, run: RunRef, record: Record, source: str, checkpoint: Checkpoint | None
    ) -> None:
        with self.scheduler.lock:
            self._going = [training for training in self._going if training.runs]
            if not checkpoint and self._copy_finished(run, record):
                return
            training = None if checkpoint else self._join(run, record)
            if not training:
                training = Training(self, record)
                self._going.append(training)
            training.runs[run] = source
            if checkpoint:
                training.saver.checkpoints[record.batches] = checkpoint
            self.scheduler.submit(run.store, training.job)
            if not training.job.task:  # A long queue would hold a class's worth of them.
                training.saver.let_go()

    def stop(self, run: RunRef) -> None:
        """End a run with the model so far. One that has learned nothing yet is removed."""
        with self.scheduler.lock:
            if not (training := self._training_of(run)) or training.stopping:
                return
            record, is_alone = training.saver.record, len(training.runs) == 1
            progress = record.batches if is_alone else max(record.snapshots, default=0)
            if progress <= record.plan.start:
                training.leave(run)
                run.store.remove(run.id)
            elif is_alone and training.job.task:
                self.scheduler.withdraw(run.store, training.job)
                training.stop()
            else:
                self._score_apart(run, training)

    def abandon(self, run: RunRef) -> None:
        """Write nothing more for this run."""
        with self.scheduler.lock:
            if training := self._training_of(run):
                training.leave(run)

    def stop_all(self, seconds: float) -> None:
        """A run that is not scored in time is kept as it was at its latest snapshot."""
        self.is_closing = True
        for training in list(self._going):
            for run in list(training.runs):
                with suppress(DigitLabError):
                    self.stop(run)
        deadline = time.monotonic() + seconds
        while any(training.runs for training in self._going) and time.monotonic() < deadline:
            time.sleep(0.01)
        with self.scheduler.lock:
            for training in self._going:
                training.keep(training.saver.record.cut_short("", "stopped"))

    def wait_for(self, run: RunRef) -> Wait:
        training = self._training_of(run)
        return (training and self.scheduler.waits.get(training.job)) or Wait(0, 0)

    def expected_seconds(self, plan: Plan) -> float:
        return self._slowness * expected_seconds(plan)

    def seconds_left(self, record: Record) -> float:
        """The first few batches are too uneven to set the pace."""
        if record.seconds_per_batch and record.batches - record.plan.start > 200:
            return record.seconds_per_batch * (record.plan.end - record.batches)
        return self.expected_seconds(record.plan) * (1 - record.progress)

    def note_end(self, record: Record, runs: list[RunRef]) -> None:
        if record.status == "finished" and len(record.plans) == 1:
            self._finished[record.plans] = time.monotonic(), runs
            if record.batches == record.plan.end and record.seconds > 2:
                self._slowness = (
                    self._slowness + record.seconds / expected_seconds(record.plan)
                ) / 2

    def _training_of(self, run: RunRef) -> Training | None:
        return next((training for training in self._going if run in training.runs), None)

    def _join(self, run: RunRef, record: Record) -> Training | None:
        for training in self._going:
            is_others = all(other.store is not run.store for other in training.runs)
            if is_others and not training.stopping and training.saver.record.plans == record.plans:
                host = next(iter(training.runs))
                link_snapshots(host, run, training.saver.record)
                run.store.show_training(run.id, training.saver.record, training.saver.network)
                run.store.show(run.id, shared=True)
                host.store.show(host.id, shared=True)
                return training
        return None

    def _copy_finished(self, run: RunRef, record: Record) -> bool:
        cutoff = time.monotonic() - SHARE_FINISHED_FOR_SECONDS
        self._finished = {key: done for key, done in self._finished.items() if done[0] > cutoff}
        for host in self._finished.get(record.plans, (0, []))[1]:
            if host.store is not run.store and (done := host.store.get(host.id)):
                with suppress(DigitLabError):  # Its files may have gone with a cleared class.
                    link_model(host, run, done.record)
                    run.store.show(run.id, shared=True)
                    run.store.save(run.id, done.record)
                    return True
        return False

    def _score_apart(self, run: RunRef, shared: Training) -> None:
        """Any others train on, while this run ends at the latest snapshot."""
        own = Training(self, shared.saver.record)
        own.saver.checkpoints = dict(shared.saver.checkpoints)
        own.runs[run], own.stopping = shared.runs[run], True
        shared.leave(run)
        self._going.append(own)
        own.score()
