"""TensorFlow and Keras, started quietly and set up for small networks. Import them from here."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from mnist_core.training.cores import usable_cores

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")  # It halves the time of a convolution.
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # Or one process takes a whole GPU.
os.environ["KERAS_BACKEND"] = "tensorflow"

CORES = usable_cores()


@contextmanager
def without_native_logs() -> Iterator[None]:
    """TensorFlow's C++ code writes to stderr before it has read its log level."""
    sys.stderr.flush()
    saved = os.dup(2)
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)


with without_native_logs():
    import keras
    import tensorflow as tf

    # A program that has already used TensorFlow keeps the threading that it has.
    with suppress(RuntimeError):
        # Operations this small lose time when split, so threads take whole operations instead.
        tf.config.threading.set_intra_op_parallelism_threads(1)
        tf.config.threading.set_inter_op_parallelism_threads(CORES)
    HAS_GPU = bool(tf.config.list_logical_devices("GPU"))

tf.get_logger().setLevel("ERROR")

__all__ = ["CORES", "HAS_GPU", "keras", "tf"]
