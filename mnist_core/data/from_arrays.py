"""Arrays of images and labels, in the shapes and on the scales that tutorials use."""

from functools import partial
from math import isqrt

import cv2
import numpy as np
from numpy.typing import ArrayLike

from mnist_core.data.assembling import Labelled
from mnist_core.data.limits import check_images
from mnist_core.data.names import tidy
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Pixels
from mnist_core.images.symbols import open_grey

SMALLEST_SIDE = 4


def from_arrays(
    x: ArrayLike, y: ArrayLike, origin: str, classes: tuple[str, ...] = ()
) -> list[Labelled]:
    try:
        images, labels = np.asarray(x), np.asarray(y)
    except ValueError as error:
        raise DigitLabError(f"{origin} has images of different sizes. Make them equal.") from error
    if images.ndim == 0 or labels.ndim == 0 or len(images) != len(labels):
        raise DigitLabError(
            f"{origin} has images of shape {images.shape} and labels of shape {labels.shape}. "
            "Give one label for each image."
        )
    if not len(labels):
        return []
    check_images(len(labels), origin)
    names = class_names(labels, origin, classes)
    images = as_pictures(images, origin)
    scale = pixel_scale(images, origin)
    return [
        Labelled(name, partial(as_grey, image, scale))
        for name, image in zip(names, images, strict=True)
    ]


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


def pixel_scale(images: np.ndarray, origin: str) -> int:
    """What to multiply the pixels by, so that they run from 0 to 255."""
    if images.dtype.kind not in "buif":
        raise DigitLabError(f"{origin} has pixels that are not numbers. Use 0 to 255, or 0 to 1.")
    lowest, highest = float(images.min()), float(images.max())
    if not 0 <= lowest <= highest <= 255:
        raise DigitLabError(
            f"{origin} has pixels from {lowest:g} to {highest:g}. Use 0 to 255, or 0 to 1."
        )
    return 255 if highest <= 1 else 1


def as_grey(image: np.ndarray, scale: int) -> Pixels:
    if image.dtype != np.uint8 or scale != 1:
        image = np.rint(image.astype(np.float32) * scale).astype(np.uint8)
    image = np.ascontiguousarray(image)
    if image.shape[2:] == (3,):
        return cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
    return image if image.ndim == 2 else open_grey(image)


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
    if labels.ndim == 2 and np.isin(labels, (0, 1)).all() and np.all(labels.sum(axis=1) == 1):
        return labels.argmax(axis=1)  # They are one-hot.
    raise DigitLabError(
        f"{origin} has labels of shape {labels.shape}. Give one number or name for each image."
    )


def texts(array: np.ndarray, origin: str) -> list[str]:
    try:
        values = array.ravel().tolist()
        return [tidy(text.decode() if isinstance(text, bytes) else str(text)) for text in values]
    except UnicodeDecodeError as error:
        raise DigitLabError(f"{origin} has names that are not UTF-8. Save them as text.") from error
