"""The command, the installed package, and the docs' examples."""

import json
import os
import re
import shlex
import shutil
import socket
import subprocess
import sys

import pytest
from PIL import Image
from playwright.sync_api import expect

from harness.driving import ROOT, Server, answer, button, draw, is_running, wait_until
from harness.photos import written
from mnist_core import Lab
from mnist_core.cli import main
from mnist_core.settings.settings import RULES
from mnist_core.training.framework import keras
from mnist_core.ui.server.launch import CONFIG_FILE


@pytest.fixture
def folder(tmp_path, monkeypatch, random):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DIGIT_LAB_HOME", str(tmp_path / "home"))
    Image.fromarray(255 - written("7", random)).save("seven.png")
    Image.fromarray(255 - written("20/27", random)).save("homework.jpg")
    Image.new("L", (50, 50), 255).save("blank.png")
    return tmp_path


def test_train_prints_json_and_no_noise_and_its_model_predicts(folder, capsys):
    words = [
        "train",
        "--preset",
        "small",
        "--epochs",
        "1",
        "--hidden",
        "64",
        "--out",
        "model.keras",
        "--json",
    ]
    done = subprocess.run(
        [sys.executable, "-m", "mnist_core", *words], capture_output=True, text=True, check=True
    )
    result = json.loads(done.stdout)
    assert list(result) == ["parameters", "test_accuracy", "test_loss", "history", "train_seconds"]
    assert (result["parameters"], list(result["history"])) == (50_890, ["loss", "accuracy"])
    assert 0.9 < result["test_accuracy"] < 1
    assert all(line.startswith("Training") for line in done.stderr.splitlines() if line.strip())
    assert main(["predict", "seven.png", "--model", "model.keras"]) == 0
    assert capsys.readouterr().out == "seven.png: 7\n"


def test_one_bad_file_does_not_stop_the_rest(folder, capsys):
    assert main(["predict", "missing.png", "homework.jpg", "blank.png", "--json"]) == 1
    missing, homework, blank = map(json.loads, capsys.readouterr().out.splitlines())
    assert list(missing) == ["file", "error"]
    assert homework["text"] == "20\n27"
    assert [sum(digit["probabilities"]) for digit in homework["digits"]] == pytest.approx(
        [1] * 4, abs=1e-4
    )
    assert blank == {"file": "blank.png", "text": "", "digits": []}


def test_help_and_predict_do_not_load_tensorflow(folder):
    for words, shown in (
        (["train", "--help"], "--learning-rate"),
        (["predict", "blank.png"], "no digit found"),
    ):
        command = [sys.executable, "-X", "importtime", "-m", "mnist_core", *words]
        done = subprocess.run(command, capture_output=True, text=True, check=True)
        assert shown in done.stdout
        assert not re.search(r"\| +(tensorflow|keras|streamlit)\b", done.stderr)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("train --dropout 20", "For 20%, use 0.2"),
        ("train --preset huge", "one of classic"),
        ("train --out model.h5", "must end in .keras"),
        ("train --out nowhere/model.keras", "does not exist"),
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
    with Lab():
        assert main(["serve"]) == 1
    assert "already running" in capsys.readouterr().err


def test_both_ways_of_starting_have_the_same_config():
    assert (ROOT / ".streamlit/config.toml").read_text() == CONFIG_FILE.read_text()


def test_the_wheel_runs_outside_the_checkout(tmp_path, visit):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "mnist_core", source / "mnist_core")
    for name in ("pyproject.toml", "requirements.txt", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    install = [
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--no-index",
        "--no-build-isolation",
        "--target",
    ]
    subprocess.run([sys.executable, *install, site, source], check=True, capture_output=True)
    command = [site / "bin" / "digit-lab", "serve", "--port"]
    with Server(
        tmp_path / "home", command=command, cwd=tmp_path, env={"PYTHONPATH": str(site)}
    ) as server:
        page = visit(server.url)
        draw(page, 7)
        expect(answer(page)).to_have_text("7")
        expect(button(page, "Train")).to_have_css("background-color", "rgb(37, 99, 208)")
        [worker] = server.workers()
        assert worker.environ()["PYTHONPATH"].split(os.pathsep)[0] == str(site)
    wait_until(lambda: not is_running(worker), 5)


def examples(language):
    pages = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
    return [
        code
        for page in pages
        for code in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S)
    ]


def test_the_docs_examples_run(folder):
    commands = re.findall(r"^digit-lab ((?:train|predict) [^#\n]*)", "".join(examples("sh")), re.M)
    assert commands and examples("python")
    for command in commands:
        assert main(shlex.split(command)) == 0, command
    for code in examples("python"):
        exec(code, {})


def test_the_reference_lists_every_setting():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in RULES if f"| `{name}` |" not in reference] == []
