"""A data set as one file, which is both how it is stored and how it is downloaded."""

import io

import numpy as np

from mnist_core.data.dataset import Dataset


def dataset_bytes(dataset: Dataset) -> bytes:
    """An `.npz` file with Keras's four keys. Importing it gives the same `id`."""
    content = io.BytesIO()
    np.savez_compressed(
        content,
        x_train=dataset.train.images,
        y_train=dataset.train.labels,
        x_test=dataset.test.images,
        y_test=dataset.test.labels,
        classes=dataset.classes,
        name=dataset.name,
        framed=dataset.framed,
    )
    return content.getvalue()
