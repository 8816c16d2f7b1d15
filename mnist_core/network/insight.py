"""What a network does with one image: which units fire, and what drives them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from math import ceil, sqrt

import numpy as np

from mnist_core.images.pixels import IMAGE_SHAPE, IMAGE_SIDE, Floats, Pixels
from mnist_core.network.backward import backpropagate
from mnist_core.network.cost import image_cost, images_in_a_piece
from mnist_core.network.layers import Conv2D, Dense
from mnist_core.network.network import Network, in_parts

FADING_STEPS = 8
SILENCING_BIAS = {
    "sigmoid": -1e4,
    "softplus": -1e4,
}  # Every other activation turns a sum of 0 into 0.


@dataclass(frozen=True, eq=False)
class LitLayer:
    """A layer that has weights, at work on one image."""

    index: int
    layer: Dense | Conv2D
    kernel: Floats
    bias: Floats
    input: Floats
    output: Floats

    @property
    def units(self) -> int:
        """Or filters."""
        return len(self.bias)


def lit_layers(network: Network, image: Pixels) -> list[LitLayer]:
    values: list[Floats] = [network.pixel_scale.apply(image[None])[0]]
    values += [each[0] for each in network.activations(image[None])]
    lit = []
    for index, layer in enumerate(network.layers):
        if isinstance(layer, Dense | Conv2D):
            kernel, bias = network.layer_weights[index]
            lit.append(LitLayer(index, layer, kernel, bias, values[index], values[index + 1]))
    return lit


def pushes(lit: LitLayer, before: LitLayer | None, sources: int, targets: int) -> Floats:
    """How hard each of the first sources pushes each of the first units: activation times weight.

    A source is a unit or a feature map of the layer before, or else a row of the image.
    """
    if isinstance(lit.layer, Conv2D):
        means = lit.input.mean(axis=(0, 1))[:sources, None]
        return means * lit.kernel[:, :, :sources, :targets].sum(axis=(0, 1))
    count = before.units if before else IMAGE_SIDE
    if lit.input.ndim > 1 or lit.input.size % count:  # A model may reshape in any way.
        return np.zeros((1, 1), np.float32)
    if not before:
        kernel = lit.kernel[:, :targets].reshape(IMAGE_SIDE, IMAGE_SIDE, -1)
        return np.einsum("rc,rcu->ru", lit.input.reshape(IMAGE_SIDE, IMAGE_SIDE), kernel)
    kernel = lit.kernel.reshape(-1, count, lit.units)[:, :sources, :targets]
    return np.einsum("ps,psu->su", lit.input.reshape(-1, count)[:, :sources], kernel)


def without_units(network: Network, units: Iterable[tuple[int, int]]) -> Network:
    """A copy in which these units, each a layer's index and a place in it, always put out 0."""
    weights = [[part.copy() for part in own] for own in network.layer_weights]
    for index, unit in units:
        layer = network.layers[index]
        assert isinstance(layer, Dense | Conv2D)
        kernel, bias = weights[index]
        kernel[..., unit], bias[unit] = 0, SILENCING_BIAS.get(layer.activation, 0)
    return replace(network, weights=tuple(part for own in weights for part in own))


def what_mattered(network: Network, image: Pixels, answer: int) -> Floats:
    """How much each pixel's ink spoke for the answer, or against it (integrated gradients)."""
    strengths = (np.arange(FADING_STEPS) + 0.5) / FADING_STEPS
    faded = (strengths[:, None, None] * image).astype(np.uint8)
    lead = np.eye(len(network.classes), dtype=np.float32)[answer] - 1 / len(network.classes)
    size = images_in_a_piece(image_cost(network.layers).backward_bytes)
    gradients = [
        backpropagate(network, piece, np.tile(lead, (len(piece), 1))).of_pixels
        for piece in in_parts(faded, size)
    ]
    inked, blank = network.pixel_scale.apply(np.stack([image, np.zeros_like(image)]))
    return np.concatenate(gradients).mean(axis=0) * (inked - blank)


def unit_counts(network: Network) -> dict[int, int]:
    """The units or filters in each layer that has weights, by the layer's index."""
    layers = enumerate(zip(network.layers, network.layer_weights, strict=True))
    return {
        index: len(own[1]) for index, (layer, own) in layers if isinstance(layer, Dense | Conv2D)
    }


def laid_out(weights: Floats, is_first: bool) -> Floats:
    """A unit's weights as a picture: in the shape of what it sees, or else in a square."""
    if is_first and weights.shape == (IMAGE_SIDE**2,):
        return weights.reshape(IMAGE_SHAPE)
    if weights.ndim == 3 and weights.shape[2] == 1:
        return weights[:, :, 0]
    side = ceil(sqrt(weights.size))
    return np.pad(weights.ravel(), (0, side**2 - weights.size)).reshape(side, side)
