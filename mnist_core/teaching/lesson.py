"""What a lesson is made of: a guess, some runs, one chart, an explanation, and a next step."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from msgspec import Struct

from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.network import Network
from mnist_core.runs.curves import Curve
from mnist_core.runs.record import Record
from mnist_core.settings.presets import from_preset
from mnist_core.settings.settings import Settings


@dataclass(frozen=True)
class Outcome:
    """One of a lesson's runs, once it has ended."""

    record: Record
    network_at: Callable[[int], Network]

    @property
    def network(self) -> Network:
        return self.network_at(self.record.kept)

    @property
    def accuracy(self) -> float:
        """On the validation images. A run that diverged has none left to speak of."""
        return self.record.validation_accuracy or 0


class Bars(Struct, frozen=True, tag=True):
    title: str
    shares: Mapping[str, float | None]
    """A run that diverged has no figure."""


class Gap(Struct, frozen=True, tag=True):
    """Training and validation accuracy by epoch."""

    training: Curve
    validation: Curve
    best_epoch: int


class FilterRows(Struct, frozen=True, tag=True):
    """An image, and what each of some filters makes of it."""

    image: Pixels
    rows: Mapping[str, tuple[Floats, Floats]]
    """By caption: the filter's weights, and its feature map."""


@dataclass(frozen=True)
class Finding:
    chart: Bars | Gap | FilterRows
    figures: str
    """Quotes only what the chart shows."""
    as_expected: bool
    samples: Mapping[str, Pixels] = field(default_factory=dict)


@dataclass(frozen=True)
class NextStep:
    text: str
    page: str
    settings: Settings
    view: Mapping[str, object] = field(default_factory=dict)
    """What that page should have open."""
    trial: str = ""
    """The label of the run that should answer there, if not the first."""


@dataclass(frozen=True, kw_only=True)
class Lesson:
    key: str
    title: str
    question: str
    choices: tuple[str, ...]
    method: str
    trials: Mapping[str, Settings]
    find: Callable[..., Finding]
    """Takes an outcome for each trial, in order."""
    reason: str
    prompt: str
    next_step: NextStep
    terms: tuple[str, ...]

    def with_seed(self, seed: int) -> list[tuple[str, Settings]]:
        return [(label, settings.changed(seed=seed)) for label, settings in self.trials.items()]


def quick(**changes: object) -> Settings:
    return from_preset("classic", epochs=2, batch_size=64, validation_split=0.05).changed(**changes)


def accuracy_bars(outcomes: Mapping[str, Outcome]) -> Bars:
    shares: dict[str, float | None] = {}
    for label, run in outcomes.items():
        if run.record.status == "diverged":
            shares[f"{label} (diverged)"] = None
        else:
            shares[label] = run.accuracy
    return Bars("Validation accuracy", shares)
