"""How writing stands out from its paper. Shades run from 0 (black) to 1 (white)."""

import cv2
import numpy as np

from mnist_core.images.pixels import Floats, Pixels


def as_shades(picture: Pixels) -> Floats:
    return picture.astype(np.float32) / np.float32(255)


def contrast(shades: Floats) -> Floats:
    """Two channels that hardly depend on the light or the pen: narrow dark marks, and all shade."""
    marks = narrow_marks(shades, 13)
    shade = 1 - (shades + 0.05) / (nearby_peak(shades) + 0.05)
    return np.dstack([marks / (nearby_peak(marks) + 0.02), shade])


def narrow_marks(shades: Floats, widest: int) -> Floats:
    """How much darker than the paper each pixel is, in marks narrower than this many pixels."""
    paper = cv2.morphologyEx(shades, cv2.MORPH_CLOSE, np.ones((widest, widest), np.uint8))
    return (paper - shades) / (paper + 0.1)


def nearby_peak(values: Floats) -> Floats:
    return cv2.blur(cv2.dilate(values, np.ones((33, 33), np.uint8)), (17, 17))


def darkness(shades: Floats, step: int) -> Floats:
    """At every few pixels, how much darker than the paper the darkest ink within 7 pixels is."""
    square = np.ones((15, 15), np.uint8)
    darkest, paper = (each(shades, square)[::step, ::step] for each in (cv2.erode, cv2.dilate))
    return (paper - darkest) / (paper + 0.1)


def has_light_ink(shades: Floats) -> bool:
    """Strokes are narrow ridges, which skew the detail. The edge of a shadow or a desk does not."""
    skew = 0.0
    while max(shades.shape) > 16:
        if shades.size < 300_000:
            detail = cv2.GaussianBlur(shades, (0, 0), 1) - cv2.GaussianBlur(shades, (0, 0), 3)
            skew += float(np.sum(detail * detail * detail))
        shades = cv2.pyrDown(shades)
    return skew > 0


def negative(shades: Floats) -> Floats:
    """Light ink as dark ink on white. A plain negative of a bright picture would be all shadow."""
    return np.minimum(1 + np.median(shades[::8, ::8]) / 2 - shades, 1)
