"""What the finder should answer for a scene."""

from typing import NamedTuple

import numpy as np

from mnist_core.images.contrast import contrast
from mnist_core.images.pixels import Floats
from mnist_core.network.finder import CELL, SYMBOLS
from recipes.finder.scenes import Scene
from recipes.finder.writing import Mark

# Between these heights, a digit fades in and out of the finder's sight.
HEIGHTS, IN_SIGHT = (8, 12, 36, 48), (0, 1, 1, 0)


class Example(NamedTuple):
    inputs: Floats
    presence: Floats
    symbols: np.ndarray
    boxes: Floats
    ink: Floats


def example(scene: Scene) -> Example:
    height, width = scene.ink.shape
    seen = np.s_[: scene.shades.shape[0], : scene.shades.shape[1]]
    inputs, ink = np.zeros((height, width, 2), np.float32), np.zeros((height, width), np.float32)
    inputs[seen] = contrast(scene.shades.astype(np.float32))
    ink[seen] = scene.ink[seen]

    grid = (height // CELL, width // CELL)
    presence, symbols = np.zeros(grid, np.float32), np.zeros(grid, np.int32)
    boxes = np.zeros((*grid, 4), np.float32)
    down, across = (np.arange(cells, dtype=np.float32) + 0.5 for cells in grid)
    for mark in scene.marks:
        if not mark.symbol or not (visible := visibility(mark, scene)):
            continue
        low = np.maximum(mark.points.min(axis=0) - scene.hand.pen / 2, 0)
        high = np.minimum(mark.points.max(axis=0) + scene.hand.pen / 2, scene.shades.shape[::-1])
        (x, y), (wide, tall) = (low + high) / (2 * CELL), np.maximum(high - low, 2) / CELL
        distance = np.hypot(
            (across - x) / max(0.2 * wide, 1), (down[:, np.newaxis] - y) / max(0.22 * tall, 1)
        )
        nearness = visible * np.clip((1.3 - distance) / 0.6, 0, 1)
        own = rows, columns = np.nonzero(nearness > presence)
        presence[own], symbols[own] = nearness[own], SYMBOLS.index(mark.symbol)
        boxes[own] = 0, 0, np.log(wide), np.log(tall)
        boxes[rows, columns, 0], boxes[rows, columns, 1] = x - across[columns], y - down[rows]
    return Example(inputs, presence, symbols, boxes, ink)


def visibility(mark: Mark, scene: Scene) -> float:
    """1 for a whole symbol of the right size, down to 0 for half of one or for the wrong size."""
    inside = ((mark.points > -1) & (mark.points < scene.shades.shape[::-1])).all(axis=1).mean()
    height = np.ptp(mark.points[:, 1]) + scene.hand.pen
    in_sight = np.interp(height if mark.symbol.isdigit() else scene.hand.height, HEIGHTS, IN_SIGHT)
    return float(in_sight * min(max((inside - 0.6) / 0.2, 0), 1))
