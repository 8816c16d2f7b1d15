"""Functions that TensorFlow runs as graphs, on one thread or on many."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pixels import Floats
from mnist_core.training.framework import CORES, HAS_GPU, tf

RUNNING: dict[object, int] = {}
"""The graphs that are being run now, and how many threads each can keep busy."""


class Graph:
    """Uses TensorFlow's pool while there are cores to spare, and otherwise the calling thread.

    In a full pool, a small network's operations would each wait behind a large one's. Both ways
    give the same result to the last digit.
    """

    def __init__(
        self,
        function: Callable[..., tf.Tensor],
        signature: list[tf.TensorSpec],
        threads: int,
        has_loop: bool = False,
    ) -> None:
        self._function = tf.function(function, signature, autograph=False)
        self._threads, self._has_loop = threads, has_loop

    @cached_property
    def _traced(self) -> Callable[..., tf.Tensor]:
        """Only the pool can use oneDNN inside a loop, so a loop is traced to do without it."""
        with one_thread() if self._has_loop else nullcontext():
            return self._function.get_concrete_function()

    def __call__(self, *arguments: NDArray[np.generic] | np.generic) -> Floats:
        RUNNING[self] = self._threads
        try:
            is_pooled = self._threads > 1 and sum(RUNNING.copy().values()) <= CORES
            with nullcontext() if is_pooled else one_thread():
                return self._traced(*map(tf.constant, arguments)).numpy()
        finally:
            del RUNNING[self]


def one_thread() -> AbstractContextManager[None]:
    if HAS_GPU:
        return nullcontext()
    return tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR")


def repeat(body: Callable[[tf.Tensor], tf.Tensor], times: tf.Tensor, columns: int) -> tf.Tensor:
    """Loop inside a graph, and join the rows that each round gives."""
    seen = tf.TensorArray(tf.float32, times, infer_shape=False, element_shape=(None, columns))
    _, seen = tf.while_loop(
        lambda index, _: index < times,
        lambda index, seen: (index + 1, seen.write(index, body(index))),
        (0, seen),
        parallel_iterations=1,
    )
    return seen.concat()
