"""The description as a stock Keras model, and `.keras` files."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from math import prod
from pathlib import Path

import numpy as np

from mnist_core.data.built_in import DIGITS
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SHAPE, Floats, Pixels
from mnist_core.network.forward import softmax
from mnist_core.network.layers import Conv2D, Dense, Dropout, Layers
from mnist_core.network.network import Network
from mnist_core.training.framework import keras


def build_model(layers: Layers, seed: int = 0, weights: Sequence[Floats] = ()) -> keras.Sequential:
    """Each layer gets its own seed, so that nothing depends on global random state."""
    seeds = np.random.default_rng(seed).integers(2**30, size=len(layers) + 1).tolist()
    dropout_seed = seeds.pop(0)  # Set aside, so that adding dropout keeps the starting weights.
    built = [keras.Input(IMAGE_SHAPE)]
    for layer in layers:
        arguments = asdict(layer)
        if isinstance(layer, Dense | Conv2D):
            arguments["kernel_initializer"] = keras.initializers.GlorotUniform(seeds.pop(0))
        elif isinstance(layer, Dropout):
            arguments["seed"] = dropout_seed
        built.append(getattr(keras.layers, type(layer).__name__)(**arguments))
    model = keras.Sequential(built)
    if weights:
        model.set_weights(weights)
    return model


def compile_model(model: keras.Model, optimizer: str, learning_rate: float) -> None:
    stock = keras.optimizers.get(
        {"class_name": optimizer, "config": {"learning_rate": learning_rate}}
    )
    model.compile(stock, "sparse_categorical_crossentropy", metrics=["accuracy"])
    model.optimizer.build(model.trainable_variables)


def keras_file(network: Network, optimizer: str, learning_rate: float) -> bytes:
    """A `.keras` file that loads without this package."""
    model = build_model(network.layers, weights=network.weights)
    compile_model(model, optimizer, learning_rate)
    return model_bytes(model)


def model_bytes(model: keras.Model) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.keras")
        model.save(path)
        return path.read_bytes()


@dataclass(frozen=True)
class KerasReader:
    """Any Keras model that takes 784 pixels from 0 to 1, in any shape, and gives ten scores."""

    model: keras.Model
    calibrated = False

    def __post_init__(self) -> None:
        takes = getattr(self.model, "input_shape", None)
        gives = getattr(self.model, "output_shape", None)
        fits = isinstance(takes, tuple) and prod(n or 0 for n in takes[1:]) == prod(IMAGE_SHAPE)
        if not fits or gives is None or tuple(gives[1:]) != (DIGITS,):
            raise DigitLabError(
                f"The model must take 28×28 pixels and give 10 scores, but it takes {takes} "
                f"and gives {gives}."
            )

    def probabilities(self, images: Pixels) -> Floats:
        pixels = images.reshape(-1, *self.model.input_shape[1:]) / np.float32(255)
        scores = np.asarray(self.model(pixels, training=False), np.float32)
        if not np.isfinite(scores).all():
            raise DigitLabError("The model gives no numbers. Its training probably diverged.")
        are_probabilities = scores.min() >= 0 and np.allclose(scores.sum(axis=1), 1, atol=1e-2)
        return scores if are_probabilities else softmax(scores)


def load_reader(path: Path) -> KerasReader:
    try:
        model = keras.saving.load_model(path, compile=False)
    except Exception as error:  # Keras raises many kinds, for a file that is not its own.
        raise DigitLabError(
            f"{path} is not a Keras model that can be loaded, or is damaged."
        ) from error
    return KerasReader(model)
