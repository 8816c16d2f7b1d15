"""A data set is a value: named classes, with images to train on and images to test with."""

import hashlib
import json
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pixels import Pixels

DIGIT_NAMES = tuple("0123456789")
HANDWRITING, CLASS_DATA = "My handwriting", "Our class"
MIN_CLASSES, MAX_CLASSES = 2, 100


@dataclass(frozen=True, eq=False, repr=False)
class Examples:
    """Images of 28×28 pixels, and the number of the class that each one shows."""

    images: Pixels
    labels: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, which: slice | NDArray[np.integer] | NDArray[np.bool_]) -> "Examples":
        return Examples(self.images[which], self.labels[which])

    def __repr__(self) -> str:
        return f"Examples({len(self):,} images)"


def joined(*parts: Examples) -> Examples:
    return Examples(
        np.concatenate([part.images for part in parts]),
        np.concatenate([part.labels for part in parts]),
    )


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """What a network learns from, and is marked on.

    >>> load_data("mnist")
    Dataset('mnist', 10 classes, 60,000 training and 10,000 test images)
    """

    name: str
    classes: tuple[str, ...]
    train: Examples
    """Validation takes the last of these, so every stretch of them has a fair mix of classes."""
    test: Examples
    framed: bool = True
    """Whether these are drawings, cropped and centred as MNIST's are, or ready-made images."""
    _held_out: dict[int, Examples] = field(default_factory=dict, init=False)

    @cached_property
    def id(self) -> str:
        """A hash of all but the name. Runs are shared and ranked only when theirs are equal."""
        digest = hashlib.sha256(json.dumps([self.classes, self.framed, len(self.train)]).encode())
        for part in (self.train, self.test):
            digest.update(np.ascontiguousarray(part.images).data)
            digest.update(np.ascontiguousarray(part.labels).data)
        return digest.hexdigest()[:16]

    @cached_property
    def on_black(self) -> bool:
        """Whether nearly all images have black corners, as doodles and Fashion-MNIST do."""
        corners = self.train.images[:500, ::27, ::27]
        return bool(corners.size and np.mean(corners < 16) > 0.95)

    def held_out(self, count: int) -> Examples:
        """Validation images always come from the end, so any two runs' overlap."""
        # The same object each time, so that what is worked out from it can be remembered.
        return self._held_out.setdefault(count, self.train[len(self.train) - count :])

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name!r}, {len(self.classes)} classes, {len(self.train):,} training "
            f"and {len(self.test):,} test images)"
        )
