"""A model that only Keras can compute, which still reads pictures."""

import tempfile
import warnings
from dataclasses import dataclass
from functools import cached_property
from math import prod
from pathlib import Path

import numpy as np

from mnist_core.data.dataset import MAX_CLASSES, MIN_CLASSES
from mnist_core.errors import DigitLabError
from mnist_core.files import or_damaged
from mnist_core.images.pixels import IMAGE_SHAPE, Floats, Pixels
from mnist_core.images.scales import ZERO_TO_ONE, PixelScale
from mnist_core.keras_io.files import HDF5_START
from mnist_core.keras_io.layers import IN_COLOUR
from mnist_core.network.activations import softmax
from mnist_core.network.model import reads_digits
from mnist_core.training.framework import keras


@dataclass(frozen=True, repr=False)
class KerasReader:
    """Any Keras model that takes 784 pixels, in any shape, and scores each class."""

    model: keras.Model
    classes: tuple[str, ...]
    framed: bool = True
    pixel_scale: PixelScale = ZERO_TO_ONE
    data: str = ""
    on_black: bool = False
    calibrated = False

    @cached_property
    def reads_digits(self) -> bool:
        return reads_digits(self)

    def probabilities(self, images: Pixels) -> Floats:
        shape = self.model.input_shape[1:]
        channels = self.pixel_scale.apply(images).repeat(3 if shape == IN_COLOUR else 1, axis=-1)
        pixels = channels.reshape(-1, *shape)
        scores = np.asarray(self.model(pixels, training=False), np.float32)
        if not np.isfinite(scores).all():
            raise DigitLabError("The model gives no numbers. Its training probably diverged.")
        if getattr(self.model.layers[-1], "activation", None) is keras.activations.sigmoid:
            scores = np.log((scores + 1e-30) / (1 - scores + 1e-7))  # Back to logits.
        are_probabilities = scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-2)
        return scores if are_probabilities else softmax(scores)

    def __repr__(self) -> str:
        return f"Model({self.model.count_params():,} parameters, {len(self.classes)} classes)"


def reader_for(model: keras.Model) -> KerasReader:
    takes, gives = getattr(model, "input_shape", None), getattr(model, "output_shape", None)
    pixels = prod(side or 0 for side in takes[1:]) if isinstance(takes, tuple) else 0
    scores = gives[1] if isinstance(gives, tuple) and len(gives) == 2 else 0
    is_taken = pixels == prod(IMAGE_SHAPE) or takes == (None, *IN_COLOUR)
    if not is_taken or not MIN_CLASSES <= scores <= MAX_CLASSES:
        raise DigitLabError(
            f"The model must take 28×28 pixels and give {MIN_CLASSES} to {MAX_CLASSES} "
            f"scores, but it takes {takes} and gives {gives}."
        )
    return KerasReader(model, tuple(map(str, range(scores))))


def load_reader(content: bytes, why_not_ours: str) -> KerasReader:
    """In safe mode, which refuses a file that holds code."""
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "model.h5" if content.startswith(HDF5_START) else "model.keras")
        path.write_bytes(content)
        with or_damaged(f"{why_not_ours} Keras {keras.__version__} cannot load it safely either."):
            model = keras.saving.load_model(path, compile=False, safe_mode=True)
    return reader_for(model)
