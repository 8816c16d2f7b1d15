"""The baseline: stock `model.fit` with default threading, as the tutorials write it.

`python -m benchmarks.plain_fit SETTINGS_JSON COMPILE_JSON` prints the seconds that it took.
"""

import json
import sys
import time
from dataclasses import asdict
from typing import Any

import keras

from mnist_core.data.built_in import mnist
from mnist_core.runs.plan import plan_for
from mnist_core.settings.settings import Settings


def stock_network(settings: Settings) -> keras.Model:
    layers = (
        getattr(keras.layers, type(each).__name__)(**asdict(each)) for each in settings.layers(10)
    )
    return keras.Sequential([keras.Input((28, 28)), *layers])


def fit(settings: Settings, callbacks: Any = None, **options: Any) -> tuple[keras.Model, float]:
    plan = plan_for(settings, mnist())
    train, validation = mnist().train[: plan.train_size], mnist().held_out(plan.validation_size)
    x, x_validation = (part.images.astype("float32") / 255 for part in (train, validation))
    began = time.perf_counter()
    model = stock_network(settings)
    model.compile(
        settings.optimizer, "sparse_categorical_crossentropy", metrics=["accuracy"], **options
    )
    model.fit(
        x,
        train.labels,
        settings.batch_size,
        settings.epochs,
        verbose=0,
        callbacks=callbacks,
        validation_data=(x_validation, validation.labels) if validation else None,
    )
    return model, time.perf_counter() - began


if __name__ == "__main__":
    print(fit(Settings(**json.loads(sys.argv[1])), **json.loads(sys.argv[2]))[1])
