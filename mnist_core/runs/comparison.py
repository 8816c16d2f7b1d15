"""Runs side by side: what sets each apart, and a fair ranking."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby

from mnist_core.data.dataset import Dataset
from mnist_core.runs.record import Record
from mnist_core.runs.store import Run
from mnist_core.settings.presets import DEFAULT_PRESET, nearest_preset, suited_to
from mnist_core.settings.settings import RULES, Settings

MOST_CHANGES_IN_A_LABEL = 2


def label_for(settings: Settings, data: Dataset) -> str:
    """Settings by how they differ from the nearest preset: "dropout 0.5", "convnet · seed 2"."""
    preset = nearest_preset(settings)
    names = settings.differences(suited_to(data, preset))
    changes = [
        settings.describe(n) for n in names if settings.uses(n) and n not in ("epochs", "data")
    ]
    if len(changes) > MOST_CHANGES_IN_A_LABEL:
        changes[MOST_CHANGES_IN_A_LABEL - 1 :] = [f"{len(changes) - 1} more changes"]
    usual = (Settings().data, DEFAULT_PRESET)
    base = [
        word for word, default in zip((data.name, preset), usual, strict=True) if word != default
    ]
    return " · ".join(base + changes)


def setting_history(record: Record, name: str) -> str:
    """A setting's value, or its values in turn if Train more changed it."""
    if name == "epochs":
        return record.epochs_shown
    if not record.settings.uses(name):
        return "–"
    values = (RULES[name].show(getattr(plan.settings, name)) or "none" for plan in record.plans)
    return " → ".join(value for value, _ in groupby(values))


def differing_settings(records: Sequence[Record]) -> dict[str, list[str]]:
    """For each setting on which the runs disagree, its label and each run's value."""
    columns = {name: [setting_history(record, name) for record in records] for name in RULES}
    return {RULES[name].label: values for name, values in columns.items() if len(set(values)) > 1}


@dataclass(frozen=True)
class Standing:
    """A run's place among those on the same data, on the images that all of them held out."""

    accuracy: float
    images: int
    rank: int


def standings(runs: Iterable[Run]) -> dict[str, Standing]:
    """By run id. Runs that have no validation result are left out."""
    by_data = defaultdict(list)
    for run in runs:
        if len(run.record.validation_hits):
            by_data[run.record.data.id].append(run)
    found: dict[str, Standing] = {}
    for rivals in by_data.values():
        count = min(len(run.record.validation_hits) for run in rivals)
        accuracies = {run.id: float(run.record.validation_hits[-count:].mean()) for run in rivals}
        found |= {key: Standing(accuracies[key], count, n) for key, n in ranks(accuracies).items()}
    return found


def ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """The highest score is first, and equal scores share a place."""
    best_first = sorted(scores.values(), reverse=True)
    return {key: best_first.index(score) + 1 for key, score in scores.items()}
