"""The starter model's first stage: learn the digits from nothing.

No test image is read here. `benchmarks/reading.py` gives the final figures.
"""

import argparse
from pathlib import Path

import keras
import numpy as np

from mnist_core.data.built_in import DIGITS, mnist
from mnist_core.data.dataset import joined
from mnist_core.network.layers import AS_ONE_CHANNEL, Conv2D, Dense, Flatten, Layers
from mnist_core.network.network import Network
from recipes.starter import corpus
from recipes.starter.calibration import save_calibrated, targets
from recipes.strokes import HELD_OUT_WRITERS, read_pendigits

CONVOLUTIONS = [
    Conv2D(48, 5, 2, "relu", "same"),
    Conv2D(64, 3, 1, "relu", "same"),
    Conv2D(96, 3, 2, "relu", "same"),
    Conv2D(128, 3, 1, "relu", "same"),
    Conv2D(192, 3, 2, "relu", "same"),
]
VALIDATION_SIZE = 5_000
BATCH_SIZE = 128
BATCHES_PER_EPOCH = 700


def build(steps: int) -> keras.Model:
    """The network with batch normalisation and dropout, which only training needs."""
    layers = [keras.Input((28, 28)), keras.layers.Reshape(AS_ONE_CHANNEL.target_shape)]
    for conv in CONVOLUTIONS:
        layers += [
            keras.layers.Conv2D(
                conv.filters, conv.kernel_size, conv.strides, "same", use_bias=False
            ),
            keras.layers.BatchNormalization(momentum=0.95),
            keras.layers.ReLU(),
        ]
    layers += [keras.layers.Flatten(), keras.layers.Dropout(0.3)]
    model = keras.Sequential([*layers, keras.layers.Dense(DIGITS, dtype="float32")])
    warm_up = steps // 20
    rate = keras.optimizers.schedules.CosineDecay(
        0.0, steps - warm_up, warmup_target=0.004, warmup_steps=warm_up
    )
    model.compile(
        keras.optimizers.AdamW(rate, weight_decay=0.05),
        keras.losses.CategoricalCrossentropy(from_logits=True, label_smoothing=0.05),
        jit_compile=False,
    )
    return model


def folded(model: keras.Model) -> Network:
    """Merge each batch normalisation into its convolution."""
    weights = []
    for conv, norm in zip(model.layers, model.layers[1:], strict=False):
        if isinstance(conv, keras.layers.Conv2D):
            gamma, beta, mean, variance = norm.get_weights()
            scale = gamma / np.sqrt(variance + norm.epsilon)
            weights += [conv.get_weights()[0] * scale, beta - mean * scale]
    weights += model.layers[-1].get_weights()
    layers: Layers = (AS_ONE_CHANNEL, *CONVOLUTIONS, Flatten(), Dense(DIGITS, "softmax"))
    return Network(layers, tuple(weights))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pendigits", type=Path, help="UCI's pendigits-orig.tra, uncompressed")
    parser.add_argument("out", type=Path, help="the file for the second stage to start from")
    parser.add_argument("--epochs", type=int, default=55)
    parser.add_argument("--bfloat16", action="store_true", help="faster where the CPU has it")
    arguments = parser.parse_args()
    if arguments.bfloat16:
        keras.config.set_dtype_policy("mixed_bfloat16")
    keras.utils.set_random_seed(0)
    random = np.random.default_rng(0)

    everyone = read_pendigits(arguments.pendigits)
    pen = [digit for digit in everyone if digit.writer not in HELD_OUT_WRITERS]
    unseen = [digit for digit in everyone if digit.writer in HELD_OUT_WRITERS]
    scans = mnist().train[:-VALIDATION_SIZE]
    shares = [
        (scans, 0.52),
        (corpus.framed(zip(scans.images, scans.labels, strict=True)), 0.16),
        (corpus.framed(corpus.pen_digits(pen * 12, random)), 0.17),
        (corpus.framed(corpus.styled_digits(50_000, random)), 0.10),
        (corpus.framed(corpus.no_digits(40_000, pen, random)), 0.05),
    ]
    unseen_scans = mnist().held_out(VALIDATION_SIZE)
    unseen_pen = corpus.framed(
        (corpus.with_any_pen(d.strokes, random), d.label) for d in unseen * 2
    )
    unseen_junk = corpus.framed(corpus.no_digits(300, unseen, random))

    model = build(arguments.epochs * BATCHES_PER_EPOCH)
    size = BATCH_SIZE * BATCHES_PER_EPOCH
    for epoch in range(1, arguments.epochs + 1):
        drawn = (pool[random.permutation(len(pool))[: round(size * part)]] for pool, part in shares)
        mix = joined(*drawn)[random.permutation(size)]
        images = corpus.bent(mix.images, random)
        # Bending blurs, and real input is crisp, so more is left as it is towards the end.
        every = 8 if epoch < 0.85 * arguments.epochs else 3
        images[::every] = mix.images[::every]
        for batch in np.split(np.arange(size), BATCHES_PER_EPOCH):
            model.train_on_batch(images[batch] / np.float32(255), targets(mix[batch]))
        network = folded(model)
        print(
            f"epoch {epoch}: MNIST validation {network.accuracy(unseen_scans):.2%}, "
            f"held-out writers {network.accuracy(unseen_pen):.2%}",
            flush=True,
        )

    save_calibrated(folded(model), joined(unseen_scans, unseen_pen, unseen_junk), arguments.out)


if __name__ == "__main__":
    main()
