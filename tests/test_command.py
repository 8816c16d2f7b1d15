"""The `digit-lab` command."""

import json
import os
import re
import socket
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

from harness.driving import ROOT
from harness.photos import written
from harness.samples import with_marks
from mnist_core import predict
from mnist_core.cli import main
from mnist_core.cli.predicting import in_words
from mnist_core.cli.training import RESULT_KEYS
from mnist_core.data.built_in import mnist
from mnist_core.lab.desk import Desk
from mnist_core.lab.home import claim
from mnist_core.lab.inbox import take_deliveries
from mnist_core.lab.limits import Limits
from mnist_core.reading.reader import Reading, Sign
from mnist_core.training.framework import keras
from recipes.styles import STYLES, write

TINY = "--epochs 1 --train-images 300 --hidden 8"


@pytest.fixture
def folder(tmp_path, monkeypatch, random):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DIGIT_LAB_HOME", str(tmp_path / "home"))
    Image.fromarray(255 - written("7", random)).save("seven.png")
    Image.fromarray(255 - written("20/27", random)).save("homework.jpg")
    Image.new("L", (50, 50), 255).save("blank.png")
    return tmp_path


@pytest.fixture
def shapes(folder):
    for label, name in enumerate(["ring", "stick"]):
        (folder / "shapes" / name).mkdir(parents=True)
        for index, image in enumerate(mnist().train.images[mnist().train.labels == label][:12]):
            Image.fromarray(image).save(folder / "shapes" / name / f"{index}.png")


def in_new_process(words, *options, **variables):
    command = [sys.executable, *options, "-m", "mnist_core", *words.split()]
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | variables
    return subprocess.run(command, env=environment, capture_output=True, text=True, check=True)


def test_train_prints_json_and_no_noise_and_its_model_predicts(folder, capsys):
    done = in_new_process("train --preset small --epochs 1 --hidden 64 --out model.keras --json")
    result = json.loads(done.stdout)
    assert tuple(result) == RESULT_KEYS
    assert (result["parameters"], list(result["history"])) == (50_890, ["loss", "accuracy"])
    assert 0.9 < result["test_accuracy"] < 1
    assert all(line.startswith("Training") for line in done.stderr.splitlines() if line.strip())
    assert main(["predict", "seven.png", "--model", "model.keras"]) == 0
    assert capsys.readouterr().out == "seven.png: 7\n"


def test_a_model_of_your_own_classes_answers_with_their_names(shapes, capsys):
    assert main(["train", "--data", "shapes", "--copies", "20", "--out", "shapes.keras"]) == 0
    assert "too few to trust" in capsys.readouterr().out
    assert main(["predict", "shapes/stick/0.png", "--model", "shapes.keras"]) == 0
    assert capsys.readouterr().out == "shapes/stick/0.png: stick\n"


@pytest.mark.parametrize("data", ["mnist", "shapes"])
def test_a_kept_run_reaches_the_page_with_its_data(lab, folder, shapes, capsys, data):
    assert main(f"train {TINY} --data {data} --copies 1 --keep --json".split()) == 0
    desk = Desk(folder / "home/people/owner", lab.trainings, Limits())
    take_deliveries(folder / "home", desk)
    [run] = desk.store.runs()
    assert run.record.history == json.loads(capsys.readouterr().out)["history"]
    assert data in desk.datasets.names()
    assert desk.wait(desk.train_more(run.id, run.record.settings).id).record.status == "finished"
    assert not list(folder.glob("home/inbox/*"))


def test_sweep_prints_every_run_as_json(capsys):
    assert main(f"sweep learning-rate 0.001 0.01 --seeds 2 {TINY} --json".split()) == 0
    runs = json.loads(capsys.readouterr().out)["runs"]
    tried = [(run["value"], run["seed"]) for run in runs]
    assert tried == [(0.001, 0), (0.01, 0), (0.001, 1), (0.01, 1)]
    assert len({run["val_accuracy"] for run in runs}) == 4


