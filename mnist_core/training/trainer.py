"""The one way that a run is trained, for the page, the command and the API alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.runs.record import Checkpoint, Record, Update
from mnist_core.training.framework import keras
from mnist_core.training.keras_model import build_model, compile_model
from mnist_core.training.loop import fit, watches_batches
from mnist_core.training.recorder import Recorder
from mnist_core.training.steps import Stepper


@dataclass(frozen=True)
class Trained:
    model: keras.Model
    record: Record


def train_stage(
    record: Record,
    checkpoint: Checkpoint | None = None,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    report: Callable[[Update], None] = lambda update: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Trained:
    """Train what is left of the record's last stage, then score the model."""
    stage, settings = record.stages[-1], record.settings
    mnist()  # Reading the file is not part of the training time.
    recorder = Recorder(record, report, should_stop)
    model = build_model(settings.layers, settings.seed, checkpoint.weights if checkpoint else ())
    compile_model(model, settings.optimizer, settings.learning_rate)
    if checkpoint:
        model.optimizer.set_weights(checkpoint.optimizer)
        model.optimizer.learning_rate = settings.learning_rate
    stepper = Stepper(model, settings.layers, settings.batch_size, settings.label_smoothing)
    wind_dropout(model, draws=record.batches * stepper.shares)
    every_batch = any(map(watches_batches, callbacks))
    fit(stepper, stage, record.batches, [*callbacks, recorder], every_batch)

    record = recorder.record
    if record.status == "diverged":
        return Trained(model, record)
    test = stepper.score(mnist().test)
    validation = mnist().held_out(settings.validation_size)
    hits = stepper.score(validation).hits if validation else np.zeros(0, bool)
    record = replace(record, status="finished" if record.batches == stage.end else "stopped")
    return Trained(model, record.scored(test.loss, test.accuracy, hits))


def wind_dropout(model: keras.Model, draws: int) -> None:
    """Dropout's random state is its seed and a count, so a resumed run draws the same masks."""
    for layer in model.layers:
        if isinstance(layer, keras.layers.Dropout):
            layer.seed_generator.state.assign([layer.seed, draws])
