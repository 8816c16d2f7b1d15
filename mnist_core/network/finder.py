"""The finder: a fully convolutional network that says, for every 4×4 cell, what is centred there.

It knows digits of one size, about 15 to 36 pixels tall. docs/starter-model.md is its card.
"""

from dataclasses import dataclass
from functools import cache
from math import ceil

import cv2
import numpy as np

from mnist_core.data.built_in import DATA_FOLDER
from mnist_core.images.contrast import contrast, darkness
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.activations import sigmoid, softmax
from mnist_core.network.forward import forward
from mnist_core.network.layers import Conv2D

FINDER_FILE = DATA_FOLDER / "finder.npz"
OTHER_SIGN = "+"  # It also stands for =, ×, ÷, / and :, which all come between two numbers.
SYMBOLS = "0123456789.,-" + OTHER_SIGN
CELL = 4

# Fine layers work on cells, and coarse ones on 2×2 cells, so that they see a digit's neighbours.
FINE = (
    Conv2D(16, 4, 2, "relu", "same"),
    Conv2D(32, 3, 2, "relu", "same"),
    Conv2D(32, 3, 1, "relu", "same"),
)
COARSE = (
    Conv2D(96, 3, 2, "relu", "same"),
    Conv2D(96, 3, 1, "relu", "same"),
    Conv2D(96, 3, 1, "relu", "same"),
    Conv2D(96, 3, 1, "relu", "same"),
    Conv2D(4 * 32, 1, 1, "relu"),
)
OUTPUTS = (1, len(SYMBOLS), 4, CELL * CELL)  # Presence, symbol, box and ink.
HEAD = (Conv2D(48, 3, 1, "relu", "same"), Conv2D(sum(OUTPUTS), 1))

LEAST_PRESENCE = 0.1
MOST_VOTES = 2500


@dataclass(frozen=True, eq=False)
class Votes:
    """What the finder saw at one scale. Each row is a cell that sees a symbol centred near it."""

    zoom: float
    stretch: float
    presence: Floats
    probabilities: Floats
    places: Floats
    """The symbol's x, y, width and height, before the zoom, and how dark its ink is."""
    ink: Pixels
    """The zoomed picture's writing, without its ruling or its paper."""


def look_at(zoomed: Floats, zoom: float, stretch: float) -> Votes:
    """Run the finder on dark writing that was zoomed, and then stretched sideways."""
    presence, symbols, boxes, ink = outputs_for(zoomed)
    down, across = np.nonzero(presence[..., 0] > LEAST_PRESENCE)
    strongest = np.argsort(-presence[down, across, 0])[:MOST_VOTES]
    cells = down, across = down[strongest], across[strongest]
    centres = np.column_stack([across, down]) + 0.5 + boxes[cells][:, :2]
    sides = np.exp(boxes[cells][:, 2:].clip(-1, 3))
    unzoomed = np.hstack([centres, sides]) * CELL / np.tile([zoom * stretch, zoom], 2)
    places = np.column_stack([unzoomed, darkness(zoomed, CELL)[cells]])
    size = max(round(zoomed.shape[1] / stretch), 1), len(zoomed)
    writing = cv2.resize((ink * 255).astype(np.uint8), size)
    return Votes(zoom, stretch, presence[cells][:, 0], symbols[cells], places, writing)


def outputs_for(shades: Floats) -> tuple[Floats, Floats, Floats, Floats]:
    """Each cell's presence, symbol and box, and each pixel's ink.

    A box is its centre, in cells from this one, then the logarithms of its sides in cells.
    """
    height, width = shades.shape
    margins = ((0, -height % (2 * CELL)), (0, -width % (2 * CELL)), (0, 0))
    fine = through(FINE, "fine", np.pad(contrast(shades), margins))
    coarse = through(COARSE, "coarse", fine)
    outputs = through(HEAD, "head", fine + depth_to_space(coarse, 2))
    outputs = outputs[: ceil(height / CELL), : ceil(width / CELL)]
    presence, symbols, boxes, ink = np.split(outputs, np.cumsum(OUTPUTS)[:-1], axis=2)
    ink = depth_to_space(ink, CELL)[:height, :width, 0]
    return sigmoid(presence), softmax(symbols), boxes, sigmoid(ink)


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
