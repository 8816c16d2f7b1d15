"""How large an opened model may be, so that looking inside it stays quick."""

from mnist_core.images.pixels import IMAGE_SIDE
from mnist_core.keras_io.files import OnlyKerasCan
from mnist_core.network.cost import image_cost, window_values
from mnist_core.network.layers import (
    MAX_PARAMETERS,
    Conv2D,
    Dense,
    Layers,
    LayerSummary,
    Pooling,
    count_parameters,
    summarise,
)

MAX_VALUES_IN_A_LAYER = 2_000_000  # For one image, counting every window that a layer looks at.
MAX_OUTPUTS = 4_000_000  # Of all layers for one image, which looking inside holds at once.
MAX_WORK = 300_000_000  # For one image. Looking inside takes some thirty times as much.
MAX_UNITS = 8_192


def check_size(layers: Layers) -> None:
    if (parameters := count_parameters(layers)) > MAX_PARAMETERS:
        raise OnlyKerasCan(
            f"The model has {parameters:,} parameters. Use one with at most {MAX_PARAMETERS:,}."
        )
    for row in summarise(layers):
        check_layer_size(row)
    cost = image_cost(layers)
    if cost.outputs > MAX_OUTPUTS:
        raise OnlyKerasCan(
            f"The model's layers put out {cost.outputs:,} values for each image. Use fewer "
            f"filters or layers, to keep that under {MAX_OUTPUTS:,}."
        )
    if cost.work > MAX_WORK:
        raise OnlyKerasCan(
            f"Each image takes the model as long as {cost.work:,} multiplications. Use fewer "
            f"filters or smaller kernels, to keep that under {MAX_WORK:,}."
        )


def check_layer_size(row: LayerSummary) -> None:
    layer, name = row.layer, f"A {type(row.layer).__name__} layer of the model"
    values = window_values(row) + (0 if isinstance(layer, Pooling) else row.outputs)
    if values > MAX_VALUES_IN_A_LAYER:
        raise OnlyKerasCan(
            f"{name} works on {values:,} values for each image. Use fewer filters, to keep it "
            f"under {MAX_VALUES_IN_A_LAYER:,}."
        )
    if isinstance(layer, Dense | Conv2D) and row.output_shape[-1] > MAX_UNITS:
        raise OnlyKerasCan(f"{name} has {row.output_shape[-1]:,} units. Use at most {MAX_UNITS:,}.")
    if isinstance(layer, Conv2D | Pooling):
        side = layer.kernel_size if isinstance(layer, Conv2D) else layer.pool_size
        if side > IMAGE_SIDE:
            raise OnlyKerasCan(f"{name} has a window of {side:,}. Use at most {IMAGE_SIDE}.")
