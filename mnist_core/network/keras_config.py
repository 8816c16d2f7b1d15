"""A `.keras` file's description as our layers. Whatever we cannot compute exactly is refused."""

import io
import json
import lzma
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from math import isclose, prod
from typing import Any

from mnist_core.data.dataset import MAX_CLASSES, MIN_CLASSES
from mnist_core.data.names import check_classes
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SHAPE, IMAGE_SIDE
from mnist_core.network.cost import image_cost, window_values
from mnist_core.network.forward import ACTIVATIONS
from mnist_core.network.layers import (
    AS_ONE_CHANNEL,
    KINDS,
    MAX_PARAMETERS,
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
    LayerSummary,
    MaxPooling2D,
    Pooling,
    Rescaling,
    Reshape,
    Shape,
    count_parameters,
    output_shape,
    summarise,
)

MAX_LAYERS = 200
MAX_VALUES_IN_A_LAYER = 2_000_000  # For one image, counting every window that a layer looks at.
MAX_OUTPUTS = 4_000_000  # Of all layers for one image, which looking inside holds at once.
MAX_WORK = 300_000_000  # For one image. Looking inside takes some thirty times as much.
MAX_UNITS = 8_192
MAX_MEGABYTES = 100  # An optimiser's state can make the file four times the size of its weights.
MAX_JSON_MEGABYTES = 2
CLASSES_FILE = "digit_lab.json"

