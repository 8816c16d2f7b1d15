"""This version's command against an earlier release's, which is checked out in another folder."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.report import heading, row
from harness.driving import ROOT
from harness.photos import photograph, written

TRAININGS = (
    "--preset dropout",
    "--preset deep",
    "--preset convnet",
    "--epochs 3 --optimizer rmsprop",
    "--epochs 3 --hidden 512,512",
    "--epochs 3 --batch-size 8",
    "--epochs 3 --batch-size 1024",
    "--epochs 10 --train-images 500",
)


def digit_lab(checkout: Path, *words: object) -> str:
    command = [sys.executable, "-m", "mnist_core", *map(str, words)]
    return subprocess.run(command, cwd=checkout, capture_output=True, text=True, check=True).stdout


def training_seconds(checkout: Path, flags: str) -> float:
    return json.loads(digit_lab(checkout, "train", "--json", *flags.split()))["train_seconds"]


def reading_seconds(checkout: Path, paths: list[Path]) -> float:
    began = time.perf_counter()
    digit_lab(checkout, "predict", *paths)
    return time.perf_counter() - began


def pictures(folder: Path) -> dict[str, list[Path]]:
    random = np.random.default_rng(3)
    for number in range(20):
        Image.fromarray(255 - written(str(number % 10), random)).save(folder / f"{number}.png")
    photo = Image.fromarray(photograph(written("2027/365", random), "shadow", random))
    photo.resize((4000, 3000)).save(folder / "photo.jpg")
    drawings = sorted(folder.glob("*.png"))
    return {"a drawing": drawings[:1], "20 drawings": drawings, "a photo": [folder / "photo.jpg"]}


def main(earlier: Path, folder: Path) -> None:
    def compare(case: str, ours: float, theirs: float) -> None:
        row(case, f"{ours:.1f} s", f"{theirs:.1f} s ({theirs / ours:.1f}×)")

    heading("Against an earlier release", "Command", "Now", "Then")
    for flags in TRAININGS:
        compare(f"`train {flags}`", *(training_seconds(each, flags) for each in (ROOT, earlier)))
    for name, paths in pictures(folder).items():
        compare(f"`predict` {name}", *(reading_seconds(each, paths) for each in (ROOT, earlier)))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("checkout", type=Path)
    with tempfile.TemporaryDirectory() as temporary:
        main(parser.parse_args().checkout, Path(temporary))
