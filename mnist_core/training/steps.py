"""Many training steps in one TensorFlow call.

For networks this small, `model.fit` spends most of its time between steps. Here the batches stay
inside one graph loop. The mathematics is unchanged: a test holds the weights equal to `fit`'s.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from math import ceil

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.training.framework import CORES, HAS_GPU, keras, tf
from mnist_core.training.optimizers import fused_update, step_sizes

MULTIPLICATIONS_PER_SHARE = 1_700_000  # With less to do, a thread costs more than it saves.
SMALLEST_SHARE, MOST_SHARES = 16, 4
SCORED_AT_ONCE = 250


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
        shifted = logits - logits.max(axis=1, keepdims=True)
        losses = np.log(np.exp(shifted).sum(axis=1)) - shifted[np.arange(len(labels)), labels]
    return Score(losses.astype(float), logits.argmax(axis=1) == labels)


class Graph:
    """A function for TensorFlow, which always runs on one thread or always on many.

    The two are optimised differently, so switching would change the last digits of a result.
    """

    def __init__(
        self, function: Callable[..., tf.Tensor], signature: list[tf.TensorSpec], threaded: bool
    ) -> None:
        self._function, self._threaded = tf.function(function, signature, autograph=False), threaded

    def __call__(self, *arguments: NDArray[np.generic]) -> Floats:
        if self._threaded or HAS_GPU:
            return self._function(*arguments).numpy()
        with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
            return self._function(*arguments).numpy()


class Stepper:
    """Trains and scores a compiled model that ends in a dense layer with softmax."""

    def __init__(
        self, model: keras.Model, batch_size: int, multiplications: int, input_type: str = "uint8"
    ) -> None:
        self.model, self.batch_size = model, batch_size
        self.classes = model.output_shape[1]
        # A batch is cut into shares for several threads. Their gradients add up to one step.
        worthwhile = batch_size * multiplications // MULTIPLICATIONS_PER_SHARE
        shares = min(worthwhile, batch_size // SMALLEST_SHARE, CORES, MOST_SHARES)
        self.shares = 1 if HAS_GPU else max(shares, 1)

        self._variables = [variable.value for variable in model.trainable_variables]
        self._update = fused_update(model.optimizer, self._variables)
        shape, per_step = model.input_shape[1:], tf.TensorSpec([None])
        batches = tf.TensorSpec([None, batch_size, *shape], input_type)
        targets = tf.TensorSpec([None, batch_size, self.classes])
        weights = tf.TensorSpec([None, batch_size, 1])
        signature = [batches, targets, weights, per_step, per_step]
        self._train = Graph(self._train_graph, signature, threaded=self.shares > 1)
        inputs = tf.TensorSpec([None, *shape], input_type)
        self._predict = Graph(self._predict_graph, [inputs], threaded=True)

    def train(self, inputs: Pixels | Floats, targets: Floats, rates: Floats) -> Floats:
        """Take one step for each learning rate, on the batches in order. Returns the logits."""
        count, size = len(inputs), self.batch_size
        # Each image counts as its share of its batch. The padding of a short batch counts for 0.
        weights = np.full((count, 1), 1 / size, np.float32)
        weights[(len(rates) - 1) * size :] = 1 / (count - (len(rates) - 1) * size)
        batches = [in_batches(each, size) for each in (inputs, targets, weights)]
        sizes = step_sizes(self.model.optimizer, rates)
        return self._train(*batches, rates, sizes)[:count]

    def evaluate(self, examples: Examples) -> Score:
        return score(self._predict(examples.images), examples.labels)

    def _logits(self, inputs: tf.Tensor, masks: dict[str, tf.Tensor]) -> tf.Tensor:
        *body, output = self.model.layers
        x = tf.cast(inputs, tf.float32) * (1 / 255) if inputs.dtype == tf.uint8 else inputs
        for layer in body:
            x = x * masks[layer.name] if layer.name in masks else layer(x, training=False)
        return tf.nn.bias_add(tf.matmul(x, output.kernel.value), output.bias.value)

    def _dropout_masks(self, step: tf.Tensor) -> dict[str, tf.Tensor]:
        """The masks that Keras would draw in this step, so a resumed run draws the same ones."""
        return {
            layer.name: tf.nn.experimental.stateless_dropout(
                tf.ones((self.batch_size, *layer.output.shape[1:])),
                layer.rate,
                seed=tf.stack([layer.seed, step]),
            )
            for layer in self.model.layers
            if isinstance(layer, keras.layers.Dropout)
        }

    def _gradients(
        self, inputs: tf.Tensor, targets: tf.Tensor, weights: tf.Tensor, step: tf.Tensor
    ) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """One batch's logits, and the gradient of its mean cross-entropy for each variable."""
        masks, logits, gradients = self._dropout_masks(step), [], []
        edges = [self.batch_size * share // self.shares for share in range(self.shares + 1)]
        for first, last in pairwise(edges):
            own_masks = {name: mask[first:last] for name, mask in masks.items()}
            with tf.GradientTape() as tape:
                logits.append(self._logits(inputs[first:last], own_masks))
            error = (tf.nn.softmax(logits[-1]) - targets[first:last]) * weights[first:last]
            gradients.append(tape.gradient(logits[-1], self._variables, error))
        return tf.concat(logits, axis=0), [tf.add_n(each) for each in zip(*gradients, strict=True)]

    def _train_graph(
        self,
        inputs: tf.Tensor,
        targets: tf.Tensor,
        weights: tf.Tensor,
        rates: tf.Tensor,
        sizes: tf.Tensor,
    ) -> tf.Tensor:
        optimizer = self.model.optimizer
        steps_before = tf.cast(optimizer.iterations.value, tf.int32)

        def step(index: tf.Tensor) -> tf.Tensor:
            logits, gradients = self._gradients(
                inputs[index], targets[index], weights[index], steps_before + index
            )
            for variable, gradient in zip(self._variables, gradients, strict=True):
                if optimizer.weight_decay:
                    variable.assign_sub(variable * (optimizer.weight_decay * rates[index]))
                self._update(variable, gradient, sizes[index])
            return logits

        optimizer.iterations.assign_add(tf.size(rates, optimizer.iterations.dtype))
        return self._repeat(step, tf.size(rates), at_once=1)

    def _predict_graph(self, inputs: tf.Tensor) -> tf.Tensor:
        def part(index: tf.Tensor) -> tf.Tensor:
            return self._logits(inputs[index * SCORED_AT_ONCE : (index + 1) * SCORED_AT_ONCE], {})

        parts = (tf.shape(inputs)[0] + SCORED_AT_ONCE - 1) // SCORED_AT_ONCE
        return self._repeat(part, parts, at_once=CORES)

    def _repeat(
        self, body: Callable[[tf.Tensor], tf.Tensor], times: tf.Tensor, at_once: int
    ) -> tf.Tensor:
        """Loop inside the graph, and join the logits that each round gives."""
        seen = tf.TensorArray(
            tf.float32, times, infer_shape=False, element_shape=(None, self.classes)
        )
        _, seen = tf.while_loop(
            lambda index, _: index < times,
            lambda index, seen: (index + 1, seen.write(index, body(index))),
            (0, seen),
            parallel_iterations=at_once,
        )
        return seen.concat()


def in_batches(values: NDArray[np.generic], size: int) -> NDArray[np.generic]:
    """Batches of one size make a quicker graph, so a short last one is padded with zeros."""
    count = ceil(len(values) / size)
    if missing := count * size - len(values):
        values = np.concatenate([values, np.zeros((missing, *values.shape[1:]), values.dtype)])
    return values.reshape(count, size, *values.shape[1:])
