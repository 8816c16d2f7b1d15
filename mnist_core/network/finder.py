"""The finder: a fully convolutional network that says, for every 4×4 cell, what is centred there.

It knows digits of one size, about 13 to 34 pixels tall. docs/starter-model.md is its card.
"""

from dataclasses import dataclass
from functools import cache

import numpy as np

from mnist_core.data.built_in import DATA_FOLDER
from mnist_core.images.contrast import contrast
from mnist_core.images.pixels import Floats
from mnist_core.network.forward import ACTIVATIONS, forward
from mnist_core.network.layers import Conv2D

FINDER_FILE = DATA_FOLDER / "finder.npz"
SYMBOLS = "0123456789.,-"
CELL = 4

# Fine layers work on cells, and coarse ones on 2×2 cells, so that they see a digit's neighbours.
FINE = (
    Conv2D(16, 4, 2, "relu", "same"),
    Conv2D(32, 3, 2, "relu", "same"),
    Conv2D(32, 3, 1, "relu", "same"),
)
COARSE = (
    Conv2D(80, 3, 2, "relu", "same"),
    Conv2D(80, 3, 1, "relu", "same"),
    Conv2D(80, 3, 1, "relu", "same"),
    Conv2D(80, 3, 1, "relu", "same"),
    Conv2D(4 * 32, 1, 1, "relu"),
)
OUTPUTS = (1, len(SYMBOLS), 4, CELL * CELL)  # Presence, symbol, box and ink.
HEAD = (Conv2D(48, 3, 1, "relu", "same"), Conv2D(sum(OUTPUTS), 1))


@dataclass(frozen=True, eq=False)
class Cells:
    """The finder's answers, by cell down and cell across."""

    presence: Floats
    """The probability that a symbol is centred near the cell."""
    symbol_logits: Floats
    boxes: Floats
    """The symbol's centre, in cells from this one, then the logarithms of its sides in cells."""
    ink: Floats
    """By pixel: the probability that it is part of a digit, not of ruling or the paper."""


def look_at(shades: Floats) -> Cells:
    """Run the finder on dark writing on light paper, with shades from 0 to 1."""
    height, width = shades.shape
    margins = ((0, -height % (2 * CELL)), (0, -width % (2 * CELL)), (0, 0))
    fine = through(FINE, "fine", np.pad(contrast(shades), margins))
    coarse = through(COARSE, "coarse", fine)
    outputs = through(HEAD, "head", fine + depth_to_space(coarse, 2))
    presence, symbols, boxes, ink = np.split(outputs, np.cumsum(OUTPUTS)[:-1], axis=2)
    sigmoid = ACTIVATIONS["sigmoid"]
    ink = depth_to_space(ink, CELL)[:height, :width, 0]
    return Cells(sigmoid(presence[..., 0]), symbols, boxes, sigmoid(ink))


def through(layers: tuple[Conv2D, ...], part: str, x: Floats) -> Floats:
    weights = finder_weights()
    for index, layer in enumerate(layers):
        kernel, bias = weights[f"{part}_{index}_kernel"], weights[f"{part}_{index}_bias"]
        x = forward(layer, (kernel, bias), x[np.newaxis])[0]
    return x


def depth_to_space(x: Floats, block: int) -> Floats:
    """Deal each place's channels out to a square of places."""
    height, width, _ = x.shape
    squares = x.reshape(height, width, block, block, -1)
    return squares.swapaxes(1, 2).reshape(height * block, width * block, -1)


@cache
def finder_weights() -> dict[str, Floats]:
    with np.load(FINDER_FILE) as archive:
        return {name: archive[name].astype(np.float32) for name in archive}
