"""Somebody's `.keras` or `.h5` file becomes a network of ours."""

from contextlib import suppress
from dataclasses import dataclass, replace
from math import prod

import msgspec
import numpy as np

from mnist_core.data.names import check_classes
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Floats
from mnist_core.keras_io.files import ABOUT_FILE, OnlyKerasCan, SavedFile, opened
from mnist_core.keras_io.layers import described, ending_in_softmax, folded, reader_of_colour
from mnist_core.keras_io.limits import check_size
from mnist_core.keras_io.structure import Part, array_paths, parts_of
from mnist_core.network.layers import Layer, Shape, summarise
from mnist_core.network.network import Network

MAX_LAYERS = 200
ABSENT = {"bias": 0, "gamma": 1, "beta": 0}  # What stands in for an array that was left out.
SMALLEST_VARIANCE = 1e-14  # Keras's `Normalization` never divides by less than its root.


@dataclass(frozen=True)
class About:
    """What we note in a file that we save. Such a model takes pixels from 0 to 1."""

    classes: tuple[str, ...]
    framed: bool
    data: str = ""
    on_black: bool = False


def read_model(content: bytes, name: str = "") -> tuple[Network, About | None]:
    """The network, as Keras computes it. The file does not say which pixels it wants."""
    with opened(content, name) as file:
        parts = list(parts_of(file.model))
        if len(parts) > MAX_LAYERS:
            raise OnlyKerasCan(f"The model has over {MAX_LAYERS} layers. Use a smaller one.")
        own = described(parts)
        layers = tuple(ending_in_softmax(folded([layer for layer, _ in own])))
        check_size(layers)  # Before any array is read.
        weights, about = read_weights(file, parts, own), about_of(file)
    rows = summarise(layers)
    [outputs] = rows[-1].output_shape
    if len(weights) < sum(len(row.weight_shapes) for row in rows):
        # The last layer was added for its softmax, and passes the scores on unchanged.
        weights += [np.eye(outputs, dtype=np.float32), np.zeros(outputs, np.float32)]
    if not all(np.isfinite(array).all() for array in weights):
        raise DigitLabError(
            "Some of the model's weights are not numbers, so its training probably diverged. "
            "Train it again with a lower learning rate."
        )
    network = Network(layers, tuple(weights), tuple(map(str, range(outputs))), data="")
    if about and len(about.classes) != outputs:
        raise DigitLabError(
            f"The model names {len(about.classes)} classes, but gives {outputs} scores. Save it "
            "again with Keras."
        )
    return replace(network, **vars(about)) if about else network, about


def read_about(content: bytes) -> About | None:
    with suppress(OnlyKerasCan), opened(content, "") as file:
        return about_of(file)
    return None


def about_of(file: SavedFile) -> About | None:
    try:
        about = msgspec.convert(file.about, About | None)
    except msgspec.ValidationError:
        raise DigitLabError(f"The model's {ABOUT_FILE} is damaged. Download it again.") from None
    if about:
        check_classes(about.classes, "The model")
    return about


def read_weights(
    file: SavedFile, parts: list[Part], own: list[tuple[Layer, Part | None]]
) -> list[Floats]:
    """In our order. HDF5 can declare huge arrays, so each shape is checked first."""
    paths, in_colour = array_paths(file, parts), reader_of_colour(parts)

    def read(part: Part, name: str, shape: Shape) -> Floats:
        if (part, name) not in paths:
            return np.full(shape, ABSENT.get(name, part.config.get(name)), np.float32)
        array = file.arrays[paths[part, name]]
        if part is in_colour and name == "kernel" and array.size == 3 * prod(shape):
            return array[()].reshape(*shape[:-1], 3, shape[-1]).sum(axis=-2, dtype=np.float32)
        if array.shape != shape and not (part.kind == "Normalization" and array.size == 1):
            raise ValueError(f"{name} has the shape {array.shape}.")
        return np.broadcast_to(array[()], shape).astype(np.float32)

    weights = []
    for row, (_, part) in zip(summarise(tuple(layer for layer, _ in own)), own, strict=True):
        if part and row.weight_shapes:
            names = (
                ("kernel", "bias")
                if len(row.weight_shapes) == 2
                else ("gamma", "beta", "mean", "variance")
            )
            weights += [read(part, *each) for each in zip(names, row.weight_shapes, strict=True)]
            if part.kind == "Normalization":
                weights[-1] = np.maximum(weights[-1], np.float32(SMALLEST_VARIANCE))
    return weights
