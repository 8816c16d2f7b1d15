"""Functions that TensorFlow runs as graphs, on one thread or on many."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pixels import Floats
from mnist_core.training.framework import CORES, tf

RUNNING: dict[object, int] = {}
"""The graphs that are being run now, and how many threads each can keep busy."""


class Graph:
    """Runs on TensorFlow's pool of threads, with oneDNN, which convolutions need to be quick."""

    def __init__(self, function: Callable[..., tf.Tensor], signature: list[tf.TensorSpec]) -> None:
        self._function = tf.function(function, signature, autograph=False)

    def __call__(self, *arguments: NDArray[np.generic]) -> Floats:
        RUNNING[self] = CORES
        try:
            return self._function(*arguments).numpy()
        finally:
            del RUNNING[self]


class AdaptableGraph:
    """Uses the pool while there are cores to spare, and otherwise only the calling thread.

    Handing work between threads costs a fifth more in all. It is traced for one thread, which
    keeps oneDNN out of its loops, so that both ways give the same result to the last digit.
    """

    def __init__(
        self, function: Callable[..., tf.Tensor], signature: list[tf.TensorSpec], threads: int
    ) -> None:
        self._function, self._threads = tf.function(function, signature, autograph=False), threads

    @cached_property
    def _traced(self) -> Callable[..., tf.Tensor]:
        with one_thread():
            return self._function.get_concrete_function()

    def __call__(self, *arguments: NDArray[np.generic]) -> Floats:
        RUNNING[self] = self._threads
        try:
            is_pooled = self._threads > 1 and sum(RUNNING.copy().values()) <= CORES
            with nullcontext() if is_pooled else one_thread():
                return self._traced(*map(tf.constant, arguments)).numpy()
        finally:
            del RUNNING[self]


def one_thread() -> AbstractContextManager[None]:
    return tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR")


def repeat(
    body: Callable[[tf.Tensor], tf.Tensor], times: tf.Tensor, columns: int, at_once: int = 1
) -> tf.Tensor:
    """Loop inside a graph, and join the rows that each round gives."""
    seen = tf.TensorArray(tf.float32, times, infer_shape=False, element_shape=(None, columns))
    _, seen = tf.while_loop(
        lambda index, _: index < times,
        lambda index, seen: (index + 1, seen.write(index, body(index))),
        (0, seen),
        parallel_iterations=at_once,
    )
    return seen.concat()
