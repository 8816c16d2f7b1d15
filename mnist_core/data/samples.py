"""A few images that stand for a data set."""

import zipfile
from functools import cache
from math import prod

import numpy as np

from mnist_core.data.built_in import DATA_FOLDER
from mnist_core.data.dataset import Dataset, Examples
from mnist_core.images.pixels import Pixels

SAMPLE_CLASS, IMAGES_LOOKED_AT = 3, 500


def typical_label(data: Dataset) -> int:
    return int(np.unique(data.train.labels[:IMAGES_LOOKED_AT])[: SAMPLE_CLASS + 1][-1])


def typical_image(data: Dataset) -> Pixels:
    """The image of one class that is most like its class's mean."""
    some = data.train[:IMAGES_LOOKED_AT]
    images = some.images[some.labels == typical_label(data)]
    return images[np.square(images - images.mean(axis=0)).sum(axis=(1, 2)).argmin()]


@cache
def first_of_mnist(count: int) -> Examples:
    """Its first training images, without the quarter of a second that unpacking all would take."""
    arrays = []
    with zipfile.ZipFile(DATA_FOLDER / "mnist.npz") as archive:
        for name in ("x_train.npy", "y_train.npy"):
            with archive.open(name) as file:
                np.lib.format.read_magic(file)
                (_, *shape), _, _ = np.lib.format.read_array_header_1_0(file)
                content = file.read(count * prod(shape))
                arrays.append(np.frombuffer(content, np.uint8).reshape(count, *shape))
    return Examples(*arrays)
