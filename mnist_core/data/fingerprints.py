"""Images are known by their pixels, so it does not matter how one reached a data set."""

import threading
from hashlib import blake2b

import numpy as np
from cachetools import LRUCache, cached
from numpy.typing import NDArray

from mnist_core.data.dataset import Dataset
from mnist_core.images.pixels import Pixels

Fingerprints = NDArray[np.int64]


def fingerprint(image: Pixels) -> int:
    return int.from_bytes(blake2b(image.tobytes(), digest_size=8).digest(), signed=True)


def fingerprints(images: Pixels) -> Fingerprints:
    return np.array([fingerprint(image) for image in images], np.int64)


@cached(LRUCache(32), key=lambda data: data.id, lock=threading.Lock())
def fingerprints_of(data: Dataset) -> Fingerprints:
    """Of the training images, and then of the test images."""
    return np.concatenate([fingerprints(data.train.images), fingerprints(data.test.images)])
