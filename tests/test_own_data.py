"""Your own drawings and data sets, and a model tuned to your handwriting."""

import numpy as np
import pytest

import mnist_core
from harness.driving import wait_until
from harness.runs import QUICK, finished, reopened
from harness.samples import not_a_digit
from mnist_core import DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.data.loading import import_files
from mnist_core.data.saving import dataset_bytes
from mnist_core.images.framing import to_mnist
from mnist_core.lab.models import STARTER, TUNED
from mnist_core.lab.own_models import TUNING, open_keras_file, start_tuning
from mnist_core.lab.scoring import score_on_drawings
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
    wait_until(lambda: desk.tuning_status != TUNING, 120)
    assert desk.tuning_status == ""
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


def test_deleting_a_data_set_leaves_its_runs_usable_and_then_frees_its_room(desk):
    rings_and_sticks(desk)
    run = finished(desk, QUICK.changed(data="Symbols"))
    desk.datasets.delete("Symbols")
    desk.tidy()
    desk = reopened(desk)
    assert "Symbols" not in desk.datasets.names()
    more = desk.wait(desk.train_more(run.id, run.record.settings).id)
    assert (more.record.status, desk.network(more.id).classes) == ("finished", ("ring", "stick"))
    for each in (run, more):
        desk.store.remove(each.id)
    desk.tidy()
    assert not list(desk.folder.rglob("*.npz"))


def test_tuning_helps_on_unseen_drawings_and_keeps_mnist(desk, random):
    run = desk.wait(desk.train(Settings(epochs=2, seed=77)).id)
    original = desk.network(run.id).weights[0].copy()
    tuning = tuned(desk, run.id, random)
    assert (tuning.tuned_on, tuning.checked_on) == (20, 10)
    assert tuning.drawings[1] > tuning.drawings[0]
    assert tuning.mnist[1] > tuning.mnist[0] - 0.01
    assert score_on_drawings(desk, TUNED, desk.datasets.handwriting).images == 10
    assert np.array_equal(desk.network(run.id).weights[0], original)


def test_the_tuned_starter_still_doubts_scribbles(desk, random):
    tuned(desk, STARTER, random)
    scribbles = np.stack([to_mnist(not_a_digit("scribble", random)) for _ in range(50)])
    network = reopened(desk).network(TUNED)
    assert network.calibrated
    assert np.mean(network.probabilities(scribbles).max(axis=1) < SURE) > 0.8
