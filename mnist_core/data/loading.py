"""The ways in: a data set from a name, a path, arrays or uploaded files."""

import os
import sys
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from numpy.typing import ArrayLike

from mnist_core.data.assembling import assemble
from mnist_core.data.built_in import BUILT_IN
from mnist_core.data.choices import Framing, ImportChoices
from mnist_core.data.dataset import Dataset
from mnist_core.data.describing import report, sources_in_words
from mnist_core.data.found import Found
from mnist_core.data.from_arrays import from_arrays
from mnist_core.data.from_idx import is_idx
from mnist_core.data.gathering import LISTS_CLASSES, found_in, gather
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.data.names import listed, set_name, shared_start, tidy
from mnist_core.data.scanning import UNNAMED, Scan, scan
from mnist_core.data.sources import File, checked, in_folder, on_disk, reading, unpacked, uploaded
from mnist_core.errors import DigitLabError

Pair = tuple[ArrayLike, ArrayLike]
DataSource = str | Path | Dataset | Pair | tuple[Pair, Pair]


def load_data(
    source: DataSource,
    name: str | None = None,
    *,
    labels: str | None = None,
    classes: Sequence[str] | None = None,
    framing: Framing | None = None,
    invert: bool | None = None,
    turn: bool | None = None,
) -> Dataset:
    """A built-in data set, or your own from a folder, a file or arrays.

    The keywords are the fields of `ImportChoices`. Those that are not given are guessed, and all
    are printed to standard error.

    >>> load_data(keras.datasets.fashion_mnist.load_data(), name="clothes")
    Dataset('clothes', 10 classes, 60,000 training and 10,000 test images)
    """
    chosen = ImportChoices(labels, classes, framing, invert, turn)
    if isinstance(source, str) and source in BUILT_IN:
        source = BUILT_IN[source]()
    if isinstance(source, Dataset) and is_all_guessed(chosen):
        return renamed(source, name)
    with ExitStack() as opened:
        if isinstance(source, Dataset):
            found, title, origin = found_in(source), source.name, source.name
        elif isinstance(source, str | Path):
            files, title, origin = files_at(source)
            found = gather(unpacked(files, origin, opened), origin)
        else:
            found, title, origin = from_pairs(source), UNNAMED, "The data"
        if found.saved and is_all_guessed(chosen) and not found.left_out:
            return renamed(found.saved, name)
        scanned = scan(found, title, origin, may_be_cropped=framing == "crop")
    if labels is None and scanned.labelling.is_ambiguous:
        ways = "; ".join(f"{key} ({words})" for key, words in sources_in_words(scanned).items())
        raise DigitLabError(
            f"The classes of {origin} are not clear. Choose where they come from with --labels, "
            f"or with labels= in load_data: {ways}."
        )
    done = assemble(scanned, chosen)
    done = replace(done, dataset=renamed(done.dataset, name))
    print(report(scanned, done), file=sys.stderr)
    return done.dataset


def is_all_guessed(chosen: ImportChoices) -> bool:
    return all(value is None for value in vars(chosen).values())


def scan_upload(files: Mapping[str, bytes]) -> Scan:
    """Uploaded files, given as each one's name and content."""
    uploads = [uploaded(file_name, content) for file_name, content in files.items()]
    origin = uploads[0].name if len(uploads) == 1 else "The upload"
    uploads = checked(uploads, [], origin)
    with ExitStack() as opened:
        found = gather(unpacked(uploads, origin, opened), origin)
        return scan(found, name_for(uploads), origin, may_be_cropped=True)


def import_files(files: Mapping[str, bytes], name: str | None = None) -> Dataset:
    """What the page's preview shows before anything is changed."""
    return renamed(assemble(scan_upload(files), ImportChoices()).dataset, name)


def from_pairs(source: Any) -> Found:
    match source:
        case [tuple([x_train, y_train]), tuple([x_test, y_test])]:
            train = from_arrays(x_train, y_train, "The training data")
            return Found(train + from_arrays(x_test, y_test, "The test data", part="test"))
        case [x, y]:
            return Found(from_arrays(x, y, "The data"))
    raise DigitLabError(
        "Data must be a name, a path, (x, y) or ((x_train, y_train), (x_test, y_test)), but got "
        f"a value of type {type(source).__name__}."
    )


def files_at(source: str | Path) -> tuple[list[File], str, str]:
    """With a name for their set, and one for messages."""
    if not os.path.exists(os.path.expanduser(source)):
        raise DigitLabError(
            f"There is no data set, file or folder named {str(source)!r}. Check the path, or use "
            f"a built-in set: {', '.join(BUILT_IN)}."
        )
    path = Path(os.path.abspath(os.path.expanduser(source)))
    if path.is_dir():
        return in_folder(path, str(source)), path.name, str(source)
    with reading(path.name):
        paths = siblings(path) if is_idx(path.name) else [path]
    files = checked([on_disk(each, each.name) for each in paths], [], path.name)
    return files, name_for(files, path.parent.name), path.name


def siblings(path: Path) -> list[Path]:
    """All the files of the set that this IDX file belongs to."""
    return [
        other
        for other in path.parent.iterdir()
        if is_idx(other.name) or LISTS_CLASSES.search(other.name)
        if other.is_file() and set_name(other.name) == set_name(path.name)
    ]


def name_for(files: list[File], folder: str = "") -> str:
    """What the files' names have in common, or else their folder's name."""
    if len(files) == 1:
        return os.path.splitext(files[0].name)[0]
    if wrapping := shared_start([file.path for file in files], "/"):
        return wrapping.partition("/")[0]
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