def test_a_sweep_fails_only_if_every_run_diverges(capsys):
    flags = "--optimizer sgd --divide-by-255 off --epochs 1 --train-images 1000"
    assert main(f"sweep learning-rate 5 10 {flags}".split()) == 1
    assert main(f"sweep learning-rate 0.00001 10 {flags}".split()) == 0
    assert main(f"sweep epochs 1 2 {flags}".split()) == 1
    assert "epochs is being swept" in capsys.readouterr().err


def test_one_bad_file_does_not_stop_the_rest(folder, capsys):
    assert main(["predict", "missing.png", "homework.jpg", "blank.png", "--json"]) == 1
    missing, homework, blank = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(missing) == ["file", "error"]
    assert homework["text"] == "20\n27"
    sums = [sum(digit["probabilities"]) for digit in homework["digits"]]
    assert sums == pytest.approx([1] * 4, abs=1e-4)
    assert blank == {
        "file": "blank.png",
        "text": "",
        "numbers": [],
        "digits": [],
        "signs": [],
        "has_unread_writing": False,
    }


def test_predict_shows_signs_and_warns_of_unread_writing(folder, capsys, random):
    ink = np.pad(
        with_marks("-2.5", lambda d: write(STYLES[int(d)][0], random), random), ((0, 150), (0, 0))
    )
    ink[300:, 100:][:48, :114] = written("384", random, 30, 3)
    Image.fromarray(255 - ink[:, :600]).save("note.png")
    assert main(["predict", "note.png"]) == main(["predict", "note.png", "--json"]) == 0
    words, line = capsys.readouterr().out.splitlines()
    assert words == "note.png: -2.5 (some small or pale writing was left unread)"
    minus, point = json.loads(line)["signs"]
    assert minus | {"box": 0} == {"label": "-", "box": 0, "sure": True, "row": 0, "before": 0}
    assert (point["label"], point["before"]) == (".", 1)
    assert json.loads(line)["has_unread_writing"] is True


def test_predict_says_which_digits_and_signs_it_doubts(folder):
    two, zero, *rest = predict("homework.jpg").digits
    digits = (replace(two, sure=False), replace(zero, prefix=" -"), *rest)
    reading = Reading(digits, (Sign("-", (0, 0, 1, 1), sure=False, row=0, before=1),))
    assert in_words(reading) == "2 -0 / 27 (not sure: [2] [-]0 / 27)"


def test_predict_reads_the_pictures_in_a_folder(folder, capsys):
    (folder / "notes.txt").write_text("Not a picture.")
    assert main(["predict", "."]) == 0
    lines = ["blank.png: no digit found", "homework.jpg: 20 / 27", "seven.png: 7"]
    assert capsys.readouterr().out.splitlines() == lines


@pytest.mark.parametrize(
    ("words", "shown"), [("train --help", "--learning-rate"), ("predict blank.png", "no digit")]
)
def test_help_and_predict_need_neither_tensorflow_nor_unicode(folder, words, shown):
    done = in_new_process(words, "-X", "importtime", PYTHONIOENCODING="ascii")
    assert shown in done.stdout
    assert not re.search(r"\| +(tensorflow|keras|streamlit)\b", done.stderr)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train --dropout 20", "For 20%, use 0.2"),
        ("train --preset huge", "one of classic"),
        ("train --out model.h5", "must end in .keras"),
        ("train --out nowhere/model.keras", "does not exist"),
        ("sweep epoch 1 2", "Did you mean epochs?"),
        ("predict seven.png --model missing.keras", "no model file"),
        ("predict seven.png --model text.keras", "not a Keras model"),
        ("predict seven.png --model other.keras", "must take 28×28"),
        ("serve --port 70000", "between 1 and 65535"),
    ],
)
def test_mistakes_get_a_message(folder, capsys, words, message):
    (folder / "text.keras").write_text("hello")
    keras.Sequential([keras.Input((5,)), keras.layers.Dense(10)]).save("other.keras")
    assert main(words.split()) == 1
    assert message in capsys.readouterr().err


def test_a_taken_port_or_data_folder_gets_a_message(folder, capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert main(["serve", "--port", str(taken.getsockname()[1])]) == 1
    assert "already in use" in capsys.readouterr().err
    with claim(folder / "home"):
        assert main(["serve"]) == 1
    assert "already running" in capsys.readouterr().err
