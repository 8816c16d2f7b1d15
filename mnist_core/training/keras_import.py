"""Somebody's `.keras` file becomes a network of ours, to draw against and look inside."""

import tempfile
import warnings
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Floats
from mnist_core.network.keras_config import classes_of, describe_model
from mnist_core.network.layers import summarise
from mnist_core.network.network import Network
from mnist_core.training.framework import keras


def open_model(content: bytes) -> Network:
    """Keras sees the file only after its description has passed our checks."""
    rows = summarise(layers := describe_model(content))
    outputs = rows[-1].output_shape[0]
    classes, framed = classes_of(content) or (tuple(map(str, range(outputs))), True)
    if len(classes) != outputs:
        raise DigitLabError(
            f"The model names {len(classes)} classes, but gives {outputs} scores. Save it again "
            "with Keras."
        )
    weights = [np.asarray(array, np.float32) for array in weights_of(load(content))]
    if len(weights) < sum(len(row.weight_shapes) for row in rows):
        weights += unchanging_dense(outputs)  # The description added a last layer for the softmax.
    if not all(np.isfinite(array).all() for array in weights):
        raise DigitLabError(
            "Some of the model's weights are not numbers, so its training probably diverged. "
            "Train it again with a lower learning rate."
        )
    return Network(layers, tuple(weights), classes, framed)


def load(content: bytes) -> keras.Model:
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        path = Path(folder, "model.keras")
        path.write_bytes(content)
        try:
            return keras.saving.load_model(path, compile=False, safe_mode=True)
        except Exception as error:  # Keras raises many kinds, for a file that it cannot follow.
            raise DigitLabError(
                "Keras cannot load the model. It is damaged, or is from another version of Keras "
                f"than {keras.__version__}. Save it again."
            ) from error


def weights_of(layer: keras.Layer) -> Iterator[Floats]:
    """In our order. A bias, scale or offset that was left out becomes one that changes nothing."""
    if isinstance(layer, keras.Model):
        for inner in layer.layers:
            yield from weights_of(inner)
    elif isinstance(layer, keras.layers.Dense | keras.layers.Conv2D):
        yield layer.kernel
        yield layer.bias if layer.use_bias else np.zeros(layer.kernel.shape[-1], np.float32)
    elif isinstance(layer, keras.layers.BatchNormalization):
        yield layer.gamma if layer.scale else np.ones(layer.moving_mean.shape, np.float32)
        yield layer.beta if layer.center else np.zeros(layer.moving_mean.shape, np.float32)
        yield layer.moving_mean
        yield layer.moving_variance


def unchanging_dense(units: int) -> list[Floats]:
    return [np.eye(units, dtype=np.float32), np.zeros(units, np.float32)]
