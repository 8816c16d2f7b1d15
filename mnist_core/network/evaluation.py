"""How a network does on many images, and where it goes wrong."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import Floats
from mnist_core.network.cost import image_cost
from mnist_core.network.network import Network


def affordable(network: Network, examples: Examples, multiplications: float = 3e10) -> Examples:
    """All of the examples or, for a large network, a round number that takes about a second."""
    count = max(int(multiplications / image_cost(network.layers).work), 1)
    return examples[: count if count < 100 else count - count % 100]


@dataclass(frozen=True, eq=False)
class Evaluation:
    """A network's answers to a set of images."""

    examples: Examples
    probabilities: Floats

    @cached_property
    def answers(self) -> NDArray[np.intp]:
        return self.probabilities.argmax(axis=1)

    @property
    def accuracy(self) -> float:
        return float(np.mean(self.answers == self.examples.labels))

    @cached_property
    def confusion(self) -> NDArray[np.intp]:
        """Counts, with the true class as the row and the answer as the column."""
        classes = self.probabilities.shape[1]
        cells = self.examples.labels.astype(int) * classes + self.answers
        return np.bincount(cells, minlength=classes**2).reshape(classes, classes)

    def commonest_mistakes(self) -> list[tuple[int, int]]:
        """Pairs of a true class and a wrong answer."""
        wrong = self.confusion * (1 - np.eye(len(self.confusion), dtype=int))
        cells = np.argsort(-wrong, axis=None, kind="stable")[: np.count_nonzero(wrong)]
        return [divmod(cell, len(wrong)) for cell in cells.tolist()]

    def cell(self, truth: int, answer: int) -> Examples:
        return self.examples[(self.examples.labels == truth) & (self.answers == answer)]


def evaluate(network: Network, examples: Examples) -> Evaluation:
    return Evaluation(examples, network.probabilities(examples.images))
