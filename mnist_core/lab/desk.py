"""All that one person has and can do. The page is a view of a desk."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from math import inf
from pathlib import Path

from cachetools import LRUCache

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Dataset
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.errors import DigitLabError
from mnist_core.files import discard_unfinished, folder_size, new_id
from mnist_core.lab.choices import Choices
from mnist_core.lab.collection import Collection
from mnist_core.lab.coursework import Coursework, Work
from mnist_core.lab.datasets import CLASS_DATA, Datasets
from mnist_core.lab.limits import Limits
from mnist_core.lab.models import STARTER, UNTRAINED, Models
from mnist_core.lab.results import Results
from mnist_core.network.network import Network, starter_network, untrained_network
from mnist_core.runs.comparison import label_for
from mnist_core.runs.cost import bytes_to_come, expected_bytes
from mnist_core.runs.experiments import Experiment, ExperimentStore, Kind, Trial
from mnist_core.runs.plan import Plan, plan_for
from mnist_core.runs.record import Checkpoint, Record
from mnist_core.runs.store import SECONDS_TO_UNDO, Run, RunRef, RunStore, link_model
from mnist_core.runs.sweeps import sweep_trials
from mnist_core.settings.presets import suited_to
from mnist_core.settings.settings import RULES, Settings
from mnist_core.text import tidy_name
from mnist_core.workers.scheduler import Job, Wait
from mnist_core.workers.trainings import Trainings

MODELS_WITH_KNOWN_ANSWERS = 6


@dataclass(frozen=True)
class Surroundings:
    """What a desk needs from the lab that it stands in."""

    class_data: Callable[[], Collection | None] = lambda: None
    check_shared_disk: Callable[[int], None] = lambda needed: None
    on_change: Callable[[], None] = lambda: None


class Desk:
    def __init__(
        self,
        folder: Path,
        trainings: Trainings,
        limits: Limits,
        surroundings: Surroundings | None = None,
    ) -> None:
        self.folder, self.trainings, self.limits = folder, trainings, limits
        self._surroundings = surroundings or Surroundings()
        self.store = RunStore(folder / "runs")
        self.store.on_change = self.on_change = self._surroundings.on_change
        self.experiments = ExperimentStore(folder / "experiments")
        self.results = Results(folder / "findings", self.store, self.experiments)
        self.datasets = Datasets(folder, self._surroundings.class_data)
        self.models = Models(folder / "models")
        self.choices = Choices(folder / "choices.json", self.on_change)
        self.coursework = Coursework(folder / "coursework.json")
        self.tuning: Job | None = None
        self._queued_together: list[str] = []
        """The runs since the queue was last empty."""
        self.known_answers: LRUCache[str, dict[int, int]] = LRUCache(MODELS_WITH_KNOWN_ANSWERS)
        """By model, and then by each drawing's fingerprint."""
        self.lock, self.answers_lock = threading.RLock(), threading.Lock()
        self.in_use = threading.RLock()
        """Held while a page acts, so that nothing is written once the desk has been removed."""

    def discard_unfinished(self) -> None:
        """Only when the desk is opened, because later drafts are still being written."""
        discard_unfinished(self.folder.rglob("*"))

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
            data = self.datasets.as_trained_on(parent.record.data)
            record = parent.record.continued(settings)
            if same := self._going(record, parent.id):
                return same
            self._check_limits([record])
            child_id, checkpoint = new_id(), self.store.checkpoint(parent)
            link_model(RunRef(self.store, parent.id), RunRef(self.store, child_id), parent.record)
            return self._queue(child_id, record, data, parent.id, checkpoint)

    def choose_preset(self, preset: str) -> None:
        """A preset sets all but the data."""
        try:
            data = self.datasets.load(self.choices.now.settings.data)
        except DigitLabError:
            data = mnist()
        self.choices.load_settings(suited_to(data, preset))

    def train_as_chosen(self) -> None:
        """What the Train button does."""
        self.choices.choose_model(self.train(self.choices.checked_settings()).id)

    def start_sweep(self, setting: str, values: Sequence[str], seeds: int) -> Experiment:
        """With the settings that are chosen."""
        trials = sweep_trials(self.choices.checked_settings(), setting, values, seeds)
        with self.lock:
            title = f"Sweep {self.experiments.next_number('sweep')}: {RULES[setting].label.lower()}"
            return self.start_experiment("sweep", setting, title, trials)

    def start_experiment(
        self, kind: Kind, subject: str, title: str, trials: Sequence[tuple[str, Settings]]
    ) -> Experiment:
        """Queue all of these labelled runs, or none. If they are still going, return those."""
        with self.lock:
            sets = [self.datasets.load(settings.data) for _, settings in trials]
            records = [
                Record((plan_for(s, data),)) for (_, s), data in zip(trials, sets, strict=True)
            ]
            for latest in self.experiments.all(kind, subject)[-1:]:
                if self._is_repeat(latest, records):
                    return latest
            self._check_limits(records)
            planned = tuple(Trial(label, new_id()) for label, _ in trials)
            number = self.experiments.next_number(kind)
            experiment = Experiment(new_id(), kind, number, subject, title, planned)
            self.experiments.save(experiment)
            for trial, record, data in zip(planned, records, sets, strict=True):
                seed = [record.settings.describe("seed")] if record.settings.seed else []
                label = " · ".join(dict.fromkeys([trial.label, *seed, title]))
                self._queue(trial.run_id, record, data, label=label)
            return experiment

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
        """`store.restore` undoes this, for a while. What the run showed stays for good."""
        self.stop(run_id)
        if self.store.get(run_id):
            self.results.keep([run_id])
            self.store.delete(run_id)
        self.tidy()

    def delete_experiment(self, experiment_id: str) -> None:
        for run in reversed(self.results.runs(self.experiments.get(experiment_id))):
            self.delete(run.id)
        self.experiments.remove(experiment_id)

    def delete_data(self, name: str) -> None:
        if self.datasets.is_deletable(name):
            with self.lock:
                self.withdraw_data(name)
                self.datasets.delete(name)
            self.tidy()
            if self.choices.now.settings.data == name:
                self.choices.choose_data(mnist())

    def keep_import(self, data: Dataset, wanted_name: str) -> str:
        self.check_room(data.train.images.nbytes + data.test.images.nbytes)
        return self.datasets.keep_import(data, wanted_name)

    def withdraw_data(self, name: str, fingerprint: int | None = None) -> None:
        """Give up the copies of a data set that runs trained on, or those that hold one image."""
        frozen, imported = self.datasets.frozen, self.datasets.imported_ids()
        with self.lock:
            for data in {run.record.data for run in self.store.with_deleted()}:
                if data.name == name and imported.get(data.id, name) == name:
                    with suppress(DigitLabError):  # A damaged copy holds no image.
                        if fingerprint is None or fingerprint in frozen.fingerprints(data):
                            frozen.withdraw(data)
            self.tidy()

    def tidy(self, seconds_to_undo: float = SECONDS_TO_UNDO) -> None:
        """Free the room of what was deleted."""
        with self.lock:
            self.results.keep([run.id for run in self.store.with_deleted() if run.deleted_at])
            self.store.purge(seconds_to_undo)
            runs = self.store.with_deleted()
            known = {run.id for run in runs} | set(self.store.damaged)
            for experiment in self.experiments.all():
                if not any(trial.summary or trial.run_id in known for trial in experiment.trials):
                    self.experiments.remove(experiment.id)
            if not self.store.damaged:
                self.datasets.discard_unused(
                    {run.record.data.id for run in runs},
                    training={run.record.data.id for run in runs if run.record.active},
                )

    def abandon(self) -> None:
        """End all that is under way, and write nothing more for it."""
        for run in reversed(self.store.with_deleted()):
            self.trainings.abandon(RunRef(self.store, run.id))
        if job := self.tuning:
            self.trainings.scheduler.cancel(self.store, job)

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing here that anyone would miss."""
        has_data = self.datasets.handwriting.drawings() or self.datasets.folder.exists()
        has_runs = self.store.with_deleted() or self.experiments.all() or self.models.saved
        return not (has_data or has_runs or self.damaged() or self.coursework.now != Work())

    def run(self, run_id: str) -> Run:
        if run := self.store.get(run_id):
            return run
        raise DigitLabError("That run is not here any more.")

    def active_runs(self) -> list[Run]:
        return [run for run in self.store.runs() if run.record.active]

    def progress(self) -> float:
        """From 0 to 1, over all of the runs since the queue was last empty."""
        left = sum(1 - run.record.progress for run in self.active_runs())
        return 1 - left / max(len(self._queued_together), 1)

    def queue_place(self, run_id: str) -> Wait:
        return self.trainings.wait_for(RunRef(self.store, run_id))

    def chosen_model(self) -> str:
        """The model that answers. If that has gone, it is the latest run trained by hand."""
        chosen = self.choices.now.model
        if chosen in (STARTER, UNTRAINED) or chosen in self.models.saved or self.store.get(chosen):
            return chosen
        return next((run.id for run in reversed(self.runs_by_hand())), STARTER)

    def choices_version(self) -> str:
        """It changes whenever a form that shows the choices should."""
        chosen, run = self.choices.now, self.store.get(self.chosen_model())
        shown = chosen.settings, chosen.refused, self.datasets.names(), run and run.id
        return sha256(repr(shown).encode()).hexdigest()[:12]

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
        own = (name for name in self.datasets.names() if name != CLASS_DATA)
        paths = [
            *(self.store.folder / name for name in self.store.damaged),
            *self.experiments.damaged + self.results.damaged + self.coursework.damaged,
            *self.models.damaged + self.datasets.damaged,
            *(p for each in map(self.datasets.collection, own) if each for p in each.damaged),
        ]
        return [path.relative_to(self.folder).as_posix() for path in paths]

    def bytes_to_come(self) -> int:
        return sum(bytes_to_come(run.record) for run in self.active_runs())

    def check_room(self, needed: int) -> None:
        """Refuse what would take this person, or all students together, past their disk limit."""
        if self.limits.megabytes == inf:
            return
        expected = needed + self.bytes_to_come()
        if (folder_size(self.folder) + expected) / 1e6 > self.limits.megabytes:
            self.tidy(seconds_to_undo=0)
            if (total := (folder_size(self.folder) + expected) / 1e6) > self.limits.megabytes:
                raise DigitLabError(
                    f"Your work would take {total:,.0f} MB of disk, and the limit is "
                    f"{self.limits.megabytes:,.0f} MB. Delete some runs on the Compare page. "
                    "What your lessons and sweeps found is kept."
                )
        self._surroundings.check_shared_disk(needed)

    def _going(self, record: Record, parent: str) -> Run | None:
        same = (
            r for r in self.active_runs() if (r.record.plans, r.parent) == (record.plans, parent)
        )
        return next(same, None)

    def _is_repeat(self, experiment: Experiment, records: list[Record]) -> bool:
        known = [run.record for run in self.results.runs(experiment) if not run.deleted_at]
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
        self.datasets.frozen.freeze(data)
        label = label or label_for(record.settings, data, self.store.runs())
        run = Run(run_id, self.store.next_number(), label, record, parent=parent)
        earlier = self._queued_together if self.active_runs() else []
        self._queued_together = [*earlier, run_id]
        self.store.add(run)
        try:
            source = self.datasets.frozen.source(record.data)
            self.trainings.submit(RunRef(self.store, run_id), record, source, checkpoint)
        except DigitLabError:
            with suppress(DigitLabError):
                self.store.remove(run_id)
            raise
        return run
