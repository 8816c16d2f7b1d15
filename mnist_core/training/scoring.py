"""Scoring a model that is in training, a piece of the images at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import IMAGE_SHAPE, Floats
from mnist_core.network.cost import ImageCost
from mnist_core.network.network import in_parts
from mnist_core.runs.cost import SECONDS_IN_A_PIECE, reading_seconds, scored_at_once
from mnist_core.training.clock import Clock
from mnist_core.training.framework import keras, tf
from mnist_core.training.graphs import Graph
from mnist_core.training.logits import logits_of
from mnist_core.training.portions import MOST_PORTIONS
from mnist_core.training.steps import in_batches


@dataclass(frozen=True, eq=False)
class Score:
    """For each image, its cross-entropy and whether the answer was right."""

    losses: NDArray[np.float64]
    hits: NDArray[np.bool_]

    @property
    def loss(self) -> float:
        return float(self.losses.mean())

    @property
    def accuracy(self) -> float:
        return float(self.hits.mean())


def score(logits: Floats, labels: NDArray[np.uint8]) -> Score:
    with np.errstate(all="ignore"):  # A run that diverges gives infinities.
        by_class = logits.T.copy()  # NumPy is slow along short rows.
        by_class -= by_class.max(axis=0)
        losses = np.log(np.exp(by_class).sum(axis=0)) - by_class[labels, np.arange(len(labels))]
    return Score(losses.astype(float), logits.argmax(axis=1) == labels)


class Scorer:
    def __init__(self, model: keras.Model, cost: ImageCost, clock: Clock) -> None:
        self.model, self.clock, self.piece_size = model, clock, scored_at_once(cost)
        self.seconds_per_piece = self.piece_size * reading_seconds(cost)
        images = tf.TensorSpec([None, MOST_PORTIONS, *IMAGE_SHAPE], tf.uint8)
        self._logits = Graph(self._logits_graph, [images], MOST_PORTIONS)

    def evaluate(self, examples: Examples) -> Score | None:
        """None if Stop left too little time. What takes only a moment is always finished."""
        logits: list[Floats] = []
        for piece in in_parts(examples.images, self.piece_size):
            is_long = len(logits) * self.seconds_per_piece > SECONDS_IN_A_PIECE / 2
            if is_long and self.clock.is_out_of_time():
                return None
            logits.append(self._logits(in_batches(piece, MOST_PORTIONS))[: len(piece)])
        return score(np.concatenate(logits), examples.labels)

    def _logits_graph(self, images: tf.Tensor) -> tf.Tensor:
        """The images are dealt out to the portions in turn. oneDNN cannot take an empty one."""
        logits = [logits_of(self.model, each, {}, {}) for each in tf.unstack(images, axis=1)]
        return tf.reshape(tf.stack(logits, axis=1), (-1, self.model.output_shape[1]))
