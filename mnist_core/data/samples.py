"""An image that stands for a data set, until someone has drawn one."""

import numpy as np

from mnist_core.data.dataset import Dataset
from mnist_core.images.pixels import Pixels

SAMPLE_CLASS, IMAGES_LOOKED_AT = 3, 500


def typical_label(data: Dataset) -> int:
    return int(np.unique(data.train.labels[:IMAGES_LOOKED_AT])[: SAMPLE_CLASS + 1][-1])


def typical_image(data: Dataset) -> Pixels:
    """The image of one class that is most like its class's mean."""
    some = data.train[:IMAGES_LOOKED_AT]
    images = some.images[some.labels == typical_label(data)]
    return images[np.square(images - images.mean(axis=0)).sum(axis=(1, 2)).argmin()]
