"""Pen strokes, and the ink that they leave."""

import cv2
import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pixels import Pixels

Stroke = NDArray[np.float64]
"""Points as rows of x and y, with y pointing down."""


def draw_on(paper: Pixels, strokes: list[Stroke], pen: int) -> Pixels:
    # A point drawn twice makes a dot; sixteenths of a pixel keep curves smooth.
    lines = [np.round(np.vstack([stroke[:1], stroke]) * 16).astype(np.int32) for stroke in strokes]
    return cv2.polylines(paper, lines, False, (255,), pen, cv2.LINE_AA, shift=4)
