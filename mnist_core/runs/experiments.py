"""An experiment: a question, and the labelled runs that answer it."""

from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

from mnist_core.errors import DigitLabError
from mnist_core.files import discard, or_damaged, read_json, write_json


@dataclass(frozen=True)
class Trial:
    label: str
    """Trials that differ only in their seed have the same one."""
    run_id: str


@dataclass(frozen=True)
class Experiment:
    id: str
    kind: Literal["sweep", "lesson"]
    subject: str
    """The setting that is swept, or the lesson's key."""
    title: str
    trials: tuple[Trial, ...]


class ExperimentStore:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: list[str] = []
        self._experiments: dict[str, Experiment] = {}
        for path in sorted(folder.glob("*.json")):
            try:
                with or_damaged(f"{path} is damaged."):
                    content = read_json(path)
                    content["trials"] = tuple(Trial(**trial) for trial in content["trials"])
                    self._experiments[content["id"]] = Experiment(**content)
            except DigitLabError:
                self.damaged.append(path.name)

    def all(self) -> list[Experiment]:
        """Oldest first."""
        return list(self._experiments.values())

    def get(self, experiment_id: str) -> Experiment:
        if experiment_id not in self._experiments:
            raise DigitLabError("That experiment is not here any more.")
        return self._experiments[experiment_id]

    def latest(self, kind: str, subject: str) -> Experiment | None:
        matching = (e for e in reversed(self.all()) if (e.kind, e.subject) == (kind, subject))
        return next(matching, None)

    def add(self, experiment: Experiment) -> None:
        write_json(self.folder / f"{experiment.id}.json", asdict(experiment))
        self._experiments[experiment.id] = experiment

    def remove(self, experiment_id: str) -> None:
        if self._experiments.pop(experiment_id, None):
            discard(self.folder / f"{experiment_id}.json")
