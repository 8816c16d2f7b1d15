"""Tell ink from paper, whatever the light, the shadows and the ruling."""

import cv2
import numpy as np

from mnist_core.dataset import Floats, Pixels
from mnist_core.reading.pieces import Box, find_pieces, stroke_width
from mnist_core.reading.ruling import without_ruling

FAINTEST_INK = 0.06  # As a share of the paper's brightness.
SMALLEST_WORKING_SIDE = 112


def find_ink(picture: Pixels) -> Pixels:
    """255 where there is ink, 0 where there is paper. Tiny pictures come back enlarged."""
    if (zoom := SMALLEST_WORKING_SIDE // max(picture.shape)) > 1:
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    if has_light_ink(picture):
        picture = 255 - picture
    smooth = cv2.GaussianBlur(picture, (0, 0), np.clip(min(picture.shape) / 700, 0.4, 1.3))
    # The first look allows for any pen. Knowing the pen, the second can follow shadows closely.
    widest = max(picture.shape) // 4
    ink = solid_ink(without_ruling(darkness(smooth, widest)))
    reach = round(max(6 * stroke_width(inner_ink(ink)), max(picture.shape) / 40))
    if reach < widest:
        ink = solid_ink(without_ruling(darkness(smooth, reach)))
    return ink


def has_light_ink(picture: Pixels) -> bool:
    """Strokes are narrow ridges, which skew the detail. The edge of a shadow or a desk does not."""
    level, skew = shrunk(picture, 800).astype(np.float32), 0.0
    while max(level.shape) > 24:
        detail = cv2.GaussianBlur(level, (0, 0), 1) - cv2.GaussianBlur(level, (0, 0), 3)
        skew += float(np.sum(detail * detail * detail))
        level = cv2.pyrDown(level)
    return skew > 0


def shrunk(picture: Pixels, side: int) -> Pixels:
    factor = -(-max(picture.shape) // side)
    size = [max(length // factor, 1) for length in picture.shape[::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def darkness(picture: Pixels, reach: int) -> Floats:
    """How much darker each pixel is than the paper around it, beyond the paper's own grain."""
    small = cv2.medianBlur(shrunk(picture, 700), 3)
    side = int(reach * max(small.shape) / max(picture.shape)) // 2 * 2 + 3
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    paper = cv2.resize(closed, picture.shape[::-1]).astype(np.float32)
    dark = (paper - picture) / (paper + 20)
    return dark - np.float32(np.percentile(dark[::3, ::3], 35))


def solid_ink(dark: Floats) -> Pixels:
    """Keep marks that stand well clear of the grain, and bring each to full strength."""
    low, middle = np.percentile(dark[::3, ::3], (5, 35))
    grain = float(middle - low) / 1.26  # The standard deviation, from the paper's light side.
    floor = max(FAINTEST_INK, 6 * grain)
    nearby = nearby_peak(dark, max(dark.shape) // 12)
    ink = np.clip(dark / np.maximum(nearby, floor) * 270, 0, 255).astype(np.uint8)
    ink[dark < floor / 2] = 0

    labels, pieces = find_pieces(ink)
    peaks = np.zeros(len(pieces) + 1, np.float32)
    inked = labels > 0
    np.maximum.at(peaks, labels[inked], dark[inked])
    marks = [piece for piece in pieces if piece.box.size >= smallest_digit(ink)]
    inner = [piece for piece in marks if not touches_edge(piece.box, ink)]
    strongest = max((peaks[piece.label] for piece in inner or marks), default=np.inf)
    kept = (peaks >= max(floor, 0.35 * strongest))[labels].astype(np.uint8)
    return ink * cv2.dilate(kept, np.ones((3, 3), np.uint8))


def nearby_peak(dark: Floats, reach: int) -> Floats:
    """The darkest ink close by, so that a lightly pressed stroke is judged on its own terms."""
    block = max(reach // 4, 1)
    coarse = cv2.dilate(dark, np.ones((block, block), np.uint8))[
        block // 2 :: block, block // 2 :: block
    ]
    if not coarse.size:
        return dark
    peak = cv2.blur(cv2.dilate(coarse, np.ones((5, 5), np.uint8)), (3, 3))
    return cv2.resize(peak, dark.shape[::-1])


def smallest_digit(ink: Pixels) -> float:
    return max(8, min(ink.shape) / 70)


def touches_edge(box: Box, ink: Pixels) -> bool:
    return min(box.left, box.top, ink.shape[1] - box.right, ink.shape[0] - box.bottom) <= 1


def inner_ink(ink: Pixels) -> Pixels:
    """The largest mark that is clear of the picture's edges, or all of the ink."""
    labels, pieces = find_pieces(ink)
    inner = [p for p in pieces if not touches_edge(p.box, ink) and p.box.size > smallest_digit(ink)]
    if not inner:
        return ink
    largest = max(inner, key=lambda piece: piece.area)
    return ink[largest.box.window] * (labels[largest.box.window] == largest.label)
