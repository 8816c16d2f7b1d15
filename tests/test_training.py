import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mnist_core
from mnist_core import DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.network.layers import count_parameters, summarise
from mnist_core.network.network import Network, starter_network
from mnist_core.runs import plan
from mnist_core.runs.record import Stage, new_record
from mnist_core.training.framework import keras
from mnist_core.training.keras_model import build_model, compile_model
from mnist_core.training.trainer import train_stage
from tests.test_settings import any_settings

SMALL = {"train_images": 300, "epochs": 2, "validation_split": 0.01}


def train_with_checkpoints(record, checkpoint=None, stop_after=None):
    updates = []
    trained = train_stage(
        record, checkpoint, report=updates.append,
        should_stop=lambda: stop_after is not None and updates[-1].record.batches >= stop_after,
    )  # fmt: skip
    return trained.record, [update.checkpoint for update in updates if update.checkpoint][-1]


def test_the_default_preset_reaches_97_percent_on_all_of_mnist():
    result = mnist_core.train()
    assert result.test_accuracy >= 0.97
    assert result.network.accuracy(mnist().test) == pytest.approx(result.test_accuracy, abs=2e-4)
    assert [len(values) for values in result.history.values()] == [10] * 4
    assert sum(point.val_loss is not None for point in result.record.points) == 40
    assert result.record.snapshots[:6] == (0, 1, 2, 4, 8, 16)
    assert result.record.snapshots[-10:] == tuple(range(844, 8441, 844))


@pytest.mark.parametrize(
    "changes",
    [
        {"optimizer": "adam"},
        {"optimizer": "sgd", "learning_rate": 0.1, "activation": "tanh"},
        {"optimizer": "rmsprop", "activation": "sigmoid"},
        {
            "network": "convnet",
            "dropout": 0,
            "schedule": "cosine",
            "label_smoothing": 0.1,
            "activation": "tanh",
            "batch_size": 37,
        },
    ],
    ids=str,
)
def test_the_fast_path_matches_stock_fit(changes):
    result = mnist_core.train(**SMALL | changes)
    [stage] = result.record.stages
    chosen = stage.settings
    stock, rate = build_model(chosen.layers, chosen.seed), chosen.learning_rate
    if chosen.schedule == "cosine":
        warm_up, decay = plan.schedule_lengths(stage)
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, decay, warmup_target=rate, warmup_steps=warm_up
        )
    compile_model(stock, chosen.optimizer, rate)
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=chosen.label_smoothing)
    stock.compile(stock.optimizer, loss, metrics=["accuracy"])
    for epoch in range(chosen.epochs):
        examples = plan.epoch_examples(chosen, epoch)
        x, y = examples.images / np.float32(255), np.eye(10)[examples.labels]
        history = stock.fit(x, y, chosen.batch_size, shuffle=False, verbose=0).history
        assert result.history["accuracy"][epoch] == pytest.approx(history["accuracy"][0], abs=1e-5)
        if not chosen.label_smoothing:
            assert result.history["loss"][epoch] == pytest.approx(history["loss"][0], abs=1e-4)
    for ours, theirs in zip(result.model.get_weights(), stock.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=5e-5)
    assert result.model.optimizer.iterations.numpy() == stock.optimizer.iterations.numpy()


@settings(max_examples=12)
@given(any_settings)
def test_the_numpy_forward_pass_equals_keras(chosen):
    model, images = build_model(chosen.layers, chosen.seed), mnist().train.images[:5]
    ours = Network(chosen.layers, tuple(model.get_weights())).probabilities(images)
    np.testing.assert_allclose(ours, model(images / np.float32(255)), atol=2e-3)
    assert count_parameters(chosen.layers) == model.count_params()
    shapes = [layer.output.shape[1:] for layer in model.layers]
    assert [row.output_shape for row in summarise(chosen.layers)] == shapes


def test_the_starter_model_reads_the_same_in_keras():
    starter, images = starter_network(), mnist().train.images[:20]
    model = build_model(starter.layers, weights=starter.weights)
    np.testing.assert_allclose(starter.probabilities(images), model(images / 255), atol=1e-4)


