"""What one image costs a network. Every estimate of time and memory is built from this."""

from dataclasses import dataclass
from functools import lru_cache
from math import prod

from mnist_core.images.pixels import IMAGE_SHAPE
from mnist_core.network.layers import Conv2D, Layers, LayerSummary, Pooling, Shape, summarise

BYTES_PER_VALUE = 4
BYTES_IN_A_PIECE = 32_000_000
"""Many images are worked on a few at a time, so that they take about this much memory."""
MOST_IMAGES_IN_A_PIECE = 256  # More would only fall out of the processor's cache.
MULTIPLICATIONS_PER_VALUE = 30  # Moving a number through memory takes NumPy as long as these.


@dataclass(frozen=True)
class ImageCost:
    multiplications: int
    outputs: int
    """What all layers put out. Going backwards needs every one of these."""
    window_values: int
    """What all sliding windows see, which NumPy copies out."""
    busiest_layer: int
    """The most values that any one layer needs at once."""

    @property
    def work(self) -> int:
        """The time to read the image, counted in multiplications."""
        moved = self.outputs + self.window_values
        return self.multiplications + MULTIPLICATIONS_PER_VALUE * moved

    @property
    def forward_bytes(self) -> int:
        return BYTES_PER_VALUE * self.busiest_layer

    @property
    def backward_bytes(self) -> int:
        """Each output has a gradient."""
        return BYTES_PER_VALUE * (2 * self.outputs + self.busiest_layer)


@lru_cache(maxsize=64)
def image_cost(layers: Layers, input_shape: Shape = IMAGE_SHAPE) -> ImageCost:
    rows = summarise(layers, input_shape)
    return ImageCost(
        multiplications=sum(row.multiplications for row in rows),
        outputs=sum(row.outputs for row in rows),
        window_values=sum(map(window_values, rows)),
        # A layer's sum, bias and activation each make an array.
        busiest_layer=max(
            prod(row.input_shape) + window_values(row) + 3 * row.outputs for row in rows
        ),
    )


def window_values(row: LayerSummary) -> int:
    if isinstance(row.layer, Conv2D):
        return prod(row.output_shape[:2]) * row.inputs_per_unit
    if isinstance(row.layer, Pooling):
        return row.outputs * row.layer.pool_size**2
    return 0


def images_in_a_piece(bytes_each: int) -> int:
    return min(max(BYTES_IN_A_PIECE // bytes_each, 1), MOST_IMAGES_IN_A_PIECE)
