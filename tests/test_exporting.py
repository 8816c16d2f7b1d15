"""What is downloaded works without Digit Lab, and agrees with the run."""

import csv
import io
import json
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from harness.runs import QUICK, finished, training
from mnist_core import PRESETS, Settings
from mnist_core.data.built_in import DATA_FOLDER, mnist
from mnist_core.images.augment import augment
from mnist_core.runs import export
from mnist_core.runs.code import augmentation_code
from mnist_core.runs.script import keras_script, notebook
from mnist_core.runs.sweeps import Spread
from mnist_core.training.framework import keras

STOCK_KERAS = """
import json, runpy, sys, keras, numpy as np
script, cells = runpy.run_path("dense.py"), {}
for cell in json.load(open("convnet.ipynb"))["cells"]:
    if cell["cell_type"] == "code":
        exec(cell["source"].replace('"mnist.npz"', repr(sys.argv[1])), cells)
data, found = np.load(sys.argv[1]), []
for name, made in (("dense", script), ("convnet", cells)):
    model = keras.saving.load_model(f"{name}.keras")
    _, loaded = model.evaluate(data["x_test"] / 255, data["y_test"], 1000, verbose=0)
    found.append([loaded, made["test_accuracy"], made["model"].count_params()])
assert len(script["history"]["loss"]) == 2, "The curves go on through Train more."
assert "mnist_core" not in sys.modules
json.dump(found, open("found.json", "w"))
"""


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_models_load_and_the_script_and_the_notebook_run_in_stock_keras(desk, tmp_path):
    small = {"train_images": 5000, "epochs": 1, "validation_split": 0.01}
    spoiled = {"wrong_labels": 0.1, "rare": "7", "shift": 1, "rotation": 5, "stretch": 0.1}
    first = finished(desk, Settings(**small, **spoiled, dropout=0, early_stopping=2))
    more = desk.train_more(first.id, first.record.settings.changed(dropout=0.1, weight_decay=0.1))
    dense, convnet = desk.wait(more.id), finished(desk, PRESETS["convnet"].changed(**small))
    (tmp_path / "dense.py").write_text(keras_script(dense.record))
    (tmp_path / "convnet.ipynb").write_text(notebook(convnet.record))
    for name, run in (("dense", dense), ("convnet", convnet)):
        (tmp_path / f"{name}.keras").write_bytes(desk.keras_file(run.id))
    command = [sys.executable, "-c", STOCK_KERAS, DATA_FOLDER / "mnist.npz"]
    subprocess.run(command, cwd=tmp_path, env=os.environ | {"MPLBACKEND": "Agg"}, check=True)
    found = json.loads((tmp_path / "found.json").read_text())
    for run, (loaded, trained, parameters) in zip((dense, convnet), found, strict=True):
        assert loaded == pytest.approx(run.record.test_accuracy, abs=3e-4)
        assert trained == pytest.approx(run.record.test_accuracy, abs=0.1)
        assert parameters == run.record.plan.parameters


def test_the_history_has_the_curves_and_the_test_figures(desk):
    record = finished(desk, QUICK.changed(epochs=3)).record
    rows = rows_of(export.history_csv(record))
    assert [float(row["val_loss"]) for row in rows] == record.history["val_loss"]
    assert [row["test_accuracy"] for row in rows] == ["", "", str(record.test_accuracy)]


def test_a_stopped_runs_table_and_script_end_where_it_did(desk):
    run = training(desk)
    desk.stop(run.id)
    record = desk.wait(run.id).record
    last = rows_of(export.history_csv(record))[-1]
    assert float(last["epoch"]) == pytest.approx(record.batches / 6000, abs=1e-3)
    epochs, rest = divmod(record.batches, 6000)
    script = keras_script(record)
    assert (f"epochs={epochs}," in script) == bool(epochs)
    assert (f"steps_per_epoch={rest}," in script) == bool(rest)


def test_a_runs_name_is_no_formula_in_a_spreadsheet(desk):
    desk.rename(finished(desk).id, "=1+1")
    assert rows_of(export.runs_csv(desk.store.runs()))[0]["run"] == "'=1+1"


def test_charts_download_as_slides_whatever_their_title(desk):
    record, title = finished(desk).record, r"$\oops$"
    for picture in (
        export.curves_png(record, title),
        export.curves_png(replace(record, points=()), title),
        export.sweep_png([Spread("a", [0.9]), Spread("b", [], diverged=1)], title),
    ):
        assert Image.open(io.BytesIO(picture)).size == (1920, 1080)


def test_a_scripts_distortions_widen_strokes_no_more_than_the_runs_do(random):
    amounts = {"shift": 2, "rotation": 15, "scale": 0.1, "stretch": 0.3}
    ours = mnist().train.images[:200].copy()
    theirs = ours[..., None].astype(np.float32)
    augment(ours, random, **amounts)
    for code in augmentation_code(Settings(**amounts)):
        theirs = eval(code, vars(keras.layers))(theirs, training=True)
    assert np.mean(np.array(theirs) > 0.5) == pytest.approx(np.mean(ours > 0), rel=0.1)
