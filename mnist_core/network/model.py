"""What anything that answers has, whether we compute it or Keras does."""

from typing import Protocol, runtime_checkable

import numpy as np

from mnist_core.data.built_in import BUILT_IN
from mnist_core.data.dataset import CLASS_DATA, DIGIT_NAMES, HANDWRITING
from mnist_core.data.samples import first_of_mnist
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.images.scales import PixelScale

DIGITS_TO_TRY = 60
FAR_ABOVE_CHANCE = 0.35  # For ten classes.


@runtime_checkable
class Model(Protocol):
    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def framed(self) -> bool: ...

    @property
    def on_black(self) -> bool: ...

    @property
    def calibrated(self) -> bool: ...

    @property
    def pixel_scale(self) -> PixelScale: ...

    @property
    def data(self) -> str: ...

    @property
    def reads_digits(self) -> bool: ...

    def probabilities(self, images: Pixels) -> Floats: ...


def reads_digits(model: Model) -> bool:
    """Classes named 0 to 9 may also be hand signs or clothes, so a model must show that it can."""
    if model.classes != DIGIT_NAMES or not model.framed:
        return False
    if model.data in (*BUILT_IN, HANDWRITING, CLASS_DATA):
        return True
    digits = first_of_mnist(DIGITS_TO_TRY)
    hits = model.probabilities(digits.images).argmax(axis=1) == digits.labels
    return bool(np.mean(hits) >= FAR_ABOVE_CHANCE)
