"""The ways in: a data set from a name, a path, arrays or uploaded files."""

import os
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from mnist_core.data.assembling import Found, assemble
from mnist_core.data.built_in import BUILT_IN
from mnist_core.data.dataset import Dataset
from mnist_core.data.from_arrays import from_arrays
from mnist_core.data.from_csv import TABLE_SUFFIXES, from_csv
from mnist_core.data.from_idx import from_idx, is_idx, set_name, siblings
from mnist_core.data.from_npz import from_npz
from mnist_core.data.from_pictures import PICTURE_SUFFIXES, from_pictures
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.data.names import listed, tidy
from mnist_core.data.sources import File, checked, in_folder, in_zip, on_disk, reading, uploaded
from mnist_core.errors import DigitLabError

Pair = tuple[ArrayLike, ArrayLike]
DataSource = str | Path | Dataset | Pair | tuple[Pair, Pair]

UNNAMED = "my data"


def load_data(source: DataSource, name: str | None = None) -> Dataset:
    """A built-in data set, or your own from a folder, a file or arrays.

    >>> load_data(keras.datasets.fashion_mnist.load_data(), name="clothes")
    Dataset('clothes', 10 classes, 60,000 training and 10,000 test images)
    """
    if isinstance(source, Dataset):
        dataset = source
    elif isinstance(source, str) and source in BUILT_IN:
        dataset = BUILT_IN[source]()
    elif isinstance(source, str | Path):
        dataset = from_path(source)
    else:
        dataset = assemble(from_pairs(source), UNNAMED, "The data")
    return renamed(dataset, name)


def import_files(files: Mapping[str, bytes], name: str | None = None) -> Dataset:
    """A data set from uploaded files, given as each one's name and content."""
    uploads = [uploaded(file_name, content) for file_name, content in files.items()]
    origin = uploads[0].name if len(uploads) == 1 else "The upload"
    uploads = checked(uploads, [], origin)
    return renamed(from_files(uploads, name_for(uploads), origin), name)


def from_pairs(source: Any) -> Found:
    match source:
        case [tuple([x_train, y_train]), tuple([x_test, y_test])]:
            train = from_arrays(x_train, y_train, "The training data")
            return Found(train, from_arrays(x_test, y_test, "The test data"))
        case [x, y]:
            return Found(from_arrays(x, y, "The data"), [])
    raise DigitLabError(
        "Data must be a name, a path, (x, y) or ((x_train, y_train), (x_test, y_test)), but got "
        f"a value of type {type(source).__name__}."
    )


def from_path(source: str | Path) -> Dataset:
    if not os.path.exists(os.path.expanduser(source)):
        raise DigitLabError(
            f"There is no data set, file or folder named {str(source)!r}. Check the path, or use "
            f"a built-in set: {', '.join(BUILT_IN)}."
        )
    path = Path(os.path.abspath(os.path.expanduser(source)))
    if path.is_dir():
        return from_files(in_folder(path, str(source)), path.name, str(source))
    with reading(path.name):
        paths = siblings(path) if is_idx(path.name) else [path]
    files = checked([on_disk(each, each.name) for each in paths], [], path.name)
    return from_files(files, name_for(files, path.parent.name), path.name)


def from_files(files: list[File], name: str, origin: str) -> Dataset:
    if len(files) == 1 and files[0].suffix == ".zip":
        with files[0].open() as stream, zipfile.ZipFile(stream) as archive:
            return from_unpacked(in_zip(archive, origin), name, origin)
    return from_unpacked(files, name, origin)


def from_unpacked(files: list[File], name: str, origin: str) -> Dataset:
    found: Found | Dataset
    if any(file.suffix in PICTURE_SUFFIXES for file in files):
        found = from_pictures(files, origin)
    elif all(is_idx(file.name) for file in files):
        found = from_idx(files)
    elif all(file.suffix in TABLE_SUFFIXES for file in files):
        found = from_csv(files)
    elif len(files) == 1 and files[0].suffix == ".npz":
        found = from_npz(files[0])
    else:
        kinds = {is_idx(file.name) or file.suffix: file.path for file in files}
        raise DigitLabError(
            f"{listed(list(kinds.values()))} cannot be imported as one data set. Use just one of "
            "these: a folder or zip of pictures, one .npz file, IDX files, or CSV files."
        )
    if isinstance(found, Dataset):
        return found
    return assemble(found, tidy(name)[:MAX_NAME_LENGTH] or UNNAMED, origin)


def name_for(files: list[File], folder: str = "") -> str:
    """What the files' names have in common, or else their folder's name."""
    if len(files) == 1:
        return os.path.splitext(files[0].name)[0]
    starts = {set_name(file.path.split("/")[0]) for file in files}
    return (starts.pop() if len(starts) == 1 else "") or folder


def renamed(dataset: Dataset, name: str | None) -> Dataset:
    if name is None or name == dataset.name:
        return dataset
    if not 0 < len(tidy(name)) <= MAX_NAME_LENGTH:
        raise DigitLabError(
            f"A data set's name needs 1 to {MAX_NAME_LENGTH} characters, but got {listed([name])}."
        )
    return replace(dataset, name=tidy(name))
