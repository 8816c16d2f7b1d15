"""What a network's layers do over many images: each unit's favourites, and a map."""

import numpy as np

from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.forward import softmax
from mnist_core.network.network import Network, in_parts

RIDGE = 0.01
PULL_SOFTNESS = 1.3
MOST_ON_A_RING = 12


def unit_outputs(network: Network, index: int, images: Pixels) -> Floats:
    """A row for each image, with each unit's output or each filter's strongest."""
    rows = []
    for part in in_parts(images):
        output = next(each for i, each in enumerate(network.activations(part)) if i == index)
        rows.append(output.reshape(len(part), -1, output.shape[-1]).max(axis=1))
    return np.concatenate(rows)


def last_hidden(network: Network, images: Pixels) -> tuple[Floats, Floats]:
    """What the output layer is handed for each image, and the probabilities that it gives."""
    pairs = [list(network.activations(part))[-2:] for part in in_parts(images)]
    features, probabilities = map(np.concatenate, zip(*pairs, strict=True))
    return features, probabilities


def map_features(network: Network, features: Floats) -> Floats:
    """A very wide layer, or the image itself, is first boiled down by the output layer."""
    kernel, _ = network.weights[-2:]
    return features if features.shape[1] <= 512 else features @ kernel


def fit_map(network: Network, examples: Examples) -> Floats:
    """The flat view of the last hidden layer that best sets these examples' classes apart.

    It is one matrix, so the same view serves every moment of a run, and the points never jump.
    """
    features = with_ones(map_features(network, last_hidden(network, examples.images)[0]))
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
    softened = np.divide(features @ kernel + bias, PULL_SOFTNESS, dtype=np.float32)
    pull = softmax(softened) @ class_places(len(bias))
    return 0.4 * with_ones(map_features(network, features)) @ view + pull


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
