"""An experiment: a question, and the labelled runs that answer it."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from mnist_core.errors import DigitLabError
from mnist_core.files import discard, read_as, read_each, write_json
from mnist_core.runs.summary import RunSummary

Kind = Literal["sweep", "lesson"]


@dataclass(frozen=True)
class Trial:
    label: str
    """Trials that differ only in their seed have the same one."""
    run_id: str
    summary: RunSummary | None = None
    """How the run ended. It is noted when the run is deleted, so the result outlives it."""


@dataclass(frozen=True)
class Experiment:
    id: str
    kind: Kind
    number: int
    """Its place among those of its kind."""
    subject: str
    """The setting that is swept, or the lesson's key."""
    title: str
    trials: tuple[Trial, ...]


class ExperimentStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        stored, self.damaged = read_each(folder.glob("*.json"), partial(read_as, Experiment))
        self._experiments = {each.id: each for each in stored.values()}

    def all(self, kind: Kind | None = None, subject: str | None = None) -> list[Experiment]:
        """Oldest first, within each kind."""
        matching = [
            each
            for each in list(self._experiments.values())
            if kind in (None, each.kind) and subject in (None, each.subject)
        ]
        return sorted(matching, key=lambda each: each.number)

    def next_number(self, kind: Kind) -> int:
        return max((each.number for each in self.all(kind)), default=0) + 1

    def get(self, experiment_id: str) -> Experiment:
        if experiment_id not in self._experiments:
            raise DigitLabError("That experiment is not here any more.")
        return self._experiments[experiment_id]

    def save(self, experiment: Experiment) -> None:
        """It is kept in memory even if the disk refuses it."""
        self._experiments[experiment.id] = experiment
        write_json(self.folder / f"{experiment.id}.json", experiment)

    def remove(self, experiment_id: str) -> None:
        if self._experiments.pop(experiment_id, None):
            discard(self.folder / f"{experiment_id}.json")
