"""The starter model's second stage: learn to doubt letters, faces and doodles.

Training the whole network again would also change its answers on close calls. So the first stage
is kept as it is, and new filters beside its last convolution learn to ask two questions: is this no
digit, and is it a slashed zero? No test image is read here.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import cv2
import keras
import numpy as np
from numpy.random import Generator

from mnist_core.data.built_in import DIGITS, mnist
from mnist_core.data.dataset import Examples, joined
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.layers import Dense, Flatten
from mnist_core.network.network import STARTER_FILE, Network, in_parts, load_network
from mnist_core.reading.reader import SURE
from recipes import symbols
from recipes.starter import corpus
from recipes.starter.calibration import save_calibrated
from recipes.starter.corpus import NO_DIGIT
from recipes.starter.first_stage import CONVOLUTIONS, VALIDATION_SIZE
from recipes.strokes import HELD_OUT_WRITERS, PenDigit, distort, read_pendigits
from recipes.styles import ALL_STYLES, SLASHED_ZEROS, write

NEW_FILTERS = 96
BATCH_SIZE = 128
EPOCHS = 4
FLATTENING = 0.15  # The slope of a score below zero.
ZERO_BOOST = 3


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


def lesson(data: Path, pen: list[PenDigit], random: Generator) -> tuple[Pixels, Floats]:
    """Images, each as it is and bent, and the answers to the two questions."""
    scans = mnist().train[:-VALIDATION_SIZE]
    pools = [
        (scans[::6], (0, 0)),
        (corpus.framed(zip(scans.images[1::20], scans.labels[1::20], strict=True)), (0, 0)),
        (corpus.framed(corpus.pen_digits(pen, random)), (0, 0)),
        (corpus.framed(corpus.styled_digits(4_000, random, ALL_STYLES)), (0, 0)),
        (corpus.framed(corpus.no_digits(2_000, pen, random)), (1, 0)),
        (corpus.framed(drawn_symbols(6_000, random)), (1, 0)),
        (collected_symbols(data / "symbols")[::2], (1, 0)),
        (corpus.framed(slashed_zeros(800, random)), (0, 1)),
    ]
    images = np.concatenate([pool.images for pool, _ in pools])
    answers = np.concatenate([np.full((len(pool), 2), answer, "f") for pool, answer in pools])
    return np.concatenate([images, corpus.bent(images, random)]), np.tile(answers, (2, 1))


def trained_questions(first: Network, images: Pixels, answers: Floats) -> list[Floats]:
    """The weights of the new filters, and of a dense layer with a logit for each question."""
    conv = CONVOLUTIONS[-1]
    before = first.layers.index(conv) - 1
    parts = (next(islice(first.activations(part), before, None)) for part in in_parts(images))
    features = np.concatenate([part.astype(np.float16) for part in parts])
    model = keras.Sequential(
        [
            keras.Input(features.shape[1:]),
            keras.layers.Conv2D(
                NEW_FILTERS, conv.kernel_size, conv.strides, "same", activation="relu"
            ),
            keras.layers.Flatten(),
            keras.layers.Dropout(0.2),
            keras.layers.Dense(2),
        ]
    )
    steps = EPOCHS * len(images) // BATCH_SIZE
    rate = keras.optimizers.schedules.CosineDecay(0.0, steps, warmup_target=0.003, warmup_steps=50)
    loss = keras.losses.BinaryCrossentropy(from_logits=True)
    model.compile(keras.optimizers.AdamW(rate, weight_decay=0.05), loss, jit_compile=False)
    model.fit(features, answers, BATCH_SIZE, EPOCHS, verbose=2)
    return model.get_weights()


def with_doubt(first: Network, questions: list[Floats]) -> Network:
    """One network that subtracts the doubt from all ten scores, and flattens those below zero.

    That keeps their order, so doubt changes how sure the model is and never what it answers.
    """
    *frozen, filters, filter_bias, kernel, bias = first.weights
    new_filters, new_filter_bias, new_kernel, new_bias = questions
    conv = replace(CONVOLUTIONS[-1], filters=len(filter_bias) + NEW_FILTERS)

    # The hidden units are each score's part above zero, its part below zero, and the slashed zero.
    from_scores = np.hstack([np.eye(DIGITS), -np.eye(DIGITS), np.zeros((DIGITS, 1))])
    from_questions = np.array([[-1] * DIGITS + [1] * DIGITS + [0], [0] * 2 * DIGITS + [1]])
    units = from_scores.shape[1]
    by_place = [
        (kernel @ from_scores).reshape(-1, len(filter_bias), units),
        (new_kernel @ from_questions).reshape(-1, NEW_FILTERS, units),
    ]
    weights = (
        *frozen,
        np.concatenate([filters, new_filters], axis=3),
        np.concatenate([filter_bias, new_filter_bias]),
        np.concatenate(by_place, axis=1).reshape(-1, units),
        bias @ from_scores + new_bias @ from_questions,
        np.vstack([np.eye(DIGITS), -FLATTENING * np.eye(DIGITS), ZERO_BOOST * np.eye(1, DIGITS)]),
        np.zeros(DIGITS),
    )
    layers = (*first.layers[:-3], conv, Flatten(), Dense(units, "relu"), Dense(DIGITS, "softmax"))
    return Network(layers, tuple(each.astype(np.float32) for each in weights))


def doubted(network: Network, examples: Examples) -> float:
    return float(np.mean(network.probabilities(examples.images).max(axis=1) <= SURE))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pendigits/ and symbols/")
    parser.add_argument("first", type=Path, help="the file that the first stage wrote")
    parser.add_argument("--out", type=Path, default=STARTER_FILE)
    arguments = parser.parse_args()
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)

    everyone = read_pendigits(arguments.data / "pendigits/pendigits-orig.tra")
    pen = [digit for digit in everyone if digit.writer not in HELD_OUT_WRITERS]
    unseen = [digit for digit in everyone if digit.writer in HELD_OUT_WRITERS]
    first = load_network(arguments.first)
    second = with_doubt(first, trained_questions(first, *lesson(arguments.data, pen, random)))

    unseen_scans = mnist().held_out(VALIDATION_SIZE)
    unseen_pen = corpus.framed((corpus.with_any_pen(d.strokes, random), d.label) for d in unseen)
    unseen_symbols = corpus.framed(drawn_symbols(200, random))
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
