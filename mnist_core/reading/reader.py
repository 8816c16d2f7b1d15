"""The one path from a drawing or a picture to an answer."""

from dataclasses import dataclass
from itertools import groupby
from typing import Protocol, runtime_checkable

import numpy as np
from PIL import Image

from mnist_core.images.framing import is_framed, just_resize, to_mnist
from mnist_core.images.paper import find_ink
from mnist_core.images.pictures import Source, flattened, grey, open_picture
from mnist_core.images.pieces import INK_LEVEL, Box
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.reading.grouping import find_digits
from mnist_core.reading.marks import SURE


@runtime_checkable
class Model(Protocol):
    @property
    def calibrated(self) -> bool: ...

    def probabilities(self, images: Pixels) -> Floats: ...


@dataclass(frozen=True, eq=False)
class Found:
    """One digit's place, and the 28×28 image that a network is given for it."""

    image: Pixels
    box: tuple[float, float, float, float] = (0, 0, 1, 1)
    """Left, top, right and bottom, as shares of the upright picture's width and height."""
    row: int = 0


@dataclass(frozen=True, eq=False)
class Digit(Found):
    probabilities: tuple[float, ...] = ()
    sure: bool = True
    """Only the starter model ever doubts. Other models' probabilities are raw softmax."""

    @property
    def digit(self) -> int:
        return int(np.argmax(self.probabilities))


@dataclass(frozen=True)
class Reading:
    digits: tuple[Digit, ...]

    @property
    def text(self) -> str:
        """The best guess, with a newline between rows. It is empty when there is no ink."""
        rows = groupby(self.digits, lambda digit: digit.row)
        return "\n".join("".join(str(digit.digit) for digit in row) for _, row in rows)


def read(found: list[Found], model: Model) -> Reading:
    if not found:
        return Reading(())
    table = model.probabilities(np.stack([each.image for each in found])).tolist()
    return Reading(
        tuple(
            Digit(
                each.image, each.box, each.row, tuple(row), not model.calibrated or max(row) > SURE
            )
            for each, row in zip(found, table, strict=True)
        )
    )


def one_digit(ink: Pixels, framed: bool = True) -> list[Found]:
    """All of the ink as one digit, or nothing if there is none."""
    if ink.max() <= INK_LEVEL:
        return []
    return [Found(to_mnist(ink) if framed else just_resize(ink), shares(Box.of(ink), ink))]


def every_digit(ink: Pixels) -> list[Found]:
    rows = enumerate(find_digits(ink))
    return [Found(mark.image, shares(mark.box, ink), row) for row, marks in rows for mark in marks]


def in_picture(source: Source) -> tuple[Image.Image, list[Found]]:
    """The picture, upright and opaque, and the digits in it."""
    picture = flattened(open_picture(source))
    shades = grey(picture)
    ready = [Found(ink, shares(Box.of(ink), ink)) for ink in (shades, ~shades) if is_framed(ink)]
    return picture, ready or every_digit(find_ink(shades))


def shares(box: Box, ink: Pixels) -> tuple[float, float, float, float]:
    height, width = ink.shape
    return box.left / width, box.top / height, box.right / width, box.bottom / height
