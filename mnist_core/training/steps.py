"""Many training steps in one TensorFlow call.

For networks this small, `model.fit` spends most of its time between steps. Here the batches
stay inside one graph loop, and fused kernels update the stock optimiser's own variables. The
mathematics is unchanged, and tests/test_training.py holds the weights equal to `fit`'s.
"""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.built_in import DIGITS
from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import IMAGE_SHAPE, Floats
from mnist_core.network.layers import Layers, count_multiplications
from mnist_core.training.framework import HAS_GPU, THREADS, keras, tf

MULTIPLICATIONS_PER_SHARE = 6_000_000  # With less to do, a thread costs more than it saves.
SCORED_AT_ONCE = 1_000

IMAGES = tf.TensorSpec((None, *IMAGE_SHAPE), tf.uint8)
LABELS = tf.TensorSpec((None,), tf.uint8)
RATES = tf.TensorSpec((None,), tf.float32)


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


class Stepper:
    """Trains and scores a compiled model made by `build_model`."""

    def __init__(
        self, model: keras.Model, layers: Layers, batch_size: int, label_smoothing: float = 0
    ) -> None:
        self.model, self.batch_size, self.label_smoothing = model, batch_size, label_smoothing
        work = batch_size * count_multiplications(layers)
        # A heavy batch is cut into shares for several threads. Their gradients add up to one step.
        shares = min(work // MULTIPLICATIONS_PER_SHARE, THREADS, batch_size)
        self.shares = 1 if HAS_GPU else max(shares, 1)
        self._update = fused_update(model.optimizer, [v.value for v in model.trainable_variables])
        self._train = tf.function(self._train_graph, [IMAGES, LABELS, RATES], autograph=False)
        self._score = tf.function(self._score_graph, [IMAGES, LABELS], autograph=False)

    def train(self, examples: Examples, rates: Floats) -> Score:
        """Take one step for each learning rate, on the examples' batches in order."""
        rates = bias_corrected(self.model.optimizer, rates)
        alone = self.shares == 1 and not HAS_GPU
        executor = tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR")
        with executor if alone else nullcontext():
            losses, hits = self._train(examples.images, examples.labels, rates)
        return Score(losses.numpy().astype(float), hits.numpy())

    def score(self, examples: Examples) -> Score:
        losses, hits = self._score(examples.images, examples.labels)
        return Score(losses.numpy().astype(float), hits.numpy())

    def _logits(self, images: tf.Tensor, training: bool) -> tf.Tensor:
        *body, output = self.model.layers
        x = tf.cast(images, tf.float32) / 255
        for layer in body:
            x = layer(x, training=training)
        return tf.nn.bias_add(tf.matmul(x, output.kernel.value), output.bias.value)

    def _train_graph(
        self, images: tf.Tensor, labels: tf.Tensor, rates: tf.Tensor
    ) -> tuple[tf.Tensor, tf.Tensor]:
        variables = [variable.value for variable in self.model.trainable_variables]
        spread = self.label_smoothing / DIGITS
        targets = tf.one_hot(labels, DIGITS, 1 - self.label_smoothing + spread, spread)
        total = tf.shape(images)[0]

        def step(index: tf.Tensor, seen: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
            first = index * self.batch_size
            count = tf.minimum(self.batch_size, total - first)
            logits, gradients = [], []
            for share in range(self.shares):
                part = slice(*(first + count * edge // self.shares for edge in (share, share + 1)))
                with tf.GradientTape() as tape:
                    logits.append(self._logits(images[part], training=True))
                # The slope of the mean cross-entropy, with respect to the logits.
                slope = (tf.nn.softmax(logits[-1]) - targets[part]) / tf.cast(count, tf.float32)
                gradients.append(tape.gradient(logits[-1], variables, slope))
            self._update([tf.add_n(parts) for parts in zip(*gradients, strict=True)], rates[index])
            return index + 1, seen.write(index, tf.concat(logits, axis=0))

        logits = repeat(step, tf.size(rates), at_once=1)
        self.model.optimizer.iterations.assign_add(
            tf.size(rates, self.model.optimizer.iterations.dtype)
        )
        return losses_and_hits(logits, labels)

    def _score_graph(self, images: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        def step(index: tf.Tensor, seen: tf.TensorArray) -> tuple[tf.Tensor, tf.TensorArray]:
            part = images[index * SCORED_AT_ONCE : (index + 1) * SCORED_AT_ONCE]
            return index + 1, seen.write(index, self._logits(part, training=False))

        parts = -(-tf.size(labels) // SCORED_AT_ONCE)
        return losses_and_hits(repeat(step, parts, at_once=THREADS), labels)


def repeat(step: Callable[..., object], times: tf.Tensor, at_once: int) -> tf.Tensor:
    """Loop inside the graph, and join the logits that each step writes."""
    seen = tf.TensorArray(tf.float32, times, infer_shape=False, element_shape=(None, DIGITS))
    _, seen = tf.while_loop(lambda i, _: i < times, step, (0, seen), parallel_iterations=at_once)
    return seen.concat()


def losses_and_hits(logits: tf.Tensor, labels: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    labels = tf.cast(labels, tf.int32)
    losses = tf.nn.sparse_softmax_cross_entropy_with_logits(labels, logits)
    return losses, tf.argmax(logits, axis=1, output_type=tf.int32) == labels


def bias_corrected(optimizer: keras.Optimizer, rates: Floats) -> Floats:
    """Adam's correction depends only on the step, so it goes into the rates ahead of the loop.

    In NumPy, because TensorFlow rounds a power differently at the end of a vector, which would
    make a run depend on how its steps were grouped into calls.
    """
    if not isinstance(optimizer, keras.optimizers.Adam):
        return rates
    step = int(optimizer.iterations.numpy()) + np.arange(1, len(rates) + 1)
    correction = np.sqrt(1 - optimizer.beta_2**step) / (1 - optimizer.beta_1**step)
    return (rates * correction).astype(np.float32)


def fused_update(
    optimizer: keras.Optimizer, variables: list[tf.Variable]
) -> Callable[[list[tf.Tensor], tf.Tensor], None]:
    """One kernel a variable, where Keras's optimisers run about ten operations."""
    state = [variable.value for variable in optimizer.variables[2:]]  # After step count and rate.
    if isinstance(optimizer, keras.optimizers.RMSprop):
        unused_momenta = [tf.Variable(tf.zeros_like(variable)) for variable in variables]

    def update(gradients: list[tf.Tensor], rate: tf.Tensor) -> None:
        for index, (variable, gradient) in enumerate(zip(variables, gradients, strict=True)):
            if isinstance(optimizer, keras.optimizers.Adam):
                tf.raw_ops.ResourceApplyAdam(
                    var=variable.handle, m=state[2 * index].handle, v=state[2 * index + 1].handle,
                    beta1=optimizer.beta_1, beta2=optimizer.beta_2, epsilon=optimizer.epsilon,
                    beta1_power=0.0, beta2_power=0.0, lr=rate, grad=gradient,
                )  # fmt: skip
            elif isinstance(optimizer, keras.optimizers.RMSprop):
                tf.raw_ops.ResourceApplyRMSProp(
                    var=variable.handle, ms=state[index].handle, mom=unused_momenta[index].handle,
                    rho=optimizer.rho, momentum=0.0, epsilon=optimizer.epsilon,
                    lr=rate, grad=gradient,
                )  # fmt: skip
            else:
                tf.raw_ops.ResourceApplyGradientDescent(
                    var=variable.handle, alpha=rate, delta=gradient
                )

    return update
