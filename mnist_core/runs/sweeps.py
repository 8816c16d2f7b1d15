"""A sweep trains once for each value of one setting."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean

from mnist_core.data.summary import FEWEST_TO_TRUST
from mnist_core.errors import DigitLabError
from mnist_core.runs.summary import RunSummary
from mnist_core.settings.settings import RULES, Settings

MOST_RUNS = 100
SEEDS_FOR_A_VERDICT = 3

USUAL_VALUES: dict[str, tuple[object, ...]] = {
    "dropout": (0, 0.2, 0.5),
    "learning_rate": (0.0001, 0.001, 0.01),
    "hidden": ((), (32,), (128, 64), (256, 128, 64)),
    "activation": ("relu", "tanh", "sigmoid"),
    "optimizer": ("adam", "sgd", "rmsprop"),
    "batch_size": (16, 64, 256),
    "train_images": (500, 5_000, 60_000),
    "weight_decay": (0, 0.3, 3),
    "wrong_labels": (0, 0.3, 0.6),
}


def sweep_trials(
    base: Settings, name: str, values: Sequence[object], seeds: int = 1
) -> list[tuple[str, Settings]]:
    """A label and settings for each run. Every value has its first seed before any has a second."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise DigitLabError(f"A sweep needs a list of values, but got {values!r}.")
    variants = list(dict.fromkeys(base.changed(**{name: value}) for value in values))
    if name in ("data", "validation_split"):
        raise DigitLabError(f"Runs that differ in {name} are not checked on the same images.")
    if len(variants) < 2:
        raise DigitLabError("A sweep needs at least two different values.")
    if seeds < 1:
        raise DigitLabError(f"A sweep needs at least one seed, but got {seeds}.")
    if (count := len(variants) * seeds) > MOST_RUNS:
        raise DigitLabError(
            f"That is {count:,} runs, and the limit is {MOST_RUNS}. Use fewer values or seeds."
        )
    if not base.uses(name):
        raise DigitLabError(f"{RULES[name].label} makes no difference with the other settings.")
    if not base.validation_split:
        raise DigitLabError(
            "A sweep is judged on validation images. Set a validation split above 0."
        )
    return [
        (variant.describe(name), variant.changed(seed=(variant.seed + offset) % 2**32))
        for offset in range(seeds)
        for variant in variants
    ]


@dataclass(frozen=True)
class Spread:
    """One value of a swept setting, and what became of each seed's run."""

    label: str
    accuracies: list[float]
    diverged: int = 0
    unfinished: int = 0
    images: int = 0

    @property
    def mean(self) -> float:
        return mean(self.accuracies)


def spreads(trials: Sequence[tuple[str, RunSummary | None]]) -> list[Spread]:
    """A summary is missing when its run never began."""
    results = []
    for label in dict.fromkeys(label for label, _ in trials):
        runs = [run for own, run in trials if own == label]
        finished = [run for run in runs if run and run.status == "finished"]
        diverged = sum(bool(run and run.status == "diverged") for run in runs)
        accuracies = [run.validation_accuracy or 0 for run in finished]
        images = finished[0].validation_images if finished else 0
        unfinished = len(runs) - len(finished) - diverged
        results.append(Spread(label, accuracies, diverged, unfinished, images))
    return results


def verdict(results: Sequence[Spread]) -> str:
    if unfinished := sum(spread.unfinished for spread in results):
        total = unfinished + sum(len(each.accuracies) + each.diverged for each in results)
        return f"Only {total - unfinished} of its {total} runs are done, so there is no verdict."
    diverged = ", ".join(spread.label for spread in results if spread.diverged)
    aside = f" Training diverged with {diverged}." if diverged else ""
    ranked = sorted((s for s in results if not s.diverged), key=lambda spread: -spread.mean)
    if len(ranked) < 2:
        return f"Too few values trained well to compare them.{aside}"
    return f"{comparison(*ranked[:2])}{aside}"


def comparison(best: Spread, second: Spread) -> str:
    if not (margin := round(100 * (best.mean - second.mean), 2)):
        return f"The best two tied: {best.label} and {second.label}."
    lead = f"The best was {best.label}. It was {margin:.2f} points ahead of {second.label}."
    if best.images < FEWEST_TO_TRUST:
        return f"{lead} With only {best.images} validation images, that may be luck."
    if len(best.accuracies) < SEEDS_FOR_A_VERDICT:
        return f"{lead} With so few seeds, a small lead may be luck."
    if min(best.accuracies) > max(second.accuracies):
        return f"{lead} Even its worst seed beat the other's best, so the effect looks real."
    return f"{lead} Their seeds overlap, so that may be only noise."
