"""What is in a saved model: Keras's description of it, and its arrays."""

import io
import json
import lzma
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mnist_core.data.names import natural_order
from mnist_core.errors import DigitLabError

if TYPE_CHECKING:
    import h5py

MAX_MEGABYTES = 100  # An optimiser's state can make the file four times the size of its weights.
MAX_JSON_MEGABYTES = 2
FEW_FILES = 12
ABOUT_FILE = "digit_lab.json"

HDF5_START, ZIP_START = b"\x89HDF\r\n\x1a\n", b"PK"
MODEL_SUFFIXES = (".keras", ".h5", ".hdf5")
SAVE_IT = 'save it with model.save("name.keras")'
FROM_KERAS = f"Go back to the Keras model that it was made from, and {SAVE_IT}."
OTHER_FORMATS = {  # Each with the ends of its files' names, and the way out.
    "a TensorFlow SavedModel": ((".pb", ".pbtxt"), FROM_KERAS),
    "an ONNX model": ((".onnx",), FROM_KERAS),
    "a TFLite model": ((".tflite", ".lite"), FROM_KERAS),
    "a PyTorch model": (
        (".pt", ".pth"),
        f"Build the same network in Keras, train it, and {SAVE_IT}.",
    ),
    "a pickle, which is not safe to open": (
        (".pkl", ".pickle", ".joblib"),
        f"Load it in Python, and {SAVE_IT}.",
    ),
    "only a model's weights, without its layers": (
        (".index", ".ckpt", ".safetensors", ".data-00000-of-00001"),
        f"Build the model, call model.load_weights on this file, and {SAVE_IT}.",
    ),
    "a zip with a model in it": ((), "Unpack the zip, and open the model's own file."),
    "a model that was saved as a folder": ((), f"Load it in Keras, and {SAVE_IT}."),
}
SAVED_MODEL, ONNX, TFLITE, PYTORCH, PICKLE, WEIGHTS_ONLY, ZIPPED, KERAS_FOLDER = OTHER_FORMATS
DAMAGE = (
    *(zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError),
    *(LookupError, TypeError, ValueError, AttributeError, ArithmeticError),
)
# In a zip, versions of Keras have kept a model's layers in groups with these names.
CONTAINERS = re.compile(
    r"(?<![^/])(_?layers|_layer_checkpoint_dependencies|_operations|_functional)/"
)

Entry = dict[str, Any]
"""Keras's JSON for one object: its `module`, `class_name` and `config`."""


class OnlyKerasCan(DigitLabError):
    """The file is sound, but we cannot compute its model exactly, or it is too large to show."""


@dataclass(frozen=True)
class SavedFile:
    model: Entry
    arrays: dict[str, "h5py.Dataset"]
    """By path. None has been read yet."""
    array_names: dict[str, list[str]] | None = None
    """An HDF5 file lists the paths of each layer's arrays. A zip goes by class and count."""
    about: object = None
    """What Digit Lab noted in it, if it came from here."""


def model_file(path: Path) -> bytes:
    if path.is_dir():
        raise refusal(kind_holding([each.name for each in path.glob("*.[pj]*")]))
    try:
        return path.read_bytes()
    except FileNotFoundError:
        raise DigitLabError(f"There is no model file {path}.") from None
    except OSError as error:
        raise DigitLabError(f"{path} cannot be opened: {error.strerror}.") from None


@contextmanager
def opened(content: bytes, name: str) -> Iterator[SavedFile]:
    """Its first bytes say what a file is, because many named .keras are HDF5.

    Whatever goes wrong in following its JSON means that it is damaged.
    """
    if not content.startswith((HDF5_START, ZIP_START)):
        raise refusal(format_of(content, name))
    try:
        with from_hdf5(content) if content.startswith(HDF5_START) else from_zip(content) as file:
            yield file
    except DigitLabError:
        raise
    except DAMAGE as error:
        raise DigitLabError(
            f"The model is damaged or cut short. Copy it again, or {SAVE_IT}."
        ) from error


