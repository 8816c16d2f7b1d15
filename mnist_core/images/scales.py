"""The ways that people turn pixels of 0 to 255 into a network's inputs."""

from dataclasses import dataclass

import numpy as np

from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Floats, Pixels

MNIST_MEAN, MNIST_DEVIATION = 33.318, 78.567


@dataclass(frozen=True)
class PixelScale:
    name: str
    zero: float = 0
    """The shade that becomes 0."""
    unit: float = 255
    """The number of shades that make 1."""
    unit_axes: tuple[int, ...] = ()
    """Or the pixels are divided by their length along these: 1 down a column, 2 along a row."""

    def apply(self, images: Pixels) -> Floats:
        x = (images.astype(np.float32) - np.float32(self.zero)) / np.float32(self.unit)
        if not self.unit_axes:
            return x
        lengths = np.sqrt(np.square(x).sum(axis=self.unit_axes, keepdims=True))
        return np.divide(x, lengths, out=x, where=lengths > 0)


ZERO_TO_ONE, RAW = PixelScale("0 to 1"), PixelScale("0 to 255", unit=1)


def pixel_scales(
    mean: float = MNIST_MEAN, deviation: float = MNIST_DEVIATION
) -> dict[str, PixelScale]:
    """By name, with the commonest first. The mean and the deviation are those of the data."""
    scales = (
        ZERO_TO_ONE,
        RAW,
        PixelScale("-1 to 1", 127.5, 127.5),
        PixelScale("-0.5 to 0.5", 127.5),
        PixelScale("mean and deviation", mean, deviation),
        PixelScale("keras.utils.normalize", unit_axes=(1,)),
        PixelScale("keras.utils.normalize, by rows", unit_axes=(2,)),
        PixelScale("keras.utils.normalize, flattened", unit_axes=(1, 2)),
        PixelScale("1 to 0", 255, -255),
    )
    return {scale.name: scale for scale in scales}


def scale_named(name: str, scales: dict[str, PixelScale]) -> PixelScale:
    """As people type it: "0 to 255", "0-255" or "0–255"."""

    def plain(text: str) -> str:
        return (
            text.lower().replace(" to ", "-").replace("–", "-").replace("−", "-").replace(" ", "")
        )

    for scale in scales.values():
        if plain(scale.name) == plain(name):
            return scale
    raise DigitLabError(
        f"The pixel scale must be one of these, but got {name[:40]}: {'; '.join(scales)}."
    )
