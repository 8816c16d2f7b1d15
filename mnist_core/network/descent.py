"""Steps of gradient descent on one image, slow enough to watch. They work on a copy."""

from dataclasses import dataclass, replace

import numpy as np

from mnist_core.images.pixels import IMAGE_SHAPE, Pixels
from mnist_core.network.backward import Gradients, loss_gradients
from mnist_core.network.network import Network
from mnist_core.network.remembering import remembered

FRACTION_OF_THE_LOSS = 0.3
HIGHEST_RATE = 1.0
SMALLEST_PROBABILITY = 1e-30


@dataclass(frozen=True, eq=False)
class Step:
    before: Network
    after: Network
    gradients: Gradients
    rate: float
    probability_before: float
    """Of the right answer."""
    probability_after: float


def cross_entropy(probability: float) -> float:
    return float(0 - np.log(max(probability, SMALLEST_PROBABILITY)))


def one_step(network: Network, image: Pixels, label: int) -> Step:
    """The rate is chosen to take about a third off the loss, whatever the network's size."""
    before, gradients = probability(network, image, label), loss_gradients(network, image, label)
    steepness = sum(float(np.sum(each**2)) for each in gradients.of_weights)
    rate = min(FRACTION_OF_THE_LOSS * cross_entropy(before) / max(steepness, 1e-30), HIGHEST_RATE)
    rate = float(f"{rate:.1g}")
    pairs = zip(network.weights, gradients.of_weights, strict=True)
    weights = tuple(weight - np.float32(rate) * gradient for weight, gradient in pairs)
    after = replace(network, weights=weights)
    return Step(network, after, gradients, rate, before, probability(after, image, label))


def probability(network: Network, image: Pixels, label: int) -> float:
    return float(network.probabilities(image[np.newaxis])[0, label])


@remembered(copies=2)
def step_after(network: Network, image: bytes, label: int, taken: int) -> Step:
    """The next step, after this many."""
    if taken:
        network = step_after(network, image, label, taken - 1).after
    return one_step(network, np.frombuffer(image, np.uint8).reshape(IMAGE_SHAPE), label)
