"""A mark is some ink that may be one digit. The starter model judges whether it is."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mnist_core.images.framing import to_mnist
from mnist_core.images.pieces import INK_LEVEL, Box, Labels, Piece, only, stroke_width
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.network import starter_network

SURE = 0.7  # The probability below which the starter model says "not sure".


@dataclass(frozen=True, eq=False)
class Mark:
    box: Box
    ink: Pixels
    """The size of the box, and without any other mark's ink."""

    @staticmethod
    def trimmed(ink: Pixels, left: int, top: int) -> "Mark":
        inner = Box.of(ink)
        box = Box(left + inner.left, top + inner.top, left + inner.right, top + inner.bottom)
        return Mark(box, ink[inner.window])

    @staticmethod
    def of(piece: Piece, ink: Pixels, labels: Labels) -> "Mark":
        return Mark(piece.box, only([piece], ink[piece.box.window], labels[piece.box.window]))

    @cached_property
    def area(self) -> int:
        return int(np.count_nonzero(self.ink > INK_LEVEL))

    @cached_property
    def image(self) -> Pixels:
        return to_mnist(self.ink)

    @cached_property
    def pen(self) -> float:
        return stroke_width(np.pad(self.ink, 1))

    @cached_property
    def probabilities(self) -> Floats:
        return starter_network().probabilities(self.image[np.newaxis])[0]

    @property
    def likeness(self) -> float:
        """How much this looks like one digit, from 0.1 to 1."""
        return float(self.probabilities.max())

    @property
    def is_clear(self) -> bool:
        return self.likeness > SURE

    @property
    def is_unmistakable(self) -> bool:
        """Any straight edge or scratch makes a clear 1, but hardly another digit."""
        return self.likeness > 0.9 and bool(self.probabilities.argmax() != 1)

    def placed_in(self, box: Box) -> Pixels:
        own = self.box
        margins = (
            (own.top - box.top, box.bottom - own.bottom),
            (own.left - box.left, box.right - own.right),
        )
        return np.pad(self.ink, margins)

    def joined(self, other: "Mark") -> "Mark":
        box = Box.around([self.box, other.box])
        return Mark(box, np.maximum(self.placed_in(box), other.placed_in(box)))


def usual_height(marks: list[Mark]) -> float:
    """The height of a digit here. Tall marks get more say, so that crumbs cannot outvote them."""
    heights = np.sort([mark.box.height for mark in marks])
    say = np.cumsum(heights.astype(float) ** 2)
    return float(heights[say.searchsorted(say[-1] / 2)])
