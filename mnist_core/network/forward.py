"""What each layer computes, in NumPy, so that reading a drawing never needs TensorFlow."""

from collections.abc import Sequence
from typing import assert_never

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from mnist_core.images.pixels import Floats
from mnist_core.network.activations import ACTIVATIONS, leaky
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


def forward(layer: Layer, weights: Sequence[Floats], x: Floats) -> Floats:
    """A layer's output for a batch of inputs. Dropout is off, as always outside training."""
    match layer:
        case Dense() | Conv2D():
            return ACTIVATIONS[layer.activation].of(weighted_sum(layer, weights, x))
        case Activation(activation):
            return ACTIVATIONS[activation].of(x)
        case LeakyReLU(slope):
            return leaky(slope).of(x)
        case MaxPooling2D(size, strides, padding):
            return windows(x, size, strides, padding, beyond=-np.inf).max(axis=(3, 4))
        case AveragePooling2D(size, strides, padding):
            inside = windows(np.ones_like(x[:1, :, :, :1]), size, strides, padding).sum(axis=(3, 4))
            return windows(x, size, strides, padding).sum(axis=(3, 4)) / inside
        case GlobalAveragePooling2D():
            return x.mean(axis=(1, 2))
        case BatchNormalization(epsilon):
            scale, offset, mean, variance = weights
            return (x - mean) / np.sqrt(variance + np.float32(epsilon)) * scale + offset
        case Rescaling(factor, shift):
            return x * np.float32(factor) + np.float32(shift)
        case Reshape(shape):
            return x.reshape(len(x), *shape)
        case Flatten():
            return x.reshape(len(x), -1)
        case Dropout():
            return x
        case _:
            assert_never(layer)


def weighted_sum(layer: Dense | Conv2D, weights: Sequence[Floats], x: Floats) -> Floats:
    """Each input times its weight, added up, plus the bias."""
    kernel, bias = weights
    if isinstance(layer, Dense):
        return x @ kernel + bias
    patches = windows(x, layer.kernel_size, layer.strides, layer.padding)
    return np.tensordot(patches, kernel, axes=3) + bias


def windows(images: Floats, size: int, strides: int, padding: str, beyond: float = 0) -> Floats:
    """What a sliding window sees, by image, place down, place across, row, column and channel."""
    if padding == "same":
        down, across = (margins(side, size, strides) for side in images.shape[1:3])
        images = np.pad(images, ((0, 0), down, across, (0, 0)), constant_values=beyond)
    seen = sliding_window_view(images, (size, size), axis=(1, 2))[:, ::strides, ::strides]
    return seen.transpose(0, 1, 2, 4, 5, 3)


def margins(side: int, size: int, strides: int) -> tuple[int, int]:
    """The padding before and after one side, as TensorFlow divides it."""
    missing = max(size - 1 - (side - 1) % strides, 0)
    return missing // 2, missing - missing // 2