@given(st.integers(0, 99), st.integers(0, 5))
def test_an_epoch_has_every_training_image_once_and_no_validation_image(seed, epoch):
    examples = plan.epoch_examples(Settings(train_images=101, seed=seed), epoch)
    assert sorted(map(bytes, examples.images)) == sorted(map(bytes, mnist().train.images[:101]))


def test_augmentation_moves_images_within_its_limits(random):
    def centres(images):
        return (images.sum(axis=1) * np.arange(28)).sum(axis=1) / images.sum(axis=(1, 2))

    images = mnist().held_out(201).images.copy()
    plan.augment(images, random, shift=2, rotation=0, scale=0)
    moves = np.abs(centres(images) - centres(mnist().held_out(201).images))
    assert moves.mean() > 0.5
    assert moves.max() < 2.1


def test_a_run_does_not_depend_on_how_its_steps_are_grouped():
    every_batch = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: None)
    chosen = {"train_images": 6000, "batch_size": 16, "epochs": 2, "shift": 1}
    first, second = mnist_core.train(**chosen), mnist_core.train(**chosen, callbacks=[every_batch])
    assert all(map(np.array_equal, first.model.get_weights(), second.model.get_weights()))
    assert mnist_core.train(**chosen, seed=1).history != first.history


def test_stopping_and_training_more_gives_the_uninterrupted_run():
    chosen = Settings(train_images=3000, epochs=3)
    _, whole = train_with_checkpoints(new_record(chosen))
    stopped, halfway = train_with_checkpoints(new_record(chosen), stop_after=20)
    assert stopped.status == "stopped"
    assert 20 < stopped.batches < chosen.batches_per_epoch
    record, resumed = train_with_checkpoints(stopped.continued(chosen), halfway)
    assert (record.status, len(record.history["loss"])) == ("finished", 3)
    assert all(map(np.array_equal, whole.weights, resumed.weights))


def test_training_more_takes_a_new_rate_and_dropout_but_no_new_layers():
    record, before = train_with_checkpoints(new_record(Settings(**SMALL, dropout=0)))
    gentler = Settings(**SMALL, dropout=0.5, learning_rate=1e-6)
    _, after = train_with_checkpoints(record.continued(gentler), before)
    assert 0 < np.abs(after.weights[0] - before.weights[0]).max() < 1e-4
    with pytest.raises(DigitLabError, match="hidden layers 128, 64, which cannot change"):
        record.continued(Settings(**SMALL, hidden=(9,)))


def test_a_schedule_starts_a_new_cycle_in_each_stage():
    stage = Stage(Settings(schedule="cosine", epochs=2), start=1688)
    factors = plan.rate_factors(stage, stage.start, stage.end)
    assert (factors[0], factors.max()) == (0, 1)
    assert factors[-1] < 1e-4


def test_points_cover_their_own_interval_and_callbacks_hear_every_batch():
    means = []
    listener = keras.callbacks.LambdaCallback(
        on_train_batch_end=lambda _, logs: means.append(logs["loss"])
    )
    points = mnist_core.train(train_images=6400, epochs=1, callbacks=[listener]).record.points
    assert len(means) == 100
    losses = np.diff(np.array(means) * np.arange(1, 101), prepend=0)
    assert points[-1].loss == pytest.approx(losses[points[-2].batch :].mean(), abs=1e-5)
    assert points[-1].loss < 0.7 * means[-1]


def test_stock_callbacks_work(tmp_path):
    callbacks = [
        keras.callbacks.LearningRateScheduler(lambda epoch: 0.0 if epoch else 0.001),
        keras.callbacks.EarlyStopping(patience=2),
        keras.callbacks.ModelCheckpoint(tmp_path / "best.keras"),
        keras.callbacks.CSVLogger(tmp_path / "log.csv"),
    ]
    result = mnist_core.train(**SMALL | {"epochs": 9}, callbacks=callbacks)
    assert len(result.history["val_loss"]) == 3
    assert len(set(result.history["val_loss"])) == 1
    assert len((tmp_path / "log.csv").read_text().splitlines()) == 4
    assert keras.saving.load_model(tmp_path / "best.keras").count_params() == 109_386


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "rmsprop"])
def test_divergence_ends_with_an_explanation_and_a_hint(optimizer):
    with pytest.raises(DigitLabError, match=r"diverged.*Try a learning rate"):
        mnist_core.train(optimizer=optimizer, learning_rate=10, train_images=8000, epochs=3)
