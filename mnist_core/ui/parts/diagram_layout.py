"""Where everything goes in the picture of a network, for any size of screen."""

from dataclasses import dataclass
from functools import cached_property
from math import ceil

import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pixels import IMAGE_SIDE
from mnist_core.network.layers import Conv2D, Dense, Layers

MOST_COLUMNS = 8
"""Of a deeper network, the first ones and the last are drawn."""
IMAGE_SHARE = 0.17  # Of the width.
UNITS_DOWN = 16
SMALLEST_PITCH = 10
WIDTH_FOR_LAYERS = 0.62  # The rest is for the lines between them.

Places = NDArray[np.float64]


@dataclass(frozen=True)
class Column:
    """A hidden layer's first units or maps, in rows."""

    index: int
    is_maps: bool
    total: int
    shown: int
    across: int
    pitch: tuple[float, float]
    centre: tuple[float, float]

    @property
    def size(self) -> tuple[float, float]:
        return self.across * self.pitch[0], ceil(self.shown / self.across) * self.pitch[1]

    @cached_property
    def places(self) -> Places:
        """The middle of each."""
        down, across = np.divmod(np.arange(self.shown), self.across)
        corner = np.array(self.centre) - np.array(self.size) / 2
        return corner + (np.column_stack([across, down]) + 0.5) * self.pitch

    def edge(self, side: int) -> Places:
        """Where lines meet each: a unit's middle, or the maps' left (-1) or right (1) side."""
        if not self.is_maps:
            return self.places
        x = self.centre[0] + side * self.size[0] / 2
        return np.column_stack([np.full(self.shown, x), self.places[:, 1]])


@dataclass(frozen=True)
class Layout:
    width: int
    height: int
    image_side: int
    columns: list[Column]

    @property
    def image_rows(self) -> Places:
        """The right end of each row of the image."""
        top = (self.height - self.image_side) / 2
        down = top + (np.arange(IMAGE_SIDE) + 0.5) * self.image_side / IMAGE_SIDE
        return np.column_stack([np.full(IMAGE_SIDE, self.image_side), down])

    def bar_ends(self, count: int) -> Places:
        return np.column_stack(
            [np.full(count, self.width), (np.arange(count) + 0.5) * self.height / count]
        )

    def unit_at(self, x: float, y: float) -> tuple[Column, int] | None:
        for column in self.columns:
            distances = np.abs((column.places - (x, y)) / column.pitch).max(axis=1)
            if distances.min() <= 1:
                return column, int(distances.argmin())
        return None


def lay_out(layers: Layers, width: int, height: int, image_share: float) -> Layout:
    hidden = [
        (i, layer) for i, layer in enumerate(layers[:-1]) if isinstance(layer, Dense | Conv2D)
    ]
    if len(hidden) > MOST_COLUMNS:
        hidden[MOST_COLUMNS - 1 :] = hidden[-1:]
    side = round(min(image_share * width, 3 * image_share * height))
    room = (width - side) / (len(hidden) + 0.6)
    columns = [
        column_for(
            index, layer, (side + room * (place + 0.8), height / 2), room * WIDTH_FOR_LAYERS, height
        )
        for place, (index, layer) in enumerate(hidden)
    ]
    return Layout(width, height, side, columns)


def column_for(
    index: int, layer: Dense | Conv2D, centre: tuple[float, float], width: float, height: int
) -> Column:
    if isinstance(layer, Conv2D):
        total, pitch_down = layer.filters, float(max(int(min(height / 5, 1.05 * width)), 8))
        pitch = pitch_down, pitch_down
    else:
        total = layer.units
        pitch_down = max(height / min(max(total, 8), UNITS_DOWN), SMALLEST_PITCH)
        pitch = (
            min(max(width / ceil(total / UNITS_DOWN), 0.55 * pitch_down), pitch_down),
            pitch_down,
        )
    down = max(int(height / pitch[1] + 0.01), 1)
    across = min(ceil(total / down), max(int(width / pitch[0] + 0.01), 1))
    return Column(
        index, isinstance(layer, Conv2D), total, min(total, across * down), across, pitch, centre
    )
