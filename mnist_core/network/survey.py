"""What a network's layers do over many images: each unit's favourites, and a map."""

import numpy as np

from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.activations import softmax
from mnist_core.network.evaluation import affordable
from mnist_core.network.forward import forward
from mnist_core.network.network import Network

RIDGE = 0.01
PULL_SOFTNESS = 1.3
MOST_ON_A_RING = 12
MOST_FEATURES = 512


def unit_outputs(network: Network, index: int, images: Pixels) -> Floats:
    """A row for each image, with each unit's output or each filter's strongest."""
    rows = []
    for piece in network.pieces(images):
        output = network.output_of(index, piece)
        rows.append(output.reshape(len(piece), -1, output.shape[-1]).max(axis=1))
    return np.concatenate(rows)


def last_hidden(network: Network, images: Pixels) -> tuple[Floats, Floats]:
    """What the output layer is handed for each image, and the probabilities that it gives.

    A very wide layer, or the image itself, is boiled down by the output layer's kernel.
    """
    kernel, bias = network.layer_weights[-1]
    features, probabilities = [], []
    for piece in network.pieces(images):
        handed = network.output_of(-2, piece)
        features.append(handed @ kernel if is_boiled_down(network) else handed)
        probabilities.append(forward(network.layers[-1], (kernel, bias), handed))
    return np.concatenate(features), np.concatenate(probabilities)


def is_boiled_down(network: Network) -> bool:
    kernel, _ = network.layer_weights[-1]
    return len(kernel) > MOST_FEATURES


def fit_map(network: Network, examples: Examples) -> Floats:
    """The flat view of the last hidden layer that best sets these examples' classes apart.

    It is one matrix, so the same view serves every moment of a run, and the points never jump.
    """
    examples = affordable(network, examples)
    features = with_ones(last_hidden(network, examples.images)[0])
    spread = features.T @ features
    damping = RIDGE * np.trace(spread) / len(spread) * np.eye(len(spread))
    targets = class_places(len(network.classes))[examples.labels]
    return np.linalg.solve(spread + damping, features.T @ targets).astype(np.float32)


def on_map(network: Network, features: Floats, view: Floats) -> Floats:
    """Places from about -1 to 1, for what `last_hidden` gave.

    Ten classes overlap in any flat view, so each point is also drawn towards the classes that the
    output layer sees in it.
    """
    kernel, bias = network.weights[-2:]
    sums = features if is_boiled_down(network) else features @ kernel
    softened = np.divide(sums + bias, PULL_SOFTNESS, dtype=np.float32)
    pull = softmax(softened) @ class_places(len(bias))
    return 0.4 * with_ones(features) @ view + pull


def class_places(count: int) -> Floats:
    """A few classes go round a ring, and many in a spiral."""
    index = np.arange(count)
    if count <= MOST_ON_A_RING:
        radius, angle = np.ones(count), 2 * np.pi * index / count
    else:
        radius, angle = np.sqrt((index + 0.5) / count), np.pi * (3 - np.sqrt(5)) * index
    return np.column_stack([radius * np.sin(angle), -radius * np.cos(angle)]).astype(np.float32)


def with_ones(features: Floats) -> Floats:
    return np.hstack([features, np.ones((len(features), 1), np.float32)])
