"""A network's forward pass in NumPy, so that reading a digit never needs TensorFlow."""

import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mnist_core.dataset import DATA_FOLDER, Examples, Floats, Pixels
from mnist_core.network import layers as described
from mnist_core.network.layers import Conv2D, Dense, Flatten, Layers, Rescaling, Reshape

STARTER_FILE = DATA_FOLDER / "starter.npz"
IMAGES_AT_ONCE = 64


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


ACTIVATIONS: dict[str, Callable[[Floats], Floats]] = {
    "relu": lambda x: np.maximum(x, 0),
    "tanh": np.tanh,
    "sigmoid": lambda x: (1 + np.tanh(x / 2)) / 2,  # This form cannot overflow.
    "softmax": softmax,
}


def convolve(images: Floats, kernel: Floats, layer: Conv2D) -> Floats:
    size, stride = layer.kernel_size, layer.strides
    if layer.padding == "same":
        missing = max(size - 1 - (images.shape[1] - 1) % stride, 0)
        margins = (missing // 2, missing - missing // 2)
        images = np.pad(images, ((0, 0), margins, margins, (0, 0)))
    windows = sliding_window_view(images, (size, size), axis=(1, 2))[:, ::stride, ::stride]
    return np.tensordot(windows, kernel, axes=((4, 5, 3), (0, 1, 2)))


def in_parts(images: Pixels) -> list[Pixels]:
    """A convolution unrolls every window, so a whole data set would take gigabytes at once."""
    return np.split(images, range(IMAGES_AT_ONCE, len(images), IMAGES_AT_ONCE))


@dataclass(frozen=True, eq=False)
class Network:
    """Layers, and their weights in Keras's order: kernel, bias, kernel, bias…

    >>> starter_network().probabilities(mnist("test").images[:3]).argmax(axis=1)
    array([7, 2, 1])
    """

    layers: Layers
    weights: tuple[Floats, ...]
    calibrated: bool = False
    """Whether a low probability really means doubt. Only the starter model was trained for it."""

    def activations(self, images: Pixels) -> Iterator[Floats]:
        """What each layer puts out, in order. Dropout is off, as always outside training."""
        x = images.astype(np.float32) / np.float32(255)
        weights = iter(self.weights)
        for layer in self.layers:
            match layer:
                case Rescaling(scale):
                    x = x * np.float32(scale)
                case Reshape(shape):
                    x = x.reshape(len(x), *shape)
                case Flatten():
                    x = x.reshape(len(x), -1)
                case Dense():
                    x = ACTIVATIONS[layer.activation](x @ next(weights) + next(weights))
                case Conv2D():
                    x = convolve(x, next(weights), layer) + next(weights)
                    x = ACTIVATIONS[layer.activation](x)
            yield x

    def probabilities(self, images: Pixels) -> Floats:
        """Ten probabilities for each 28×28 image."""
        return np.concatenate([list(self.activations(part))[-1] for part in in_parts(images)])

    def accuracy(self, examples: Examples) -> float:
        return float(np.mean(self.probabilities(examples.images).argmax(axis=1) == examples.labels))

    def save(self, file: BinaryIO) -> None:
        np.savez(file, *self.weights, layers=json.dumps(described.to_json(self.layers)))


def load_network(path: Path, calibrated: bool = False) -> Network:
    with path.open("rb") as file, np.load(file) as archive:
        layers = described.from_json(json.loads(archive["layers"].item()))
        weights = (archive[f"arr_{index}"] for index in range(len(archive.files) - 1))
        return Network(layers, tuple(w.astype(np.float32, copy=False) for w in weights), calibrated)


@cache
def starter_network() -> Network:
    """The model that ships in the package. docs/starter-model.md is its card."""
    return load_network(STARTER_FILE, calibrated=True)