@contextmanager
def from_hdf5(content: bytes) -> Iterator[SavedFile]:
    with hdf5(content) as file:
        if "model_config" not in file.attrs:
            raise refusal(WEIGHTS_ONLY)
        names = {
            path.removeprefix("model_weights/"): [
                f"{path}/{each.decode() if isinstance(each, bytes) else each}"
                for each in group.attrs["weight_names"]
            ]
            for path, group in stored_in(file).items()
            if path.startswith("model_weights/") and "weight_names" in group.attrs
        }
        yield SavedFile(json.loads(file.attrs["model_config"]), arrays_in(file), names)


@contextmanager
def from_zip(content: bytes) -> Iterator[SavedFile]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        if "config.json" not in names:
            raise refusal(kind_holding(names))
        if sum(member.file_size for member in archive.infolist()) > MAX_MEGABYTES * 1e6:
            raise OnlyKerasCan(f"The model is over {MAX_MEGABYTES} MB. Use a smaller one.")
        about = read_json(archive, ABOUT_FILE) if ABOUT_FILE in names else None
        with hdf5(archive.read("model.weights.h5")) as file:
            arrays = renumbered(arrays_in(file))
            yield SavedFile(read_json(archive, "config.json"), arrays, about=about)


def kind_holding(names: list[str]) -> str | None:
    """What a zip or a folder with these files is, if it is not a .keras file."""
    ends = {"saved_model.pb": SAVED_MODEL, "data.pkl": PYTORCH, "config.json": KERAS_FOLDER}
    ends |= {"model.weights.h5": WEIGHTS_ONLY, ".keras": ZIPPED, ".h5": ZIPPED}
    return next((ends[end] for end in ends for name in names if name.endswith(end)), None)


def hdf5(content: bytes) -> "h5py.File":
    import h5py  # Here, so that starting without a model does not wait for it.

    return h5py.File(io.BytesIO(content))


def renumbered(arrays: dict[str, "h5py.Dataset"]) -> dict[str, "h5py.Dataset"]:
    """A zip's arrays by paths such as sequential#0/dense#1/vars#0/0, in any version of Keras.

    Some count a class's layers as dense, dense_2, dense_4, and on Windows write backslashes.
    """
    by_path = {CONTAINERS.sub("", path.replace("\\", "/")): each for path, each in arrays.items()}
    counts: dict[str, list[str]] = defaultdict(list)
    result = {}
    for path in sorted(by_path, key=natural_order):
        *groups, place = path.split("/")
        new = ""
        for group in groups:
            kind = new + re.sub(r"_\d+$", "", group)
            if group not in counts[kind]:
                counts[kind].append(group)
            new = f"{kind}#{counts[kind].index(group)}/"
        result[new + place] = by_path[path]
    return result


def stored_in(file: "h5py.File") -> dict[str, Any]:
    """HDF5 can link to other files. Visiting follows no link."""
    found: dict[str, Any] = {}
    file.visititems(found.__setitem__)
    return found


def arrays_in(file: "h5py.File") -> dict[str, "h5py.Dataset"]:
    """Not those whose numbers are in other files."""
    return {
        path: each
        for path, each in stored_in(file).items()
        if hasattr(each, "shape") and not (each.external or each.is_virtual)
    }


def read_json(archive: zipfile.ZipFile, name: str) -> Any:
    if archive.getinfo(name).file_size > MAX_JSON_MEGABYTES * 1e6:
        raise OnlyKerasCan(
            f"The model's {name} is over {MAX_JSON_MEGABYTES} MB. Use a smaller one."
        )
    return json.loads(archive.read(name))


def format_of(content: bytes, name: str) -> str | None:
    if content[4:8] == b"TFL3":
        return TFLITE
    return next(
        (kind for kind, (ends, _) in OTHER_FORMATS.items() if name.lower().endswith(ends)), None
    )


def is_meant_as_a_model(name: str, content: bytes) -> bool:
    """A zip of many files is data, even if someone's model is among them."""
    if name.lower().endswith(MODEL_SUFFIXES) or format_of(content, name):
        return True
    with suppress(*DAMAGE), zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = archive.namelist()
        return len(names) < FEW_FILES and kind_holding(names) is not None
    return False


def refusal(kind: str | None) -> DigitLabError:
    if not kind:
        return DigitLabError(f"That is not a Keras model. Open a .keras or .h5 file, or {SAVE_IT}.")
    return DigitLabError(
        f"That is {kind}. Digit Lab opens .keras and .h5 files. {OTHER_FORMATS[kind][1]}"
    )
