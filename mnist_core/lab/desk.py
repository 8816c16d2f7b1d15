"""All that one person has and can do. The page is a view of a desk."""

import threading
import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextlib import suppress
from math import inf
from pathlib import Path
from typing import Literal

from mnist_core.data.dataset import Dataset
from mnist_core.errors import DigitLabError
from mnist_core.files import folder_size, new_id
from mnist_core.lab.choices import Choices
from mnist_core.lab.collection import Collection
from mnist_core.lab.coursework import Coursework
from mnist_core.lab.datasets import Datasets
from mnist_core.lab.limits import Limits
from mnist_core.lab.models import STARTER, UNTRAINED, Models
from mnist_core.network.network import Network, starter_network, untrained_network
from mnist_core.runs.comparison import label_for
from mnist_core.runs.cost import expected_bytes
from mnist_core.runs.experiments import Experiment, ExperimentStore, Trial
from mnist_core.runs.plan import Plan, plan_for
from mnist_core.runs.record import Checkpoint, Record
from mnist_core.runs.store import Run, RunRef, RunStore, share_model
from mnist_core.settings.settings import Settings
from mnist_core.words import tidy_name
from mnist_core.workers.scheduler import Wait
from mnist_core.workers.trainings import Trainings

MAX_NAME_LENGTH = 60


