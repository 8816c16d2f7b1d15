"""Train the finder on generated scenes, and write it into the package.

No picture and no test digit is read here. `benchmarks/finding.py` gives the figures.
"""

import argparse
import pickle
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, islice
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf
from numpy.random import Generator

from mnist_core.network.finder import FINDER_FILE
from recipes.finder.glyphs import Glyphs, collect
from recipes.finder.model import build, folded, losses
from recipes.finder.scenes import any_scene
from recipes.finder.targets import Example, example
from recipes.muon import Muon

SHAPES = ((32, 128), (40, 112), (32, 128), (64, 96), (40, 48), (40, 112))
BATCH_SIZE = 32
NEW_PER_BATCH = 13  # The rest are recent scenes again: making one costs as much as learning it.
BATCHES_PER_EPOCH = 500
LEARNING_RATE = 0.012  # At the start. It falls in a straight line to 0.
EPOCHS = 120


def batches(glyphs: Glyphs, random: Generator) -> Iterator[Example]:
    recent: dict[tuple[int, int], deque[Example]] = {shape: deque(maxlen=4000) for shape in SHAPES}
    for shape in cycle(SHAPES):
        new = [example(any_scene(glyphs, shape, random)) for _ in range(NEW_PER_BATCH)]
        pool = recent[shape]
        pool.extend(new)
        again = [pool[i] for i in random.integers(len(pool), size=BATCH_SIZE - NEW_PER_BATCH)]
        yield Example(*map(np.stack, zip(*new, *again, strict=True)))


def prefetched(stream: Iterator[Example]) -> Iterator[Example]:
    """Another core makes the next batch while the network learns from this one."""
    with ThreadPoolExecutor(1) as pool:
        upcoming = pool.submit(next, stream)
        while True:
            batch, upcoming = upcoming.result(), pool.submit(next, stream)
            yield batch


def training_step(model: keras.Model) -> Callable[[Example, tf.Tensor], tf.Tensor]:
    *hidden, _ = [layer for layer in model.layers if isinstance(layer, keras.layers.Conv2D)]
    kernels = [layer.kernel for layer in hidden]
    others = [each for each in model.trainable_variables if all(each is not k for k in kernels)]
    muon, adam = Muon(LEARNING_RATE, weight_decay=0.03), keras.optimizers.Adam(beta_2=0.99)
    muon.build(kernels)
    adam.build(others)

    @tf.function
    def step(batch: Example, rate: tf.Tensor) -> tf.Tensor:
        with tf.GradientTape() as tape:
            parts = losses(batch, model(batch.inputs, training=True))
            total = tf.reduce_sum(parts)
        for_kernels, for_others = tape.gradient(total, [kernels, others])
        muon.learning_rate.assign(rate)
        adam.learning_rate.assign(rate / 4)
        muon.apply(for_kernels, kernels)
        adam.apply(for_others, others)
        return parts

    return step


def cached_glyphs(data: Path, fonts: Path, work: Path) -> Glyphs:
    file = work / "glyphs.pickle"
    if not file.exists():
        file.write_bytes(pickle.dumps(collect(data, fonts, np.random.default_rng(0))))
    return pickle.loads(file.read_bytes())


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m recipes.finder", description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pendigits/ and symbols/")
    parser.add_argument("work", type=Path, help="a folder for checkpoints, to carry on from")
    parser.add_argument("--fonts", type=Path, default=Path("/usr/share/fonts"))
    parser.add_argument("--out", type=Path, default=FINDER_FILE)
    parser.add_argument("--bfloat16", action="store_true", help="faster where the CPU has it")
    arguments = parser.parse_args()
    if arguments.bfloat16:
        keras.config.set_dtype_policy("mixed_bfloat16")
    keras.utils.set_random_seed(0)
    arguments.work.mkdir(exist_ok=True)
    glyphs = cached_glyphs(arguments.data, arguments.fonts, arguments.work)

    model = build()
    checkpoints = sorted(arguments.work.glob("*.weights.h5"))
    if checkpoints:
        model.load_weights(checkpoints[-1])
    step = training_step(model)
    stream = prefetched(batches(glyphs, np.random.default_rng(len(checkpoints))))
    for epoch in range(len(checkpoints), EPOCHS):
        history = []
        for index, batch in enumerate(islice(stream, BATCHES_PER_EPOCH)):
            rate = LEARNING_RATE * (1 - (epoch + index / BATCHES_PER_EPOCH) / EPOCHS)
            history.append(step(batch, tf.constant(rate)).numpy())
        model.save_weights(arguments.work / f"{epoch + 1:03}.weights.h5")
        np.savez(arguments.out, allow_pickle=False, **folded(model))
        print(f"epoch {epoch + 1}: losses {np.mean(history, axis=0).round(4)}", flush=True)


if __name__ == "__main__":
    main()
