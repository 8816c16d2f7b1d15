"""Setting test images aside, and putting examples in an order that is fair to every class."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.dataset import Dataset, Examples

TEST_EVERY = 10
CHANCE_DRIFT = 2.5  # A shuffled class drifts further than this about once in 100,000 tries.


def split(name: str, classes: Sequence[str], examples: Examples, framed: bool = True) -> Dataset:
    """Keep every tenth image of each class for the test, and train on the rest.

    An image's part depends only on those before it, so adding more never moves it.
    """
    is_test = is_for_the_test(examples.labels)
    train, test = interleaved(examples[~is_test]), interleaved(examples[is_test])
    return Dataset(name, tuple(classes), train, test, framed)


def is_for_the_test(labels: NDArray[np.uint8]) -> NDArray[np.bool_]:
    return rank_in_class(labels) % TEST_EVERY == TEST_EVERY - 1


def interleaved(examples: Examples) -> Examples:
    """Spread each class evenly from the first place to the last."""
    return examples[np.lexsort((examples.labels, even_places(examples.labels)))]


def fairly_ordered(examples: Examples) -> Examples:
    """Examples that are already mixed keep their order."""
    return examples if is_mixed(examples.labels) else interleaved(examples)


def is_mixed(labels: NDArray[np.uint8]) -> bool:
    """Whether each class is spread as evenly as shuffling would spread it."""
    if np.count_nonzero(np.diff(labels)) < len(np.unique(labels)):  # One class after another.
        return False
    # This is the Kolmogorov-Smirnov test, for each class.
    drift = np.abs(np.arange(len(labels)) / len(labels) - even_places(labels))
    return bool(np.all(drift * np.sqrt(np.bincount(labels)[labels]) < CHANCE_DRIFT))


def even_places(labels: NDArray[np.uint8]) -> NDArray[np.float64]:
    """Where each image would be, from 0 to 1, if its class were spread evenly."""
    return (rank_in_class(labels) + 0.5) / np.bincount(labels)[labels]


def rank_in_class(labels: NDArray[np.uint8]) -> NDArray[np.intp]:
    """For each image, how many of its class come before it."""
    ranks = np.zeros(len(labels), np.intp)
    for label, count in enumerate(np.bincount(labels)):
        ranks[labels == label] = np.arange(count)
    return ranks
