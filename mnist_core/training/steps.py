"""Training steps, in calls to TensorFlow that suit their size.

For small networks, `model.fit` spends most of its time between steps, so many steps go into one
call. A huge step is cut into several calls, between which it can be paused or stopped. The
mathematics is unchanged: a test holds the weights equal to `fit`'s.
"""

from collections.abc import Callable
from math import ceil
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.cost import ImageCost
from mnist_core.runs.cost import learned_at_once
from mnist_core.training.framework import keras, tf
from mnist_core.training.gradients import Learner
from mnist_core.training.graphs import Graph, repeat
from mnist_core.training.optimizers import step_sizes
from mnist_core.training.portions import portion_sizes

NUMBER, NUMBERS, COUNT = tf.TensorSpec([]), tf.TensorSpec([None]), tf.TensorSpec([], tf.int32)

Batches = list[NDArray[Any]]
"""Inputs, targets and each image's weight in the loss, each by batch and then by image."""


class StoppedMidStep(Exception):
    """The step was given up, and the model is as it was before it."""


class Stepper:
    """Trains a compiled model that ends in a dense layer with softmax."""

    def __init__(
        self,
        model: keras.Model,
        batch_size: int,
        cost: ImageCost,
        should_stop: Callable[[], bool],
        input_type: str = "uint8",
    ) -> None:
        self.model, self.batch_size, self.classes = model, batch_size, model.output_shape[1]
        piece_size = learned_at_once(cost, batch_size)
        self.is_in_pieces, is_dense = piece_size < batch_size, not cost.window_values
        portions = [batch_size] if is_dense else portion_sizes(batch_size, cost.multiplications)
        self._steps: ManyInACall | OneInACall | InPieces
        if self.is_in_pieces:
            portions = portion_sizes(piece_size, cost.multiplications, smallest=1)
            self._steps = InPieces(Learner(model, portions), input_type, should_stop)
        elif len(portions) > 1:
            self._steps = OneInACall(Learner(model, portions), input_type)
        else:
            self._steps = ManyInACall(Learner(model, portions, is_dense), input_type)

    def train(self, inputs: Pixels | Floats, targets: Floats, rates: Floats) -> Floats:
        """Take one step for each learning rate, on the batches in order. Returns the logits."""
        count, size, optimizer = len(inputs), self.batch_size, self.model.optimizer
        # Each image counts as its fraction of its batch. The padding of a short batch counts for 0.
        weights = np.full((count, 1), 1 / size, np.float32)
        weights[(len(rates) - 1) * size :] = 1 / (count - (len(rates) - 1) * size)
        batches = [in_batches(each, size) for each in (inputs, targets, weights)]
        done = int(optimizer.iterations.numpy())
        steps = np.arange(done, done + len(rates), dtype=np.int32)
        logits = self._steps.take(batches, steps, rates, step_sizes(optimizer, rates))
        optimizer.iterations.value.assign_add(len(rates))
        return logits[:count]


class ManyInACall:
    """The batches stay inside one graph loop."""

    def __init__(self, learner: Learner, input_type: str) -> None:
        self.learner = learner
        signature = [*examples(learner, input_type, None), tf.TensorSpec([None], tf.int32)]
        self._loop = Graph(self._graph, [*signature, NUMBERS, NUMBERS], learner.threads, True)

    def take(self, batches: Batches, *for_each_step: NDArray[Any]) -> Floats:
        return self._loop(*batches, *for_each_step)

    def _graph(self, *arguments: tf.Tensor) -> tf.Tensor:
        def step(index: tf.Tensor) -> tf.Tensor:
            return self.learner.step(*(tf.gather(each, index) for each in arguments))

        for kernel in self.learner.kernels.values():
            kernel.split()
        logits = repeat(step, tf.size(arguments[-1]), self.learner.model.output_shape[1])
        for kernel in self.learner.kernels.values():
            kernel.join()
        return logits


class OneInACall:
    """Convolutions need oneDNN to be quick, and a loop has to do without it."""

    def __init__(self, learner: Learner, input_type: str) -> None:
        signature = [*examples(learner, input_type), COUNT, NUMBER, NUMBER]
        self._step = Graph(learner.step, signature, learner.threads)

    def take(self, batches: Batches, *for_each_step: NDArray[Any]) -> Floats:
        steps = zip(*batches, *for_each_step, strict=True)
        return np.concatenate([self._step(*each) for each in steps])


class InPieces:
    """Adds up the gradients of a batch a piece at a time, and then updates the weights once."""

    def __init__(self, learner: Learner, input_type: str, should_stop: Callable[[], bool]) -> None:
        self.learner, self.should_stop = learner, should_stop
        self._totals = [tf.Variable(tf.zeros_like(each.value)) for each in learner.parameters]
        signature = [*examples(learner, input_type), COUNT, COUNT]
        self._add = Graph(self._add_graph, signature, learner.threads)
        self._update = Graph(self._update_graph, [NUMBER, NUMBER], threads=1)

    def take(self, batches: Batches, *for_each_step: NDArray[Any]) -> Floats:
        logits = []
        for *batch, step, rate, size in zip(*batches, *for_each_step, strict=True):
            logits.append(self._add_up(batch, step))
            self._update(rate, size)
        return np.concatenate(logits)

    def _add_up(self, batch: list[NDArray[Any]], step: np.int32) -> Floats:
        logits = []
        pieces = zip(*(in_batches(each, self.learner.images) for each in batch), strict=True)
        for index, piece in enumerate(pieces):
            if self.should_stop():
                raise StoppedMidStep
            logits.append(self._add(*piece, step, np.int32(index)))
        return np.concatenate(logits)[: len(batch[0])]

    def _add_graph(self, *arguments: tf.Tensor) -> tf.Tensor:
        logits, gradients = self.learner.gradients(*arguments)
        for total, gradient in zip(self._totals, gradients, strict=True):
            total.assign_add(gradient)
        return logits

    def _update_graph(self, rate: tf.Tensor, size: tf.Tensor) -> tf.Tensor:
        self.learner.update([total.read_value() for total in self._totals], rate, size)
        for total in self._totals:
            total.assign(tf.zeros_like(total))
        return size


def examples(learner: Learner, input_type: str, *batches: None) -> list[tf.TensorSpec]:
    """The shapes of the inputs, targets and weights that the learner takes at once."""
    first, model = [*batches, learner.images], learner.model
    return [
        tf.TensorSpec([*first, *model.input_shape[1:]], input_type),
        tf.TensorSpec([*first, model.output_shape[1]]),
        tf.TensorSpec([*first, 1]),
    ]


def in_batches(values: NDArray[Any], size: int) -> NDArray[Any]:
    """Batches of one size make a quicker graph, so a short last one is padded with zeros."""
    count = ceil(len(values) / size)
    if missing := count * size - len(values):
        values = np.concatenate([values, np.zeros((missing, *values.shape[1:]), values.dtype)])
    return values.reshape(count, size, *values.shape[1:])
