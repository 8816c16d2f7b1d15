"""The training loop. To callbacks it looks like `model.fit` with `steps_per_execution`."""

import time
from collections.abc import Sequence

import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.runs import plan
from mnist_core.runs.record import Stage
from mnist_core.training.framework import keras
from mnist_core.training.steps import Stepper

SECONDS_PER_CALL = 0.1  # So that progress shows, and Stop is noticed, this often.


def fit(
    stepper: Stepper,
    stage: Stage,
    batch: int,
    callbacks: Sequence[keras.callbacks.Callback],
    every_batch: bool = False,
) -> None:
    """Train from `batch` to the end of the stage, or until a callback sets `stop_training`."""
    model, settings = stepper.model, stage.settings
    per_epoch, size = settings.batches_per_epoch, settings.batch_size
    epochs = range(batch // per_epoch, stage.end // per_epoch)
    points, checks = np.array(sorted(plan.point_batches(stage))), plan.validation_batches(stage)
    hooks = keras.callbacks.CallbackList(
        list(callbacks),
        add_history=True,
        model=model,
        verbose=0,
        epochs=epochs.stop,
        steps=per_epoch,
    )

    def validation_logs() -> dict[str, float]:
        if not settings.validation_size:
            return {}
        hooks.on_test_begin()
        score = stepper.score(mnist().held_out(settings.validation_size))
        hooks.on_test_end({"loss": score.loss, "accuracy": score.accuracy})
        return {"val_loss": score.loss, "val_accuracy": score.accuracy}

    model.stop_training = False
    hooks.on_train_begin()
    stride = 1
    for epoch, examples in zip(epochs, plan.epochs_ahead(settings, epochs), strict=True):
        hooks.on_epoch_begin(epoch)
        opening, closing = epoch * per_epoch, (epoch + 1) * per_epoch
        loss, hits, seen = 0.0, 0, 0
        while True:
            until = min(batch + stride, int(points[points.searchsorted(batch, "right")]))
            hooks.on_train_batch_begin(batch - opening)
            rates = plan.rate_factors(stage, batch, until) * model.optimizer.learning_rate.numpy()
            began = time.perf_counter()
            score = stepper.train(
                examples[(batch - opening) * size : (until - opening) * size], rates
            )
            if not every_batch:
                stride = max(int(SECONDS_PER_CALL * len(rates) / (time.perf_counter() - began)), 1)
            batch = until
            loss, hits = loss + float(score.losses.sum()), hits + int(score.hits.sum())
            seen += len(score.hits)
            logs = {"accuracy": hits / seen, "loss": loss / seen}
            checked = validation_logs() if batch in checks and batch < closing else {}
            hooks.on_train_batch_end(batch - opening - 1, logs | checked)
            if batch == closing or model.stop_training:
                break
        logs |= checked or validation_logs()
        hooks.on_epoch_end(epoch, logs)
        if model.stop_training:
            break
    hooks.on_train_end(logs)


def watches_batches(callback: keras.callbacks.Callback) -> bool:
    """Whether the callback expects to hear of every batch, as it would from plain `fit`."""
    hooks = ("on_batch_begin", "on_batch_end", "on_train_batch_begin", "on_train_batch_end")
    stock = keras.callbacks.Callback
    return any(
        getattr(getattr(callback, hook), "__func__", None) is not getattr(stock, hook)
        for hook in hooks
    )
