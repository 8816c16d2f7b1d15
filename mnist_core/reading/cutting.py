"""Cut touching digits apart."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pieces import INK_LEVEL
from mnist_core.reading.marks import SURE, Mark

SLANTS = np.array([0, -0.15, 0.15, -0.3, -0.5])
CUTS_PER_HEIGHT = 12


def may_be_several(mark: Mark) -> bool:
    """The wider a mark is, the more it takes to believe that it is one digit."""
    shape = mark.box.width / mark.box.height
    return 0.7 < shape < 7 and mark.likeness < float(np.interp(shape, (1, 2), (0.35, 0.95)))


def cut_apart(mark: Mark) -> list[Mark]:
    """The cuts that leave the most convincing digits, or the mark as it is."""
    height, width = mark.ink.shape
    places = np.linspace(0, width, round(CUTS_PER_HEIGHT * width / height) + 1)
    inner = [cleanest_cut(mark, place, places[1]) for place in places[1:-1]]
    cuts = [(np.zeros(height, int), 0.0), *inner, (np.full(height, width), 0.0)]
    columns = np.arange(width)

    @cache
    def best_from(first: int) -> tuple[float, list[Mark]]:
        if first == len(cuts) - 1:
            return 1, []
        choices: list[tuple[float, list[Mark]]] = [(0, [])]
        for last in range(first + 1, min(first + round(1.3 * CUTS_PER_HEIGHT), len(cuts) - 1) + 1):
            (left, _), (right, severed) = cuts[first], cuts[last]
            between = (columns >= left[:, np.newaxis]) & (columns < right[:, np.newaxis])
            part = Mark.trimmed(mark.ink * between, mark.box.left, mark.box.top)
            if part.box.height > 0.6 * height and part.likeness > 0.5:
                rest_score, rest = best_from(last)
                # Cutting through much ink is a sign of cutting through a digit.
                choices.append(
                    (0.92 * part.likeness**2 * (1 - severed / 2) * rest_score, [part, *rest])
                )
        return max(choices, key=lambda choice: choice[0])

    score, parts = best_from(0)
    needed = max(np.interp(width / height, (1, 2), (SURE, 0.5)), mark.likeness - 0.2)
    return parts if parts and score ** (1 / len(parts)) > needed else [mark]


def cleanest_cut(mark: Mark, place: float, leeway: float) -> tuple[NDArray[np.intp], float]:
    """Of the straight cuts near a column, the one through the least ink, and how much that is."""
    height, width = mark.ink.shape
    rows = np.arange(height)
    middles = place + leeway * np.array([0, -0.25, 0.25, -0.5])
    lines = middles[:, np.newaxis] + SLANTS[:, np.newaxis, np.newaxis] * (rows - height / 2)
    cuts = lines.reshape(-1, height).astype(int).clip(0, width - 1)
    severed = np.mean(mark.ink[rows, cuts] > INK_LEVEL, axis=1)
    return cuts[severed.argmin()], float(severed.min())
