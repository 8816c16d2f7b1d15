"""The one way that a run is trained, for the page, the command and the API alike."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mnist_core.data.dataset import Dataset
from mnist_core.network.layers import count_multiplications
from mnist_core.runs.plan import Plan
from mnist_core.runs.record import Checkpoint, Record, Update
from mnist_core.training.framework import keras
from mnist_core.training.keras_model import build_model, compile_model
from mnist_core.training.loop import Loop, watches_batches
from mnist_core.training.recorder import Recorder
from mnist_core.training.steps import Stepper


@dataclass(frozen=True)
class Trained:
    model: keras.Model
    record: Record


def train_run(
    record: Record,
    data: Dataset,
    checkpoint: Checkpoint | None = None,
    *,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    report: Callable[[Update], None] = lambda update: None,
    should_stop: Callable[[], bool] = lambda: False,
) -> Trained:
    """Train what is left of the record's plan, then score the model."""
    plan, recorder = record.plan, Recorder(record, report, should_stop)
    model = prepared_model(plan, checkpoint)
    if callbacks:
        build_metrics(model)
    batch_size = min(plan.settings.batch_size, plan.epoch_size)
    stepper = Stepper(model, batch_size, count_multiplications(plan.layers))
    stopping = keras.callbacks.EarlyStopping(
        patience=plan.settings.early_stopping, restore_best_weights=True
    )
    # The recorder goes first, so that it sees the logs before other callbacks add to them.
    listeners = [recorder, *([stopping] if stopping.patience else []), *callbacks]
    if not recorder.asked_to_stop():
        every_batch = any(map(watches_batches, callbacks))
        Loop(stepper, plan, data, listeners, every_batch).fit(record.batches)

    record = recorder.record
    if record.status == "diverged":
        return Trained(model, record)
    if stopping.best_weights is not None:
        best_end = (stopping.best_epoch + 1) * plan.batches_per_epoch
        record = replace(record, best=min(best_end, record.batches))
    is_done = record.batches == plan.end or stopping.stopped_epoch > 0
    record = replace(record, status="finished" if is_done else "stopped")
    return Trained(model, scored(record, stepper, data))


def prepared_model(plan: Plan, checkpoint: Checkpoint | None) -> keras.Model:
    model = build_model(plan.layers, plan.settings.seed, checkpoint.weights if checkpoint else ())
    compile_model(model, plan.settings)
    if checkpoint:
        model.optimizer.set_weights(checkpoint.optimizer)
        model.optimizer.learning_rate = plan.settings.learning_rate
    return model


def build_metrics(model: keras.Model) -> None:
    """Stock callbacks look at the model's metrics to learn that higher accuracy is better."""
    model.compute_metrics(None, np.zeros(1, int), np.ones((1, model.output_shape[1]), np.float32))


def scored(record: Record, stepper: Stepper, data: Dataset) -> Record:
    if validation := data.held_out(record.plan.validation_size):
        record = record.with_hits(stepper.evaluate(validation).hits)
    if data.test:
        test = stepper.evaluate(data.test)
        record = replace(record, test_loss=test.loss, test_accuracy=test.accuracy)
    return record
