"""A trained network as a value, and its file."""

import json
import threading
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import islice
from math import prod
from pathlib import Path
from typing import Any, BinaryIO

import msgspec
import numpy as np
from cachetools import TTLCache
from numpy.typing import NDArray

from mnist_core.data.built_in import DATA_FOLDER
from mnist_core.data.dataset import DIGIT_NAMES, Examples
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.images.scales import ZERO_TO_ONE, PixelScale
from mnist_core.network.cost import MOST_IMAGES_IN_A_PIECE, image_cost, images_in_a_piece
from mnist_core.network.forward import forward
from mnist_core.network.layers import Layers, count_parameters, from_json, summarise, to_json
from mnist_core.network.model import reads_digits

STARTER_FILE = DATA_FOLDER / "starter.npz"
CACHED_BYTES, SECONDS_IN_THE_CACHE = 100e6, 60


@dataclass(frozen=True, eq=False, repr=False)
class Network:
    """Layers, and their weights in Keras's order: kernel, bias, kernel, bias…

    >>> starter_network().probabilities(mnist().test.images[:3]).argmax(axis=1)
    array([7, 2, 1])
    """

    layers: Layers
    weights: tuple[Floats, ...]
    classes: tuple[str, ...] = DIGIT_NAMES
    framed: bool = True
    """Whether it learned from drawings that were cropped and centred, or from ready-made images."""
    calibrated: bool = False
    """Whether it was taught to doubt, so that a low probability means "not sure"."""
    pixel_scale: PixelScale = ZERO_TO_ONE
    data: str = "mnist"
    """The name of the data set that it belongs to, if that is known."""
    on_black: bool = False
    """Whether its ready-made images were light on black."""

    @cached_property
    def reads_digits(self) -> bool:
        return reads_digits(self)

    @cached_property
    def layer_weights(self) -> list[tuple[Floats, ...]]:
        """The weights, grouped by layer."""
        weights = iter(self.weights)
        return [tuple(islice(weights, len(row.weight_shapes))) for row in summarise(self.layers)]

    def activations(self, images: Pixels) -> Iterator[Floats]:
        """What each layer puts out, in order."""
        x = self.pixel_scale.apply(images)
        for layer, weights in zip(self.layers, self.layer_weights, strict=True):
            x = forward(layer, weights, x)
            yield x

    def output_of(self, index: int, images: Pixels) -> Floats:
        """What one layer puts out. The outputs before it are let go on the way."""
        return next(islice(self.activations(images), index % len(self.layers), None))

    def pieces(self, images: Pixels) -> list[Pixels]:
        """A convolution unrolls every window, so a whole data set would take gigabytes at once."""
        return in_parts(images, images_in_a_piece(image_cost(self.layers).forward_bytes))

    def probabilities(self, images: Pixels) -> Floats:
        """A probability for each class, for each 28×28 image."""
        return np.concatenate([self.output_of(-1, piece) for piece in self.pieces(images)])

    def accuracy(self, examples: Examples) -> float:
        return float(np.mean(self.probabilities(examples.images).argmax(axis=1) == examples.labels))

    def save(self, file: BinaryIO, compact: bool = False) -> None:
        """A compact file is a quarter of the size. Its kernels are rounded to 255 levels a unit."""
        arrays: dict[str, Any] = {}
        for index, weights in enumerate(self.weights):
            if compact and weights.ndim > 1:
                arrays[f"arr_{index}"], arrays[f"step_{index}"] = in_whole_steps(weights)
            else:
                arrays[f"arr_{index}"] = weights
        about: dict[str, object] = {
            "classes": self.classes,
            "framed": self.framed,
            "calibrated": self.calibrated,
            "pixel_scale": vars(self.pixel_scale),
            "data": self.data,
            "on_black": self.on_black,
        }
        np.savez(file, **arrays, layers=json.dumps(to_json(self.layers)), about=json.dumps(about))

    def __repr__(self) -> str:
        size = f"{count_parameters(self.layers):,} parameters, {len(self.classes)} classes"
        return f"Network({size}, pixels {self.pixel_scale.name})"


def in_parts(images: Pixels, size: int = MOST_IMAGES_IN_A_PIECE) -> list[Pixels]:
    return np.split(images, range(size, len(images), size))


def in_whole_steps(kernel: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Each weight as a count of steps that fits in a byte, and the size of each unit's step."""
    largest = np.abs(kernel).reshape(-1, kernel.shape[-1]).max(axis=0)
    step = np.maximum(largest / 127, np.finfo(np.float32).tiny)
    return np.rint(kernel / step).astype(np.int8), step


def load_network(path: Path) -> Network:
    with path.open("rb") as file, np.load(file) as archive:
        layers = from_json(json.loads(archive["layers"].item()))
        shapes = [shape for row in summarise(layers) for shape in row.weight_shapes]
        weights = tuple(
            archive[f"arr_{index}"].astype(np.float32, copy=False).reshape(shape)
            * archive.get(f"step_{index}", np.float32(1))
            for index, shape in enumerate(shapes)
        )
        if "about" not in archive:  # Stored format 1 knew only digits.
            return Network(layers, weights)
        about = json.loads(archive["about"].item())
        scale = msgspec.convert(about.pop("pixel_scale", vars(ZERO_TO_ONE)), PixelScale)
        return Network(layers, weights, tuple(about.pop("classes")), pixel_scale=scale, **about)


IN_USE: TTLCache[tuple[Path, int, int], Network] = TTLCache(
    CACHED_BYTES, SECONDS_IN_THE_CACHE, getsizeof=lambda each: sum(w.nbytes for w in each.weights)
)
IN_USE_LOCK = threading.Lock()


def cached_network(path: Path) -> Network:
    """Every stroke needs the network again. It is forgotten soon after its last use."""
    status = path.stat()
    key = path, status.st_mtime_ns, status.st_size
    with IN_USE_LOCK:
        network = IN_USE.get(key)
    network = network or load_network(path)
    with IN_USE_LOCK:
        IN_USE[key] = network
    return network


def forget_unused_networks() -> None:
    with IN_USE_LOCK:
        IN_USE.expire()


@cache
def starter_network() -> Network:
    """The model that ships in the package. docs/starter-model.md is its card."""
    return replace(load_network(STARTER_FILE), calibrated=True)


@lru_cache(maxsize=8)
def untrained_network(layers: Layers, classes: tuple[str, ...], framed: bool, seed: int) -> Network:
    """Small random weights and zero biases, by the rule that Keras starts from (Glorot's)."""
    random, weights = np.random.default_rng(seed), []
    for row in summarise(layers):
        if row.weight_shapes:
            kernel, bias = row.weight_shapes
            limit = np.sqrt(6 / (prod(kernel[:-2]) * (kernel[-2] + kernel[-1])))
            weights += [random.uniform(-limit, limit, kernel), np.zeros(bias)]
    return Network(layers, tuple(each.astype(np.float32) for each in weights), classes, framed)
