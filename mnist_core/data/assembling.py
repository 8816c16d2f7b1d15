"""Labelled pictures, whatever file they came from, become a data set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mnist_core.data.dataset import Dataset, Examples
from mnist_core.data.limits import check_images, check_pixels
from mnist_core.data.names import check_classes, listed, natural_order
from mnist_core.data.splitting import fairly_ordered, split
from mnist_core.errors import DigitLabError
from mnist_core.images.framing import is_framed, just_resize
from mnist_core.images.pixels import IMAGE_SHAPE, Pixels
from mnist_core.images.symbols import frame, is_drawing

SAMPLE_SIZE = 41


@dataclass(frozen=True, slots=True)
class Labelled:
    class_name: str
    picture: Callable[[], Pixels]
    """Grey pixels of any size, opened on demand, because photos would not all fit in memory."""
    file: str = ""
    """The picture's own file, if it has one."""


@dataclass(frozen=True)
class Found:
    """What an importer found. With no test part, one is set aside."""

    train: list[Labelled]
    test: list[Labelled]
    classes: tuple[str, ...] = ()
    """Given only when the file lists its classes, in an order of its own."""


def assemble(found: Found, name: str, origin: str) -> Dataset:
    everything = found.train + found.test
    check_images(len(everything), origin)
    classes = classes_in(found, origin)
    prepare = choose_preparation(everything, origin)
    framed = prepare is not just_resize
    train, test = (prepared(part, classes, prepare) for part in (found.train, found.test))
    if not test:
        return split(name, classes, train, framed)
    return Dataset(name, classes, fairly_ordered(train), fairly_ordered(test), framed)


def classes_in(found: Found, origin: str) -> tuple[str, ...]:
    if not found.train:
        raise DigitLabError(f"{origin} has no images to train on. Add some.")
    taught = sorted({item.class_name for item in found.train}, key=natural_order)
    check_classes(taught, origin)
    if untaught := sorted({item.class_name for item in found.test} - set(taught)):
        raise DigitLabError(
            f"{origin} has test images of {listed(untaught)}, but none to train on. Use the same "
            "class names in both parts."
        )
    return found.classes or tuple(taught)


def choose_preparation(items: list[Labelled], origin: str) -> Callable[[Pixels], Pixels]:
    """A sample votes, because all of a set's images must be treated alike."""
    sample = np.random.default_rng(0).permutation(len(items))[:SAMPLE_SIZE]
    pixels = like_mnist = drawings = 0
    for index in sample:
        picture = items[index].picture()
        pixels += picture.size
        like_mnist += is_framed(picture)
        drawings += is_drawing(picture)
    check_pixels(pixels / len(sample) * len(items), origin)
    if like_mnist > len(sample) / 2:
        return keep_framing
    return frame if drawings > len(sample) / 2 else just_resize


def keep_framing(picture: Pixels) -> Pixels:
    """For a set that its makers framed. Only a picture that plainly is not theirs is changed."""
    is_theirs = picture.shape == IMAGE_SHAPE and picture[0, 0] < 128
    return picture if is_theirs else frame(picture)


def prepared(
    items: list[Labelled], classes: Sequence[str], prepare: Callable[[Pixels], Pixels]
) -> Examples:
    images = np.empty((len(items), *IMAGE_SHAPE), np.uint8)
    for image, item in zip(images, items, strict=True):
        image[:] = prepare(item.picture())
        if item.file and prepare is frame and not image.any():
            raise DigitLabError(
                f"{item.file}: The picture is blank, or its ink is too faint. Remove or replace it."
            )
    label_of = {name: label for label, name in enumerate(classes)}
    return Examples(images, np.array([label_of[item.class_name] for item in items], np.uint8))
