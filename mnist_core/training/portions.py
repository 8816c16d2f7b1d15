"""Cutting a training step into portions, so that several threads can work on it.

A convnet's batch is cut into portions of images. A dense network's time goes into a few large
kernels, so those are cut into portions of units, which also divides the optimiser's work.
"""

from mnist_core.training.framework import CORES, HAS_GPU, tf
from mnist_core.training.optimizers import Parameter

MULTIPLICATIONS_PER_PORTION = 1_500_000  # With less to do, a thread costs more than it saves.
MOST_PORTIONS = 1 if HAS_GPU else min(CORES, 4)


def portion_sizes(count: int, multiplications_each: int, smallest: int = 16) -> list[int]:
    """How many of these images or units go into each portion."""
    worthwhile = count * multiplications_each // MULTIPLICATIONS_PER_PORTION
    portions = max(min(worthwhile, count // smallest, MOST_PORTIONS), 1)
    return [(count + index) // portions for index in range(portions)]


class SplitKernel:
    """A dense layer's kernel as several variables, which stand in for it during a call."""

    def __init__(self, whole: Parameter, sizes: list[int]) -> None:
        self.whole, self.sizes = whole, sizes
        self.portions = []
        for units in sizes:
            shape = (whole.value.shape[0], units)
            value, *state = (tf.Variable(tf.zeros(shape)) for _ in whole.variables)
            self.portions.append(Parameter(value, tuple(state)))

    def multiply(self, inputs: tf.Tensor) -> tf.Tensor:
        return tf.concat([tf.matmul(inputs, portion.value) for portion in self.portions], axis=1)

    def split(self) -> None:
        for index, whole in enumerate(self.whole.variables):
            parts = tf.split(whole, self.sizes, axis=1)
            for portion, part in zip(self.portions, parts, strict=True):
                portion.variables[index].assign(part)

    def join(self) -> None:
        for index, whole in enumerate(self.whole.variables):
            whole.assign(tf.concat([portion.variables[index] for portion in self.portions], axis=1))
