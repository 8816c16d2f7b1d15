"""Everything that the starter model learns from, framed as the app frames ink."""

from collections.abc import Iterable, Iterator

import cv2
import numpy as np
from numpy.random import Generator

from mnist_core.data.built_in import DIGITS
from mnist_core.data.dataset import Examples
from mnist_core.images.framing import crop_to_ink, to_mnist
from mnist_core.images.pixels import IMAGE_SIDE, Pixels
from mnist_core.images.strokes import Stroke
from recipes.starter.junk import junk, side_by_side
from recipes.strokes import PenDigit, distort, draw
from recipes.styles import STYLES, write

NO_DIGIT = DIGITS  # The label of junk.


def framed(labelled_inks: Iterable[tuple[Pixels, int]]) -> Examples:
    images, labels = zip(*((to_mnist(ink), label) for ink, label in labelled_inks), strict=True)
    return Examples(np.stack(images), np.array(labels, np.uint8))


def with_any_pen(strokes: list[Stroke], random: Generator) -> Pixels:
    return draw(strokes, 100, round(np.exp(random.uniform(np.log(2), np.log(24)))))


def pen_digits(digits: list[PenDigit], random: Generator) -> Iterator[tuple[Pixels, int]]:
    for digit in digits:
        yield with_any_pen(distort(digit.strokes, random), random), digit.label


def styled_digits(
    count: int, random: Generator, styles: dict[int, list[str]] = STYLES
) -> Iterator[tuple[Pixels, int]]:
    for label in random.integers(DIGITS, size=count).tolist():
        strokes = write(random.choice(styles[label]), random)
        yield with_any_pen(distort(strokes, random), random), label


def no_digits(
    count: int, digits: list[PenDigit], random: Generator
) -> Iterator[tuple[Pixels, int]]:
    for _ in range(count):
        if random.random() < 0.7:
            yield junk(random), NO_DIGIT
            continue
        pen = int(random.integers(4, 16))
        left, right = (
            crop_to_ink(draw(distort(digits[i].strokes, random), random.uniform(85, 115), pen))
            for i in random.integers(len(digits), size=2)
        )
        yield side_by_side(left, right, int(random.integers(-20, 12))), NO_DIGIT


def bent(images: Pixels, random: Generator) -> Pixels:
    """Each image turned, sheared, scaled, shifted and rippled a little, in its own way."""
    count, middle = len(images), (IMAGE_SIDE - 1) / 2
    grid = np.mgrid[:IMAGE_SIDE, :IMAGE_SIDE][::-1].transpose(1, 2, 0).astype(np.float32) - middle
    turn = random.normal(0, 0.12, (count, 1, 1)) * np.array([[0, 1], [-1, 0]])
    zoom = random.normal(1, 0.06, (count, 1, 1)) * np.eye(2)
    linear = (zoom + turn + random.normal(0, 0.05, (count, 2, 2))).astype(np.float32)
    nudges = random.normal(0, 0.7, (count, 4, 4, 2)) + random.normal(middle, 0.8, (count, 1, 1, 2))
    result = np.empty_like(images)
    for image, matrix, nudge, out in zip(images, linear, nudges.astype("f"), result, strict=True):
        ripple = cv2.resize(nudge, image.shape, interpolation=cv2.INTER_CUBIC)
        across, down = cv2.split(grid @ matrix + ripple)
        cv2.remap(image, across, down, cv2.INTER_LINEAR, dst=out)
    return result
