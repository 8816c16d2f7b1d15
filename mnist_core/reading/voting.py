"""The finder's cells, at every scale, vote on what is where."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mnist_core.images.pieces import Box
from mnist_core.images.pixels import Floats
from mnist_core.network.finder import CELL, OTHER_SIGN, SYMBOLS, Votes

MOST_SYMBOLS = 700  # This bounds the work, whatever the picture shows.


@dataclass(frozen=True, eq=False)
class Symbol:
    """A digit, a point, a comma or a minus sign, placed by its centre."""

    x: float
    y: float
    width: float
    height: float
    darkness: float
    confidence: float
    """That there is a symbol here at all."""
    probabilities: Floats
    is_whole: bool = False

    @staticmethod
    def whole(box: Box) -> "Symbol":
        """A piece of ink that touches no other, and may be any digit."""
        any_digit = np.array([name.isdigit() / 10 for name in SYMBOLS], np.float32)
        x, y = box.left + box.width / 2, box.top + box.height / 2
        return Symbol(x, y, box.width, box.height, 1, 1, any_digit, is_whole=True)

    @cached_property
    def name(self) -> str:
        return SYMBOLS[self.probabilities.argmax()]

    @cached_property
    def belief(self) -> float:
        """That there is a symbol here, and that it has this name."""
        return self.confidence * float(self.probabilities.max())

    @property
    def area(self) -> float:
        return self.width * self.height

    @property
    def box(self) -> Box:
        left, top = self.x - self.width / 2, self.y - self.height / 2
        return Box(round(left), round(top), round(left + self.width), round(top + self.height))

    def as_sign(self) -> "Symbol":
        """The same ink, as one of the signs that come between two numbers."""
        certain = np.array([name == OTHER_SIGN for name in SYMBOLS], np.float32)
        return replace(self, probabilities=certain)

    def gap_to(self, other: "Symbol") -> float:
        """The room between their boxes, sideways. It is negative when they share columns."""
        return abs(other.x - self.x) - (self.width + other.width) / 2

    def shared_area(self, other: "Symbol") -> float:
        across = overlap(self.x, self.width, other.x, other.width)
        return across and across * overlap(self.y, self.height, other.y, other.height)

    def share_in(self, other: "Symbol") -> float:
        return self.shared_area(other) / self.area

    def likeness(self, other: "Symbol") -> float:
        """1 for the same box, and 0 for boxes that do not meet."""
        return self.shared_area(other) / max(self.area, other.area)


def overlap(centre: float, length: float, other_centre: float, other_length: float) -> float:
    reach = (length + other_length) / 2 - abs(centre - other_centre)
    return min(reach, length, other_length) if reach > 0 else 0


def elect(views: list[Votes]) -> list[Symbol]:
    """The strongest vote and those that agree with it make one symbol, and so on down."""
    if not views:
        return []
    presence = np.concatenate([view.presence for view in views])
    probabilities = np.concatenate([view.probabilities for view in views])
    places = np.concatenate([view.places for view in views])
    view_of = np.repeat(range(len(views)), [len(view.presence) for view in views])
    zooms = np.array([view.zoom for view in views])
    is_digit = probabilities.argmax(axis=1) < 10

    symbols: list[Symbol] = []
    left = np.argsort(-presence)
    while len(left) and len(symbols) < MOST_SYMBOLS:
        first = left[0]
        x, y, width, height, _ = places[first]
        least = 0.6 * CELL / zooms[view_of[first]]
        reach = np.maximum([0.3 * width, 0.3 * height, 0.4 * height, 0.35 * height], least)
        agrees = (np.abs(places[left, :4] - places[first, :4]) < reach).all(axis=1)
        agrees &= is_digit[left] == is_digit[first]
        votes, left = left[agrees], left[~agrees]

        peaks = np.zeros(len(views))
        np.maximum.at(peaks, view_of[votes], presence[votes])
        # A digit should be seen at every scale that suits its height.
        in_sight = np.interp(height * zooms, (10, 16, 32, 42), (0, 1, 1, 0))
        seen = peaks @ in_sight / max(in_sight.sum(), 0.5)
        confidence = float(seen if is_digit[first] else np.sort(peaks)[-2:].mean())
        x, y, width, height, darkness = np.average(places[votes], 0, presence[votes]).tolist()
        odds = np.average(probabilities[votes], 0, presence[votes])
        symbols.append(Symbol(x, y, width, height, darkness, confidence, odds))
    return symbols
