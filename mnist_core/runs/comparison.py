"""Runs side by side: their names, what differs, and a fair ranking."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from mnist_core.errors import DigitLabError
from mnist_core.runs.record import Stage
from mnist_core.runs.store import Run
from mnist_core.settings.settings import DEFAULT_PRESET, PRESETS, RULES, Settings, nearest_preset

SWEEPS: dict[str, tuple[object, ...]] = {
    "dropout": (0, 0.2, 0.5),
    "activation": ("relu", "tanh", "sigmoid"),
    "learning_rate": (0.0001, 0.001, 0.01),
    "optimizer": ("adam", "sgd", "rmsprop"),
    "batch_size": (16, 64, 256),
    "hidden": ((), (32,), (128, 64), (256, 128, 64)),
    "train_images": (500, 5_000, 60_000),
}


@lru_cache(maxsize=1024)
def describe(settings: Settings) -> str:
    """Settings by how they differ from the nearest preset: "dropout 0.5", "convnet, seed 2"."""
    preset = nearest_preset(settings)
    changes = [settings.describe(name) for name in settings.differences(PRESETS[preset])]
    if preset != DEFAULT_PRESET:
        changes.insert(0, f"{preset} preset")
    return " · ".join(changes) or "default settings"


def run_names(runs: Sequence[Run]) -> dict[str, str]:
    """A distinct name for each run. Repeats are numbered."""
    seen: Counter[str] = Counter()
    names = {}
    for run in runs:
        name = run.name or describe(run.record.settings)
        seen[name] += 1
        names[run.id] = name if seen[name] == 1 else f"{name} ({seen[name]})"
    return names


def setting_history(stages: tuple[Stage, ...], name: str) -> str:
    """A setting's value, or its values in turn if Train more changed it."""
    values = [RULES[name].show(getattr(stage.settings, name)) for stage in stages]
    return " → ".join(v for before, v in zip(["", *values], values, strict=False) if v != before)


def differing_settings(runs: Sequence[Run]) -> dict[str, list[str]]:
    """For each setting on which the runs disagree, its label and each run's value."""
    columns = {name: [setting_history(run.record.stages, name) for run in runs] for name in RULES}
    columns["epochs"] = [f"{run.record.epoch_at(run.record.batches):.3g}" for run in runs]
    return {RULES[name].label: values for name, values in columns.items() if len(set(values)) > 1}


def shared_accuracy(runs: Sequence[Run]) -> tuple[dict[str, float], int]:
    """Accuracy on the images that all of the runs held out, and how many those are.

    Runs that have no validation result are left out.
    """
    hits = {run.id: run.record.validation_hits for run in runs if len(run.record.validation_hits)}
    count = min(map(len, hits.values()), default=0)
    return {run_id: float(each[-count:].mean()) for run_id, each in hits.items()}, count


def gap(run: Run) -> float | None:
    """How far training accuracy is ahead of validation accuracy, in the last epoch."""
    history = run.record.history
    return (
        history["accuracy"][-1] - history["val_accuracy"][-1]
        if history.get("val_accuracy")
        else None
    )


def sweep(base: Settings, name: str, seeds: int = 1) -> list[Settings]:
    if not base.validation_size:
        raise DigitLabError(
            "A sweep is judged on validation images. Set a validation split above 0."
        )
    return [
        base.changed(**{name: value}, seed=(base.seed + offset) % 2**32)
        for offset in range(seeds)
        for value in SWEEPS[name]
    ]


@dataclass(frozen=True)
class Spread:
    """One value of a swept setting, and the validation accuracy that each seed reached."""

    label: str
    accuracies: list[float]

    @property
    def mean(self) -> float:
        return sum(self.accuracies) / len(self.accuracies)


def spreads(runs: Sequence[Run], name: str) -> list[Spread]:
    finished = [run for run in runs if run.record.status == "finished"]
    accuracies, _ = shared_accuracy(finished)
    by_value: dict[str, list[float]] = {}
    for run in finished:
        if run.id in accuracies:
            by_value.setdefault(run.record.settings.describe(name), []).append(accuracies[run.id])
    return [Spread(label, values) for label, values in by_value.items()]


def sweep_verdict(results: list[Spread]) -> str:
    if len(results) < 2:
        return "Too few of these runs finished to compare them."
    best, second = sorted(results, key=lambda spread: -spread.mean)[:2]
    margin = 100 * (best.mean - second.mean)
    lead = f"The best was {best.label}, {margin:.2f} points ahead of {second.label}."
    if min(len(best.accuracies), len(second.accuracies)) < 2:
        return f"{lead} With one seed, a small lead may be luck."
    if min(best.accuracies) > max(second.accuracies):
        return f"{lead} Even its worst seed beat the other's best, so the effect looks real."
    return f"{lead} Their seeds overlap, so that may be only noise."
