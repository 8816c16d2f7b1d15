"""The sentence under the curves for many varied runs, beside the figures that it speaks of."""

import itertools
from collections.abc import Iterator
from typing import Any

import mnist_core
from benchmarks.report import heading, row
from mnist_core.teaching.diagnosis import diagnose

SIZES = ((20, 10), (500, 40), (1_000, 1), (2_000, 15), (10_000, 3))  # Images, and epochs.
CHANGES: tuple[dict[str, Any], ...] = (
    {},
    {"dropout": 0},
    {"dropout": 0, "validation_split": 0},
    {"dropout": 0.9, "batch_size": 8},
    {"learning_rate": 1e-6, "activation": "sigmoid"},
    {"learning_rate": 0.05},
    {"learning_rate": 2},
    {"optimizer": "sgd", "learning_rate": 0.01},
    {"wrong_labels": 0.4, "dropout": 0},
    {"hidden": ()},
    {"divide_by_255": False},
    {"shift": 2, "schedule": "cosine", "learning_rate": 0.005},
    {"early_stopping": 2, "learning_rate": 0.01},
)


def cases() -> Iterator[dict[str, Any]]:
    for seed, ((images, epochs), changes) in enumerate(itertools.product(SIZES, CHANGES)):
        yield {
            "train_images": images,
            "epochs": epochs,
            "validation_split": 0.03,
            "seed": seed,
        } | changes


def main() -> None:
    heading("Sentences", "Run", "Training loss", "Validation loss", "Sentence")
    for case in cases():
        name = " ".join(f"{key}={value}" for key, value in case.items() if key != "seed")
        try:
            record = mnist_core.train(**case).record
        except mnist_core.DigitLabError as problem:
            row(name, "", "", problem)
            continue
        losses = (record.history.get(key, []) for key in ("loss", "val_loss"))
        shown = (
            " ".join(f"{value:.2f}" for value in each[::-1][:: len(each) // 6 + 1][::-1])
            for each in losses
        )
        row(name, *shown, diagnose(record).sentence)


if __name__ == "__main__":
    main()
