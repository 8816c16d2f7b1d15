"""Runs side by side: what sets each apart, and a fair ranking."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import groupby

from mnist_core.data.dataset import Dataset
from mnist_core.runs.record import Record
from mnist_core.runs.store import Run
from mnist_core.settings.presets import DEFAULT_PRESET, nearest_preset, suited_to
from mnist_core.settings.settings import RULES, Settings
from mnist_core.text import counted

MOST_CHANGES_IN_A_LABEL = 2


def label_for(settings: Settings, data: Dataset, others: Sequence[Run] = ()) -> str:
    """Settings by how they differ from the nearest preset: "dropout 0.5", "convnet · seed 2".

    Where one of the other runs would have the same label, what sets them apart is named too.
    """
    preset = nearest_preset(settings)
    changed = telling_differences(settings, suited_to(data, preset))
    usual = (Settings().data, DEFAULT_PRESET)
    base = [word for word in (data.name, preset) if word not in usual]
    named = changed if len(changed) <= MOST_CHANGES_IN_A_LABEL else changed[:1]
    while True:
        unnamed = len(set(changed) - set(named))
        rest = [counted(unnamed, "more change")] if unnamed else []
        label = " · ".join([*base, *map(settings.describe, named), *rest])
        twins = (run.record.settings for run in others if run.label == label)
        apart = [n for twin in twins for n in telling_differences(settings, twin) if n not in named]
        if not apart:
            return label
        named = [*named, apart[0]]


def telling_differences(settings: Settings, other: Settings) -> list[str]:
    """A run's title gives its epochs and its data anyway."""
    names = settings.differences(other)
    return [name for name in names if settings.uses(name) and name not in ("epochs", "data")]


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


def ranking(runs: Sequence[Run]) -> tuple[int, dict[str, int]]:
    """For runs on one data set: the commonest number of validation images, and by id the ranks
    of the runs that had just those. The others were marked on other images, so they get none.
    """
    scored = [run for run in runs if len(run.record.validation_hits)]
    sizes = Counter(run.record.plan.validation_size for run in scored)
    images = max(sizes, key=lambda size: (sizes[size], size), default=0)
    rivals = [run for run in scored if run.record.plan.validation_size == images]
    return images, ranks({run.id: run.record.validation_accuracy or 0 for run in rivals})


def on_common_images(runs: Sequence[Run]) -> tuple[int, dict[str, float]]:
    """For runs on one data set: how many images all of them held out, and by id their scores."""
    hits = {run.id: run.record.validation_hits for run in runs if len(run.record.validation_hits)}
    images = min(map(len, hits.values()), default=0)
    return images, {run_id: float(own[-images:].mean()) for run_id, own in hits.items()}


def ranks(scores: Mapping[str, float]) -> dict[str, int]:
    """The highest score is first, and equal scores share a place."""
    best_first = sorted(scores.values(), reverse=True)
    return {key: best_first.index(score) + 1 for key, score in scores.items()}
