"""The data sets that ship in the package."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from mnist_core.data.dataset import DIGIT_NAMES, Dataset, Examples

DATA_FOLDER = Path(__file__).parent
MANY_HANDS_FILE = DATA_FOLDER / "many-hands.npz"
DIGITS = 10


@cache
def mnist() -> Dataset:
    with np.load(DATA_FOLDER / "mnist.npz") as archive:
        train, test = (
            read_only(Examples(archive[f"x_{part}"], archive[f"y_{part}"]))
            for part in ("train", "test")
        )
    return Dataset("mnist", DIGIT_NAMES, train, test)


@cache
def many_hands() -> Dataset:
    """MNIST, with some training images replaced by digits in styles that its writers lacked."""
    images = mnist().train.images.copy()
    with np.load(MANY_HANDS_FILE) as archive:
        # Each shows the same digit as the image that it replaces, so the labels are MNIST's.
        images[archive["places"]] = archive["images"]
    train = read_only(Examples(images, mnist().train.labels))
    return Dataset("many-hands", DIGIT_NAMES, train, mnist().test)


@cache
def other_hands() -> Examples:
    """Generated crossed 7s and flagged 1s, which are in no training set."""
    with np.load(MANY_HANDS_FILE) as archive:
        return read_only(Examples(archive["other_images"], archive["other_labels"]))


def read_only(examples: Examples) -> Examples:
    """Everyone shares these arrays, so nobody may change them."""
    examples.images.flags.writeable = examples.labels.flags.writeable = False
    return examples


BUILT_IN: dict[str, Callable[[], Dataset]] = {"mnist": mnist, "many-hands": many_hands}


def is_built_in(data: Dataset) -> bool:
    """The name is not enough: anyone may call their own file mnist.npz."""
    return data.name in BUILT_IN and data.id == BUILT_IN[data.name]().id
