"""NumPy's `.npz` and `.npy` files: other people's, and those that `saving` writes."""

import zipfile
from math import prod
from tokenize import TokenError

import numpy as np

from mnist_core.data.dataset import Dataset, Examples
from mnist_core.data.found import NotData
from mnist_core.data.from_arrays import Array
from mnist_core.data.limits import check_images, check_memory
from mnist_core.data.names import check_classes
from mnist_core.data.sources import File, in_zip
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SHAPE

SAVED_KEYS = {"x_train", "y_train", "x_test", "y_test", "classes", "name", "framed"}

Arrays = dict[str, np.ndarray]


def from_numpy(file: File) -> list[Array] | Dataset:
    if file.suffix == ".npy":
        check_memory(file.size, file.path)
        with file.open():
            values = read_array(file, file.path)
        is_one_picture = values.ndim == 2 and 10 < len(values) == values.shape[1] != prod(
            IMAGE_SHAPE
        )
        return (
            [Array(file.path, values[np.newaxis] if is_one_picture else values)]
            if values.ndim
            else []
        )
    arrays = read_arrays(file)
    if arrays.keys() >= SAVED_KEYS:
        return as_saved(arrays, file.path)
    return [Array(file.path, values, key) for key, values in arrays.items() if values.ndim]


def read_arrays(file: File) -> Arrays:
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        members = in_zip(archive, file.path)
        check_memory(sum(member.size for member in members), file.path)
        return {
            member.name.lower().removesuffix(".npy"): read_array(
                member, f"{member.name} in {file.path}"
            )
            for member in members
        }


def read_array(member: File, origin: str) -> np.ndarray:
    with member.opener() as stream:
        try:
            return np.lib.format.read_array(stream, allow_pickle=False)
        except (ValueError, MemoryError, OverflowError, SyntaxError, TokenError) as error:
            raise NotData(
                f"{origin} is damaged, or holds Python objects, which are not "
                "safe to open. Save it as an array of numbers or of text (dtype=str)."
            ) from error


def as_saved(arrays: Arrays, origin: str) -> Dataset:
    """Exactly as it was saved: not framed, split or ordered again."""
    classes = tuple(map(str, arrays["classes"].ravel()))
    check_classes(classes, origin)
    parts = [(arrays[f"x_{part}"], arrays[f"y_{part}"]) for part in ("train", "test")]
    is_intact = arrays["framed"].shape == () and all(
        x.dtype == np.uint8
        and y.dtype.kind in "ui"
        and y.ndim == 1
        and x.shape == (len(y), *IMAGE_SHAPE)
        and np.all((y >= 0) & (y < len(classes)))
        for x, y in parts
    )
    if not is_intact:
        raise DigitLabError(
            f"{origin} was changed after Digit Lab saved it, and its arrays no longer fit. Save "
            "it without the array 'framed', to import it as a new data set."
        )
    train, test = (Examples(x, y.astype(np.uint8)) for x, y in parts)
    check_images(len(train) + len(test), origin)
    return Dataset(str(arrays["name"]), classes, train, test, bool(arrays["framed"]))
