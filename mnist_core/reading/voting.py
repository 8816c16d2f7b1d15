"""The finder's cells, at every scale, vote on what is where."""

from dataclasses import dataclass

import numpy as np

from mnist_core.images.pieces import Box
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.forward import softmax
from mnist_core.network.finder import CELL, SYMBOLS, look_at

LEAST_PRESENCE = 0.1
MOST_VOTES = 2500  # For each scale. With MOST_SYMBOLS, this bounds the work whatever is shown.
MOST_SYMBOLS = 1200


@dataclass(frozen=True, eq=False)
class View:
    """What the finder saw at one scale. Each row of the arrays is one cell's vote."""

    zoom: float
    ink: Pixels
    presence: Floats
    probabilities: Floats
    boxes: Floats
    """Centre across, centre down, width and height, in the picture's own pixels."""


@dataclass(frozen=True, eq=False)
class Symbol:
    """A digit, a point, a comma or a minus sign."""

    x: float
    y: float
    width: float
    height: float
    confidence: float
    """That there is a symbol here at all."""
    probabilities: Floats

    @property
    def name(self) -> str:
        return SYMBOLS[self.probabilities.argmax()]

    @property
    def opinion(self) -> tuple[float, ...]:
        odds = self.probabilities[:10]
        return tuple((self.confidence * odds / odds.sum()).tolist())

    def box(self, zoom: float = 1, margin: float = 0) -> Box:
        across, down = self.width / 2 + margin, self.height / 2 + margin
        edges = (self.x - across, self.y - down, self.x + across, self.y + down)
        return Box(*(max(round(edge * zoom), 0) for edge in edges))


def view_of(zoomed: Floats, zoom: float) -> View:
    cells = look_at(zoomed)
    down, across = np.nonzero(cells.presence > LEAST_PRESENCE)
    strongest = np.argsort(-cells.presence[down, across])[:MOST_VOTES]
    voters = down, across = down[strongest], across[strongest]
    centres = np.column_stack([across, down]) + 0.5 + cells.boxes[voters][:, :2]
    sides = np.exp(cells.boxes[voters][:, 2:].clip(-1, 3))
    boxes = (np.hstack([centres, sides]) * CELL / zoom).astype(np.float32)
    return View(
        zoom,
        (cells.ink * 255).astype(np.uint8),
        cells.presence[voters],
        softmax(cells.symbol_logits[voters]),
        boxes,
    )


def elect(views: list[View]) -> list[Symbol]:
    """The strongest vote and those that agree with it make one symbol, and so on down."""
    if not views:
        return []
    presence = np.concatenate([view.presence for view in views])
    probabilities = np.concatenate([view.probabilities for view in views])
    boxes = np.concatenate([view.boxes for view in views])
    voter = np.concatenate([np.full(len(view.presence), i) for i, view in enumerate(views)])
    scales = np.array([view.zoom for view in views])
    is_digit = probabilities[:, :10].sum(axis=1) > 0.5

    symbols: list[Symbol] = []
    left = np.argsort(-presence)
    while len(left) and len(symbols) < MOST_SYMBOLS:
        first = left[0]
        x, y, width, height = boxes[first]
        cell = CELL / scales[voter[first]]
        near = np.abs(boxes[left, 0] - x) < max(0.3 * width, 0.15 * height, 0.7 * cell)
        near &= np.abs(boxes[left, 1] - y) < max(0.3 * height, cell)
        votes = left[near]
        alike = is_digit[votes] == is_digit[first]
        if is_digit[first]:
            alike &= np.abs(np.log(boxes[votes, 3] / height)) < 0.4
        near[near] = alike
        votes, left = left[near], left[~near]
        peaks = np.zeros(len(views))
        np.maximum.at(peaks, voter[votes], presence[votes])
        say = presence[votes] ** 2 / np.sum(presence[votes] ** 2)
        x, y, width, height = (say @ boxes[votes]).tolist()
        sure = confidence(peaks, height * scales) if is_digit[first] else np.sort(peaks)[-2:].mean()
        symbols.append(Symbol(x, y, width, height, float(sure), say @ probabilities[votes]))
    return symbols


def confidence(peaks: np.ndarray, heights: np.ndarray) -> float:
    """The mean presence, over the scales at which a digit of this height is in plain sight."""
    in_sight = np.interp(heights, (10, 16, 32, 42), (0, 1, 1, 0))
    return float(peaks @ in_sight / max(in_sight.sum(), 1))
