"""Comparing runs, reading their curves, looking inside, lessons and downloads."""

import csv
import io
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from mnist_core import Settings
from mnist_core.data.built_in import DATA_FOLDER, mnist
from mnist_core.network import insight
from mnist_core.network.forward import softmax
from mnist_core.network.layers import Dense, Flatten
from mnist_core.network.network import Network
from mnist_core.runs import comparison, export
from mnist_core.runs.record import new_record
from mnist_core.runs.store import Run
from mnist_core.settings.settings import PRESETS, from_preset
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.teaching.glossary import GLOSSARY
from mnist_core.teaching.lessons import LESSONS, Outcome


def trained(desk, *settings):
    return [desk.wait(run.id) for run in desk.train_group("test", list(settings))]


def test_runs_are_named_by_what_differs():
    settings = [
        Settings(),
        Settings(dropout=0.5),
        Settings(dropout=0.5),
        from_preset("convnet", seed=2),
    ]
    runs = [Run(str(index), new_record(each)) for index, each in enumerate(settings)]
    assert list(comparison.run_names(runs).values()) == [
        "default settings", "dropout 0.5", "dropout 0.5 (2)", "convnet preset · seed 2",
    ]  # fmt: skip
    assert comparison.differing_settings(runs[:2]) == {"Dropout": ["0.2", "0.5"]}


def test_runs_are_ranked_on_images_that_all_of_them_held_out(desk):
    splits = [
        Settings(train_images=500, epochs=1, validation_split=split) for split in (0.2, 0.05, 0)
    ]
    wide, narrow, none = trained(desk, *splits)
    accuracies, count = comparison.shared_accuracy([wide, narrow, none])
    assert (count, list(accuracies)) == (3000, [wide.id, narrow.id])
    assert accuracies[wide.id] == pytest.approx(
        desk.network(wide.id).accuracy(mnist().held_out(3000)), abs=1e-3
    )


def test_a_sweep_tells_an_effect_from_noise(desk):
    base = Settings(train_images=500, epochs=1, hidden=(32,))
    results = comparison.spreads(
        trained(desk, *comparison.sweep(base, "learning_rate", 3)), "learning_rate"
    )
    assert [len(set(each.accuracies)) for each in results] == [3, 3, 3]
    assert re.match(
        r"The best was learning rate 0.01,.*looks real", comparison.sweep_verdict(results)
    )
    close = [comparison.Spread("a", [0.9, 0.92]), comparison.Spread("b", [0.89, 0.91])]
    assert "only noise" in comparison.sweep_verdict(close)


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("overfitting", {"train_images": 1000, "epochs": 40, "dropout": 0, "learning_rate": 0.003}),
        ("still improving", {"train_images": 5000, "epochs": 3, "dropout": 0}),
        ("rate too high", {"train_images": 20000, "epochs": 4, "learning_rate": 0.05}),
        ("validation ahead", {"train_images": 20000, "epochs": 3, "dropout": 0.6}),
        ("barely learning", {"train_images": 2000, "epochs": 1, "learning_rate": 1e-6}),
    ],
)
def test_the_sentence_under_a_run_fits_a_real_run_of_that_kind(desk, kind, changes):
    [run] = trained(desk, Settings(**changes))
    diagnosis = diagnose(run.record)
    assert diagnosis.kind == kind
    if kind == "overfitting":
        assert f"from epoch {np.argmin(run.record.history['val_loss']) + 1}:" in diagnosis.sentence


@pytest.mark.parametrize("key", LESSONS)
def test_each_lessons_effect_appears_on_three_seeds(desk, key):
    for seed in range(3):
        runs = trained(desk, *LESSONS[key].settings(seed))
        outcomes = (
            Outcome(run.record, desk.network(run.id, 0), desk.network(run.id)) for run in runs
        )
        finding = LESSONS[key].explain(*outcomes)
        assert finding.as_expected, finding.figures


def test_the_glossary_explains_the_basic_terms():
    assert {"Tensor", "Layer", "Weight", "Epoch", "Batch", "Loss", "Logit", "Seed"} <= set(GLOSSARY)


def test_looking_inside_a_network_that_watches_one_pixel():
    first, last = np.zeros((784, 2), np.float32), np.zeros((2, 10), np.float32)
    first[10 * 28 + 12], last[0, 4] = (1, -1), 9
    layers = (Flatten(), Dense(2, "relu"), Dense(10, "softmax"))
    network = Network(layers, (first, np.zeros(2, np.float32), last, np.zeros(10, np.float32)))
    image = np.full((28, 28), 255, np.uint8)
    heat = insight.importance(network, image, paint=0)
    assert heat[10, 12] == heat.max() > 0 == heat[20:].max()
    assert insight.dead_relus(network) == [(layers[1], 1, 2)]
    assert insight.first_layer_pictures(network)[0, 10, 12] == 1
    np.testing.assert_allclose(
        softmax(insight.logits(network, image)), network.probabilities(image[None])[0]
    )
    exam = insight.sit_test(network)
    assert exam.confusion.trace() / 10_000 == network.accuracy(mnist().test)
    assert len(exam.cell(7, 4)) == exam.confusion[7, 4] > 0
    assert insight.cross_entropies(np.full(10, 0.1, np.float32), 3) == pytest.approx(
        (np.log(10),) * 2
    )


STOCK_KERAS = """
import runpy, sys, keras, numpy as np
data = np.load(sys.argv[1])
for name in ("dense", "convnet"):
    model = keras.saving.load_model(f"{name}.keras")
    print("Loaded:", model.evaluate(data["x_test"] / 255, data["y_test"], 1000, verbose=0)[1])
    print("Parameters:", runpy.run_path(f"{name}.py")["model"].count_params())
assert "mnist_core" not in sys.modules
"""


def test_models_load_and_scripts_run_in_stock_keras(desk, tmp_path):
    small = {"train_images": 10_000, "epochs": 1, "validation_split": 0.01}
    dense, convnet = trained(
        desk,
        Settings(**small, dropout=0, shift=1, rotation=5, scale=0.1),
        PRESETS["convnet"].changed(**small),
    )
    desk.train_more(dense.id, dense.record.settings.changed(dropout=0.1, learning_rate=0.002))
    runs = {"dense": desk.wait(dense.id), "convnet": convnet}
    for name, run in runs.items():
        (tmp_path / f"{name}.keras").write_bytes(desk.keras_file(run.id))
        (tmp_path / f"{name}.py").write_text(export.keras_script(run.record))
    command = [sys.executable, "-c", STOCK_KERAS, DATA_FOLDER / "mnist.npz"]
    output = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, check=True
    ).stdout

    def printed(label):
        return [float(figure) for figure in re.findall(rf"{label}: ([\d.]+)", output)]

    accuracies = [run.record.test_accuracy for run in runs.values()]
    assert printed("Loaded") == pytest.approx(accuracies, abs=3e-4)
    assert printed("Test accuracy") == pytest.approx([100 * each for each in accuracies], abs=8)
    assert printed("Parameters") == [run.record.settings.parameters for run in runs.values()]


def test_history_and_curves_download(desk):
    [run] = trained(desk, Settings(train_images=500, epochs=3))
    rows = list(csv.DictReader(io.StringIO(export.history_csv(run.record))))
    assert [float(row["val_loss"]) for row in rows] == run.record.history["val_loss"]
    for record in (run.record, replace(run.record, points=())):
        assert Image.open(io.BytesIO(export.curves_png(record, r"$\oops$"))).size == (1920, 1080)
