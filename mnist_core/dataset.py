"""MNIST, read from the copy that ships in the package."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.typing import NDArray

DATA_FOLDER = Path(__file__).parent / "data"
IMAGE_SIDE = 28
DIGITS = 10
TRAIN_SIZE = 60_000

Pixels = NDArray[np.uint8]
"""One image or a stack of them, from 0 (paper) to 255 (ink)."""

Floats = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Examples:
    """Images of 28×28 pixels, and the digit that each one shows."""

    images: Pixels
    labels: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Examples":
        return Examples(self.images[which], self.labels[which])


def joined(*parts: Examples) -> Examples:
    return Examples(
        np.concatenate([part.images for part in parts]),
        np.concatenate([part.labels for part in parts]),
    )


@cache
def mnist(part: Literal["train", "test"]) -> Examples:
    """The 60,000 training or 10,000 test images, read-only because everyone shares them."""
    with np.load(DATA_FOLDER / "mnist.npz") as archive:
        examples = Examples(archive[f"x_{part}"], archive[f"y_{part}"])
    examples.images.flags.writeable = examples.labels.flags.writeable = False
    return examples


def held_out(count: int) -> Examples:
    """Validation images always come from the end, so any two runs' overlap."""
    return mnist("train")[TRAIN_SIZE - count :]
