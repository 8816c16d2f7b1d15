"""The starter model's second stage: learn to doubt letters, faces and doodles.

On real digits it is taught the first stage's own answers, so that it forgets nothing. No test
image is read here.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import cv2
import keras
import numpy as np
from numpy.random import Generator

from mnist_core.data.built_in import DIGITS, mnist
from mnist_core.data.dataset import Examples, joined
from mnist_core.images.pixels import IMAGE_SHAPE, Pixels
from mnist_core.network.layers import AS_ONE_CHANNEL
from mnist_core.network.network import STARTER_FILE, Network, load_network
from mnist_core.reading.reader import SURE
from recipes import symbols
from recipes.starter import corpus
from recipes.starter.calibration import save_calibrated, targets
from recipes.starter.corpus import NO_DIGIT
from recipes.starter.first_stage import CONVOLUTIONS, VALIDATION_SIZE
from recipes.strokes import HELD_OUT_WRITERS, distort, read_pendigits
from recipes.styles import ALL_STYLES, SLASHED_ZEROS, write

BATCH_SIZE = 64
BATCHES_PER_EPOCH = 500


def build(first: Network, steps: int) -> keras.Model:
    layers = [keras.Input(IMAGE_SHAPE), keras.layers.Reshape(AS_ONE_CHANNEL.target_shape)]
    for conv in CONVOLUTIONS:
        layers.append(
            keras.layers.Conv2D(
                conv.filters, conv.kernel_size, conv.strides, "same", activation="relu"
            )
        )
    model = keras.Sequential([*layers, keras.layers.Flatten(), keras.layers.Dense(DIGITS)])
    model.set_weights(first.weights)
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - 100, warmup_target=0.0003, warmup_steps=100
    )
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    model.compile(keras.optimizers.Adam(rate), loss, jit_compile=False)
    return model


def drawn_symbols(count: int, random: Generator) -> Iterator[tuple[Pixels, int]]:
    kinds = [symbols.letter] * 6 + [symbols.face, symbols.sign]
    for _ in range(count):
        strokes = kinds[random.integers(len(kinds))](random)
        yield corpus.with_any_pen(distort(strokes, random), random), NO_DIGIT


def collected_symbols(folder: Path) -> Examples:
    doodles = [cv2.resize(image, None, fx=4, fy=4) for image in symbols.doodles(folder)[::2]]
    inks = symbols.omniglot(folder) + symbols.omniglot(folder, ("Latin",)) * 4 + doodles
    return corpus.framed((ink, NO_DIGIT) for ink in inks)


def slashed_zeros(count: int, random: Generator) -> Iterator[tuple[Pixels, int]]:
    for style in random.choice(SLASHED_ZEROS, count):
        yield corpus.with_any_pen(distort(write(style, random), random), random), 0


def doubted(network: Network, examples: Examples) -> float:
    return float(np.mean(network.probabilities(examples.images).max(axis=1) <= SURE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pendigits/ and symbols/")
    parser.add_argument("first", type=Path, help="the file that the first stage wrote")
    parser.add_argument("--epochs", type=int, default=4)
    parser.add_argument("--out", type=Path, default=STARTER_FILE)
    arguments = parser.parse_args()
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)

    everyone = read_pendigits(arguments.data / "pendigits/pendigits-orig.tra")
    pen = [digit for digit in everyone if digit.writer not in HELD_OUT_WRITERS]
    unseen = [digit for digit in everyone if digit.writer in HELD_OUT_WRITERS]
    # Each pool, its share of an epoch, and how far its targets are the first stage's answers.
    # A little of them on a non-digit keeps the order of the guesses, and lowers only their odds.
    shares = [
        (mnist().train[:-VALIDATION_SIZE], 0.52, 0.9),
        (corpus.framed(corpus.pen_digits(pen * 2, random)), 0.17, 0.7),
        (corpus.framed(corpus.styled_digits(8_000, random, ALL_STYLES)), 0.10, 0.2),
        (corpus.framed(slashed_zeros(1_000, random)), 0.015, 0),
        (corpus.framed(corpus.no_digits(3_000, pen, random)), 0.035, 0),
        (corpus.framed(drawn_symbols(8_000, random)), 0.10, 0.15),
        (collected_symbols(arguments.data / "symbols"), 0.06, 0.15),
    ]
    unseen_scans = mnist().held_out(VALIDATION_SIZE)
    unseen_pen = corpus.framed((corpus.with_any_pen(d.strokes, random), d.label) for d in unseen)
    unseen_symbols = corpus.framed(drawn_symbols(200, random))

    first = load_network(arguments.first)
    model = build(first, arguments.epochs * BATCHES_PER_EPOCH)
    size = BATCH_SIZE * BATCHES_PER_EPOCH
    for _ in range(arguments.epochs):
        parts = [pool[random.permutation(len(pool))[: round(size * s)]] for pool, s, _ in shares]
        mix = joined(*parts)
        trust = np.repeat([[trust] for *_, trust in shares], [len(part) for part in parts], axis=0)
        images = corpus.bent(mix.images, random)
        images[::3] = mix.images[::3]
        wanted = trust * first.probabilities(images) + (1 - trust) * targets(mix)
        model.fit(images / np.float32(255), wanted, batch_size=BATCH_SIZE, verbose=2)

    second = replace(first, weights=tuple(model.get_weights()))
    save_calibrated(second, joined(unseen_scans, unseen_pen, unseen_symbols), arguments.out)
    for name, network in (("First stage", first), ("Second stage", load_network(arguments.out))):
        print(
            f"{name}: MNIST validation {network.accuracy(unseen_scans):.2%}, "
            f"held-out writers {network.accuracy(unseen_pen):.2%}; doubts "
            f"{doubted(network, unseen_pen):.1%} of their digits and "
            f"{doubted(network, unseen_symbols):.1%} of new symbols"
        )


if __name__ == "__main__":
    main()
