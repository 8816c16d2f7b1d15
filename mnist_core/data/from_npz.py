"""NumPy's `.npz` files: other people's, and those that `saving` writes."""

import zipfile
from tokenize import TokenError

import numpy as np

from mnist_core.data.assembling import Found
from mnist_core.data.dataset import Dataset, Examples
from mnist_core.data.from_arrays import from_arrays, texts
from mnist_core.data.limits import check_images, check_memory
from mnist_core.data.names import check_classes, listed
from mnist_core.data.sources import File, in_zip
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SHAPE

TRAIN_KEYS = [("x_train", "y_train"), ("train_images", "train_labels"), ("x", "y")]
TRAIN_KEYS += [("images", "labels")]
TEST_KEYS = [("x_test", "y_test"), ("test_images", "test_labels")]
VALIDATION_KEYS = [("x_val", "y_val"), ("x_valid", "y_valid"), ("val_images", "val_labels")]
SAVED_KEYS = {"x_train", "y_train", "x_test", "y_test", "classes", "name", "framed"}

Arrays = dict[str, np.ndarray]


def from_npz(file: File) -> Found | Dataset:
    arrays = read_arrays(file)
    if arrays.keys() >= SAVED_KEYS:
        return as_saved(arrays, file.path)
    classes = tuple(texts(arrays["classes"], file.path)) if "classes" in arrays else ()
    if classes:
        check_classes(classes, file.path)
    train, validation, test = (
        [
            item
            for x, y in pairs_in(arrays, keys, file.path)
            for item in from_arrays(x, y, file.path, classes)
        ]
        for keys in (TRAIN_KEYS, VALIDATION_KEYS, TEST_KEYS)
    )
    if not train:
        raise DigitLabError(
            f"{file.path} has no training images among its arrays ({listed(list(arrays))}). Save "
            "it with np.savez(file, x=images, y=labels)."
        )
    return Found(train + validation, test, classes)


def read_arrays(file: File) -> Arrays:
    with file.open() as stream, zipfile.ZipFile(stream) as archive:
        members = in_zip(archive, file.path)
        check_memory(sum(member.size for member in members), file.path)
        return {
            member.name.lower().removesuffix(".npy"): read_array(member, file.path)
            for member in members
        }


def read_array(member: File, origin: str) -> np.ndarray:
    with member.opener() as stream:
        try:
            return np.lib.format.read_array(stream, allow_pickle=False)
        except (ValueError, MemoryError, OverflowError, SyntaxError, TokenError) as error:
            raise DigitLabError(
                f"{member.name} in {origin} is damaged, or holds Python objects, which are not "
                "safe to open. Save it as an array of numbers or of text (dtype=str)."
            ) from error


def pairs_in(
    arrays: Arrays, keys: list[tuple[str, str]], origin: str
) -> list[tuple[np.ndarray, np.ndarray]]:
    for x, y in keys:
        if (x in arrays) != (y in arrays):
            raise DigitLabError(f"{origin} has only one of {x} and {y}. Save both, or neither.")
    return [(arrays[x], arrays[y]) for x, y in keys if x in arrays]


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
