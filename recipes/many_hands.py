"""Make the generated digits of the `many-hands` data set.

    python -m recipes.many_hands pendigits-orig.tra

The pen digits are grouped into styles, such as a 7 with a bar or a 5 in two strokes. New digits
are then drawn from each style's average shape and the main ways in which it varies.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mnist_core.data.built_in import MANY_HANDS_FILE, mnist
from mnist_core.data.dataset import Examples
from mnist_core.images.framing import to_mnist
from mnist_core.images.pixels import IMAGE_SHAPE, Floats, Pixels
from mnist_core.images.strokes import Stroke
from mnist_core.network.network import starter_network
from recipes.strokes import HELD_OUT_WRITERS, PenDigit, distort, draw, read_pendigits, scaled
from recipes.styles import ALL_STYLES, STYLES, write

GROUP, REPLACED_IN_A_GROUP = 10, 5
LISTED_SHARE = 0.12  # From the styles listed in styles.py, which the pen digits' writers may lack.
OTHER_HANDS_IMAGES = 300
LONG_FLAG = 34  # Of a height of 100.
HIDDEN_UNITS = 1500
POINTS_IN_A_STROKE = 24
DIGITS_IN_A_STYLE = 40  # On average.
FEWEST_IN_A_STYLE = 5  # A style fitted to fewer would be a copy of somebody's digits.
COMPONENTS = 8
SPREAD = 1.15  # New writers differ more from a style than those whom it was fitted to.
RARITY = 0.5  # A style is drawn in proportion to its count to this power, which favours rare ones.
SHADE_STEP = 17  # Sixteen shades of grey compress far better than 256.

Shapes = NDArray[np.float64]
"""A row for each digit: the x and y of evenly spaced points along its strokes."""


@dataclass(frozen=True, eq=False)
class Style:
    label: int
    count: int
    mean: NDArray[np.float64]
    components: Shapes
    """The principal components, each one standard deviation long."""


def fit_styles(digits: list[PenDigit]) -> list[Style]:
    groups = defaultdict(list)
    for digit in digits:
        groups[digit.label, len(digit.strokes)].append(shape_of(digit))
    return [
        fit_style(label, cluster)
        for (label, _), shapes in sorted(groups.items())
        for cluster in clusters(np.array(shapes))
        if len(cluster) >= FEWEST_IN_A_STYLE
    ]


def shape_of(digit: PenDigit) -> NDArray[np.float64]:
    points = np.concatenate([resampled(stroke) for stroke in scaled(digit.strokes, 1)])
    return (points - points.mean(axis=0)).ravel()


def resampled(stroke: Stroke) -> Stroke:
    travelled = np.cumsum([0, *np.linalg.norm(np.diff(stroke, axis=0), axis=1)])
    stops = np.linspace(0, travelled[-1], POINTS_IN_A_STROKE)
    return np.column_stack([np.interp(stops, travelled, axis) for axis in stroke.T])


def clusters(shapes: Shapes) -> list[Shapes]:
    count = round(len(shapes) / DIGITS_IN_A_STYLE)
    if count < 2:
        return [shapes]
    cv2.setRNGSeed(0)
    until = (cv2.TERM_CRITERIA_MAX_ITER, 50, 0)
    _, nearest, _ = cv2.kmeans(shapes.astype("f"), count, None, until, 5, cv2.KMEANS_PP_CENTERS)
    return [shapes[nearest.ravel() == cluster] for cluster in range(count)]


def fit_style(label: int, shapes: Shapes) -> Style:
    mean = shapes.mean(axis=0)
    _, lengths, directions = np.linalg.svd(shapes - mean, full_matrices=False)
    components = directions * lengths[:, np.newaxis] / np.sqrt(len(shapes))
    return Style(label, len(shapes), mean, components[: min(COMPONENTS, len(shapes) // 2)])


def sample(styles: list[Style], random: Generator) -> list[Stroke]:
    """A new digit in one of these styles."""
    weights = np.array([style.count for style in styles]) ** RARITY
    style = styles[random.choice(len(styles), p=weights / weights.sum())]
    shape = style.mean + random.normal(0, SPREAD, len(style.components)) @ style.components
    return list(shape.reshape(-1, POINTS_IN_A_STROKE, 2))


def as_image(strokes: list[Stroke], random: Generator) -> Pixels:
    """Distorted, drawn with some pen, and framed as the canvas's drawings are."""
    pen = round(np.exp(random.uniform(np.log(3), np.log(18))))
    image = to_mnist(draw(distort(strokes, random), 100, pen))
    return (np.rint(image / SHADE_STEP) * SHADE_STEP).astype(np.uint8)


