"""The canvases that people draw on, and the ink that their strokes leave."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Pixels
from mnist_core.images.strokes import draw_on

MAX_POINTS = 10_000


@dataclass(frozen=True)
class Canvas:
    name: str
    width: int
    height: int
    pen: int

    def ink(self, strokes: Sequence[Sequence[Sequence[float]]]) -> Pixels:
        if sum(map(len, strokes)) > MAX_POINTS:
            raise DigitLabError("There is too much ink on the canvas. Clear it, and draw again.")
        points = [np.array(stroke, float).reshape(-1, 2) for stroke in strokes if len(stroke)]
        # A stroke may leave the canvas and come back.
        near = [np.nan_to_num(each).clip(-self.width, 2 * self.width) for each in points]
        return draw_on(np.zeros((self.height, self.width), np.uint8), near, self.pen)


SQUARE = Canvas("square", 420, 420, pen=22)
WIDE = Canvas("wide", 1080, 300, pen=13)
