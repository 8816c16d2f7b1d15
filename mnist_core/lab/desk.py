"""All that one person has and can do. The page is a view of a desk."""

import threading
import time
from dataclasses import dataclass
from math import inf
from pathlib import Path

from mnist_core.errors import DigitLabError
from mnist_core.files import new_id
from mnist_core.lab.handwriting import Handwriting, Tuning
from mnist_core.network.network import Network, starter_network
from mnist_core.runs.comparison import run_names
from mnist_core.runs.plan import early_snapshots
from mnist_core.runs.record import Record, new_record
from mnist_core.runs.store import Run, RunStore
from mnist_core.settings.settings import MAX_PARAMETERS, Settings
from mnist_core.workers.job import Seat
from mnist_core.workers.scheduler import Scheduler, Wait

STARTER, TUNED = "starter", "tuned"
"""The ids of the two models that are not runs."""

MAX_NAME_LENGTH = 60


@dataclass(frozen=True)
class Limits:
    parameters: int = MAX_PARAMETERS
    epochs: int = 1_000
    """In one run, over all presses of Train more."""
    queued_runs: int = 30
    megabytes: float = inf


class Desk:
    def __init__(self, folder: Path, scheduler: Scheduler, limits: Limits) -> None:
        self.folder, self.limits = folder, limits
        self.store = RunStore(folder / "runs")
        self.handwriting = Handwriting(folder / "handwriting")
        self._scheduler = scheduler
        self._submitting = threading.Lock()

    def train(self, settings: Settings) -> Run:
        """Queue a run. If the same one is still going, as after a double click, return that."""
        with self._submitting:
            record = new_record(settings)
            same = (run for run in self.active_runs() if run.record.stages == record.stages)
            return next(same, None) or self._queue([record], "")[0]

    def train_group(self, group: str, settings: list[Settings]) -> list[Run]:
        """Queue all of these runs, or none."""
        with self._submitting:
            return self._queue([new_record(each) for each in settings], f"{group}/{new_id()}")

    def train_more(self, run_id: str, settings: Settings) -> None:
        with self._submitting:
            run = self.run(run_id)
            record = run.record.continued(settings)
            self._check_limits([record])
            checkpoint = self.store.checkpoint(run)
            self.store.change(run_id, record=record)
            self._scheduler.submit(Seat(self.store, run_id), record, checkpoint)

    def stop(self, run_id: str) -> None:
        self._scheduler.stop(Seat(self.store, run_id))

    def stop_all(self) -> None:
        for run in reversed(self.active_runs()):
            self.stop(run.id)

    def wait(self, run_id: str) -> Run:
        """Block until the run has ended."""
        while (run := self.run(run_id)).record.active:
            time.sleep(0.01)
        return run

    def rename(self, run_id: str, name: str) -> None:
        self.store.change(run_id, name=tidy_name(name, MAX_NAME_LENGTH))

    def delete(self, run_id: str) -> None:
        self._scheduler.stop_and_wait([Seat(self.store, run_id)])
        self.store.delete(run_id)

    def run(self, run_id: str) -> Run:
        if run := self.store.get(run_id):
            return run
        raise DigitLabError("That run is not here any more.")

    def active_runs(self) -> list[Run]:
        return [run for run in self.store.runs() if run.record.active]

    def latest_group(self, group: str) -> list[Run]:
        runs = [run for run in self.store.runs() if run.group.startswith(f"{group}/")]
        return [run for run in runs if run.group == runs[-1].group]

    def queue_place(self, run_id: str) -> Wait:
        return self._scheduler.wait_for(Seat(self.store, run_id))

    def model_names(self) -> dict[str, str]:
        """Every model that can answer now, by id: the newest run first, and the starter last."""
        runs = self.store.runs()
        names = run_names(runs)
        models = {run.id: names[run.id] for run in reversed(runs) if run.record.snapshots}
        if tuning := self.handwriting.tuning:
            models[TUNED] = f"{tuning.model_name}, tuned to my handwriting"
        return models | {STARTER: "Starter model"}

    def network(self, model_id: str, batch: int | None = None) -> Network:
        if model_id == STARTER:
            return starter_network()
        if model_id == TUNED:
            return self.handwriting.tuned_network()
        return self.store.network(self.run(model_id), batch)

    def keras_file(self, run_id: str) -> bytes:
        settings = self.run(run_id).record.settings
        arguments = (self.network(run_id), settings.optimizer, settings.learning_rate)
        content: bytes = self._scheduler.run_errand("keras_file", *arguments)
        return content

    def learn_handwriting(self, model_id: str) -> Tuning:
        """Tune a copy of a model to the saved drawings. It replaces the last tuned copy."""
        tuning_set, check_set = self.handwriting.split()
        before, name = self.network(model_id), self.model_names()[model_id]
        after, on_mnist = self._scheduler.run_errand("fine_tune_and_score", before, tuning_set)
        on_drawings = (before.accuracy(check_set), after.accuracy(check_set)) if check_set else None
        tuning = Tuning(name, len(tuning_set), len(check_set), on_mnist, on_drawings)
        self.handwriting.keep_tuned(after, tuning)
        return tuning

    def _queue(self, records: list[Record], group: str) -> list[Run]:
        self._check_limits(records)
        runs = [Run(new_id(), record, group=group) for record in records]
        for run in runs:
            self.store.add(run)
            try:
                self._scheduler.submit(Seat(self.store, run.id), run.record)
            except DigitLabError as problem:
                self.store.fall_back(run.id, str(problem))
                raise
        return runs

    def _check_limits(self, records: list[Record]) -> None:
        limits, active = self.limits, [run.record for run in self.active_runs()]
        if (most := max(record.settings.parameters for record in records)) > limits.parameters:
            raise DigitLabError(
                f"That network has {most:,} parameters, and the limit here is "
                f"{limits.parameters:,}. Use smaller hidden layers."
            )
        if (most := max(record.planned_epochs for record in records)) > limits.epochs:
            raise DigitLabError(
                f"That would make {most:,} epochs in one run, and the limit is {limits.epochs:,}."
            )
        if len(active) + len(records) > limits.queued_runs:
            raise DigitLabError(
                f"That would put {len(active) + len(records)} of your runs in the queue, and the "
                f"limit is {limits.queued_runs}. Wait for some to finish, or stop them."
            )
        if limits.megabytes < inf:
            needed = (self.store.size() + sum(map(bytes_to_come, active + records))) / 1e6
            if needed > limits.megabytes:
                raise DigitLabError(
                    f"Your runs would take {needed:,.0f} MB of disk, and the limit is "
                    f"{limits.megabytes:,.0f} MB. Delete some on the Compare page, or use fewer "
                    "epochs."
                )


def bytes_to_come(record: Record) -> float:
    """Four bytes a parameter for each snapshot still to be taken, and for the optimiser's state."""
    early = 0 if record.batches else len(early_snapshots(record.settings)) + 3
    snapshots = record.planned_epochs - record.epoch_at(record.batches) + early
    return 4 * record.settings.parameters * snapshots


def tidy_name(name: str, longest: int) -> str:
    name = " ".join(name.split())
    if len(name) > longest:
        raise DigitLabError(f"A name can have {longest} characters, but that one has {len(name)}.")
    return name
