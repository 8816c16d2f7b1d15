"""The description of a network as a stock Keras model, and `.keras` files."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import prod
from pathlib import Path

import numpy as np

from mnist_core.data.dataset import MAX_CLASSES, MIN_CLASSES
from mnist_core.errors import DigitLabError
from mnist_core.files import or_damaged
from mnist_core.images.pixels import IMAGE_SHAPE, Floats, Pixels
from mnist_core.network.forward import softmax
from mnist_core.network.keras_config import classes_of, with_classes
from mnist_core.network.layers import (
    Conv2D,
    Dense,
    Dropout,
    Flatten,
    GlobalAveragePooling2D,
    Layers,
    Pooling,
    Shape,
)
from mnist_core.network.network import Network
from mnist_core.settings.settings import Settings
from mnist_core.training.framework import keras


def build_model(
    layers: Layers, seed: int = 0, weights: Sequence[Floats] = (), input_shape: Shape = IMAGE_SHAPE
) -> keras.Sequential:
    """Nothing depends on Keras's global state: not the random numbers, types or channel order."""
    seeds = np.random.default_rng(seed).integers(2**30, size=len(layers) + 1).tolist()
    dropout_seed = seeds.pop(0)  # Set aside, so that adding dropout keeps the starting weights.
    built = [keras.Input(input_shape, dtype="float32")]
    for layer in layers:
        arguments = asdict(layer)
        if isinstance(layer, Dense | Conv2D):
            arguments["kernel_initializer"] = keras.initializers.GlorotUniform(seeds.pop(0))
        if isinstance(layer, Conv2D | Pooling | GlobalAveragePooling2D | Flatten):
            arguments["data_format"] = "channels_last"
        if isinstance(layer, Dropout):
            arguments["seed"] = dropout_seed
        built.append(getattr(keras.layers, type(layer).__name__)(**arguments, dtype="float32"))
    model = keras.Sequential(built)
    model.dtype_policy = "float32"
    if weights:
        model.set_weights(weights)
    return model


def compile_model(model: keras.Model, settings: Settings) -> None:
    config = {
        "learning_rate": settings.learning_rate,
        "weight_decay": settings.weight_decay or None,
    }
    optimizer = keras.optimizers.get({"class_name": settings.optimizer, "config": config})
    model.compile(optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.optimizer.build(model.trainable_variables)


def keras_file(network: Network, settings: Settings) -> bytes:
    model = build_model(network.layers, weights=network.weights)
    compile_model(model, settings)
    return model_bytes(model, network.classes, network.framed)


def model_bytes(model: keras.Model, classes: tuple[str, ...], framed: bool) -> bytes:
    """A `.keras` file that loads without this package, and that names its classes for us."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.keras")
        model.save(path)
        return with_classes(path.read_bytes(), classes, framed)


@dataclass(frozen=True, repr=False)
class KerasReader:
    """Any Keras model that takes 784 pixels from 0 to 1, in any shape, and scores each class."""

    model: keras.Model
    names: tuple[str, ...] = ()
    framed: bool = True
    calibrated = False

    def __post_init__(self) -> None:
        takes = getattr(self.model, "input_shape", None)
        gives = getattr(self.model, "output_shape", None)
        takes_images = isinstance(takes, tuple) and (
            prod(side or 0 for side in takes[1:]) == prod(IMAGE_SHAPE)
        )
        gives_scores = isinstance(gives, tuple) and len(gives) == 2
        if not (takes_images and gives_scores and MIN_CLASSES <= len(self.classes) <= MAX_CLASSES):
            raise DigitLabError(
                f"The model must take 28×28 pixels and give {MIN_CLASSES} to {MAX_CLASSES} "
                f"scores, but it takes {takes} and gives {gives}."
            )

    @property
    def classes(self) -> tuple[str, ...]:
        count = self.model.output_shape[1]
        return self.names if len(self.names) == count else tuple(map(str, range(count)))

    def probabilities(self, images: Pixels) -> Floats:
        pixels = images.reshape(-1, *self.model.input_shape[1:]) / np.float32(255)
        scores = np.asarray(self.model(pixels, training=False), np.float32)
        if not np.isfinite(scores).all():
            raise DigitLabError("The model gives no numbers. Its training probably diverged.")
        if getattr(self.model.layers[-1], "activation", None) is keras.activations.sigmoid:
            scores = np.log((scores + 1e-30) / (1 - scores + 1e-7))  # Back to logits.
        are_probabilities = scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-2)
        return scores if are_probabilities else softmax(scores)

    def __repr__(self) -> str:
        return f"Model({self.model.count_params():,} parameters, {len(self.classes)} classes)"


def load_reader(path: Path) -> KerasReader:
    with or_damaged(f"{path} is not a Keras model that can be loaded, or is damaged."):
        model = keras.saving.load_model(path, compile=False)
    return KerasReader(model, *(classes_of(path.read_bytes()) or ()))
