"""The bends that units can have, each beside its slope. They have Keras's names."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from mnist_core.images.pixels import Floats

SELU_SCALE, SELU_ALPHA = 1.0507009873554805, 1.6732632423543772
KERAS_LEAK = 0.2  # The slope of "leaky_relu" below zero.


@dataclass(frozen=True)
class Bend:
    of: Callable[[Floats], Floats]
    back: Callable[[Floats, Floats], Floats]
    """The gradient before the bend, from its input `z` and the gradient `dy` after it."""


def sigmoid(z: Floats) -> Floats:
    return (1 + np.tanh(z / 2)) / 2  # This form cannot overflow.


def softmax(logits: Floats) -> Floats:
    powers = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


def through_softmax(z: Floats, dy: Floats) -> Floats:
    y = softmax(z)
    return y * (dy - (dy * y).sum(axis=-1, keepdims=True))


def elu(z: Floats, alpha: float = 1) -> Floats:
    return np.where(z > 0, z, alpha * np.expm1(np.minimum(z, 0)))


def elu_slope(z: Floats, alpha: float = 1) -> Floats:
    return np.where(z > 0, 1, alpha * np.exp(np.minimum(z, 0)))


def bell(z: Floats) -> Floats:
    return np.divide(np.exp(-(z**2) / 2), np.sqrt(2 * np.pi), dtype=np.float32)


def under_the_bell(z: Floats) -> Floats:
    """The area up to z. NumPy lacks it, and this is within 1e-7 (Abramowitz and Stegun 26.2.17)."""
    t = 1 / (1 + 0.2316419 * np.abs(z))
    series = 0.31938153 + t * (
        -0.356563782 + t * (1.781477937 + t * (-1.821255978 + t * 1.330274429))
    )
    tail = bell(z) * t * series
    return np.where(z > 0, 1 - tail, tail)


def leaky(slope: float) -> Bend:
    factor = np.float32(slope)
    return Bend(
        lambda z: np.where(z > 0, z, factor * z), lambda z, dy: np.where(z > 0, dy, factor * dy)
    )


ACTIVATIONS = {
    "linear": Bend(lambda z: z, lambda z, dy: dy),
    "relu": Bend(lambda z: np.maximum(z, 0), lambda z, dy: dy * (z > 0)),
    "tanh": Bend(np.tanh, lambda z, dy: dy * (1 - np.tanh(z) ** 2)),
    "sigmoid": Bend(sigmoid, lambda z, dy: dy * sigmoid(z) * sigmoid(-z)),
    "softmax": Bend(softmax, through_softmax),
    "leaky_relu": leaky(KERAS_LEAK),
    "relu6": Bend(lambda z: z.clip(0, 6), lambda z, dy: dy * ((z > 0) & (z < 6))),
    "elu": Bend(elu, lambda z, dy: dy * elu_slope(z)),
    "selu": Bend(
        lambda z: SELU_SCALE * elu(z, SELU_ALPHA),
        lambda z, dy: dy * SELU_SCALE * elu_slope(z, SELU_ALPHA),
    ),
    "gelu": Bend(
        lambda z: z * under_the_bell(z), lambda z, dy: dy * (under_the_bell(z) + z * bell(z))
    ),
    "silu": Bend(lambda z: z * sigmoid(z), lambda z, dy: dy * sigmoid(z) * (1 + z * sigmoid(-z))),
    "softplus": Bend(lambda z: np.logaddexp(z, np.float32(0)), lambda z, dy: dy * sigmoid(z)),
    "softsign": Bend(lambda z: z / (1 + np.abs(z)), lambda z, dy: dy / (1 + np.abs(z)) ** 2),
}
