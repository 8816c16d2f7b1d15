"""Training time against stock Keras, on the same network. Every timing has a fresh process."""

import argparse
import json
import subprocess
import sys
from statistics import median
from typing import Any

from benchmarks.report import heading, row
from mnist_core import PRESETS, Settings

TUNED = [{"steps_per_execution": 100, "jit_compile": jit} for jit in (False, True)]


def last_line(*words: object) -> Any:
    command = [sys.executable, "-m", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return json.loads(done.stdout.splitlines()[-1])


def plain_fit(settings: Settings, repeats: int = 1, **options: Any) -> float:
    words = "benchmarks.plain_fit", json.dumps(vars(settings)), json.dumps(options)
    return median(last_line(*words) for _ in range(repeats))


def against(seconds: float, ours: float) -> str:
    return f"{seconds:.1f} s ({seconds / ours:.1f}×)"


def main(presets: list[str], repeats: int) -> None:
    heading("Training", "Case", "Test accuracy", "Digit Lab", "Plain `fit`", "Best stock settings")
    for name in presets:
        results = [
            last_line("mnist_core", "train", "--json", "--preset", name) for _ in range(repeats)
        ]
        ours, plain = (
            median(each["train_seconds"] for each in results),
            plain_fit(PRESETS[name], repeats),
        )
        best = ""
        if PRESETS[name].network == "dense":
            best = against(min(plain_fit(PRESETS[name], repeats, **each) for each in TUNED), ours)
        row(
            f"`{name}`",
            f"{results[0]['test_accuracy']:.2%}",
            f"{ours:.1f} s",
            against(plain, ours),
            best,
        )
        if name == "dropout":
            sweep = last_line(
                "mnist_core", "sweep", "dropout", 0, 0.2, 0.5, "--seeds", 3, "--json"
            )["seconds"]
            row("A sweep of 9 of those", "", f"{sweep:.1f} s", against(9 * plain, sweep), "")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=["dropout", "classic", "convnet", "textbook"])
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    main(arguments.presets, arguments.repeats)
