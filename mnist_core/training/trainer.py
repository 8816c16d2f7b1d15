"""The one way that a run is trained, for the page, the command and the API alike."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from mnist_core.data.dataset import Dataset
from mnist_core.network.cost import image_cost
from mnist_core.runs.plan import Plan
from mnist_core.runs.record import Checkpoint, Record, Update
from mnist_core.training.clock import Clock
from mnist_core.training.framework import keras
from mnist_core.training.keras_model import build_model, compile_model
from mnist_core.training.loop import Loop, watches_batches
from mnist_core.training.recorder import Recorder, SetAside
from mnist_core.training.scoring import Score, Scorer
from mnist_core.training.steps import Stepper

UNSCORED = "It was stopped before it could be scored, which takes long for a network of its size."


@dataclass(frozen=True)
class Trained:
    model: keras.Model
    record: Record


def train_run(
    record: Record,
    data: Dataset,
    checkpoints: Mapping[int, Checkpoint] | None = None,
    *,
    callbacks: Sequence[keras.callbacks.Callback] = (),
    report: Callable[[Update], None] = lambda update: None,
    should_stop: Callable[[], bool] = lambda: False,
    should_make_room: Callable[[], bool] = lambda: False,
) -> Trained:
    """Train what is left of the record's plan, then score the model.

    A run that has begun needs a checkpoint for each of its exact snapshots. One that makes room
    for others comes back still in training.
    """
    plan, checkpoints, cost = record.plan, checkpoints or {}, image_cost(record.plan.layers)
    clock = Clock(should_stop, record.seconds)
    recorder = Recorder(record, checkpoints, report, clock, should_make_room)
    model = prepared_model(plan, checkpoints.get(record.batches))
    if callbacks:
        build_metrics(model)
    stepper = Stepper(model, plan.batch_size, cost, clock.asked_to_stop)
    scorer, every_batch = Scorer(model, cost, clock), any(map(watches_batches, callbacks))
    # The recorder goes first, so that it sees the logs before other callbacks add to them.
    loop = Loop(stepper, scorer, plan, data, [recorder, *callbacks], every_batch)
    with suppress(SetAside):
        if clock.asked_to_stop():
            recorder.on_train_end()
        else:
            loop.fit(record.batches)

    record = recorder.record
    if record.status in ("training", "diverged") or not record.snapshots:
        return Trained(model, record)
    is_as_checked = record.best in (None, record.batches) and not callbacks
    checked = loop.last_check.get(record.batches) if is_as_checked else None
    return Trained(model, scored(record, scorer, data, checked))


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


def scored(record: Record, scorer: Scorer, data: Dataset, checked: Score | None) -> Record:
    if validation := data.held_out(record.plan.validation_size):
        if not (checked := checked or scorer.evaluate(validation)):
            return replace(record, status="stopped", message=UNSCORED)
        record = record.with_hits(checked.hits)
        if record.validation_accuracy_at(record.kept) is None:
            record = record.with_validation(record.kept, checked.loss, checked.accuracy)
    if data.test:
        if not (test := scorer.evaluate(data.test)):
            return replace(record, status="stopped", message=UNSCORED)
        record = replace(record, test_loss=test.loss, test_accuracy=test.accuracy)
    return record
