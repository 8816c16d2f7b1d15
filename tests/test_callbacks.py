"""Stock Keras callbacks do with `train` what they do with `fit`."""

import time

import numpy as np
import pytest

import mnist_core
from harness.runs import are_equal, new_record
from mnist_core import Settings
from mnist_core.data.built_in import mnist
from mnist_core.training.feed import Feed
from mnist_core.training.framework import keras
from mnist_core.training.keras_model import build_model, compile_model

callbacks = keras.callbacks
SMALL = {"train_images": 256, "epochs": 4, "validation_split": 0.01, "hidden": (16,), "dropout": 0}


def stock_history(listeners, **changes):
    """The history from `fit`, with the same starting weights and the same batches."""
    plan = new_record(Settings(**SMALL | changes)).plan
    model, feed, held = build_model(plan.layers), Feed(plan, mnist()), mnist().held_out(600)
    compile_model(model, plan.settings)
    batches = (feed.batches(batch, batch + 1) for batch in range(plan.end))
    return model.fit(
        ((each.images / np.float32(255), each.labels) for each in batches),
        epochs=plan.settings.epochs,
        steps_per_epoch=plan.batches_per_epoch,
        validation_data=(held.images / np.float32(255), held.labels),
        callbacks=listeners,
        shuffle=False,
        verbose=0,
    ).history


def on_accuracy(folder):
    return [
        callbacks.ReduceLROnPlateau("val_accuracy", factor=0.5, patience=1, min_delta=0.5),
        callbacks.EarlyStopping("val_accuracy", min_delta=0.5, patience=2),
        callbacks.ModelCheckpoint(folder / "{epoch}.keras", "val_accuracy", save_best_only=True),
    ]


def on_loss(folder):
    return [
        callbacks.LearningRateScheduler(lambda epoch: 0.0 if epoch else 0.001),
        callbacks.EarlyStopping(patience=2),
        callbacks.ModelCheckpoint(folder / "best.keras"),
        callbacks.CSVLogger(folder / "log.csv"),
    ]


@pytest.mark.parametrize("listeners", [on_accuracy, on_loss])
def test_callbacks_decide_and_save_as_with_fit(tmp_path, listeners):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.mkdir()
    theirs.mkdir()
    history = mnist_core.train(**SMALL, callbacks=listeners(ours)).history
    expected = stock_history(listeners(theirs))
    assert len(history["loss"]) == 3
    assert history == {name: pytest.approx(each, rel=1e-3) for name, each in expected.items()}
    assert {path.name for path in ours.iterdir()} == {path.name for path in theirs.iterdir()}
    assert keras.saving.load_model(min(ours.glob("*.keras"))).count_params() == 12_730


def test_what_a_callback_adds_to_the_logs_is_in_the_history():
    def stamp(_, logs):
        logs["t"] = time.time()

    stamping = callbacks.LambdaCallback(on_epoch_end=stamp, on_train_batch_end=stamp)
    result = mnist_core.train(**SMALL, callbacks=[stamping])
    assert (result.record.status, len(result.history["t"])) == ("finished", 4)
    assert set(result.history) == set(stock_history([stamping]))


@pytest.mark.parametrize("schedule", ["constant", "cosine"])
def test_a_backup_resumes_where_training_broke_off(tmp_path, schedule):
    def break_off(epoch, _):
        if epoch == 2:
            raise InterruptedError

    chosen, breaking = SMALL | {"schedule": schedule}, callbacks.LambdaCallback(break_off)
    with pytest.raises(InterruptedError):
        mnist_core.train(**chosen, callbacks=[callbacks.BackupAndRestore(tmp_path), breaking])
    resumed = mnist_core.train(**chosen, callbacks=[callbacks.BackupAndRestore(tmp_path)])
    whole = mnist_core.train(**chosen)
    assert resumed.history["loss"] == pytest.approx(whole.history["loss"][2:], abs=1e-5)
    assert are_equal(resumed.model.get_weights(), whole.model.get_weights())


def test_callbacks_see_the_rate_of_a_cosine_schedule():
    seen = []

    class Watcher(callbacks.Callback):
        def on_train_batch_begin(self, batch, logs=None):
            seen.append(float(self.model.optimizer.learning_rate.numpy()))

    plan = mnist_core.train(**SMALL, schedule="cosine", callbacks=[Watcher()]).record.plan
    warm_up, decay = plan.schedule_lengths
    stock = keras.optimizers.schedules.CosineDecay(
        0.0, decay, warmup_target=0.001, warmup_steps=warm_up
    )
    assert seen == pytest.approx([float(stock(step)) for step in range(16)], abs=1e-9)


def test_points_cover_their_own_interval_and_callbacks_hear_every_batch():
    means = []
    listener = callbacks.LambdaCallback(
        on_train_batch_end=lambda _, logs: means.append(logs["loss"])
    )
    points = mnist_core.train(train_images=6400, epochs=1, callbacks=[listener]).record.points
    assert len(means) == 100
    losses = np.diff(np.array(means) * np.arange(1, 101), prepend=0)
    assert points[-1].loss == pytest.approx(losses[points[-2].batch :].mean(), abs=1e-5)
    assert points[-1].loss < 0.7 * means[-1]


@pytest.mark.parametrize(
    ("option", "value"),
    [
        ("image_data_format", "channels_first"),
        ("floatx", "float64"),
        ("dtype_policy", "mixed_float16"),
        ("dtype_policy", "mixed_bfloat16"),
    ],
)
def test_a_users_keras_settings_do_not_change_a_run(option, value):
    chosen = SMALL | {"network": "convnet", "pooling": True, "dropout": 0.2, "epochs": 1}
    expected, usual = mnist_core.train(**chosen).history, getattr(keras.config, option)()
    change = getattr(keras.config, f"set_{option}")
    change(value)
    try:
        result = mnist_core.train(**chosen, callbacks=[callbacks.EarlyStopping("val_accuracy")])
    finally:
        change(usual)
    assert result.history == {
        name: pytest.approx(each, abs=1e-5) for name, each in expected.items()
    }
