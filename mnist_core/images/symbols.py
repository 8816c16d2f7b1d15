"""One whole picture of one symbol becomes a 28×28 image, for importing and for reading alike."""

import cv2
import numpy as np
from PIL import Image

from mnist_core.errors import DigitLabError
from mnist_core.images.contrast import has_light_ink
from mnist_core.images.framing import is_framed, just_resize, to_mnist
from mnist_core.images.pictures import Source, flattened, grey, open_picture
from mnist_core.images.pixels import IMAGE_SHAPE, Floats, Pixels
from mnist_core.images.preprocess import blackened

WORKING_SIDE = 700
THUMBNAIL_SIDE = 40  # Too small to show the light changing across the paper.
BROAD = 0.33  # A mark's width as a share of the whole symbol's. Strokes are narrower.
FAINTEST_INK = 12  # In shades of grey. Anything fainter is the paper's grain.


def to_image(source: Source, framed: bool, on_black: bool = False) -> Pixels:
    """Frame the picture as a drawing, or only resize it, as a ready-made image."""
    picture = open_grey(source)
    if not framed:
        image = just_resize(picture)
        return np.asarray(blackened(Image.fromarray(image))) if on_black else image
    image = frame(picture)
    if not image.any():
        raise DigitLabError("The picture is blank, or its ink is too faint. Use a darker pen.")
    return image


def open_grey(source: Source) -> Pixels:
    return grey(flattened(open_picture(source)))


def frame(picture: Pixels) -> Pixels:
    """A drawing in any shades, as MNIST would show it. A blank picture stays blank."""
    for image in (picture, 255 - picture):
        if is_framed(image):
            return image
    ink = find_ink(picture)
    return to_mnist(ink, keep_dots=True) if ink.any() else np.zeros(IMAGE_SHAPE, np.uint8)


def find_ink(picture: Pixels) -> Pixels:
    """255 where there is ink, and 0 where there is paper."""
    contrast = contrast_with_paper(picture)
    if contrast.max() < FAINTEST_INK:
        return np.zeros(contrast.shape, np.uint8)
    strength = np.percentile(contrast[contrast > contrast.max() / 3], 75)
    ink = np.clip(contrast / strength, 0, 1)
    return np.where(ink > 0.25, 255 * ink, 0).astype(np.uint8)


def contrast_with_paper(picture: Pixels) -> Floats:
    """How far each pixel stands out from the paper around it."""
    if (scale := WORKING_SIDE / max(picture.shape)) < 1:
        size = [max(round(side * scale), 1) for side in picture.shape[::-1]]
        picture = cv2.resize(picture, size, interpolation=cv2.INTER_AREA)
    shades = picture.astype(np.float32)
    if is_filled_shape(picture):
        return np.abs(shades - np.float32(np.median(edge_of(picture))))
    difference = np.abs(shades - np.float32(np.bincount(picture.ravel()).argmax()))
    is_paper, is_ink = difference <= 2, difference > difference.max() / 4
    is_from_a_screen = is_paper.mean() > 0.4 and np.mean(is_paper | is_ink) > 0.85
    if is_from_a_screen or max(picture.shape) <= THUMBNAIL_SIDE:
        return difference

    # In a photo the light is uneven, so the paper is what is left when narrow marks are closed up.
    reach = max(picture.shape) // 10 + 1
    dark = 255 - shades if has_light_ink(shades) else shades
    shades = cv2.GaussianBlur(dark, (0, 0), reach / 70)
    # Repeating the edges makes a strip of desk too broad to be a mark.
    padded = np.pad(shades, reach, mode="edge")
    depth = cv2.morphologyEx(padded, cv2.MORPH_BLACKHAT, np.ones((2 * reach + 1,) * 2, np.uint8))
    depth = depth[reach:-reach, reach:-reach]
    return np.maximum(depth - np.median(depth), 0)


def edge_of(picture: Pixels) -> Pixels:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def widths_in(marked: Pixels) -> Floats:
    """At the middle of each mark, how wide it is."""
    return 2 * cv2.distanceTransform(np.pad(marked, 1), cv2.DIST_L2, 5)


def is_filled_shape(picture: Pixels) -> bool:
    """A broad patch of one shade on plain paper. A sheet on a desk has marks inside its outline."""
    paper = np.full_like(picture, np.median(edge_of(picture)))
    difference = cv2.absdiff(picture, paper)
    strongest = int(difference.max())
    marked = (difference > strongest // 2).astype(np.uint8)
    if (
        widths_in(marked).max() < BROAD * max(cv2.boundingRect(marked)[2:])
        or edge_of(marked).mean() > 0.25
    ):
        return False
    outlines, _ = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    filled = cv2.drawContours(marked, outlines, -1, (1,), cv2.FILLED)
    margin = np.ones((3 + max(picture.shape) // 50 * 2,) * 2, np.uint8)  # Edges are blurred.
    inside, outside = cv2.erode(filled, margin) > 0, cv2.dilate(filled, margin) == 0
    if not inside.any() or not outside.any():
        return False
    smooth = cv2.medianBlur(difference, 3) if max(picture.shape) > THUMBNAIL_SIDE else difference
    return bool(np.ptp(smooth[inside]) < strongest / 8 and smooth[outside].max() < strongest / 4)
