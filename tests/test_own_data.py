"""Your own drawings and data sets, and a model tuned to your handwriting."""

import numpy as np
import pytest

import mnist_core
from harness.driving import wait_until
from harness.runs import QUICK, finished, reopened
from harness.samples import not_a_digit
from mnist_core import DigitLabError, Settings
from mnist_core.classroom.collecting import add_drawing, delete_drawing
from mnist_core.data.built_in import mnist
from mnist_core.data.loading import import_files
from mnist_core.data.saving import dataset_bytes
from mnist_core.images.framing import to_mnist
from mnist_core.lab.models import STARTER, TUNED
from mnist_core.lab.opening import open_keras_file
from mnist_core.lab.scoring import is_history_known, score_on_drawings, score_on_test
from mnist_core.lab.tuning import changed_since, check_on_drawings, start_tuning
from mnist_core.reading.reader import SURE
from mnist_core.settings.presets import suited_to
from recipes.strokes import distort, draw
from recipes.styles import STYLES, write


def rings_and_sticks(desk):
    symbols = desk.datasets.create("Symbols", ["ring", "stick"])
    for label in (0, 1):
        for image in mnist().train.images[mnist().train.labels == label][:12]:
            symbols.add(image, label)
    return symbols


def tuned(desk, model_id, random):
    for digit, style in [(1, 6), (7, 2), (0, 2), (9, 4), (4, 7)] * 6:
        ink = draw(distort(write(STYLES[digit][style], random), random), 120, 9)
        desk.datasets.handwriting.add(to_mnist(ink), digit)
    start_tuning(desk, model_id)
    wait_until(lambda: not desk.tuning, 120)
    assert desk.choices.now.notice == ""
    return desk.models.saved[TUNED].tuning


def test_drawings_are_saved_corrected_deleted_and_brought_back(desk):
    drawings, (first, second) = desk.datasets.handwriting, mnist().held_out(2).images
    for image, digit in ((first, 1), (second, 2), (first, 6)):
        drawings.add(image, digit)
    deleted = drawings.drawings()[1]
    drawings.delete(deleted.id)
    [kept] = reopened(desk).datasets.handwriting.drawings()
    assert (kept.label, kept.image.tobytes()) == (6, first.tobytes())
    with pytest.raises(DigitLabError, match="not here any more"):
        drawings.correct(deleted.id, 3)
    drawings.restore(deleted.id)
    assert reopened(desk).datasets.handwriting.examples().labels.tolist() == [6, 2]


def test_downloaded_symbols_import_as_the_same_data(desk):
    data = rings_and_sticks(desk).dataset()
    assert import_files({"symbols.npz": dataset_bytes(data)}).id == data.id


def test_a_few_drawings_train_a_model_that_keeps_its_class_names(desk, tmp_path):
    run = finished(desk, suited_to(rings_and_sticks(desk).dataset()).changed(copies=20))
    (tmp_path / "symbols.keras").write_bytes(content := desk.keras_file(run.id))
    images = mnist().test.images[[3, 2]]
    readings = [mnist_core.predict(image, tmp_path / "symbols.keras") for image in images]
    assert [reading.text for reading in readings] == ["ring", "stick"]
    opened = open_keras_file(desk, "symbols.keras", content)
    assert desk.network(opened.id).classes == ("ring", "stick")
    assert opened.test_accuracy == run.record.test_accuracy
    assert not is_history_known(desk, opened.id)


def test_a_deleted_data_set_leaves_the_disk_and_its_runs_still_answer(desk):
    drawings = rings_and_sticks(desk).drawings()
    run = finished(desk, QUICK.changed(data="Symbols", validation_split=0))
    desk.delete_data("Symbols")
    desk = reopened(desk)
    assert "Symbols" not in desk.datasets.names()
    assert [path.suffix for path in desk.datasets.folder.rglob("*.*")] == [".withdrawn"]
    assert desk.network(run.id).classes == ("ring", "stick")
    assert score_on_drawings(desk, run.id, drawings).left_out == 22
    with pytest.raises(DigitLabError, match="have been deleted since"):
        desk.train_more(run.id, run.record.settings)
    desk.store.remove(run.id)
    desk.tidy()
    assert not list(desk.datasets.folder.rglob("*.*"))


def test_a_deleted_drawing_leaves_the_data_of_a_run_until_it_is_brought_back(desk):
    symbols = rings_and_sticks(desk)
    run, doomed = finished(desk, QUICK.changed(data="Symbols")), symbols.drawings()[0].id
    delete_drawing(desk, None, "", "Symbols", doomed)
    with pytest.raises(DigitLabError, match="have been deleted since"):
        desk.datasets.as_trained_on(run.record.data)
    symbols.restore(doomed)
    assert desk.wait(desk.train_more(run.id, run.record.settings).id).record.status == "finished"


def test_tuning_helps_on_unseen_drawings_and_keeps_mnist(desk, random):
    run = desk.wait(desk.train(Settings(epochs=2, seed=77)).id)
    original = desk.network(run.id).weights[0].copy()
    tuning = tuned(desk, run.id, random)
    check, drawings = check_on_drawings(desk, tuning), desk.datasets.handwriting
    assert (tuning.tuned_on, check.images) == (20, 10)
    assert check.after > check.before
    assert tuning.mnist.after > tuning.mnist.before - 0.01
    assert score_on_drawings(desk, TUNED, drawings.drawings()).images == 10
    assert np.array_equal(desk.network(run.id).weights[0], original)

    for drawing in drawings.drawings():
        drawings.correct(drawing.id, 5)
    assert check_on_drawings(desk, tuning).after < check.after
    assert changed_since(desk, tuning) == 20


def test_a_tuned_copy_is_never_marked_on_what_its_original_learned_from(desk, random):
    for image, label in zip(mnist().test.images[:40], mnist().test.labels.tolist(), strict=False):
        desk.datasets.handwriting.add(image, label)
    run = finished(desk, QUICK.changed(data="My handwriting", validation_split=0))
    start_tuning(desk, run.id)
    wait_until(lambda: not desk.tuning, 120)
    desk.store.remove(run.id)
    desk = reopened(desk)
    assert check_on_drawings(desk, desk.models.saved[TUNED].tuning) is None
    assert score_on_drawings(desk, TUNED, desk.datasets.handwriting.drawings()).images == 0
    assert score_on_test(desk, TUNED, mnist()).left_out == 40


def test_a_drawing_that_cannot_come_back_is_not_said_to(desk):
    drawing = desk.datasets.handwriting.add(mnist().test.images[0], 7)
    desk.datasets.handwriting.delete(drawing.id)
    with pytest.raises(DigitLabError, match="restarted"):
        reopened(desk).datasets.handwriting.restore(drawing.id)


def test_a_stray_tap_is_no_drawing(desk):
    with pytest.raises(DigitLabError, match="too small"):
        add_drawing(desk.datasets.handwriting, "", [[(200, 200), (203, 204)]], 0)
    assert add_drawing(desk.datasets.handwriting, "", [[(200, 200), (203, 250)]], 1).label == 1


def test_the_tuned_starter_still_doubts_scribbles(desk, random):
    tuned(desk, STARTER, random)
    scribbles = np.stack([to_mnist(not_a_digit("scribble", random)) for _ in range(50)])
    network = reopened(desk).network(TUNED)
    assert network.calibrated
    assert np.mean(network.probabilities(scribbles).max(axis=1) < SURE) > 0.8
