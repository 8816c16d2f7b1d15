"""Training time against stock Keras. Every timing is made in a fresh process."""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.report import heading, row
from mnist_core import PRESETS, Lab, Settings
from mnist_core.settings.settings import RULES

REPEATS = 3
EXAMPLE_CONVNET = Settings(network="convnet", batch_size=128)
EXAMPLE_CONVNET_FILE = Path("build/example-convnet.keras")
VARIATIONS: list[dict[str, Any]] = [
    {"optimizer": "sgd"},
    {"optimizer": "rmsprop"},
    {"activation": "tanh"},
    {"activation": "sigmoid"},
    {"hidden": ()},
    {"hidden": (512, 512)},
    {"hidden": (1024, 1024), "batch_size": 1024},
    {"batch_size": 8},
    {"batch_size": 256},
    {"batch_size": 1024},
    {"train_images": 500, "epochs": 10},
]


def last_line(*words: object) -> Any:
    done = subprocess.run(
        [sys.executable, "-m", *map(str, words)], capture_output=True, text=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def plain_fit(settings: Settings, *save_as: Path, **options: Any) -> float:
    return last_line(
        "benchmarks.plain_fit", json.dumps(vars(settings)), json.dumps(options), *save_as
    )


def ours(settings: Settings) -> dict[str, Any]:
    flags = (
        f"--{name.replace('_', '-')}={RULES[name].write(value)}"
        for name, value in vars(settings).items()
    )
    return last_line("mnist_core", "train", "--json", *flags)


def our_seconds(settings: Settings) -> float:
    return median(ours(settings)["train_seconds"] for _ in range(REPEATS))


def presets() -> None:
    heading(
        "Dense presets",
        "Preset",
        "Digit Lab",
        "Plain `fit`",
        "`steps_per_execution=100`",
        "The same with `jit_compile`",
    )
    stock = [{}, *({"steps_per_execution": 100, "jit_compile": jit} for jit in (False, True))]
    for name in ("classic", "dropout"):
        fast = our_seconds(PRESETS[name])
        slow = [median(plain_fit(PRESETS[name], **each) for _ in range(REPEATS)) for each in stock]
        row(f"`{name}`", f"{fast:.2f} s", *(f"{each:.1f} s ({each / fast:.1f}×)" for each in slow))
    heading("Accuracy", "Preset", "Test accuracy", "Time")
    for name in ("classic", "dropout", "small", "deep"):
        result = ours(PRESETS[name])
        row(f"`{name}`", f"{result['test_accuracy']:.2%}", f"{result['train_seconds']:.1f} s")


def convnet() -> None:
    heading("Convnet", "Test accuracy on seeds 0 to 4", "Digit Lab", "Keras example, 10 epochs")
    results = [ours(PRESETS["convnet"].changed(seed=seed)) for seed in range(5)]
    fast = median(result["train_seconds"] for result in results)
    EXAMPLE_CONVNET_FILE.parent.mkdir(exist_ok=True)
    slow = median(plain_fit(EXAMPLE_CONVNET, EXAMPLE_CONVNET_FILE) for _ in range(REPEATS))
    accuracies = ", ".join(f"{result['test_accuracy']:.2%}" for result in results)
    row(accuracies, f"{fast:.2f} s", f"{slow:.1f} s ({slow / fast:.1f}×)")


def variations() -> None:
    heading("Other settings", "`dropout` for 3 epochs, with", "Digit Lab", "Plain `fit`")
    for changes in VARIATIONS:
        settings = Settings(epochs=3).changed(**changes)
        fast, slow = ours(settings)["train_seconds"], plain_fit(settings)
        row(
            ", ".join(map(settings.describe, changes)),
            f"{fast:.2f} s",
            f"{slow:.1f} s ({slow / fast:.1f}×)",
        )


def overheads() -> None:
    heading("Overheads on the default run", "Case", "Time", "Against the API")
    plain = our_seconds(Settings())
    augmented = our_seconds(Settings(shift=2, rotation=15, scale=0.1))
    row("API or command", f"{plain:.2f} s", "")
    row("With shift, rotation and scale", f"{augmented:.2f} s", f"{augmented / plain:.2f}×")
    with tempfile.TemporaryDirectory() as home, Lab(home) as lab:
        desk = lab.desk()
        stored = median(desk.wait(desk.train(Settings()).id).record.seconds for _ in range(REPEATS))
    row("In a worker, with snapshots stored", f"{stored:.2f} s", f"{stored / plain:.2f}×")
    floor = matrix_products(Settings()) * Settings().epochs
    row("Floor: only the matrix products, on one thread", f"{floor:.2f} s", f"{floor / plain:.2f}×")


def matrix_products(settings: Settings) -> float:
    """Seconds an epoch for the forward product and both backward products of every layer."""
    from mnist_core.training.framework import tf

    widths = [784, *settings.hidden, 10]
    signals = [tf.Variable(tf.random.normal((settings.batch_size, width))) for width in widths]
    kernels = [tf.Variable(tf.random.normal(shape)) for shape in pairwise(widths)]

    def step(index: tf.Tensor, total: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        for before, kernel, after in zip(signals, kernels, signals[1:], strict=False):
            total += (before @ kernel)[0, 0] + tf.matmul(before, after, transpose_a=True)[0, 0]
            if before is not signals[0]:
                total += tf.matmul(after, kernel, transpose_b=True)[0, 0]
        return index + 1, total

    steps = settings.batches_per_epoch
    epoch = tf.function(
        lambda: tf.while_loop(lambda i, _: i < steps, step, (0, 0.0)), autograph=False
    )
    times = []
    with tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR"):
        for _ in range(5):
            began = time.perf_counter()
            epoch()[1].numpy()
            times.append(time.perf_counter() - began)
    return median(times)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (presets, convnet, variations, overheads)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    for name in [only] if only else parts:
        parts[name]()
