"""Backpropagation in NumPy: from the loss back to every weight, one layer at a time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import assert_never

import numpy as np

from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.activations import ACTIVATIONS, leaky
from mnist_core.network.forward import margins, weighted_sum, windows
from mnist_core.network.layers import (
    Activation,
    AveragePooling2D,
    BatchNormalization,
    Conv2D,
    Dense,
    Dropout,
    Flatten,
    GlobalAveragePooling2D,
    Layer,
    LeakyReLU,
    MaxPooling2D,
    Rescaling,
    Reshape,
)
from mnist_core.network.network import Network


@dataclass(frozen=True, eq=False)
class Gradients:
    """How much the loss rises when each number rises a little."""

    of_pixels: Floats
    of_outputs: list[Floats]
    """For each layer. The last layer's is for its logits."""
    of_weights: list[Floats]


def loss_gradients(network: Network, image: Pixels, label: int) -> Gradients:
    """For softmax with cross-entropy, the error is the probabilities minus the right answer."""
    images = image[np.newaxis]
    right_answer = np.eye(len(network.classes), dtype=np.float32)[label]
    return backpropagate(network, images, network.probabilities(images) - right_answer)


def backpropagate(network: Network, images: Pixels, of_logits: Floats) -> Gradients:
    values: list[Floats] = [network.pixel_scale.apply(images), *network.activations(images)]
    *body, last = network.layers
    assert isinstance(last, Dense)
    layers = [*body, replace(last, activation="linear")]
    of_outputs: list[Floats] = []
    of_weights: list[Floats] = []
    dy = of_logits
    for index in reversed(range(len(layers))):
        of_outputs.insert(0, dy)
        x, y = values[index : index + 2]
        dy, of_own_weights = backward(layers[index], network.layer_weights[index], x, y, dy)
        of_weights[:0] = of_own_weights
    return Gradients(dy, of_outputs, of_weights)


def backward(
    layer: Layer, weights: Sequence[Floats], x: Floats, y: Floats, dy: Floats
) -> tuple[Floats, list[Floats]]:
    """The gradients of a layer's input `x` and of its weights, from that of its output `y`."""
    match layer:
        case Dense(_, activation):
            dz = ACTIVATIONS[activation].back(weighted_sum(layer, weights, x), dy)
            inputs, errors = x.reshape(-1, x.shape[-1]), dz.reshape(-1, dz.shape[-1])
            return dz @ weights[0].T, [inputs.T @ errors, errors.sum(axis=0)]
        case Conv2D(_, size, strides, activation, padding):
            dz = ACTIVATIONS[activation].back(weighted_sum(layer, weights, x), dy)
            of_kernel = np.tensordot(windows(x, size, strides, padding), dz, ((0, 1, 2), (0, 1, 2)))
            of_windows = np.tensordot(dz, weights[0], (3, 3))
            return added_up(of_windows, x, strides, padding), [of_kernel, dz.sum(axis=(0, 1, 2))]
        case MaxPooling2D(size, strides, padding):
            seen = windows(x, size, strides, padding, beyond=-np.inf)
            winners = seen.reshape(*y.shape[:3], size * size, -1).argmax(axis=3)
            is_winner = winners[:, :, :, None, None] == np.arange(size * size).reshape(
                size, size, 1
            )
            return added_up(is_winner * dy[:, :, :, None, None], x, strides, padding), []
        case AveragePooling2D(size, strides, padding):
            inside = windows(np.ones_like(x), size, strides, padding)
            fractions = inside / inside.sum(axis=(3, 4), keepdims=True)
            return added_up(fractions * dy[:, :, :, None, None], x, strides, padding), []
        case GlobalAveragePooling2D():
            return np.ones_like(x) * dy[:, None, None] / (x.shape[1] * x.shape[2]), []
        case BatchNormalization(epsilon):
            scale, _, mean, variance = weights
            spread, others = np.sqrt(variance + np.float32(epsilon)), tuple(range(x.ndim - 1))
            of_scale, fixed = (dy * (x - mean) / spread).sum(axis=others), np.zeros_like(mean)
            return dy * scale / spread, [of_scale, dy.sum(axis=others), fixed, fixed]
        case Activation(activation):
            return ACTIVATIONS[activation].back(x, dy), []
        case LeakyReLU(slope):
            return leaky(slope).back(x, dy), []
        case Rescaling(factor):
            return dy * np.float32(factor), []
        case Reshape() | Flatten() | Dropout():
            return dy.reshape(x.shape), []
        case _:
            assert_never(layer)


def added_up(of_windows: Floats, x: Floats, strides: int, padding: str) -> Floats:
    """Each input gets the gradients of all the windows that it was in."""
    _, rows, columns, size, _, _ = of_windows.shape
    down, across = (
        margins(side, size, strides) if padding == "same" else (0, 0) for side in x.shape[1:3]
    )
    total = np.pad(np.zeros_like(x), ((0, 0), down, across, (0, 0)))
    for row, column in np.ndindex(size, size):
        places = total[:, row::strides, column::strides][:, :rows, :columns]
        places += of_windows[:, :, :, row, column]
    return total[:, down[0] :, across[0] :][:, : x.shape[1], : x.shape[2]]
