"""The baseline: stock `model.fit` with default threading, as the tutorials write it.

`python -m benchmarks.plain_fit SETTINGS_JSON COMPILE_JSON` prints the seconds that it took.
"""

import json
import sys
import time
from typing import Any

import keras

from mnist_core.data.built_in import mnist
from mnist_core.settings.settings import Settings


def dense_network(settings: Settings) -> keras.Model:
    layers = [keras.layers.Dense(units, settings.activation) for units in settings.hidden]
    if settings.dropout and layers:
        layers.insert(1, keras.layers.Dropout(settings.dropout))
    output = keras.layers.Dense(10, "softmax")
    return keras.Sequential([keras.Input((28, 28)), keras.layers.Flatten(), *layers, output])


def example_convnet() -> keras.Model:
    """The architecture of the "Simple MNIST convnet" example on keras.io."""
    layers = [keras.Input((28, 28)), keras.layers.Reshape((28, 28, 1))]
    for filters in (32, 64):
        layers += [keras.layers.Conv2D(filters, 3, activation="relu"), keras.layers.MaxPool2D()]
    layers += [keras.layers.Flatten(), keras.layers.Dropout(0.5), keras.layers.Dense(10, "softmax")]
    return keras.Sequential(layers)


def fit(settings: Settings, callbacks: Any = None, **options: Any) -> tuple[keras.Model, float]:
    train, validation = (
        mnist().train[: settings.train_size],
        mnist().held_out(settings.validation_size),
    )
    x, x_validation = (
        train.images.astype("float32") / 255,
        validation.images.astype("float32") / 255,
    )
    began = time.perf_counter()
    model = example_convnet() if settings.network == "convnet" else dense_network(settings)
    model.compile(
        settings.optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"], **options
    )
    model.fit(
        x, train.labels, settings.batch_size, settings.epochs, verbose=0, callbacks=callbacks,
        validation_data=(x_validation, validation.labels) if validation else None,
    )  # fmt: skip
    return model, time.perf_counter() - began


if __name__ == "__main__":
    trained, seconds = fit(Settings(**json.loads(sys.argv[1])), **json.loads(sys.argv[2]))
    if len(sys.argv) > 3:
        trained.save(sys.argv[3])
    print(seconds)
