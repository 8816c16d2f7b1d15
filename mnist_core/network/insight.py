"""Questions to ask of a network: what it looks for, what mattered, and where it goes wrong."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.built_in import DIGITS, mnist
from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import IMAGE_SHAPE, IMAGE_SIDE, Floats, Pixels
from mnist_core.network.layers import (
    Conv2D,
    Dense,
    Layer,
    LayerSummary,
    count_multiplications,
)
from mnist_core.network.network import Network, in_parts

PATCH, PATCH_STRIDE = 4, 2
DEAD_UNIT_SAMPLE = 500
EXAM_MULTIPLICATIONS = 3e10  # About a second's work.


def lit_layers(network: Network, image: Pixels) -> list[tuple[Dense | Conv2D, Floats]]:
    """Each layer that has weights, and what it puts out for this image."""
    outputs = zip(network.layers, network.activations(image[np.newaxis]), strict=True)
    return [(layer, output[0]) for layer, output in outputs if isinstance(layer, Dense | Conv2D)]


def logits(network: Network, image: Pixels) -> Floats:
    """The last layer's ten scores, before softmax."""
    *_, before_last, _ = network.activations(image[np.newaxis])
    kernel, bias = network.weights[-2:]
    return before_last[0] @ kernel + bias


def first_layer_pictures(network: Network) -> Floats:
    """The weights of each unit or filter of the first layer, laid out like its input."""
    kernel = network.weights[0]
    return (
        kernel.T.reshape(-1, *IMAGE_SHAPE)
        if kernel.ndim == 2
        else kernel[:, :, 0].transpose(2, 0, 1)
    )


def dead_relus(network: Network) -> list[tuple[Layer, int, int]]:
    """For each ReLU layer, how many units never fire on a sample of images, and out of how many."""
    peaks = [
        [output.reshape(-1, output.shape[-1]).max(axis=0) for output in network.activations(part)]
        for part in in_parts(mnist().test.images[:DEAD_UNIT_SAMPLE])
    ]
    return [
        (layer, int(np.sum(np.max(by_part, axis=0) == 0)), len(by_part[0]))
        for layer, *by_part in zip(network.layers, *peaks, strict=True)
        if isinstance(layer, Dense | Conv2D) and layer.activation == "relu"
    ]


def dropout_mask(units: int, rate: float, step: int) -> NDArray[np.bool_]:
    """An example of the units that dropout switches off."""
    return np.random.default_rng(step).random(units) < rate


def importance(network: Network, image: Pixels, paint: int) -> Floats:
    """How far the answer's odds fall when a patch around each pixel is painted this shade."""
    corners = range(0, IMAGE_SIDE - PATCH + 1, PATCH_STRIDE)
    patches = np.zeros((len(corners) ** 2, *IMAGE_SHAPE), bool)
    for patch, (top, left) in zip(patches, ((t, s) for t in corners for s in corners), strict=True):
        patch[top : top + PATCH, left : left + PATCH] = True
    variants = np.concatenate([image[np.newaxis], np.where(patches, np.uint8(paint), image)])
    table = network.probabilities(variants).astype(float) + 1e-30
    answer = table[0].argmax()
    odds = np.log(table[:, answer] / np.delete(table, answer, axis=1).sum(axis=1))
    falls = np.tensordot(odds[0] - odds[1:], patches, axes=1) / patches.sum(axis=0)
    changeable = np.abs(image.astype(np.float32) - paint) / 255
    return (np.maximum(falls, 0) * changeable).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Exam:
    """A network's answers to a set of images."""

    examples: Examples
    probabilities: Floats

    @property
    def answers(self) -> NDArray[np.intp]:
        return self.probabilities.argmax(axis=1)

    @property
    def confusion(self) -> NDArray[np.intp]:
        """Counts, with the true digit as the row and the answer as the column."""
        cells = self.examples.labels.astype(int) * DIGITS + self.answers
        return np.bincount(cells, minlength=DIGITS**2).reshape(DIGITS, DIGITS)

    @property
    def accuracy_by_digit(self) -> NDArray[np.float64]:
        return self.confusion.diagonal() / self.confusion.sum(axis=1)

    @property
    def commonest_mistake(self) -> tuple[int, int]:
        return divmod(int(np.argmax(self.confusion * (1 - np.eye(DIGITS)))), DIGITS)

    def cell(self, truth: int, answer: int) -> NDArray[np.intp]:
        return np.flatnonzero((self.examples.labels == truth) & (self.answers == answer))

    def confident_mistakes(self) -> NDArray[np.intp]:
        wrong = np.flatnonzero(self.answers != self.examples.labels)
        return wrong[np.argsort(-self.probabilities[wrong].max(axis=1), kind="stable")]


@lru_cache(maxsize=4)
def sit_test(network: Network) -> Exam:
    """The whole test set or, for a large network, as many thousands as are quick to read."""
    per_image = count_multiplications(network.layers)
    examples = mnist().test[: 1000 * round(EXAM_MULTIPLICATIONS / per_image / 1000)]
    return Exam(examples, network.probabilities(examples.images))


def parameter_sum(row: LayerSummary) -> str:
    """How a layer's parameters are counted, such as "784 inputs × 128 units + 128 biases"."""
    count = row.output_shape[-1]
    if isinstance(row.layer, Conv2D):
        size = row.layer.kernel_size
        window = f"{size}×{size}×{row.inputs_per_unit // size**2}"
        return f"{window} window × {count} filters + {count} biases"
    if isinstance(row.layer, Dense):
        return f"{row.inputs_per_unit:,} inputs × {count} units + {count} biases"
    return "nothing to learn"


def cross_entropies(probabilities: Floats, label: int) -> tuple[float, float]:
    """The loss from an integer label (sparse), and from its one-hot form (categorical)."""
    logs = np.log(np.maximum(probabilities, 1e-7))
    return float(-logs[label]), float(-np.sum(np.eye(DIGITS)[label] * logs))
