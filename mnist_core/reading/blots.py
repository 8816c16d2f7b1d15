"""A close look at the ink of a small mark, beside that of a digit.

The finder evens out contrast, so on blank paper it can take grain or ruling for a point or a dash.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from mnist_core.images.contrast import narrow_marks
from mnist_core.images.pieces import Box, find_pieces, stroke_width
from mnist_core.images.pixels import Floats
from mnist_core.reading.voting import Symbol

CLOSE_UP = 48  # The row's height, in pixels.
MARGIN, WIDEST_STROKE, EDGE = 16, 17, 2  # In pixels of the close-up.
STROKE_PERCENTILE = 97  # Of the darkness in a digit's box, most of which is paper.
FAINTEST = 0.55  # As a share of the digit's darkness. Ruling and grain are fainter.


@dataclass(frozen=True)
class Blot:
    """A connected piece of ink that is about as dark as the digits."""

    size: float
    """Its area, over the square of the pen's width."""
    share_in_box: float
    """How much of it is inside the box that the finder gave the mark."""
    is_cut_off: bool
    """Whether it reaches the left side of the picture."""


def blot_at(mark: Symbol, digit: Symbol, row_height: float, shades: Floats) -> Blot | None:
    zoom = CLOSE_UP / row_height
    seen = Box.around([mark.box, digit.box]).grown(round(MARGIN / zoom)).within(shades)
    if min(seen.width, seen.height) * zoom < 1:
        return None
    method = cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC
    close_up = cv2.resize(shades[seen.window], None, fx=zoom, fy=zoom, interpolation=method)
    dark = narrow_marks(close_up.clip(0, 1), WIDEST_STROKE)
    at_mark, at_digit = (
        box.moved(-seen.left, -seen.top).zoomed(zoom).grown(1).within(dark).window
        for box in (mark.box, digit.box)
    )
    if not dark[at_digit].size:
        return None
    ink = (dark > FAINTEST * np.percentile(dark[at_digit], STROKE_PERCENTILE)) * np.uint8(255)
    if not (ink[at_mark].any() and ink[at_digit].any()):
        return None
    labels, pieces = find_pieces(ink)
    inside = np.bincount(labels[at_mark].ravel(), minlength=len(pieces) + 1).tolist()
    piece = max(pieces, key=lambda piece: inside[piece.label])
    return Blot(
        size=piece.area / stroke_width(ink[at_digit]) ** 2,
        share_in_box=inside[piece.label] / piece.area,
        is_cut_off=seen.left == 0 and piece.box.left <= EDGE,
    )