def generate(styles: list[Style], labels: Iterable[int], random: Generator) -> Pixels:
    images = []
    for label in labels:
        if random.random() < LISTED_SHARE:
            strokes = write(random.choice(ALL_STYLES[label]), random)
        else:
            strokes = sample([style for style in styles if style.label == label], random)
        images.append(as_image(in_italics(reproportioned(strokes, random), random), random))
    return np.stack(images)


def reproportioned(strokes: list[Stroke], random: Generator) -> list[Stroke]:
    """Move the middle, and narrow the top or the bottom: a 9 with a small loop, an uneven 8."""
    strokes = scaled(strokes, 1)
    size = np.concatenate(strokes).max(axis=0) + 1e-6
    bulge, taper = random.normal(0, (0.08, 0.11)), random.normal(0, 0.28)
    changed = []
    for stroke in strokes:
        across, down = (stroke / size + bulge * np.sin(np.pi * stroke / size)).T
        across = 0.5 + (across - 0.5) * (1 + taper * (2 * down - 1))
        changed.append(np.column_stack([across, down]) * size)
    return changed


def in_italics(strokes: list[Stroke], random: Generator) -> list[Stroke]:
    """Some people write much narrower, and lean much further, than `distort` allows for."""
    stretch, slant = random.normal((-0.03, -0.04), (0.11, 0.12))
    return [stroke @ np.array([[np.exp(stretch), 0], [slant, 1]]) for stroke in strokes]


def crossed_and_flagged(random: Generator) -> Examples:
    """A crossed 7 has a second stroke, and a 1's long flag begins well below its top."""
    styles = {
        1: [style for style in ALL_STYLES[1] if write(style, random)[0][0, 1] > LONG_FLAG],
        7: [style for style in STYLES[7] if ";" in style],
    }
    labels = [7, 1] * (OTHER_HANDS_IMAGES // 2)
    images = [as_image(write(random.choice(styles[label]), random), random) for label in labels]
    return Examples(np.stack(images), np.array(labels, np.uint8))


def places_to_replace(examples: Examples) -> NDArray[np.intp]:
    """The easiest of every few images of a digit, because a network learns least from those."""
    ease = margins(examples)
    places = []
    for label in range(10):
        own = np.flatnonzero(examples.labels == label)
        for group in np.array_split(own, len(own) // GROUP):
            places += sorted(group, key=lambda place: -ease[place])[:REPLACED_IN_A_GROUP]
    return np.sort(places)


def margins(examples: Examples) -> Floats:
    """By how much a quick classifier prefers each right answer to the next best.

    It has one hidden layer of random weights, and an output layer fitted by least squares.
    """
    pixels = examples.images.reshape(len(examples), -1) / np.float32(255)
    kernel = np.random.default_rng(0).standard_normal((pixels.shape[1], HIDDEN_UNITS), np.float32)
    hidden = np.maximum((pixels - pixels.mean(axis=0)) @ kernel, 0)
    targets = np.eye(10, dtype=np.float32)[examples.labels]
    output = np.linalg.solve(hidden.T @ hidden + np.eye(HIDDEN_UNITS), hidden.T @ targets)
    scores = hidden @ output.astype(np.float32)
    return scores[targets == 1] - np.where(targets == 1, -np.inf, scores).max(axis=1)


def harder_of_two(styles: list[Style], labels: NDArray[np.uint8], random: Generator) -> Pixels:
    """Write each digit twice, and keep the one that has more to teach, unless it is illegible."""
    twice = np.repeat(labels, 2)
    candidates = Examples(generate(styles, twice, random), twice)
    harder = margins(candidates).reshape(-1, 2).argmin(axis=1)
    pairs, places = candidates.images.reshape(-1, 2, *IMAGE_SHAPE), np.arange(len(labels))
    is_legible = starter_network().probabilities(pairs[places, harder])[places, labels] >= 0.5
    return pairs[places, np.where(is_legible, harder, 1 - harder)]


def main() -> None:
    parser = argparse.ArgumentParser(description="Make the generated digits of many-hands.")
    parser.add_argument("pendigits", type=Path, help="UCI's pendigits-orig.tra")
    parser.add_argument("--output", type=Path, default=MANY_HANDS_FILE)
    parser.add_argument(
        "--hold-out", action="store_true", help="leave out five writers, to try changes on"
    )
    options = parser.parse_args()
    digits = read_pendigits(options.pendigits)
    if options.hold_out:
        digits = [digit for digit in digits if digit.writer not in HELD_OUT_WRITERS]
    random = np.random.default_rng(0)
    places = places_to_replace(mnist().train)
    images = harder_of_two(fit_styles(digits), mnist().train.labels[places], random)
    other = crossed_and_flagged(np.random.default_rng(1))
    np.savez_compressed(
        options.output,
        places=places,
        images=images,
        other_images=other.images,
        other_labels=other.labels,
    )


if __name__ == "__main__":
    main()
