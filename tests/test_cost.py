"""Work is admitted by its cost, and large work goes in bounded pieces."""

import tracemalloc
import zipfile
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from harness.driving import wait_until
from harness.runs import are_equal, new_record, unshared
from harness.strategies import any_settings
from mnist_core import PRESETS, DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.data.loading import load_data
from mnist_core.keras_io.limits import check_size
from mnist_core.lab.limits import STUDENT_LIMITS, Limits
from mnist_core.network import insight, survey
from mnist_core.network import layers as layer
from mnist_core.network.cost import image_cost
from mnist_core.network.descent import one_step
from mnist_core.network.evaluation import affordable
from mnist_core.network.network import Network, starter_network
from mnist_core.runs import cost
from mnist_core.teaching.course import LESSONS
from mnist_core.training import clock, cores, feed, graphs, tuning
from mnist_core.training.framework import CORES
from mnist_core.training.keras_model import build_model
from mnist_core.training.scoring import Scorer
from mnist_core.training.trainer import UNSCORED, train_run
from mnist_core.workers.scheduler import Job

CONVNET = Settings(network="convnet", stride=1, hidden=())
WIDE = CONVNET.changed(filters=(127,), kernel_size=(1,))
SLOW = CONVNET.changed(filters=(128, 64, 32), kernel_size=(1, 9, 9), batch_size=700)
FIRST_RUNS_EXTRA = 50  # The megabytes that a worker takes once, for its threads and pools.
NORMALISED = (layer.BatchNormalization(), layer.Activation("relu"))
POOLED_ENDING = (layer.GlobalAveragePooling2D(), layer.Dense(10, "softmax"))


def block(filters):
    convolution = (layer.Conv2D(filters, 3, padding="same"), *NORMALISED)
    return (*convolution, *convolution, layer.MaxPooling2D())


def with_weights(layers):
    shapes = [shape for row in layer.summarise(layers) for shape in row.weight_shapes]
    return Network(layers, tuple(np.full(shape, 0.01, np.float32) for shape in shapes))


def peak_megabytes(function):
    tracemalloc.start()
    try:
        function()
        return tracemalloc.get_traced_memory()[1] / 1e6
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("chosen", "message"),
    [(Settings(copies=5000), "hours.*fewer epochs or copies"), (SLOW, "Use fewer filters")],
)
def test_a_costly_run_is_refused_to_a_student_but_not_to_the_owner(chosen, message):
    Limits().check([new_record(chosen)], 0)
    with pytest.raises(DigitLabError, match=message):
        STUDENT_LIMITS.check([new_record(chosen)], 0)


def test_a_run_is_refused_for_its_memory():
    with pytest.raises(DigitLabError, match="MB of memory"):
        Limits(memory_megabytes=150).check([new_record(WIDE)], 0)


def test_presets_lessons_and_ordinary_models_are_admitted():
    trials = [each for lesson in LESSONS.values() for each in lesson.trials.values()]
    STUDENT_LIMITS.check([new_record(each) for each in PRESETS.values()], 0)
    for each in trials:
        STUDENT_LIMITS.check([new_record(each)], 0)
    ending = (layer.Flatten(), layer.Dense(256, "relu"), layer.Dense(10, "softmax"))
    for layers in (
        starter_network().layers,
        CONVNET.changed(filters=(32, 64), kernel_size=(3,), pooling=True).layers(10),
        (layer.AS_ONE_CHANNEL, *block(32), *block(64), *ending),
    ):
        check_size(layers)
        STUDENT_LIMITS.check_network(layers)


@pytest.mark.parametrize(
    ("middle", "message"),
    [
        ((layer.Conv2D(2500, 1), *NORMALISED * 5), "layers put out"),
        ((layer.MaxPooling2D(28, 1, "same"),) * 50, "as long as"),
        ((layer.MaxPooling2D(900, 900, "same"),), "window of 900"),
        ((layer.Conv2D(100_000, 1, 28),), "100,000 units"),
    ],
)
def test_a_small_file_of_a_costly_model_is_refused(middle, message):
    with pytest.raises(DigitLabError, match=message):
        check_size((layer.AS_ONE_CHANNEL, *middle, *POOLED_ENDING))


@pytest.mark.parametrize(
    "layers",
    [
        WIDE.layers(10),
        SLOW.layers(10),
        (layer.AS_ONE_CHANNEL, layer.Conv2D(2500, 1), NORMALISED[0], *POOLED_ENDING),
    ],
    ids=["wide", "slow", "many filters"],
)
def test_looking_inside_a_large_network_takes_little_memory(layers):
    network, image = with_weights(layers), mnist().test.images[0]
    some = affordable(network, mnist().test, 3e9)

    def look():
        features, _ = survey.last_hidden(network, some.images)
        survey.on_map(network, features, survey.fit_map(network, some))
        survey.unit_outputs(network, 1, some.images)
        network.accuracy(some)
        insight.what_mattered(network, image, 7)
        one_step(network, image, 7)

    assert peak_megabytes(look) < 100


def test_tuning_a_wide_network_takes_little_memory(monkeypatch):
    monkeypatch.setattr(tuning, "STEPS", 10)
    network = with_weights(CONVNET.changed(filters=32, kernel_size=3, hidden=32).layers(10))
    assert peak_megabytes(lambda: tuning.fine_tune(network, mnist().test[:10])) < Job.megabytes


