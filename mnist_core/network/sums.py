"""One unit's weighted sum for one image, taken apart so that it can be shown."""

from dataclasses import dataclass

import numpy as np

from mnist_core.images.pixels import Floats
from mnist_core.network.forward import margins, weighted_sum, windows
from mnist_core.network.insight import LitLayer
from mnist_core.network.layers import Conv2D


@dataclass(frozen=True, eq=False)
class Sum:
    inputs: Floats
    weights: Floats
    bias: float
    output: float
    """After the activation."""

    @property
    def products(self) -> Floats:
        return self.inputs * self.weights

    @property
    def total(self) -> float:
        return float(self.products.sum()) + self.bias

    def largest(self, count: int) -> list[tuple[float, float]]:
        """The inputs and weights whose products count for most."""
        places = np.argsort(-np.abs(self.products), axis=None)[:count]
        return list(
            zip(self.inputs.flat[places].tolist(), self.weights.flat[places].tolist(), strict=True)
        )

    def busiest_channel(self) -> int:
        """Of a filter's window."""
        return int(np.abs(self.products).sum(axis=(0, 1)).argmax())


def strongest_sum(lit: LitLayer, unit: int) -> Sum:
    """A dense unit's sum, or a filter's at the place where it fires most."""
    if isinstance(lit.layer, Conv2D):
        sums = weighted_sum(lit.layer, (lit.kernel, lit.bias), lit.input[None])[0, :, :, unit]
        return window_sum(lit, unit, *divmod(int(sums.argmax()), sums.shape[1]))
    weights = lit.kernel[:, unit]
    output = lit.output[..., unit].flat[0]
    return Sum(lit.input.ravel()[: len(weights)], weights, float(lit.bias[unit]), float(output))


def window_sum(lit: LitLayer, unit: int, down: int, across: int) -> Sum:
    layer = lit.layer
    assert isinstance(layer, Conv2D)
    seen = windows(lit.input[None], layer.kernel_size, layer.strides, layer.padding)[0]
    output = lit.output[down, across, unit]
    return Sum(seen[down, across], lit.kernel[..., unit], float(lit.bias[unit]), float(output))


def window_corner(layer: Conv2D, side: int, place: int) -> int:
    """Where a window begins, along one side of its input. With padding, that may be outside it."""
    before = margins(side, layer.kernel_size, layer.strides)[0] if layer.padding == "same" else 0
    return place * layer.strides - before
