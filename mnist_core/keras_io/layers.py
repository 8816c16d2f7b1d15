"""Keras's layers as ours. Whatever we cannot compute exactly is refused by name."""

from collections.abc import Sequence
from dataclasses import replace
from math import prod

from mnist_core.data.dataset import MAX_CLASSES, MIN_CLASSES
from mnist_core.images.pixels import IMAGE_SHAPE
from mnist_core.keras_io.files import OnlyKerasCan
from mnist_core.keras_io.structure import Part
from mnist_core.network.activations import ACTIVATIONS, KERAS_LEAK
from mnist_core.network.layers import (
    AS_ONE_CHANNEL,
    KINDS,
    Activation,
    AveragePooling2D,
    BatchNormalization,
    Conv2D,
    Dense,
    Dropout,
    Flatten,
    GlobalAveragePooling2D,
    Layer,
    Layers,
    LeakyReLU,
    MaxPooling2D,
    Rescaling,
    Reshape,
    Shape,
    output_shape,
)

IN_COLOUR = (*IMAGE_SHAPE, 3)
INPUTS: dict[Shape, Layers] = {
    IMAGE_SHAPE: (),
    (prod(IMAGE_SHAPE),): (Flatten(),),
    (*IMAGE_SHAPE, 1): (AS_ONE_CHANNEL,),
    IN_COLOUR: (AS_ONE_CHANNEL,),
    (prod(IMAGE_SHAPE), 1): (Reshape((prod(IMAGE_SHAPE), 1)),),
    (1, *IMAGE_SHAPE): (Reshape((1, *IMAGE_SHAPE)),),
}
ONLY_IN_TRAINING = {
    "ActivityRegularization",
    "AlphaDropout",
    "GaussianDropout",
    "GaussianNoise",
    "RandomBrightness",
    "RandomContrast",
    "RandomElasticTransform",
    "RandomErasing",
    "RandomFlip",
    "RandomGaussianBlur",
    "RandomInvert",
    "RandomPerspective",
    "RandomRotation",
    "RandomSharpness",
    "RandomShear",
    "RandomTranslation",
    "RandomZoom",
    "SpatialDropout2D",
}
SUPPORTED = {*KINDS, *ONLY_IN_TRAINING, "ReLU", "ELU", "Softmax", "Normalization", "InputLayer"}
OTHER_NAMES = {"swish": "silu", "softmax_v2": "softmax"}
OWN_MODULES = ("keras", "tf_keras", "tensorflow", "builtins")  # Keras calls a function a builtin.
# Options that change what a layer computes, and the only values that we compute.
USUAL_OPTIONS: dict[str, list[object]] = {
    "data_format": ["channels_last", None],
    "dilation_rate": [[1, 1], 1],
    "groups": [1],
    "invert": [False],
    "keepdims": [False],
    "lora_rank": [None],
    "max_value": [None, 6],
    "quantization_config": [None],
    "renorm": [False],
    "threshold": [0],
}


def described(parts: list[Part]) -> list[tuple[Layer, Part | None]]:
    """Our layers, each with the part that it stands for."""
    own: list[tuple[Layer, Part | None]] = [
        (layer, None) for layer in INPUTS[input_shape(parts[0])]
    ]
    for part in parts:
        check_supported(part)
        if part.kind not in {*ONLY_IN_TRAINING, "InputLayer"}:
            own.append((as_layer(part, shape_after([layer for layer, _ in own])), part))
    return own


def input_shape(first: Part) -> Shape:
    if not (given := first.config.get("batch_shape") or first.config.get("batch_input_shape")):
        raise OnlyKerasCan(
            "The model does not say what it takes. Begin it with keras.Input((28, 28))."
        )
    if (shape := tuple(given[1:])) not in INPUTS:
        raise OnlyKerasCan(
            f"The model takes inputs of shape {shape}. Use one that takes 28×28 pixels."
        )
    return shape


def reader_of_colour(parts: list[Part]) -> Part | None:
    """Grey is three equal channels, so this layer's weights for the three can be added up."""
    if input_shape(parts[0]) != IN_COLOUR:
        return None
    each_channel_alone = {*ONLY_IN_TRAINING, "InputLayer", "Rescaling", "Flatten", "Dropout"}
    first = next(part for part in parts if part.kind not in each_channel_alone)
    if first.kind not in ("Conv2D", "Dense"):
        raise OnlyKerasCan("A model of colour pictures must begin with Conv2D or Dense.")
    return first


def check_supported(part: Part) -> None:
    if part.kind not in SUPPORTED:
        raise OnlyKerasCan(
            f"{part.title} is not supported. Use dense, convolution, pooling, flatten, dropout, "
            "rescaling, reshape, batch normalisation and activation layers."
        )
    if not is_stock(part.entry):
        raise OnlyKerasCan(f"The model has a custom object, {part.kind}. Use only Keras's own.")
    for option, usual in USUAL_OPTIONS.items():
        if option in part.config and part.config[option] not in usual:
            raise unsupported(part, option, "Leave that option out")


def is_stock(entry: dict[str, object]) -> bool:
    """Somebody's own layer may have a stock name. HDF5 names no modules."""
    return str(entry.get("module", "keras")).split(".")[0] in OWN_MODULES


