"""The installed package, the example, and the examples in the docs."""

import os
import re
import shlex
import shutil
import subprocess
import sys

from PIL import Image
from playwright.sync_api import expect

from harness.driving import ROOT, Server, answer, draw, is_running, wait_until
from harness.photos import written
from mnist_core.cli import main
from mnist_core.settings.settings import RULES
from mnist_core.ui.assets import asset
from mnist_core.ui.shell.sidebar import ALWAYS_SHOWN, GROUPS


def examples(language):
    pages = [ROOT / "README.md", ROOT / "docs/reference.md"]
    blocks = (
        re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.S) for page in pages
    )
    return [code for block in blocks for code in block]


def test_the_docs_examples_run(tmp_path, monkeypatch, random):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DIGIT_LAB_HOME", str(tmp_path / "home"))
    Image.fromarray(255 - written("7", random)).save("seven.png")
    Image.fromarray(255 - written("20/27", random)).save("homework.jpg")
    pattern = r"^digit-lab ((?:train|sweep|predict) [^#\n]*)"
    commands = re.findall(pattern, "".join(examples("sh")), re.M)
    assert commands and examples("python")
    for command in commands:
        assert main(shlex.split(command)) == 0, command
    for code in examples("python"):
        exec(code, {})


def test_the_plain_keras_example_learns_and_reads_its_drawing():
    command = [sys.executable, ROOT / "examples/mnist_keras.py"]
    output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert float(re.search(r"Test accuracy: ([\d.]+)", output)[1]) > 95
    assert "The drawing is a 7" in output


def test_every_setting_is_in_the_reference_and_in_the_sidebar():
    reference = (ROOT / "docs/reference.md").read_text("utf-8")
    assert [name for name in RULES if f"| `{name}` |" not in reference] == []
    grouped = [name for names in GROUPS.values() for name in names]
    assert sorted(["data", *ALWAYS_SHOWN, *grouped]) == sorted(RULES)


def test_both_ways_of_starting_have_the_same_config():
    assert (ROOT / ".streamlit/config.toml").read_text() == asset("shell/config.toml")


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
    command, env = [site / "bin" / "digit-lab", "serve", "--port"], {"PYTHONPATH": str(site)}
    with Server(tmp_path / "home", command=command, cwd=tmp_path, env=env) as server:
        page = visit(server.url)
        draw(page, 7)
        expect(answer(page)).to_have_text("7")
        [worker] = server.workers()
        assert worker.environ()["PYTHONPATH"].split(os.pathsep)[0] == str(site)
    wait_until(lambda: not is_running(worker), 5)
