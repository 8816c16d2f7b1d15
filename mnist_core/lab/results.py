"""What a person's lessons and sweeps showed. That is coursework, so it outlives their runs."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mnist_core.errors import DigitLabError
from mnist_core.files import read_each, write_bytes
from mnist_core.runs.experiments import Experiment, ExperimentStore
from mnist_core.runs.store import Run, RunStore
from mnist_core.runs.summary import RunSummary, summary_of
from mnist_core.teaching.course import LESSONS
from mnist_core.teaching.lesson import Finding, Outcome


class Results:
    def __init__(self, folder: Path, store: RunStore, experiments: ExperimentStore) -> None:
        self.folder, self.store, self.experiments = folder, store, experiments
        stored, self.damaged = read_each(folder.glob("*.json"), read_finding)
        self._findings = {path.stem: finding for path, finding in stored.items()}

    def runs(self, experiment: Experiment) -> list[Run]:
        """Those that have their weights, even if they are about to be deleted."""
        runs = {run.id: run for run in self.store.with_deleted()}
        return [runs[trial.run_id] for trial in experiment.trials if trial.run_id in runs]

    def summaries(self, experiment: Experiment) -> list[tuple[str, RunSummary | None]]:
        """By label. There is none for a run that never began."""
        known = {run.id: summary_of(run.record) for run in self.runs(experiment)}
        return [(each.label, known.get(each.run_id, each.summary)) for each in experiment.trials]

    def has_finding(self, lesson: Experiment) -> bool:
        if lesson.id in self._findings:
            return True
        is_known = lesson.kind == "lesson" and lesson.subject in LESSONS
        return is_known and len(self._ended(lesson)) == len(LESSONS[lesson.subject].trials)

    def finding(self, lesson: Experiment) -> Finding:
        """It is worked out once, while the runs are there, and then stored."""
        if lesson.id not in self._findings:
            runs = self.runs(lesson)
            outcomes = (Outcome(run.record, partial(self.store.network, run)) for run in runs)
            self._findings[lesson.id] = LESSONS[lesson.subject].find(*outcomes)
        finding, path = self._findings[lesson.id], self.folder / f"{lesson.id}.json"
        if not path.exists():
            with suppress(DigitLabError):  # On a full disk it is still shown, and stored later.
                write_bytes(path, msgspec.json.encode(finding, enc_hook=array_as_json))
        return finding

    def keep(self, doomed_runs: Collection[str]) -> None:
        """Store what would otherwise go with these runs."""
        for experiment in self.experiments.all():
            if any(trial.run_id in doomed_runs for trial in experiment.trials):
                with suppress(DigitLabError):  # Damaged weights show nothing.
                    if self.has_finding(experiment):
                        self.finding(experiment)
                ended, planned = self._ended(experiment), experiment.trials
                trials = tuple(replace(t, summary=ended.get(t.run_id, t.summary)) for t in planned)
                if trials != planned:
                    with suppress(DigitLabError):  # A full disk needs the run's room first.
                        self.experiments.save(replace(experiment, trials=trials))

    def _ended(self, experiment: Experiment) -> dict[str, RunSummary]:
        summaries = {run.id: summary_of(run.record) for run in self.runs(experiment)}
        return {run_id: summary for run_id, summary in summaries.items() if summary.is_a_result}


def read_finding(path: Path) -> Finding:
    return msgspec.json.decode(path.read_bytes(), type=Finding, dec_hook=array_from_json)


def array_as_json(array: np.ndarray) -> dict[str, Any]:
    return {"type": array.dtype.name, "values": array.tolist()}


def array_from_json(kind: type, stored: dict[str, Any]) -> np.ndarray:
    return np.array(stored["values"], stored["type"])
