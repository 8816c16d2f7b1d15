"""The kinds of layer. Each is named after its Keras class and has that class's arguments."""

from dataclasses import asdict, dataclass
from math import ceil, prod
from typing import Any, assert_never, get_args

from mnist_core.images.pixels import IMAGE_SHAPE

MAX_PARAMETERS = 5_000_000

Shape = tuple[int, ...]


@dataclass(frozen=True)
class Rescaling:
    scale: float
    offset: float = 0


@dataclass(frozen=True)
class Reshape:
    target_shape: Shape

    def __post_init__(self) -> None:
        object.__setattr__(self, "target_shape", tuple(self.target_shape))  # JSON gives a list.


@dataclass(frozen=True)
class Conv2D:
    filters: int
    kernel_size: int
    strides: int = 1
    activation: str = "linear"
    padding: str = "valid"


@dataclass(frozen=True)
class MaxPooling2D:
    pool_size: int = 2
    strides: int = 2
    padding: str = "valid"


@dataclass(frozen=True)
class AveragePooling2D:
    pool_size: int = 2
    strides: int = 2
    padding: str = "valid"


@dataclass(frozen=True)
class GlobalAveragePooling2D:
    pass


@dataclass(frozen=True)
class Flatten:
    pass


@dataclass(frozen=True)
class Dense:
    units: int
    activation: str = "linear"


@dataclass(frozen=True)
class Dropout:
    rate: float


@dataclass(frozen=True)
class BatchNormalization:
    epsilon: float = 0.001


@dataclass(frozen=True)
class Activation:
    activation: str


@dataclass(frozen=True)
class LeakyReLU:
    negative_slope: float


Pooling = MaxPooling2D | AveragePooling2D
Layer = (
    Rescaling
    | Reshape
    | Conv2D
    | Pooling
    | GlobalAveragePooling2D
    | Flatten
    | Dense
    | Dropout
    | BatchNormalization
    | Activation
    | LeakyReLU
)
Layers = tuple[Layer, ...]

KINDS: dict[str, type[Layer]] = {kind.__name__: kind for kind in get_args(Layer)}
AS_ONE_CHANNEL = Reshape((*IMAGE_SHAPE, 1))


def output_shape(layer: Layer, shape: Shape) -> Shape:
    """What the layer puts out for one input of this shape."""
    match layer:
        case Reshape(target_shape):
            return target_shape
        case Flatten():
            return (prod(shape),)
        case Dense(units):
            return (*shape[:-1], units)
        case Conv2D(filters, size, strides, _, padding):
            return (*(positions(side, size, strides, padding) for side in shape[:2]), filters)
        case MaxPooling2D(size, strides, padding) | AveragePooling2D(size, strides, padding):
            return (*(positions(side, size, strides, padding) for side in shape[:2]), shape[2])
        case GlobalAveragePooling2D():
            return shape[-1:]
        case Rescaling() | Dropout() | BatchNormalization() | Activation() | LeakyReLU():
            return shape
        case _:
            assert_never(layer)


def positions(side: int, window: int, strides: int, padding: str) -> int:
    """How many places a sliding window stops at, along one side."""
    return ceil((side if padding == "same" else side - window + 1) / strides)


def weight_shapes(layer: Layer, shape: Shape) -> list[Shape]:
    """The layer's arrays of weights for an input of this shape, in Keras's order."""
    match layer:
        case Dense(units):
            return [(shape[-1], units), (units,)]
        case Conv2D(filters, size):
            return [(size, size, shape[-1], filters), (filters,)]
        case BatchNormalization():
            return [shape[-1:]] * 4  # Scale, offset, mean and variance.
        case Rescaling() | Reshape() | Flatten() | Dropout() | Activation() | LeakyReLU():
            return []
        case MaxPooling2D() | AveragePooling2D() | GlobalAveragePooling2D():
            return []
        case _:
            assert_never(layer)


@dataclass(frozen=True)
class LayerSummary:
    """One row of the layer table."""

    layer: Layer
    input_shape: Shape
    output_shape: Shape

    @property
    def weight_shapes(self) -> list[Shape]:
        return weight_shapes(self.layer, self.input_shape)

    @property
    def parameters(self) -> int:
        return sum(map(prod, self.weight_shapes))

    @property
    def inputs_per_unit(self) -> int:
        return prod(self.weight_shapes[0][:-1]) if isinstance(self.layer, Dense | Conv2D) else 0

    @property
    def outputs(self) -> int:
        return prod(self.output_shape)

    @property
    def multiplications(self) -> int:
        return self.inputs_per_unit * self.outputs


def summarise(layers: Layers, shape: Shape = IMAGE_SHAPE) -> list[LayerSummary]:
    """Follow one image's shape through the layers."""
    rows = []
    for layer in layers:
        rows.append(LayerSummary(layer, shape, output_shape(layer, shape)))
        shape = rows[-1].output_shape
    return rows


def count_parameters(layers: Layers) -> int:
    return sum(row.parameters for row in summarise(layers))


def to_json(layers: Layers) -> list[tuple[str, dict[str, Any]]]:
    return [(type(layer).__name__, asdict(layer)) for layer in layers]


def from_json(described: list[tuple[str, dict[str, Any]]]) -> Layers:
    return tuple(KINDS[name](**arguments) for name, arguments in described)