class Desk:
    def __init__(
        self,
        folder: Path,
        trainings: Trainings,
        limits: Limits,
        class_data: Callable[[], Collection | None] = lambda: None,
        check_shared_disk: Callable[[int], None] = lambda needed: None,
    ) -> None:
        self.folder, self.trainings, self.limits = folder, trainings, limits
        self.store = RunStore(folder / "runs")
        self.experiments = ExperimentStore(folder / "experiments")
        self.datasets = Datasets(folder, class_data)
        self.models = Models(folder / "models")
        self.choices = Choices(folder / "choices.json")
        self.coursework = Coursework(folder / "coursework.json")
        self.tuning_status = ""
        """Empty, unless a tuning is under way or has failed."""
        self.known_answers: dict[str, dict[int, int | None]] = defaultdict(dict)
        """Each ended run's answers by fingerprint, with None for an image that it learned from."""
        self.lock = threading.RLock()
        self._check_shared_disk = check_shared_disk

    def plan(self, settings: Settings) -> Plan:
        return plan_for(settings, self.datasets.load(settings.data))

    def train(self, settings: Settings) -> Run:
        """Queue a run. If the same one is still going, as after a double click, return that."""
        with self.lock:
            data = self.datasets.load(settings.data)
            record = Record((plan_for(settings, data),))
            if same := self._going(record, parent=""):
                return same
            self._check_limits([record])
            return self._queue(new_id(), record, data)

    def train_more(self, run_id: str, settings: Settings) -> Run:
        """Queue a new run that carries on from this one, which stays as it is."""
        with self.lock:
            parent = self.run(run_id)
            record = parent.record.continued(settings)
            if same := self._going(record, parent.id):
                return same
            self._check_limits([record])
            data, checkpoint = self.datasets.frozen(record.data), self.store.checkpoint(parent)
            child_id = new_id()
            share_model(RunRef(self.store, parent.id), RunRef(self.store, child_id), parent.record)
            return self._queue(child_id, record, data, parent.id, checkpoint)

    def start_experiment(
        self,
        kind: Literal["sweep", "lesson"],
        subject: str,
        title: str,
        trials: Sequence[tuple[str, Settings]],
    ) -> Experiment:
        """Queue all of these labelled runs, or none. If they are still going, return those."""
        with self.lock:
            sets = [self.datasets.load(settings.data) for _, settings in trials]
            records = [
                Record((plan_for(s, data),)) for (_, s), data in zip(trials, sets, strict=True)
            ]
            if (latest := self.experiments.latest(kind, subject)) and self._is_repeat(
                latest, records
            ):
                return latest
            self._check_limits(records)
            planned = tuple(Trial(label, new_id()) for label, _ in trials)
            experiment = Experiment(new_id(), kind, subject, title, planned)
            self.experiments.add(experiment)
            for trial, record, data in zip(planned, records, sets, strict=True):
                seed = [record.settings.describe("seed")] * bool(record.settings.seed)
                label = " · ".join(dict.fromkeys([trial.label, *seed, title]))
                self._queue(trial.run_id, record, data, label=label)
            return experiment

    def trial_records(self, experiment: Experiment) -> list[tuple[str, Record | None]]:
        runs = ((trial.label, self.store.get(trial.run_id)) for trial in experiment.trials)
        return [(label, run.record if run else None) for label, run in runs]

    def stop(self, *run_ids: str) -> None:
        for run_id in reversed(run_ids):  # Or each would begin as the one before it stops.
            self.trainings.stop(RunRef(self.store, run_id))

    def stop_all(self) -> None:
        self.stop(*(run.id for run in self.active_runs()))

    def wait(self, run_id: str) -> Run:
        """Block until the run has ended."""
        while (run := self.run(run_id)).record.active:
            time.sleep(0.01)
        return run

    def rename(self, run_id: str, name: str) -> None:
        self.store.rename(self.run(run_id).id, tidy_name(name, MAX_NAME_LENGTH))

    def delete(self, run_id: str) -> None:
        """`store.restore` undoes this, for a while."""
        self.stop(run_id)
        if self.store.get(run_id):
            self.store.delete(run_id)
        self.tidy()

    def tidy(self) -> None:
        """Free the room of what was deleted."""
        with self.lock:
            self.store.purge()
            runs = self.store.with_deleted()
            known = {run.id for run in runs} | set(self.store.damaged)
            for experiment in self.experiments.all():
                if not any(trial.run_id in known for trial in experiment.trials):
                    self.experiments.remove(experiment.id)
            if not self.store.damaged:
                self.datasets.discard_unused({run.record.data.id for run in runs})

    def run(self, run_id: str) -> Run:
        if run := self.store.get(run_id):
            return run
        raise DigitLabError("That run is not here any more.")

    def active_runs(self) -> list[Run]:
        return [run for run in self.store.runs() if run.record.active]

    def queue_place(self, run_id: str) -> Wait:
        return self.trainings.wait_for(RunRef(self.store, run_id))

    def chosen_model(self) -> str:
        """The model that answers. If that has gone, it is the latest run trained by hand."""
        chosen = self.choices.now.model
        if chosen in (STARTER, UNTRAINED) or chosen in self.models.saved or self.store.get(chosen):
            return chosen
        return next((run.id for run in reversed(self.runs_by_hand())), STARTER)

    def runs_by_hand(self) -> list[Run]:
        """Those that are not part of a sweep or a lesson."""
        planned = {trial.run_id for each in self.experiments.all() for trial in each.trials}
        return [run for run in self.store.runs() if run.id not in planned]

    def model_titles(self) -> dict[str, str]:
        """Every model that can answer, by id."""
        return (
            {STARTER: "Starter model", UNTRAINED: "Untrained network"}
            | {model.id: model.title for model in self.models.saved.values()}
            | {run.id: run.title for run in reversed(self.store.runs())}
        )

    def network(self, model_id: str, batch: int | None = None) -> Network:
        """A model's network or, for a run, the network as it was after a snapshot's batch."""
        if model_id == STARTER:
            return starter_network()
        if model_id in self.models.saved:
            return self.models.network(model_id)
        if model_id == UNTRAINED:
            plan = self.plan(self.choices.now.settings)
        elif (run := self.run(model_id)).record.snapshots:
            return self.store.network(run, batch)
        else:
            plan = run.record.plan
        return untrained_network(
            plan.layers, plan.data.classes, plan.data.framed, plan.settings.seed
        )

    def keras_file(self, model_id: str) -> bytes:
        run = self.store.get(model_id)
        settings = run.record.settings if run else Settings()
        task = self.trainings.scheduler.start_now("keras_file", self.network(model_id), settings)
        content: bytes = task.result()
        return content

    def damaged(self) -> list[str]:
        """Stored files that could not be read, relative to the desk's folder."""
        collections = filter(None, map(self.datasets.collection, self.datasets.names()))
        return [
            *(f"runs/{name}" for name in self.store.damaged),
            *(f"experiments/{name}" for name in self.experiments.damaged),
            *(f"models/{name}" for name in self.models.damaged),
            *(f"data/{name}" for name in self.datasets.damaged),
            *(f"{each.folder.name}/{name}" for each in collections for name in each.damaged),
            *self.coursework.damaged,
        ]

    def check_room(self, needed: int) -> None:
        """Refuse what would take this person, or all students together, past their disk limit."""
        if self.limits.megabytes == inf:
            return
        needed += sum(expected_bytes(run.record.plan) for run in self.active_runs())
        if (folder_size(self.folder) + needed) / 1e6 > self.limits.megabytes:
            self.store.purge(older_than=0)
            self.tidy()
        if (total := (folder_size(self.folder) + needed) / 1e6) > self.limits.megabytes:
            raise DigitLabError(
                f"Your work would take {total:,.0f} MB of disk, and the limit is "
                f"{self.limits.megabytes:,.0f} MB. Delete some runs on the Compare page, or use "
                "fewer epochs."
            )
        self._check_shared_disk(needed)

    def _going(self, record: Record, parent: str) -> Run | None:
        same = (
            r for r in self.active_runs() if (r.record.plans, r.parent) == (record.plans, parent)
        )
        return next(same, None)

    def _is_repeat(self, experiment: Experiment, records: list[Record]) -> bool:
        known = [record for _, record in self.trial_records(experiment) if record]
        is_same = [each.plans for each in known] == [each.plans for each in records]
        return is_same and any(record.active for record in known)

    def _check_limits(self, records: list[Record]) -> None:
        self.limits.check(records, len(self.active_runs()))
        self.check_room(sum(expected_bytes(record.plan) for record in records))

    def _queue(
        self,
        run_id: str,
        record: Record,
        data: Dataset,
        parent: str = "",
        checkpoint: Checkpoint | None = None,
        label: str = "",
    ) -> Run:
        self.datasets.freeze(data)
        label = label or label_for(record.settings, data)
        run = Run(run_id, self.store.next_number(), label, record, parent=parent)
        self.store.add(run)
        try:
            source = self.datasets.source(record.data)
            self.trainings.submit(RunRef(self.store, run_id), record, source, checkpoint)
        except DigitLabError:
            with suppress(DigitLabError):
                self.store.remove(run_id)
            raise
        return run
