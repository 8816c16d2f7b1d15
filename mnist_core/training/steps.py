"""Many training steps in one TensorFlow call.

For networks this small, `model.fit` spends most of its time between steps. Here the batches stay
inside one graph loop. The mathematics is unchanged: a test holds the weights equal to `fit`'s.
"""

from dataclasses import dataclass
from math import ceil

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.training.framework import CORES, HAS_GPU, keras, tf
from mnist_core.training.graphs import AdaptableGraph, Graph, repeat
from mnist_core.training.optimizers import fused_update, parameters_of, step_sizes
from mnist_core.training.shares import SharedKernel, share_sizes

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
        by_class = logits.T.copy()  # NumPy is slow along short rows.
        by_class -= by_class.max(axis=0)
        losses = np.log(np.exp(by_class).sum(axis=0)) - by_class[labels, np.arange(len(labels))]
    return Score(losses.astype(float), logits.argmax(axis=1) == labels)


class Stepper:
    """Trains and scores a compiled model that ends in a dense layer with softmax."""

    def __init__(
        self, model: keras.Model, batch_size: int, multiplications: int, input_type: str = "uint8"
    ) -> None:
        self.model, self.batch_size = model, batch_size
        self.classes = model.output_shape[1]
        self._image_shares, self._kernels = [batch_size], {}
        parameters = parameters_of(model)
        if any(isinstance(layer, keras.layers.Conv2D) for layer in model.layers):
            self._image_shares = share_sizes(batch_size, multiplications)
        else:
            for layer in (each for each in model.layers if isinstance(each, keras.layers.Dense)):
                inputs, units = layer.kernel.shape
                if len(sizes := share_sizes(units, batch_size * inputs)) > 1:
                    self._kernels[layer.name] = SharedKernel(
                        parameters.pop(id(layer.kernel)), sizes
                    )
        shares = [share for kernel in self._kernels.values() for share in kernel.shares]
        self._parameters = [*shares, *parameters.values()]
        self._train = self._training_graph(input_type)
        images = tf.TensorSpec([None, *model.input_shape[1:]], input_type)
        self._predict = Graph(self._predict_graph, [images])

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

    def _training_graph(self, input_type: str) -> Graph | AdaptableGraph:
        batches = tf.TensorSpec([None, self.batch_size, *self.model.input_shape[1:]], input_type)
        targets = tf.TensorSpec([None, self.batch_size, self.classes])
        weights, per_step = tf.TensorSpec([None, self.batch_size, 1]), tf.TensorSpec([None])
        signature = [batches, targets, weights, per_step, per_step]
        if HAS_GPU or len(self._image_shares) > 1:
            return Graph(self._train_graph, signature)
        threads = max((len(kernel.shares) for kernel in self._kernels.values()), default=1)
        return AdaptableGraph(self._train_graph, signature, threads)

    def _logits(
        self, inputs: tf.Tensor, masks: dict[str, tf.Tensor], kernels: dict[str, SharedKernel]
    ) -> tf.Tensor:
        x = tf.cast(inputs, tf.float32) * (1 / 255) if inputs.dtype == tf.uint8 else inputs
        for layer in self.model.layers:
            if isinstance(layer, keras.layers.Dense):
                shared = kernels.get(layer.name)
                x = shared.multiply(x) if shared else tf.matmul(x, layer.kernel.value)
                x = tf.nn.bias_add(x, layer.bias.value)
                x = x if layer is self.model.layers[-1] else layer.activation(x)
            else:
                x = x * masks[layer.name] if layer.name in masks else layer(x, training=False)
        return x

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
        variables = [parameter.value for parameter in self._parameters]
        for share in range(len(self._image_shares)):
            own_masks = {name: self._share_of(mask, share) for name, mask in masks.items()}
            with tf.GradientTape() as tape:
                logits.append(self._logits(self._share_of(inputs, share), own_masks, self._kernels))
            error = tf.nn.softmax(logits[-1]) - self._share_of(targets, share)
            error *= self._share_of(weights, share)
            gradients.append(tape.gradient(logits[-1], variables, error))
        return tf.concat(logits, axis=0), [tf.add_n(each) for each in zip(*gradients, strict=True)]

    def _share_of(self, batch: tf.Tensor, share: int) -> tf.Tensor:
        first, size = sum(self._image_shares[:share]), self._image_shares[share]
        return batch if size == self.batch_size else batch[first : first + size]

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
            x, y, weight, size = (tf.gather(of, index) for of in (inputs, targets, weights, sizes))
            logits, gradients = self._gradients(x, y, weight, steps_before + index)
            for parameter, gradient in zip(self._parameters, gradients, strict=True):
                if optimizer.weight_decay:
                    decay = optimizer.weight_decay * rates[index]
                    parameter.value.assign_sub(parameter.value * decay)
                fused_update(optimizer, parameter, gradient, size)
            return logits

        optimizer.iterations.assign_add(tf.size(rates, optimizer.iterations.dtype))
        for kernel in self._kernels.values():
            kernel.split()
        logits = repeat(step, tf.size(rates), self.classes)
        for kernel in self._kernels.values():
            kernel.join()
        return logits

    def _predict_graph(self, inputs: tf.Tensor) -> tf.Tensor:
        def part(index: tf.Tensor) -> tf.Tensor:
            some = inputs[index * SCORED_AT_ONCE : (index + 1) * SCORED_AT_ONCE]
            return self._logits(some, masks={}, kernels={})

        parts = (tf.shape(inputs)[0] + SCORED_AT_ONCE - 1) // SCORED_AT_ONCE
        return repeat(part, parts, self.classes, at_once=CORES)


def in_batches(values: NDArray[np.generic], size: int) -> NDArray[np.generic]:
    """Batches of one size make a quicker graph, so a short last one is padded with zeros."""
    count = ceil(len(values) / size)
    if missing := count * size - len(values):
        values = np.concatenate([values, np.zeros((missing, *values.shape[1:]), values.dtype)])
    return values.reshape(count, size, *values.shape[1:])
