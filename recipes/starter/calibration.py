"""Make the starter model's probabilities honest, and save it."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mnist_core.data.built_in import DIGITS
from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import Floats
from mnist_core.network.activations import softmax
from mnist_core.network.network import Network


def targets(examples: Examples) -> Floats:
    """One-hot for a digit, and a tenth each for junk."""
    table = np.vstack([np.eye(DIGITS), np.full(DIGITS, 1 / DIGITS)])
    return table[examples.labels].astype(np.float32)


def best_temperature(network: Network, examples: Examples) -> float:
    logits = np.log(network.probabilities(examples.images))
    return min(
        np.arange(0.4, 1.5, 0.02).tolist(),
        key=lambda t: -np.sum(targets(examples) * np.log(softmax(logits / t))),
    )


def save_calibrated(network: Network, held_out: Examples, path: Path) -> None:
    """Merge the best softmax temperature into the output layer, and halve the file's size."""
    temperature = best_temperature(network, held_out)
    *hidden, kernel, bias = network.weights
    weights = (*hidden, kernel / temperature, bias / temperature)
    with path.open("wb") as file:
        replace(network, weights=tuple(each.astype(np.float16) for each in weights)).save(file)
    print(f"Wrote {path}, with temperature {temperature:.2f}.")