@settings(max_examples=4)
@example(WIDE.changed(batch_size=4096, train_images=4096))
@example(Settings(copies=5000))
@given(any_settings(data="mnist", rare="", early_stopping=0, learning_rate=0.001))
def test_a_run_takes_no_more_memory_than_expected(lab, chosen):
    desk, scheduler = lab.desk(), lab.trainings.scheduler
    wait_until(lambda: scheduler.warm, 120)
    worker = scheduler._worker()
    sizes = [worker.megabytes]
    run = desk.train(unshared(chosen.changed(validation_split=0.01)))

    def has_learned():
        sizes.append(worker.megabytes)
        record = desk.run(run.id).record
        return record.batches > 0 or not record.active

    wait_until(has_learned, 120)
    desk.stop(run.id)
    desk.wait(run.id)
    assert max(sizes) - sizes[0] < cost.expected_memory(run.record.plan) / 1e6 + FIRST_RUNS_EXTRA


@given(st.integers(3, 12), st.integers(1, 100))
def test_an_epoch_that_is_shuffled_in_rounds_has_every_copy(copies, step):
    plan = new_record(Settings(train_images=11, copies=copies)).plan
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(feed, "MOST_SHUFFLED_AT_ONCE", 25)
        edges = [*range(0, plan.epoch_size, step), plan.epoch_size]
        found = [feed.order(plan, 0, *pair) for pair in pairwise(edges)]
    assert np.bincount(np.concatenate(found)).tolist() == [copies] * 11


TEXTBOOK = PRESETS["textbook"].changed(train_images=150, epochs=1, validation_split=0.01)


def weights_after(chosen):
    return train_run(new_record(chosen), mnist()).model.get_weights()


def test_a_step_in_pieces_is_the_same_step_alone_or_in_company(monkeypatch):
    chosen = TEXTBOOK.changed(optimizer="sgd", learning_rate=0.1, weight_decay=0.1)
    whole = weights_after(chosen)
    with monkeypatch.context() as patch:
        patch.setitem(graphs.RUNNING, "other runs", CORES)
        assert are_equal(whole, weights_after(chosen))
    monkeypatch.setattr(cost, "BYTES_IN_A_PIECE", 2_000_000)
    in_pieces = weights_after(chosen)
    for ours, theirs in zip(in_pieces, whole, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    monkeypatch.setitem(graphs.RUNNING, "other runs", CORES)
    assert are_equal(in_pieces, weights_after(chosen))


def test_stop_is_heard_within_a_step_and_does_not_wait_for_slow_scores(monkeypatch):
    monkeypatch.setattr(clock, "SECONDS_TO_SCORE_AFTER_STOP", 0)
    updates, asked = [], []

    def should_stop():
        asked.extend(update for update in updates[-1:] if update.record.batches == 1)
        return len(asked) > 1

    record = new_record(WIDE.changed(batch_size=200, validation_split=0.01))
    record = train_run(record, mnist(), report=updates.append, should_stop=should_stop).record
    assert (record.status, record.kept, record.message) == ("stopped", 1, UNSCORED)
    assert record.test_accuracy is None
    assert record.validation_accuracy == record.points[-1].val_accuracy > 0


def test_the_last_piece_to_be_scored_may_be_one_image():
    record = new_record(CONVNET.changed(filters=(8, 8)))
    model, each = build_model(record.plan.layers), image_cost(record.plan.layers)
    scorer = Scorer(model, each, clock.Clock(lambda: False))
    some, network = mnist().test[: scorer.piece_size + 1], record.network(model.get_weights())
    expected = network.probabilities(some.images)[range(len(some)), some.labels]
    np.testing.assert_allclose(scorer.evaluate(some).losses, -np.log(expected), atol=1e-4)


def test_arrays_that_unpack_to_gigabytes_are_refused_unread(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("x.npy", b"")
        archive.infolist()[0].file_size = 1_992_000_000
    with pytest.raises(DigitLabError, match="1,992 MB of memory"):
        load_data(tmp_path / "a.npz")


@pytest.mark.parametrize(
    ("own", "files", "expected"),
    [
        ("0::/a/b", {"a/cpu.max": "250000 100000", "a/b/cpu.max": "max 100000"}, 3),
        ("0::/", {"cpu.max": "max 100000"}, 6),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "50000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 1),
        ("1:cpu:/", {"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, 6),
    ],
)
def test_cores_are_counted_within_affinity_and_quota(tmp_path, monkeypatch, own, files, expected):
    for name, content in (files | {"own": own}).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(cores, "CGROUPS", tmp_path)
    monkeypatch.setattr(cores, "OWN_CGROUPS", tmp_path / "own")
    monkeypatch.setattr(cores.os, "sched_getaffinity", lambda _: range(6), raising=False)
    assert cores.usable_cores() == expected


def test_a_run_that_is_stopped_before_it_begins_just_ends():
    record = train_run(new_record(WIDE), mnist(), should_stop=lambda: True).record
    assert (record.status, record.snapshots, record.test_accuracy) == ("stopped", (), None)
