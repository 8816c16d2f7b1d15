"""The data sets that ship in the package."""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np

from mnist_core.data.dataset import DIGIT_NAMES, Dataset, Examples

DATA_FOLDER = Path(__file__).parent
DIGITS = 10
TRAIN_SIZE = 60_000


@cache
def mnist() -> Dataset:
    with np.load(DATA_FOLDER / "mnist.npz") as archive:
        train, test = (
            read_only(Examples(archive[f"x_{part}"], archive[f"y_{part}"]))
            for part in ("train", "test")
        )
    return Dataset("mnist", DIGIT_NAMES, train, test)


def read_only(examples: Examples) -> Examples:
    """Everyone shares these arrays, so nobody may change them."""
    examples.images.flags.writeable = examples.labels.flags.writeable = False
    return examples


BUILT_IN: dict[str, Callable[[], Dataset]] = {"mnist": mnist}
