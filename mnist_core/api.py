"""Train a network and read pictures, in a few lines."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mnist_core.errors import DigitLabError
from mnist_core.files import writing
from mnist_core.images.pictures import Source
from mnist_core.network.network import Network, starter_network
from mnist_core.reading.reader import Model, Reading, in_picture, read
from mnist_core.runs.record import Record, new_record
from mnist_core.settings.settings import DEFAULT_PRESET, from_preset

if TYPE_CHECKING:
    import keras


@dataclass(frozen=True)
class Result:
    model: "keras.Model"
    record: Record

    @property
    def parameters(self) -> int:
        return self.record.settings.parameters

    @property
    def test_accuracy(self) -> float | None:
        return self.record.test_accuracy

    @property
    def test_loss(self) -> float | None:
        return self.record.test_loss

    @property
    def history(self) -> dict[str, list[float]]:
        return self.record.history

    @property
    def train_seconds(self) -> float:
        return self.record.seconds

    @property
    def network(self) -> Network:
        return Network(self.record.settings.layers, tuple(self.model.get_weights()))

    def save(self, path: str | Path) -> None:
        """Write a `.keras` file, which stock Keras loads without this package."""
        from mnist_core.training.keras_model import model_bytes

        with writing(keras_path(path)) as file:
            file.write(model_bytes(self.model))


def train(
    preset: str = DEFAULT_PRESET,
    *,
    callbacks: Sequence["keras.callbacks.Callback"] = (),
    progress: Callable[[Record], None] = lambda record: None,
    **settings: Any,
) -> Result:
    """Train a preset on MNIST, with any of its settings changed.

    >>> result = train("classic", epochs=3, callbacks=[keras.callbacks.CSVLogger("log.csv")])
    >>> result.test_accuracy > 0.96
    True
    """
    record = new_record(from_preset(preset, **settings))
    from mnist_core.training.trainer import train_stage  # After the checks: it loads TensorFlow.

    trained = train_stage(record, None, callbacks, lambda update: progress(update.record))
    if trained.record.status == "diverged":
        raise DigitLabError(trained.record.message)
    return Result(trained.model, trained.record)


def predict(picture: Source, model: object = None) -> Reading:
    """Find and read the digits in a file, a file's bytes, a Pillow image or an array.

    >>> predict("homework.jpg").text
    '2027'
    """
    return read(in_picture(picture)[1], load_model(model))


def load_model(model: object = None) -> Model:
    """The starter model, or a result of `train`, a Keras model or a `.keras` file's path."""
    if model is None:
        return starter_network()
    if isinstance(model, Result):
        return model.network
    if isinstance(model, Model):
        return model
    if isinstance(model, str | Path) and not os.path.isfile(model):
        raise DigitLabError(f"There is no model file {model}.")
    from mnist_core.training.keras_model import KerasReader, load_reader

    return load_reader(keras_path(model)) if isinstance(model, str | Path) else KerasReader(model)


def keras_path(path: str | Path) -> Path:
    if Path(path).suffix != ".keras":
        raise DigitLabError(f"A model's file name must end in .keras, but got {path}.")
    return Path(path)
