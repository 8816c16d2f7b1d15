"""The description of a network as a stock Keras model, and `.keras` files."""

import tempfile
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from mnist_core.images.pixels import IMAGE_SHAPE, Floats
from mnist_core.keras_io.loading import About
from mnist_core.keras_io.saving import with_about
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
    about = About(network.classes, network.framed, network.data, network.on_black)
    return model_bytes(model, about)


def model_bytes(model: keras.Model, about: About) -> bytes:
    """A `.keras` file that loads without this package, and that names its classes for us."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.keras")
        model.save(path)
        return with_about(path.read_bytes(), about)
