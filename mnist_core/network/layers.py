"""The kinds of layer. Each is named after its Keras class and has that class's arguments."""

from dataclasses import asdict, dataclass
from math import prod
from typing import Any, get_args

from mnist_core.dataset import IMAGE_SIDE

Shape = tuple[int, ...]
INPUT_SHAPE = (IMAGE_SIDE, IMAGE_SIDE)


@dataclass(frozen=True)
class Rescaling:
    scale: float


@dataclass(frozen=True)
class Reshape:
    target_shape: Shape


@dataclass(frozen=True)
class Conv2D:
    filters: int
    kernel_size: int
    strides: int
    activation: str
    padding: str = "valid"


@dataclass(frozen=True)
class Flatten:
    pass


@dataclass(frozen=True)
class Dense:
    units: int
    activation: str


@dataclass(frozen=True)
class Dropout:
    rate: float


Layer = Rescaling | Reshape | Conv2D | Flatten | Dense | Dropout
Layers = tuple[Layer, ...]
AS_ONE_CHANNEL = Reshape((*INPUT_SHAPE, 1))


@dataclass(frozen=True)
class LayerSummary:
    """One row of the layer table."""

    layer: Layer
    output_shape: Shape
    inputs_per_unit: int = 0

    @property
    def parameters(self) -> int:
        """Every unit or filter has a weight for each of its inputs, and one bias."""
        return (self.inputs_per_unit + 1) * self.output_shape[-1] if self.inputs_per_unit else 0

    @property
    def multiplications(self) -> int:
        return self.inputs_per_unit * prod(self.output_shape)


def summarise(layers: Layers) -> list[LayerSummary]:
    """Follow one image's shape through the layers."""
    shape: Shape = INPUT_SHAPE
    rows = []
    for layer in layers:
        inputs = 0
        match layer:
            case Reshape(target_shape):
                shape = target_shape
            case Flatten():
                shape = (prod(shape),)
            case Dense(units):
                inputs, shape = shape[0], (units,)
            case Conv2D(filters, size, strides, _, padding):
                reach = shape[0] if padding == "same" else shape[0] - size + 1
                side = -(-reach // strides)
                inputs, shape = size * size * shape[-1], (side, side, filters)
        rows.append(LayerSummary(layer, shape, inputs))
    return rows


def count_parameters(layers: Layers) -> int:
    return sum(row.parameters for row in summarise(layers))


def count_multiplications(layers: Layers) -> int:
    """The work of reading one image."""
    return sum(row.multiplications for row in summarise(layers))


def to_json(layers: Layers) -> list[tuple[str, dict[str, Any]]]:
    return [(type(layer).__name__, asdict(layer)) for layer in layers]


def from_json(described: list[tuple[str, dict[str, Any]]]) -> Layers:
    kinds = {kind.__name__: kind for kind in get_args(Layer)}
    return tuple(
        Reshape(tuple(arguments["target_shape"])) if name == "Reshape" else kinds[name](**arguments)
        for name, arguments in described
    )
