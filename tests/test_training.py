"""Training does the mathematics that it claims to."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnist_core
from harness.runs import are_equal, new_record
from mnist_core import DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.images.augment import augment
from mnist_core.runs.plan import plan_for
from mnist_core.training import graphs
from mnist_core.training.feed import Feed
from mnist_core.training.framework import CORES, keras, tf
from mnist_core.training.keras_model import build_model, compile_model
from mnist_core.training.optimizers import Parameter, fused_update
from mnist_core.training.trainer import train_run

SMALL = {"train_images": 300, "epochs": 2, "validation_split": 0.01}
CONVNET = {"network": "convnet", "dropout": 0, "activation": "tanh"}


def train_with_checkpoints(record, checkpoint=None, stop_after=np.inf):
    updates = []
    trained = train_run(
        record,
        mnist(),
        checkpoint and {record.batches: checkpoint},
        report=updates.append,
        should_stop=lambda: bool(updates) and updates[-1].record.batches >= stop_after,
    )
    return trained.record, [update.checkpoint for update in updates if update.checkpoint][-1]


def epoch_of(plan, epoch):
    return Feed(plan, mnist()).batches(*(plan.batches_per_epoch * n for n in (epoch, epoch + 1)))


def test_the_default_preset_reaches_97_percent_on_all_of_mnist():
    result = mnist_core.train()
    assert result.test_accuracy >= 0.97
    assert result.network.accuracy(mnist().test) == pytest.approx(result.test_accuracy, abs=2e-4)
    assert [len(values) for values in result.history.values()] == [10] * 4
    assert result.record.snapshots[:6] == (0, 1, 2, 4, 8, 16)
    assert result.record.snapshots[-10:] == tuple(range(844, 8441, 844))
    checked = {point.batch for point in result.record.points if point.val_loss is not None}
    assert checked >= set(result.record.snapshots[1:])


@pytest.mark.parametrize(
    "changes",
    [
        {"optimizer": "adam", "weight_decay": 3},
        {"optimizer": "sgd", "learning_rate": 0.1, "activation": "tanh", "weight_decay": 0.1},
        {"optimizer": "rmsprop", "activation": "sigmoid"},
        CONVNET | {"schedule": "cosine", "label_smoothing": 0.1, "batch_size": 37},
        CONVNET | {"pooling": True, "stride": 1, "filters": (4, 6), "optimizer": "sgd"},
    ],
    ids=str,
)
def test_the_fast_path_matches_stock_fit(changes):
    result = mnist_core.train(**SMALL | changes)
    plan, chosen = result.record.plan, result.settings
    stock, rate = build_model(plan.layers, chosen.seed), chosen.learning_rate
    if chosen.schedule == "cosine":
        warm_up, decay = plan.schedule_lengths
        rate = keras.optimizers.schedules.CosineDecay(
            0.0, decay, warmup_target=rate, warmup_steps=warm_up
        )
    compile_model(stock, chosen)
    optimizer = type(stock.optimizer)(rate, weight_decay=chosen.weight_decay or None)
    loss = keras.losses.CategoricalCrossentropy(label_smoothing=chosen.label_smoothing)
    stock.compile(optimizer, loss, metrics=["accuracy"])
    for epoch in range(chosen.epochs):
        examples = epoch_of(plan, epoch)
        x, y = examples.images / np.float32(255), np.eye(10)[examples.labels]
        history = stock.fit(x, y, chosen.batch_size, shuffle=False, verbose=0).history
        assert result.history["accuracy"][epoch] == pytest.approx(history["accuracy"][0], abs=1e-5)
        if not chosen.label_smoothing:
            assert result.history["loss"][epoch] == pytest.approx(history["loss"][0], abs=1e-4)
    for ours, theirs in zip(result.model.get_weights(), stock.get_weights(), strict=True):
        np.testing.assert_allclose(ours, theirs, atol=5e-5)
    assert result.model.optimizer.iterations.numpy() == stock.optimizer.iterations.numpy()


@pytest.mark.parametrize("kind", [keras.optimizers.Lion, keras.optimizers.AdamW])
def test_an_unknown_optimiser_fails_loudly(kind):
    with pytest.raises(NotImplementedError, match=kind.__name__):
        fused_update(kind(), Parameter(tf.Variable(0.0), ()), 1.0, 0.1)


@given(st.integers(0, 99), st.integers(0, 5), st.integers(1, 3))
def test_an_epoch_has_each_copy_of_each_training_image_and_no_other(seed, epoch, copies):
    plan = plan_for(Settings(train_images=101, seed=seed, copies=copies), mnist())
    expected = list(map(bytes, mnist().train.images[:101])) * copies
    assert sorted(map(bytes, epoch_of(plan, epoch).images)) == sorted(expected)


def test_wrong_labels_stay_the_same_in_every_epoch_and_spare_validation():
    plan = plan_for(Settings(train_images=2000, wrong_labels=0.3), mnist())
    is_wrong = Feed(plan, mnist()).labels != mnist().train.labels
    assert is_wrong[:2000].mean() == pytest.approx(0.27, abs=0.02)
    assert not is_wrong[2000:].any()
    first, second = (
        dict(zip(map(bytes, examples.images), examples.labels, strict=True))
        for examples in (epoch_of(plan, 0), epoch_of(plan, 1))
    )
    assert first == second


def test_a_rare_class_keeps_only_a_few_training_images():
    plan = plan_for(Settings(train_images=2000, rare="7", rare_images=3), mnist())
    expected = np.bincount(mnist().train.labels[:2000])
    expected[7] = 3
    assert np.bincount(epoch_of(plan, 0).labels).tolist() == expected.tolist()
    with pytest.raises(DigitLabError, match="rare class must be one of the data's"):
        plan_for(Settings(rare="seven"), mnist())


def test_augmentation_moves_images_within_its_limits(random):
    def centres(images):
        return (images.sum(axis=1) * np.arange(28)).sum(axis=1) / images.sum(axis=(1, 2))

    images = mnist().held_out(201).images.copy()
    augment(images, random, shift=2, rotation=0, scale=0)
    moves = np.abs(centres(images) - centres(mnist().held_out(201).images))
    assert moves.mean() > 0.5
    assert moves.max() < 2.1


def test_a_run_does_not_depend_on_how_its_steps_are_grouped():
    every_batch = keras.callbacks.LambdaCallback(on_train_batch_end=lambda batch, logs: None)
    chosen = SMALL | {"train_images": 3000, "batch_size": 16, "shift": 1}
    first, second = mnist_core.train(**chosen), mnist_core.train(**chosen, callbacks=[every_batch])
    assert are_equal(first.model.get_weights(), second.model.get_weights())
    assert mnist_core.train(**chosen, seed=1).history != first.history


@pytest.mark.parametrize("changes", [{}, CONVNET], ids=["dense", "convnet"])
def test_a_run_is_the_same_alone_or_while_others_come_and_go(changes):
    record = new_record(Settings(**SMALL | changes | {"train_images": 3000}))
    alone = train_run(record, mnist())
    with ThreadPoolExecutor(2) as pool:
        for in_company in pool.map(train_run, [record] * 3, [mnist()] * 3):
            assert are_equal(alone.model.get_weights(), in_company.model.get_weights())
            assert alone.record.points == in_company.record.points


@pytest.mark.parametrize(
    "changes",
    [{}, {"hidden": (301, 200), "activation": "tanh", "optimizer": "rmsprop", "weight_decay": 1}],
    ids=str,
)
def test_a_dense_run_is_the_same_on_one_thread_as_on_several(changes, monkeypatch):
    pooled = mnist_core.train(**SMALL | changes)
    monkeypatch.setitem(graphs.RUNNING, "other runs", CORES)
    on_one_thread = mnist_core.train(**SMALL | changes)
    assert are_equal(pooled.model.get_weights(), on_one_thread.model.get_weights())


def test_stopping_and_training_more_gives_the_uninterrupted_run():
    chosen = Settings(train_images=3000, epochs=3, validation_split=0.01)
    _, whole = train_with_checkpoints(new_record(chosen))
    stopped, halfway = train_with_checkpoints(new_record(chosen), stop_after=20)
    assert stopped.status == "stopped"
    assert 20 <= stopped.batches < stopped.plan.batches_per_epoch
    record, resumed = train_with_checkpoints(stopped.continued(chosen.changed(epochs=2)), halfway)
    assert (record.status, len(record.history["loss"])) == ("finished", 3)
    assert are_equal(whole.weights, resumed.weights)


def test_training_more_takes_a_new_rate_and_dropout_but_no_new_layers():
    record, before = train_with_checkpoints(new_record(Settings(**SMALL, dropout=0)))
    gentler = Settings(**SMALL, dropout=0.5, learning_rate=1e-6)
    _, after = train_with_checkpoints(record.continued(gentler), before)
    assert 0 < np.abs(after.weights[0] - before.weights[0]).max() < 1e-4
    with pytest.raises(DigitLabError, match="hidden layers 128, 64, which cannot change"):
        record.continued(Settings(**SMALL, hidden=(9,)))


def test_no_point_of_a_short_run_s_curve_stands_for_a_single_late_batch():
    points = sorted(plan_for(Settings(epochs=1), mnist()).point_batches)
    assert min(np.diff([batch for batch in points if batch >= 32])) > 8


def test_a_schedule_starts_a_new_cycle_when_a_run_trains_more():
    plan = plan_for(Settings(schedule="cosine", epochs=2, learning_rate=1), mnist())
    plan = replace(plan, start=1688)
    rates = plan.learning_rates(plan.start, plan.end)
    assert (rates[0], rates.max()) == (0, 1)
    assert rates[-1] < 1e-4


def test_early_stopping_keeps_the_best_epoch(desk):
    noisy = Settings(**SMALL, wrong_labels=0.5, learning_rate=0.005, early_stopping=2)
    run = desk.wait(desk.train(noisy.changed(epochs=50)).id)
    record, best = run.record, int(np.argmin(run.record.history["val_loss"]))
    assert (record.status, record.epochs) == ("finished", best + 3)
    assert record.result == record.by_epoch[best]
    assert record.validation_hits.mean() == pytest.approx(record.result.val_accuracy, abs=1e-5)
    accuracy = desk.network(run.id).accuracy(mnist().test)
    assert accuracy == pytest.approx(record.test_accuracy, abs=3e-4)


@pytest.mark.parametrize("optimizer", ["sgd", "adam", "rmsprop"])
def test_divergence_ends_with_an_explanation_and_a_hint(optimizer):
    with pytest.raises(DigitLabError, match=r"diverged.*Try a learning rate"):
        mnist_core.train(optimizer=optimizer, learning_rate=10, train_images=8000, epochs=3)


@pytest.mark.parametrize(
    "changes",
    [
        {"train_images": 20, "batch_size": 1, "dropout": 0.9, "epochs": 10},
        {"learning_rate": 1e-6, "activation": "sigmoid", "batch_size": 1},
    ],
    ids=str,
)
def test_a_noisy_or_slow_run_is_not_called_diverged(changes):
    assert mnist_core.train(**SMALL | changes).record.status == "finished"
