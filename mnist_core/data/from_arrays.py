"""Arrays of images and labels, in the shapes and on the scales that tutorials use."""

from dataclasses import dataclass
from functools import partial
from math import isqrt

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mnist_core.data.found import GIVEN, Stack
from mnist_core.data.limits import check_images
from mnist_core.data.names import part_in, tidy
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Pixels
from mnist_core.images.symbols import open_grey

SMALLEST_SIDE = 4
PIXEL_RANGES = [(0, 1), (-1, 1), (0, 16), (0, 255)]  # USPS has the second, scikit-learn the third.


@dataclass(frozen=True, eq=False)
class Array:
    """Images or labels from a file, not yet paired."""

    path: str
    values: np.ndarray
    key: str = ""
    """Its own name, in a file of several."""

    @property
    def part(self) -> str:
        return part_in(f"{self.path}/{self.key}")

    @property
    def title(self) -> str:
        is_named = self.key not in ("", "pixels", "arr_0")
        return f"{self.path}: {self.key}" if is_named else self.path


def from_arrays(
    x: ArrayLike, y: ArrayLike | None, origin: str, classes: tuple[str, ...] = (), part: str = ""
) -> list[Stack]:
    """A stack, or none if there are no images."""
    try:
        images, labels = np.asarray(x), np.asarray(x if y is None else y)
    except ValueError as error:
        raise DigitLabError(f"{origin} has images of different sizes. Make them equal.") from error
    if images.ndim == 0 or labels.ndim == 0 or len(images) != len(labels):
        raise DigitLabError(
            f"{origin} has images of shape {images.shape} and labels of shape {labels.shape}. "
            "Give one label for each image."
        )
    if not len(images):
        return []
    check_images(len(images), origin)
    given = {} if y is None else {GIVEN: class_names(labels, origin, classes)}
    images = as_pictures(images, origin)
    opener = partial(as_grey, images, *pixel_range(images, origin))
    return [Stack(origin, opener, len(images), given, part)]


def holds_images(values: np.ndarray) -> bool:
    is_flat = values.ndim == 2 and isqrt(values.shape[1]) ** 2 == values.shape[1] > SMALLEST_SIDE**2
    return values.ndim > 2 or (is_flat and not is_one_hot(values))


def as_pictures(images: np.ndarray, origin: str) -> np.ndarray:
    """The array by image, row, column and, for colour, channel."""
    shape = images.shape
    if images.ndim == 2 and isqrt(shape[1]) ** 2 == shape[1]:
        images = images.reshape(len(images), isqrt(shape[1]), isqrt(shape[1]))
    if images.ndim == 4 and shape[1] in (1, 3):  # PyTorch puts the channel first.
        images = np.moveaxis(images, 1, -1)
    if images.shape[3:] == (1,):
        images = images[..., 0]
    is_stack = images.ndim >= 3 and images.shape[3:] in ((), (3,), (4,))
    if not is_stack or min(images.shape[1:3]) < SMALLEST_SIDE:
        raise DigitLabError(
            f"{origin} has images of shape {shape}. Use a shape such as (count, 28, 28) or "
            "(count, 784), and put the images before the labels."
        )
    return images


def pixel_range(images: np.ndarray, origin: str) -> tuple[int, int]:
    """The numbers that stand for black and for white."""
    if images.dtype.kind not in "buif":
        raise DigitLabError(f"{origin} has pixels that are not numbers. Use 0 to 255, or 0 to 1.")
    lowest, highest = float(images.min()), float(images.max())
    for black, white in PIXEL_RANGES:
        if black <= lowest <= highest <= white:
            return black, white
    raise DigitLabError(
        f"{origin} has pixels from {lowest:g} to {highest:g}. Use 0 to 255, or 0 to 1."
    )


def as_grey(images: np.ndarray, black: int, white: int) -> Pixels:
    if images.dtype == np.uint8 and images.ndim == 3 and white == 255:
        return np.ascontiguousarray(images)
    grey = np.empty(images.shape[:3], np.uint8)
    for place, image in enumerate(images):  # One at a time, since floats take four times the room.
        shades = np.rint((image.astype(np.float32) - black) * (255 / (white - black)))
        image = np.ascontiguousarray(shades, np.uint8)
        if image.shape[2:] == (3,):
            image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        grey[place] = image if image.ndim == 2 else open_grey(image)
    return grey


def class_names(labels: np.ndarray, origin: str, classes: tuple[str, ...]) -> list[str]:
    """Each label as a name. Numbers count through `classes`, when there are any."""
    labels = one_per_image(labels, origin)
    if labels.dtype.kind in "USO":
        names = texts(labels, origin)
    elif labels.dtype.kind in "buif" and np.isfinite(labels).all() and not np.any(labels % 1):
        name_of = dict(enumerate(classes))
        names = [name_of.get(int(label), str(int(label))) for label in labels.tolist()]
        if classes and not 0 <= labels.min() <= labels.max() < len(classes):
            raise DigitLabError(
                f"{origin} has labels from {labels.min()} to {labels.max()}, but names "
                f"{len(classes)} classes. Number them from 0 to {len(classes) - 1}."
            )
    else:
        raise DigitLabError(f"{origin} has unusable labels. Use whole numbers or names.")
    if classes and (unlisted := set(names) - set(classes)):
        raise DigitLabError(f"{origin} has the label {min(unlisted)!r}. Add it to its classes.")
    return names


def one_per_image(labels: np.ndarray, origin: str) -> np.ndarray:
    if labels.size == len(labels):
        return labels.ravel()
    if is_one_hot(labels):
        return labels.argmax(axis=1)
    raise DigitLabError(
        f"{origin} has labels of shape {labels.shape}. Give one number or name for each image."
    )


def is_one_hot(labels: np.ndarray) -> bool:
    if labels.ndim != 2 or labels.dtype.kind not in "buif" or not labels.size:
        return False
    return np.count_nonzero(labels) == len(labels) and bool(np.all(labels.sum(axis=1) == 1))


def texts(array: np.ndarray, origin: str) -> list[str]:
    try:
        values = array.ravel().tolist()
        return [tidy(text.decode() if isinstance(text, bytes) else str(text)) for text in values]
    except UnicodeDecodeError as error:
        raise DigitLabError(f"{origin} has names that are not UTF-8. Save them as text.") from error
