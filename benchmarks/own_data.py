"""How well networks that people train read real drawings. Never tune on these test figures."""

import argparse
import zipfile
from collections import defaultdict
from pathlib import Path
from statistics import mean

import numpy as np

import mnist_core
from benchmarks.report import heading, row
from harness.samples import on_canvas
from mnist_core.data.dataset import Examples
from mnist_core.data.loading import import_files
from mnist_core.images.framing import to_mnist
from recipes.strokes import read_pendigits

CHARACTERS, DRAWINGS, TRIALS, SEEDS = 5, 10, 20, 3


def many_hands(folder: Path) -> None:
    digits = read_pendigits(folder / "pendigits/pendigits-orig.tes")
    random = np.random.default_rng(0)
    images = np.stack([to_mnist(on_canvas(digit, random)) for digit in digits])
    pen = Examples(images, np.array([digit.label for digit in digits], np.uint8))
    heading(
        f"Pen digits, mean of {SEEDS} seeds", "Preset", "Data", "Pen test set", "MNIST test set"
    )
    for preset in ("dropout", "convnet"):
        for data in ("mnist", "many-hands"):
            results = [mnist_core.train(preset, data=data, seed=seed) for seed in range(SEEDS)]
            on_pen = [result.network.accuracy(pen) for result in results]
            on_mnist = mean(result.test_accuracy for result in results)
            spread = f"{mean(on_pen):.2%} ({min(on_pen):.2%} to {max(on_pen):.2%})"
            row(f"`{preset}`", f"`{data}`", spread, f"{on_mnist:.2%}")


def own_symbols(folder: Path) -> None:
    """Each character was drawn by 20 people. Ten are imported, and the others are the test."""
    characters = defaultdict(list)
    with zipfile.ZipFile(folder / "symbols/omniglot-5-alphabets.zip") as archive:
        for name in sorted(each for each in archive.namelist() if each.endswith(".png")):
            characters[name.rpartition("/")[0]].append(archive.read(name))
    random, drawings = np.random.default_rng(0), list(characters.values())
    accuracies, seconds = [], []
    for _ in range(TRIALS):
        chosen = [
            drawings[index] for index in random.choice(len(drawings), CHARACTERS, replace=False)
        ]
        files = {
            f"{label}/{number}.png": content
            for label, own in enumerate(chosen)
            for number, content in enumerate(own[:DRAWINGS])
        }
        result = mnist_core.train(data=import_files(files))
        network = mnist_core.load_model(result)
        hits = [
            mnist_core.predict(content, network).text == str(label)
            for label, own in enumerate(chosen)
            for content in own[DRAWINGS:]
        ]
        accuracies.append(mean(hits))
        seconds.append(result.train_seconds)
    heading(
        f"{CHARACTERS} Omniglot characters, {DRAWINGS} drawings each", "Trials", "Accuracy", "Time"
    )
    row(TRIALS, f"{mean(accuracies):.1%}", f"{mean(seconds):.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (many_hands, own_symbols)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pendigits/ and symbols/")
    parser.add_argument("--only", choices=parts)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else parts:
        parts[name](arguments.data)
