"""A file does not say which data a model belongs to, or how its pixels were scaled. We try."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from mnist_core.data.built_in import is_built_in
from mnist_core.data.dataset import DIGIT_NAMES, Dataset, Examples
from mnist_core.data.samples import first_of_mnist
from mnist_core.errors import DigitLabError
from mnist_core.images.scales import RAW, ZERO_TO_ONE, PixelScale, pixel_scales, scale_named
from mnist_core.network.cost import image_cost
from mnist_core.network.layers import Dropout, Flatten, Rescaling, Reshape
from mnist_core.network.model import Model
from mnist_core.network.network import Network

MOST_IMAGES, FIRST_IMAGES, FEWEST_IMAGES = 2_000, 16, 64
WORK_TO_SPEND = 4e9  # Multiplications that take about a sixth of a second.
WORK_THROUGH_KERAS = 2e6  # For one image, as a guess.
LEAD_OVER_CHANCE, FAR_BEHIND = 0.25, 0.1  # In accuracy.

# Larger inputs make a ReLU network surer, which lowers its loss until it makes a mistake. So
# another scale must win clearly: its loss counts for more, with this much added for each image.
RIVALS_WEIGHT, RIVALS_HANDICAP, RAW_HANDICAP = 1.5, 0.02, 0.4
HEAD_START, OUT_OF_THE_RACE = 4, 10  # In total loss, which is minus the logarithm of the odds.

AnyModel = TypeVar("AnyModel", bound=Model)


@dataclass(frozen=True)
class Candidate:
    """A data set that a model may belong to. Only its training images are tried."""

    name: str
    classes: tuple[str, ...]
    framed: bool
    examples: Examples
    scales: dict[str, PixelScale]
    on_black: bool = True


def mnist_candidate() -> Candidate:
    return Candidate("mnist", DIGIT_NAMES, True, first_of_mnist(MOST_IMAGES), pixel_scales())


def candidate_for(data: Dataset) -> Candidate:
    if is_built_in(data):  # MNIST's easier digits tell the scales apart best.
        return replace(mnist_candidate(), name=data.name)
    some = data.train[:MOST_IMAGES]
    scales = pixel_scales(float(some.images.mean()), float(some.images.std()) or 1)
    return Candidate(data.name, data.classes, data.framed, some, scales, data.on_black)


def matched(model: AnyModel, candidates: Iterable[Candidate]) -> AnyModel:
    """For the first of these that the model reads far better than chance, or else for none."""
    for data in candidates:
        if len(data.classes) == len(model.classes):
            scale, accuracy = best_scale(model, data)
            if accuracy >= 1 / len(data.classes) + LEAD_OVER_CHANCE:
                return assigned(model, data, scale)
    # Ten classes that are not digits are most often clothes, which are not cropped.
    framed = len(model.classes) != 10
    return changed(model, pixel_scale=usual_scale(model), framed=framed, data="", on_black=True)


def belonging_to(model: AnyModel, data: Candidate, scale: str = "") -> AnyModel:
    """As the person has chosen. Without a scale's name, the scale is found."""
    if len(data.classes) != len(model.classes):
        raise DigitLabError(
            f"The model gives {len(model.classes)} scores, but {data.name} has "
            f"{len(data.classes)} classes."
        )
    if scale:
        return assigned(model, data, scale_named(scale, data.scales))
    found, accuracy = best_scale(model, data)
    if accuracy < min(2.5 / len(data.classes), 1 / len(data.classes) + 0.1):
        raise DigitLabError(
            f"The model reads {data.name} little better than guessing, however the pixels are "
            "scaled. Choose the data that it learned from."
        )
    return assigned(model, data, found)


def assigned(model: AnyModel, data: Candidate, scale: PixelScale) -> AnyModel:
    pictures = {"framed": data.framed, "on_black": data.on_black}
    return changed(model, pixel_scale=scale, data=data.name, classes=data.classes, **pictures)


def changed(model: Any, **fields: object) -> Any:
    """Every kind of model is a frozen dataclass."""
    return replace(model, **fields)


def usual_scale(model: Model) -> PixelScale:
    """A model that begins by shrinking its pixels wants them from 0 to 255."""
    layers = model.layers if isinstance(model, Network) else ()
    first = next(
        (each for each in layers if not isinstance(each, Reshape | Flatten | Dropout)), None
    )
    return RAW if isinstance(first, Rescaling) and abs(first.scale) < 0.1 else ZERO_TO_ONE


def best_scale(model: Model, data: Candidate) -> tuple[PixelScale, float]:
    """The scales race on ever more images, and drop out once they are far behind.

    Returns the winner, and its accuracy.
    """
    usual = usual_scale(model)
    work = image_cost(model.layers).work if isinstance(model, Network) else WORK_THROUGH_KERAS
    loss, hits = results(model, usual, data.examples[:FEWEST_IMAGES])
    is_slow = work * FEWEST_IMAGES * len(data.scales) > WORK_TO_SPEND / 2
    if is_slow and loss.mean() < RIVALS_HANDICAP:
        return usual, float(hits.mean())
    totals = {scale: 0.0 if scale == usual else HEAD_START for scale in data.scales.values()}
    right, done, spent = dict.fromkeys(totals, 0), 0, 0.0
    while done < len(data.examples) and (
        done < FEWEST_IMAGES or (len(totals) > 1 and spent < WORK_TO_SPEND)
    ):
        more = data.examples[done : done + min(max(done, FIRST_IMAGES), 128)]
        for scale in totals:
            loss, hits = results(model, scale, more)
            if scale != usual and not scale.unit_axes:  # Unit length makes inputs smaller.
                loss = RIVALS_WEIGHT * loss + (RAW_HANDICAP if scale == RAW else RIVALS_HANDICAP)
            totals[scale] += float(loss.sum())
            right[scale] += int(hits.sum())
        done, spent = done + len(more), spent + work * len(more) * len(totals)
        totals = still_racing(totals, right, done)
    best = min(totals, key=lambda scale: totals[scale])
    return best, right[best] / done


def still_racing(
    totals: dict[PixelScale, float], right: dict[PixelScale, int], images: int
) -> dict[PixelScale, float]:
    """On hard images, a scale that leaves the model unsure has a low loss. So hits come first."""
    enough = max(right[each] for each in totals) - max(FAR_BEHIND * images, 5)
    totals = {each: total for each, total in totals.items() if right[each] >= enough}
    leader = min(totals, key=lambda each: totals[each])
    return {
        each: total
        for each, total in totals.items()
        if total < totals[leader] + OUT_OF_THE_RACE or right[each] > right[leader] + images / 20
    }


def results(model: Model, scale: PixelScale, examples: Examples) -> tuple[np.ndarray, np.ndarray]:
    """Each image's loss, and whether it was read rightly. One wild miss does not decide."""
    probabilities = changed(model, pixel_scale=scale).probabilities(examples.images)
    of_the_right = probabilities[np.arange(len(examples)), examples.labels]
    return -np.log(np.maximum(of_the_right, 1e-4)), probabilities.argmax(axis=1) == examples.labels


def what_was_found(model: Model) -> str:
    pixels = model.pixel_scale.name
    if model.data or model.reads_digits:
        return f"It belongs to {model.data or 'mnist'}, and is given pixels as: {pixels}."
    if not all(name.isdigit() for name in model.classes):
        return f"It names its own classes, and is given pixels as: {pixels}."
    unknown = f"It is not known which data it belongs to, so its pixels are a guess: {pixels}."
    return f"It does not read MNIST's digits. {unknown}" if len(model.classes) == 10 else unknown