INPUTS: dict[Shape, Layers] = {
    IMAGE_SHAPE: (),
    (prod(IMAGE_SHAPE),): (Flatten(),),
    (*IMAGE_SHAPE, 1): (AS_ONE_CHANNEL,),
}
ONLY_IN_TRAINING = {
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
SUPPORTED = {*KINDS, *ONLY_IN_TRAINING, "ReLU", "Softmax", "InputLayer"}
MODELS = {"Sequential", "Functional"}
# Options that change what a layer computes, and the only values that we compute.
USUAL_OPTIONS: dict[str, list[object]] = {
    "data_format": ["channels_last", None],
    "dilation_rate": [[1, 1], 1],
    "groups": [1],
    "keepdims": [False],
    "lora_rank": [None],
    "max_value": [None],
    "negative_slope": [0],
    "quantization_config": [None],
    "renorm": [False],
    "threshold": [0],
}

Entry = dict[str, Any]
"""Keras's JSON for one object: its `module`, `class_name` and `config`."""


def describe_model(content: bytes) -> Layers:
    """The layers of a `.keras` file, for pixels from 0 to 1 and ending in a softmax."""
    with opened(content) as archive:
        model = read_json(archive, "config.json")
        if model["class_name"] not in MODELS:
            raise DigitLabError(
                f"The model is of a custom class, {model['class_name']}. Build it with "
                "keras.Sequential."
            )
        entries = list(entries_in(model))
        if len(entries) > MAX_LAYERS:
            raise DigitLabError(f"The model has over {MAX_LAYERS} layers. Use a smaller one.")
        layers = list(input_layers(entries[0]))
        for entry in entries:
            check_supported(entry)
            if entry["class_name"] not in {*ONLY_IN_TRAINING, "InputLayer"}:
                layers.append(as_layer(entry, shape_after(layers)))
        check_stock({**model, "compile_config": None})  # The loss and optimiser are never loaded.
        described = tuple(ending_in_softmax(folded(for_unit_pixels(layers))))
        check_size(described)
        return described


def classes_of(content: bytes) -> tuple[tuple[str, ...], bool] | None:
    """The class names and the framing that `with_classes` stored, if it did."""
    with opened(content) as archive:
        if CLASSES_FILE not in archive.namelist():
            return None
        match read_json(archive, CLASSES_FILE):
            case {"classes": list(classes), "framed": bool(framed)} if all(
                isinstance(name, str) for name in classes
            ):
                check_classes(classes, "The model")
                return tuple(classes), framed
    raise DigitLabError(f"The model's {CLASSES_FILE} is damaged. Download the model again.")


def with_classes(content: bytes, classes: Sequence[str], framed: bool) -> bytes:
    """The same file with one more member, which Keras ignores."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for member in old.infolist():
            if member.filename != CLASSES_FILE:
                new.writestr(member, old.read(member))
        about = {"classes": list(classes), "framed": framed}
        new.writestr(zipfile.ZipInfo(CLASSES_FILE), json.dumps(about))
    return result.getvalue()


@contextmanager
def opened(content: bytes) -> Iterator[zipfile.ZipFile]:
    """The file as a zip. Whatever goes wrong in following its JSON means that it is damaged."""
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_MEGABYTES * 1e6:
                raise DigitLabError(
                    f"The model is over {MAX_MEGABYTES} MB. Use one with at most "
                    f"{MAX_PARAMETERS:,} parameters."
                )
            yield archive
    except DigitLabError:
        raise
    except (
        *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError),
        *(LookupError, TypeError, ValueError, AttributeError, ArithmeticError),
    ) as error:
        raise DigitLabError(
            'The file is not a .keras model, or is damaged. Save it with model.save("name.keras").'
        ) from error


def read_json(archive: zipfile.ZipFile, name: str) -> Any:
    if archive.getinfo(name).file_size > MAX_JSON_MEGABYTES * 1e6:
        raise DigitLabError(
            f"The model's {name} is over {MAX_JSON_MEGABYTES} MB. Use a smaller model."
        )
    return json.loads(archive.read(name))


def entries_in(model: Entry) -> Iterator[Entry]:
    """The layers in order, with those of any model within the model."""
    if model["class_name"] == "Functional":
        check_straight(model["config"])
    for entry in model["config"]["layers"]:
        if entry["class_name"] in MODELS:
            yield from entries_in(entry)
        else:
            yield entry


def check_straight(config: Entry) -> None:
    """Each layer must take only the output of the one before, and the last give the answer."""
    names = [entry["name"] for entry in config["layers"]]
    for place, entry in enumerate(config["layers"]):
        calls = list(objects_in(entry["inbound_nodes"]))
        feeders = [each["keras_history"][0] for each in calls if "keras_history" in each]
        if feeders != names[:place][-1:]:
            raise DigitLabError(
                f"{title(entry)} is part of a branch. Use one straight line of layers."
            )
        if any(each.get("training") for each in calls):
            raise DigitLabError(f"{title(entry)} is called with training=True. Leave that out.")
    if config["output_layers"] not in ([names[-1], 0, 0], [[names[-1], 0, 0]]):
        raise DigitLabError("The model has several outputs, or a named one. Give it just one.")


def objects_in(value: object) -> Iterator[Entry]:
    """Every JSON object, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def input_layers(first: Entry) -> Layers:
    """What turns our 28×28 image into the shape that the model takes."""
    if "batch_shape" not in first["config"]:
        raise DigitLabError(
            "The model does not say what it takes. Begin it with keras.Input((28, 28)), and save "
            "it with Keras 3."
        )
    shape = tuple(first["config"]["batch_shape"][1:])
    if shape not in INPUTS:
        raise DigitLabError(
            f"The model takes inputs of shape {shape}. Use (784,), (28, 28) or (28, 28, 1)."
        )
    return INPUTS[shape]


def check_supported(entry: Entry) -> None:
    config = entry["config"]
    if entry["class_name"] not in SUPPORTED:
        raise DigitLabError(
            f"{title(entry)} is not supported. Use dense, convolution, pooling, flatten, dropout, "
            "rescaling, reshape, batch normalisation and activation layers."
        )
    for option, usual in USUAL_OPTIONS.items():
        if option in config and config[option] not in usual:
            raise unsupported(entry, option, "Leave that option out")
    dtype = config.get("dtype") or "float32"
    precision = dtype["config"].get("name") if isinstance(dtype, dict) else dtype
    if precision != "float32" and entry["class_name"] != "InputLayer":
        raise DigitLabError(f"{title(entry)} computes in {precision}. Use float32.")


def check_stock(model: Entry) -> None:
    """Loading imports and calls what the file names, so it may name only Keras's own classes."""
    for entry in objects_in(model):
        kind = entry.get("class_name")
        if kind in (None, "__keras_tensor__", "__tuple__"):
            continue
        module = entry.get("module") or ""
        is_stock = module in (
            *("keras", "keras.layers", "keras.src.models.functional"),
            *("keras.initializers", "keras.regularizers", "keras.constraints"),
        )
        if not is_stock or kind == "function" or entry.get("registered_name") not in (None, kind):
            name = entry["config"] if kind == "function" else kind
            raise DigitLabError(f"The model has a custom object, {name}. Use only Keras's own.")


def as_layer(entry: Entry, shape: Shape) -> Layer:
    """Our layer for Keras's, given the shape that goes into it."""
    config = entry["config"]
    last_axis = (-1, len(shape), [-1], [len(shape)])
    if config.get("axis", -1) not in last_axis:
        raise unsupported(entry, "axis", "Use the last axis")
    match entry["class_name"]:
        case "Dense":
            return Dense(size(entry, "units"), activation(entry))
        case "Conv2D":
            window = size(entry, "kernel_size"), size(entry, "strides")
            return Conv2D(size(entry, "filters"), *window, activation(entry), padding(entry))
        case "MaxPooling2D":
            return MaxPooling2D(size(entry, "pool_size"), size(entry, "strides"), padding(entry))
        case "AveragePooling2D":
            window = size(entry, "pool_size"), size(entry, "strides")
            return AveragePooling2D(*window, padding(entry))
        case "GlobalAveragePooling2D":
            return GlobalAveragePooling2D()
        case "Flatten":
            return Flatten()
        case "Dropout":
            return Dropout(float(config["rate"]))
        case "BatchNormalization":
            return BatchNormalization(float(config["epsilon"]))
        case "Rescaling":
            return Rescaling(number(entry, "scale"), number(entry, "offset"))
        case "Reshape":
            sides = config["target_shape"]
            rest = prod(shape) // abs(prod(sides))
            return Reshape(tuple(rest if side == -1 else int(side) for side in sides))
        case "Activation":
            return Activation(activation(entry))
        case "ReLU":
            return Activation("relu")
        case "Softmax":
            return Activation("softmax")
    raise NotImplementedError(entry["class_name"])


def size(entry: Entry, option: str) -> int:
    """A count, or the side of a square."""
    match entry["config"][option]:
        case int(side) if side > 0:
            return side
        case [int(down), int(across)] if down == across > 0:
            return down
    raise unsupported(entry, option, "Use the same size down and across")


def number(entry: Entry, option: str) -> float:
    if not isinstance(entry["config"][option], int | float):
        raise unsupported(entry, option, "Use one plain number")
    return float(entry["config"][option])


def padding(entry: Entry) -> str:
    if entry["config"]["padding"] not in ("valid", "same"):
        raise unsupported(entry, "padding", 'Use "valid" or "same"')
    return entry["config"]["padding"]


def activation(entry: Entry) -> str:
    name = entry["config"]["activation"]
    if isinstance(name, dict):  # A function, or a layer, given in place of a name.
        name = name["config"] if name["class_name"] == "function" else name["class_name"]
    if name not in ACTIVATIONS or isinstance(entry["config"]["activation"], dict):
        raise DigitLabError(
            f"{title(entry)} has the activation {name}, which is not supported. Give one of these "
            f"by name: {', '.join(ACTIVATIONS)}."
        )
    return name


def title(entry: Entry) -> str:
    return f"The {entry['class_name']} layer {entry['config'].get('name', '')!r}"


def unsupported(entry: Entry, option: str, fix: str) -> DigitLabError:
    value = str(entry["config"][option])[:40]
    return DigitLabError(f"{title(entry)} has {option}={value}, which is not supported. {fix}.")


def shape_after(layers: Sequence[Layer]) -> Shape:
    shape: Shape = IMAGE_SHAPE
    for layer in layers:
        shape = output_shape(layer, shape)
    return shape


def for_unit_pixels(layers: list[Layer]) -> list[Layer]:
    """A model that begins by shrinking its pixels expects 0 to 255, and we give it 0 to 1."""
    for place, layer in enumerate(layers):
        if isinstance(layer, Rescaling) and abs(layer.scale) < 0.1:
            adjusted = Rescaling(255 * layer.scale, layer.offset)
            does_nothing = isclose(adjusted.scale, 1, rel_tol=1e-7) and not adjusted.offset
            return layers[:place] + ([] if does_nothing else [adjusted]) + layers[place + 1 :]
        if not isinstance(layer, Reshape | Flatten | Dropout):
            break
    return layers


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
        raise DigitLabError(
            f"The model gives outputs of shape {shape}. It needs one score for each of "
            f"{MIN_CLASSES} to {MAX_CLASSES} classes."
        )
    while isinstance(layers[-1], Dropout):
        layers = layers[:-1]
    last = Dense(shape[0], "softmax")
    # Some tutorials end in a sigmoid. Keras's cross-entropy trains what goes into it as logits.
    if layers[-1] in (Dense(shape[0]), Dense(shape[0], "sigmoid"), last, Activation("softmax")):
        return [*layers[:-1], last]
    # Keras would give these layers' outputs as they are, and we would add a softmax to them.
    for layer in reversed(layers):
        name = getattr(layer, "activation", "linear")
        if name == "softmax" or (name != "linear" and layer is layers[-1]):
            raise DigitLabError(
                f"The model's scores come from a {name} in a {type(layer).__name__} layer. End "
                f'it with Dense({shape[0]}, activation="softmax").'
            )
        if isinstance(layer, Dense | Conv2D):
            break
    return [*layers, last]


def check_size(layers: Layers) -> None:
    if (parameters := count_parameters(layers)) > MAX_PARAMETERS:
        raise DigitLabError(
            f"The model has {parameters:,} parameters. Use one with at most {MAX_PARAMETERS:,}."
        )
    for row in summarise(layers):
        check_layer_size(row)
    cost = image_cost(layers)
    if cost.outputs > MAX_OUTPUTS:
        raise DigitLabError(
            f"The model's layers put out {cost.outputs:,} values for each image. Use fewer "
            f"filters or layers, to keep that under {MAX_OUTPUTS:,}."
        )
    if cost.work > MAX_WORK:
        raise DigitLabError(
            f"Each image takes the model as long as {cost.work:,} multiplications. Use fewer "
            f"filters or smaller kernels, to keep that under {MAX_WORK:,}."
        )


def check_layer_size(row: LayerSummary) -> None:
    layer, name = row.layer, f"A {type(row.layer).__name__} layer of the model"
    values = window_values(row) + (0 if isinstance(layer, Pooling) else row.outputs)
    if values > MAX_VALUES_IN_A_LAYER:
        raise DigitLabError(
            f"{name} works on {values:,} values for each image. Use fewer filters, to keep it "
            f"under {MAX_VALUES_IN_A_LAYER:,}."
        )
    if isinstance(layer, Dense | Conv2D) and row.output_shape[-1] > MAX_UNITS:
        raise DigitLabError(
            f"{name} has {row.output_shape[-1]:,} units. Use at most {MAX_UNITS:,}."
        )
    if isinstance(layer, Conv2D | Pooling):
        side = layer.kernel_size if isinstance(layer, Conv2D) else layer.pool_size
        if side > IMAGE_SIDE:
            raise DigitLabError(f"{name} has a window of {side:,}. Use at most {IMAGE_SIDE}.")