def as_layer(part: Part, shape: Shape) -> Layer:
    """Our layer for Keras's, given the shape that goes into it."""
    config = part.config
    last_axis = [
        -1,
        len(shape),
        [-1],
        [len(shape)],
        *([None, []] if part.kind == "Normalization" else []),
    ]
    if config.get("axis", -1) not in last_axis:
        raise unsupported(part, "axis", "Use the last axis")
    match part.kind:
        case "Dense":
            return Dense(size(part, "units"), activation(part))
        case "Conv2D":
            window = size(part, "kernel_size"), size(part, "strides")
            return Conv2D(size(part, "filters"), *window, activation(part), padding(part))
        case "MaxPooling2D":
            return MaxPooling2D(size(part, "pool_size"), size(part, "strides"), padding(part))
        case "AveragePooling2D":
            window = size(part, "pool_size"), size(part, "strides")
            return AveragePooling2D(*window, padding(part))
        case "GlobalAveragePooling2D":
            return GlobalAveragePooling2D()
        case "Flatten":
            return Flatten()
        case "Dropout":
            return Dropout(float(config["rate"]))
        case "BatchNormalization":
            return BatchNormalization(float(config["epsilon"]))
        case "Rescaling":
            return Rescaling(number(part, "scale"), number(part, "offset"))
        case "Reshape":
            sides = config["target_shape"]
            rest = prod(shape) // abs(prod(sides))
            return Reshape(tuple(rest if side == -1 else int(side) for side in sides))
        case "Activation":
            return Activation(activation(part))
        case "Normalization":
            return BatchNormalization(epsilon=0)
        case "ReLU" | "LeakyReLU":
            return rectifier(part)
        case "ELU":
            if config["alpha"] != 1:
                raise unsupported(part, "alpha", "Leave that option out")
            return Activation("elu")
        case "Softmax":
            return Activation("softmax")
    raise NotImplementedError(part.kind)


def rectifier(part: Part) -> Layer:
    slope = part.config.get("negative_slope", part.config.get("alpha"))  # Keras 2 says alpha.
    if part.config.get("max_value") is None:
        return LeakyReLU(float(slope)) if slope else Activation("relu")
    if slope:
        raise unsupported(part, "max_value", "Leave that option out")
    return Activation("relu6")


def size(part: Part, option: str) -> int:
    """A count, or the side of a square."""
    match part.config[option]:
        case int(side) if side > 0:
            return side
        case [int(down), int(across)] if down == across > 0:
            return down
    raise unsupported(part, option, "Use the same size down and across")


def number(part: Part, option: str) -> float:
    if not isinstance(part.config[option], int | float):
        raise unsupported(part, option, "Use one plain number")
    return float(part.config[option])


def padding(part: Part) -> str:
    if part.config["padding"] not in ("valid", "same"):
        raise unsupported(part, "padding", 'Use "valid" or "same"')
    return part.config["padding"]


def activation(part: Part) -> str:
    name = given = part.config["activation"]
    if isinstance(given, dict):  # A function, or a layer, in place of a name.
        name = given["config"] if given["class_name"] == "function" else given["class_name"]
        if name == "LeakyReLU" and rectifier(replace(part, entry=given)) == LeakyReLU(KERAS_LEAK):
            name = "leaky_relu"
    name = OTHER_NAMES.get(name, name)
    if name not in ACTIVATIONS or (isinstance(given, dict) and not is_stock(given)):
        raise OnlyKerasCan(
            f"{part.title} has the activation {name}, which is not supported. Give one of these "
            f"by name: {', '.join(ACTIVATIONS)}."
        )
    return name


def unsupported(part: Part, option: str, fix: str) -> OnlyKerasCan:
    value = str(part.config[option])[:40]
    return OnlyKerasCan(f"{part.title} has {option}={value}, which is not supported. {fix}.")


def shape_after(layers: Sequence[Layer]) -> Shape:
    shape: Shape = IMAGE_SHAPE
    for layer in layers:
        shape = output_shape(layer, shape)
    return shape


def folded(layers: list[Layer]) -> list[Layer]:
    """An activation straight after a linear layer becomes that layer's own."""
    result: list[Layer] = []
    for layer in layers:
        match result[-1:], layer:
            case _, Activation("linear"):
                pass
            case [Dense(activation="linear") | Conv2D(activation="linear") as last], Activation(
                name
            ):
                result[-1] = replace(last, activation=name)
            case _:
                result.append(layer)
    return result


def ending_in_softmax(layers: list[Layer]) -> list[Layer]:
    """Scores that come from no dense layer get one, which passes them on unchanged."""
    shape = shape_after(layers)
    if len(shape) != 1 or not MIN_CLASSES <= shape[0] <= MAX_CLASSES:
        raise OnlyKerasCan(
            f"The model gives outputs of shape {shape}. It needs one score for each of "
            f"{MIN_CLASSES} to {MAX_CLASSES} classes."
        )
    while isinstance(layers[-1], Dropout):
        layers = layers[:-1]
    last = Dense(shape[0], "softmax")
    # Some tutorials end in a sigmoid. Keras's cross-entropy trains what goes into it as logits.
    if layers[-1] in (Dense(shape[0]), Dense(shape[0], "sigmoid"), last, Activation("softmax")):
        return [*layers[:-1], last]
    # Here a second softmax would flatten probabilities that are ready.
    for layer in reversed(layers):
        if getattr(layer, "activation", "") == "softmax":
            raise OnlyKerasCan(
                f"The model's scores come from a softmax in a {type(layer).__name__} layer. End "
                f'it with Dense({shape[0]}, activation="softmax").'
            )
        if isinstance(layer, Dense | Conv2D):
            break
    return [*layers, last]
