"""Cutting a training step into shares, so that several threads can work on it.

A convnet's batch is cut into shares of images. A dense network's time goes into a few large
kernels, so those are cut into shares of units, which also shares out the optimiser's work.
"""

from mnist_core.training.framework import CORES, HAS_GPU, tf
from mnist_core.training.optimizers import Parameter

MULTIPLICATIONS_PER_SHARE = 1_500_000  # With less to do, a thread costs more than it saves.
SMALLEST_SHARE, MOST_SHARES = 16, 4


def share_sizes(count: int, multiplications_each: int) -> list[int]:
    """How many of these images or units go into each share."""
    worthwhile = count * multiplications_each // MULTIPLICATIONS_PER_SHARE
    shares = max(min(worthwhile, count // SMALLEST_SHARE, CORES, MOST_SHARES), 1)
    if HAS_GPU:
        return [count]
    return [(count + share) // shares for share in range(shares)]


class SharedKernel:
    """A dense layer's kernel as several variables, which stand in for it during a call."""

    def __init__(self, whole: Parameter, sizes: list[int]) -> None:
        self.whole, self.sizes = whole, sizes
        self.shares = []
        for units in sizes:
            shape = (whole.value.shape[0], units)
            value, *state = (tf.Variable(tf.zeros(shape)) for _ in whole.variables)
            self.shares.append(Parameter(value, tuple(state)))

    def multiply(self, inputs: tf.Tensor) -> tf.Tensor:
        return tf.concat([tf.matmul(inputs, share.value) for share in self.shares], axis=1)

    def split(self) -> None:
        for index, whole in enumerate(self.whole.variables):
            for share, part in zip(self.shares, tf.split(whole, self.sizes, axis=1), strict=True):
                share.variables[index].assign(part)

    def join(self) -> None:
        for index, whole in enumerate(self.whole.variables):
            whole.assign(tf.concat([share.variables[index] for share in self.shares], axis=1))
