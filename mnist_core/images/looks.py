"""What kind of pictures a set has, judged from a sample of them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from mnist_core.images.pixels import IMAGE_SHAPE, IMAGE_SIDE, Pixels
from mnist_core.images.symbols import (
    BROAD,
    FAINTEST_INK,
    contrast_with_paper,
    edge_of,
    is_filled_shape,
    widths_in,
)

TINY_SIDE, SMALL_SIDE = 16, 32
UNEVEN = 0.2  # How much paper may vary in shade, as a share of the ink's contrast.
MOSTLY_DRAWN = 0.66  # Nearly every drawing passes for one, but so do some photos.
LEAST_PAPER, MOST_PAPER = 0.25, 0.55  # The share of a picture that bold ink leaves clear.


@dataclass(frozen=True)
class Look:
    """Each is true of most of the sample."""

    is_small: bool
    is_ready: bool
    """They have 28×28 pixels already."""
    is_like_mnist: bool
    has_dark_ink: bool
    needs_cropping: bool
    is_drawn: bool
    is_wide: bool
    """Their ink is wider than it is tall, which writing seldom is."""


def look_of(sample: Sequence[Pixels]) -> Look:
    marked = [picture for picture in sample if np.ptp(picture) >= FAINTEST_INK]

    def most(is_so: Callable[[Pixels], object], pictures: Sequence[Pixels] = marked) -> bool:
        return sum(bool(is_so(picture)) for picture in pictures) > len(pictures) / 2

    is_ready = most(lambda picture: picture.shape == IMAGE_SHAPE, sample)
    is_like_mnist = most(is_placed_like_mnist)
    is_drawn = is_like_mnist or sum(map(is_drawing, marked)) > MOSTLY_DRAWN * len(marked)
    has_dark_ink = is_drawn and most(lambda picture: np.median(edge_of(picture)) > picture.mean())
    # Whoever made such images has placed them already, and others' models have learned them so.
    is_finished = is_like_mnist or (is_ready and not has_dark_ink and most(fills_its_frame))
    is_small = most(lambda picture: max(picture.shape) <= SMALL_SIDE, sample)
    return Look(
        is_small=is_small,
        is_ready=is_ready,
        is_like_mnist=is_like_mnist,
        has_dark_ink=has_dark_ink,
        needs_cropping=is_drawn and not is_finished,
        is_drawn=is_drawn,
        is_wide=is_small and most(lambda picture: ink_box(picture)[2] > ink_box(picture)[3]),
    )


def with_margin(picture: Pixels, look: Look) -> Pixels:
    """Bold ink, cut out tightly, would pass for the paper. Its set shows which is which."""
    paper = int(picture.max() if look.has_dark_ink else picture.min())
    clear = (np.abs(picture.astype(np.int16) - paper) <= FAINTEST_INK).astype(np.uint8)
    if not LEAST_PAPER < clear.mean() < MOST_PAPER or edge_of(clear).mean() < 0.5:
        return picture
    return np.pad(picture, max(picture.shape) // 8, constant_values=paper)


def ink_box(picture: Pixels) -> tuple[int, int, int, int]:
    """Left, top, width and height."""
    contrast = contrast_with_paper(picture)
    return cv2.boundingRect((contrast > contrast.max() / 8).astype(np.uint8))


def is_placed_like_mnist(picture: Pixels) -> bool:
    """Looser than `is_framed`, because copies of MNIST have often been through JPEG."""
    if picture.shape != IMAGE_SHAPE:
        return False
    contrast = contrast_with_paper(picture)
    mass = cv2.moments(contrast)
    off_centre = max(abs(mass[moment] / mass["m00"] - 14) for moment in ("m10", "m01"))
    is_strokes = np.mean(contrast > contrast.max() / 2) < 0.25
    return bool(is_strokes and off_centre < 0.6 and 19 <= max(ink_box(picture)[2:]) <= 22)


def fills_its_frame(picture: Pixels) -> bool:
    left, top, width, height = ink_box(picture)
    off_centre = max(
        abs(middle - IMAGE_SIDE / 2) for middle in (left + width / 2, top + height / 2)
    )
    return max(width, height) >= 19 and off_centre <= 2.5


def is_drawing(picture: Pixels) -> bool:
    """Whether this is strokes or a filled shape on clean paper, unlike a shirt or a cat."""
    contrast = contrast_with_paper(picture)
    clean = np.mean(contrast < contrast.max() / 8)
    if max(picture.shape) <= TINY_SIDE:  # At this size every stroke is broad and blurred.
        return bool(clean > 0.4)
    marked = (contrast > contrast.max() / 5).astype(np.uint8)
    extent = max(cv2.boundingRect(marked)[2:])
    is_strokes = clean > 0.55 and widths_in(marked).max() < BROAD * extent
    if is_strokes and not is_a_scene(picture, marked, float(contrast.max())):
        return True
    return is_bold_print(picture) or is_filled_shape(picture)


def is_a_scene(picture: Pixels, marked: Pixels, strongest: float) -> bool:
    """In any photo, edges and fingers pass for strokes. But what lies between them is not paper."""
    shades = cv2.resize(picture, marked.shape[::-1], interpolation=cv2.INTER_AREA)
    middle = tuple(slice(side // 6, side * 5 // 6 + 1) for side in shades.shape)
    paper = shades[middle][marked[middle] == 0]
    return not paper.size or bool(np.ptp(np.percentile(paper, (10, 90))) > UNEVEN * strongest)


def is_bold_print(picture: Pixels) -> bool:
    """Marks of any width, nearly all at full strength, with much plain paper around them."""
    difference = np.abs(picture - np.median(edge_of(picture)))
    ink = difference[difference >= difference.max() / 2]
    return bool(np.mean(difference < FAINTEST_INK) > 0.7 and np.median(ink) > 0.8 * ink.max())
