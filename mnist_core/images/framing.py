"""One digit's ink, of any size and pen, becomes a 28×28 image like MNIST's."""

import cv2
import numpy as np

from mnist_core.images.pieces import INK_LEVEL, Box, find_pieces, only, stroke_width
from mnist_core.images.pixels import IMAGE_SIDE, Pixels

DETAIL = 5  # Work at five times the final size, so that strokes change by fractions of a pixel.
DIGIT_BOX = 20 * DETAIL
MNIST_STROKE = 2.3 * DETAIL  # The median over MNIST's training images.
MOST_THINNING = DETAIL  # Any more would carve a digit out of a filled blob.


def to_mnist(ink: Pixels, keep_dots: bool = False) -> Pixels:
    """Frame ink as MNIST's makers framed theirs. There must be some ink."""
    fitted = fit_within(crop_to_ink(without_strays(ink, keep_dots)), DIGIT_BOX)
    refitted = fit_within(crop_to_ink(with_mnist_stroke(fitted)), DIGIT_BOX)
    # By mass, not by bounding box: a dense network has only seen digits placed this way.
    return just_resize(centre_by_mass(refitted, IMAGE_SIDE * DETAIL))


def is_framed(ink: Pixels) -> bool:
    """Whether this is already an image like MNIST's, which framing again could only blur."""
    if ink.shape != (IMAGE_SIDE, IMAGE_SIDE) or np.mean(ink == 0) < 0.5 or ink.max() < 200:
        return False
    mass = cv2.moments(ink)
    off_centre = max(abs(mass[moment] / mass["m00"] - 14) for moment in ("m10", "m01"))
    return off_centre < 0.6 and 19 <= max(cv2.boundingRect(ink)[2:]) <= 22


def just_resize(ink: Pixels) -> Pixels:
    """Shrink to 28×28 and do nothing else, as most tutorials do."""
    return cv2.resize(ink, (IMAGE_SIDE, IMAGE_SIDE), interpolation=cv2.INTER_AREA)


def without_strays(ink: Pixels, keep_dots: bool) -> Pixels:
    """Drop small marks far from the body, which would otherwise stretch the frame.

    No digit has a dot, but symbols such as ÷ and i do.
    """
    labels, pieces = find_pieces(ink)
    if len(pieces) < 2:
        return ink
    largest = max(piece.box.size for piece in pieces)
    dot, reach = (0, 0.7) if keep_dots else (min(1.6 * stroke_width(ink), 0.3 * largest), 0.3)
    body = Box.around(piece.box for piece in pieces if piece.box.size >= 0.3 * largest)
    kept = [p for p in pieces if p.box.size > dot and p.box.gap_to(body) < reach * body.size]
    # Ink that is all dots, such as a dotted outline, has no strays.
    if sum(piece.area for piece in kept) < 0.4 * sum(piece.area for piece in pieces):
        return ink
    return only(kept, ink, labels)


def crop_to_ink(ink: Pixels) -> Pixels:
    left, top, width, height = cv2.boundingRect((ink > ink.max() // 4).astype(np.uint8))
    return ink[top : top + height, left : left + width]


def fit_within(ink: Pixels, side: int) -> Pixels:
    scale = side / max(ink.shape)
    size = [max(1, round(length * scale)) for length in ink.shape[::-1]]
    method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
    fitted = cv2.resize(ink.astype(np.float32), size, interpolation=method)
    # Shrinking fades a hairline to grey, so bring it back to full strength.
    faded = 0.6 * stroke_width(ink) * scale if scale < 1 else 1
    full = min(float(fitted.max()), int(ink.max()) * min(faded, 1) or 1)
    return np.clip(fitted * (255 / full), 0, 255).astype(np.uint8)


def with_mnist_stroke(ink: Pixels) -> Pixels:
    """Thicken or thin the strokes to the width that networks saw in training."""
    change = max(round((MNIST_STROKE - stroke_width(ink)) / 2), -MOST_THINNING)
    ink = np.pad(ink, abs(change) + 1)
    if change >= 0:
        return cv2.dilate(ink, disc(change))
    # Keep the middle of every stroke, or thinning would cut the narrow parts.
    depth = cv2.distanceTransform((ink > INK_LEVEL).astype(np.uint8), cv2.DIST_L2, 5)
    middle = (depth > 0) & (depth >= cv2.dilate(depth, disc(2)) - 0.5)
    spine = np.minimum(cv2.dilate(ink * middle, disc(3)), ink)
    return np.maximum(cv2.erode(ink, disc(-change)), spine)


def centre_by_mass(ink: Pixels, side: int) -> Pixels:
    mass = cv2.moments(ink)
    centre = (side + DETAIL - 1) / 2  # MNIST's is on pixel 14, half a pixel past the middle.
    right, down = (round(centre - mass[moment] / mass["m00"]) for moment in ("m10", "m01"))
    return cv2.warpAffine(ink, np.array([[1.0, 0, right], [0, 1, down]]), (side, side))


def disc(radius: int) -> Pixels:
    down, across = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return (down**2 + across**2 <= radius * (radius + 0.8)).astype(np.uint8)
