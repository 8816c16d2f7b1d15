"""Which of some files hold the images, and which labels go with them."""

import os
import re
import zlib
from collections.abc import Callable
from dataclasses import replace
from difflib import SequenceMatcher

from mnist_core.data.dataset import Dataset
from mnist_core.data.found import GIVEN, Found, NotData, Stack
from mnist_core.data.from_arrays import Array, from_arrays, holds_images, texts
from mnist_core.data.from_csv import from_csv, is_table
from mnist_core.data.from_idx import from_idx, is_idx
from mnist_core.data.from_npz import from_numpy
from mnist_core.data.from_parquet import from_parquet
from mnist_core.data.from_pictures import from_pictures, is_picture, small_table
from mnist_core.data.limits import check_images, check_memory
from mnist_core.data.names import check_classes, listed, part_in, set_name
from mnist_core.data.sources import File
from mnist_core.errors import DigitLabError

MOST_ILLUSTRATIONS = 50
"""More pictures than this are taken for the data, if the files beside them cannot be read."""
SAYS_LABELS = re.compile(r"label|target|(?<![a-z])y(?![a-z])|^y(train|test)", re.I)
LISTS_CLASSES = re.compile(r"mapping|class_?map|class_?names|classes", re.I)

Reader = Callable[[File], list[Array] | list[Stack] | Dataset]


def gather(files: list[File], origin: str) -> Found:
    """A set that comes in several formats is read in just one of them."""
    pictures = sum(is_picture(file.path) for file in files)
    kinds: list[tuple[Reader, list[File]]] = [
        (from_idx, [file for file in files if is_idx(file.name)]),
        (from_numpy, [file for file in files if file.suffix in (".npz", ".npy")]),
        (from_parquet, [file for file in files if file.suffix == ".parquet"]),
        (from_csv, [file for file in files if is_table(file.name)]),
    ]
    refusals: dict[str, str] = {}
    for reader, own in kinds:
        try:
            found = read_all(reader, own, origin)
        except DigitLabError:
            if pictures <= MOST_ILLUSTRATIONS:
                raise
            continue
        refusals |= found.left_out
        if found.saved or sum(stack.count for stack in found.stacks) > pictures:
            used = {file.path for file in own} | name_classes(found, files)
            unused = [file.path for file in files if file.path not in used]
            found.left_out = {path: in_short(why, path) for path, why in found.left_out.items()}
            found.left_out |= dict.fromkeys(unused, "The images are in other files.")
            return found
    if pictures:
        return from_pictures(files)
    raise DigitLabError(
        next(iter(refusals.values()), None)
        or f"{listed([file.path for file in files])} cannot be imported. Use pictures, or NumPy, "
        "IDX, CSV or Parquet files, loose or in a folder or zip."
    )


def in_short(refusal: str, path: str) -> str:
    """For a list of files, without the file's name or the advice."""
    return (
        refusal.replace(f"{path} is", "It is", 1)
        .replace(f"{path} has", "It has", 1)
        .partition(". ")[0]
        .rstrip(".")
        + "."
    )


def read_all(reader: Reader, files: list[File], origin: str) -> Found:
    found, arrays, saved = Found(), list[Array](), list[Dataset]()
    size = 0
    for file in files:
        try:
            content = reader(file)
        except NotData as reason:
            found.left_out[file.path] = str(reason)
            continue
        for each in content if isinstance(content, list) else [content]:
            if isinstance(each, Dataset):
                saved.append(each)
            elif isinstance(each, Stack):
                found.stacks.append(each)
            else:
                arrays.append(each)
                size += each.values.nbytes
        check_images(len(found.stacks), origin)
        check_memory(size, origin)
        if len(saved) + bool(saved and arrays) > 1:
            raise several_sets([each.path for each in files], origin)
    if saved:
        return replace(found_in(saved[0]), left_out=found.left_out)
    pair_up(arrays, found)
    check_one_set(found.stacks if arrays else [], origin)
    return found


def check_one_set(stacks: list[Stack], origin: str) -> None:
    """A set may be several tables, but has only one name and one place for its training part."""
    sets = {
        (os.path.dirname(stack.path), set_name(os.path.basename(stack.path))): stack.path
        for stack in stacks
        if stack.labels and (stack.part == "train" or not (stack.part or is_table(stack.path)))
    }
    if len(sets) > 1 and not all(part_in(folder) for folder, _ in sets):
        raise several_sets(list(sets.values()), origin)


def several_sets(paths: list[str], origin: str) -> DigitLabError:
    return DigitLabError(
        f"{origin} has several data sets: {listed(paths)}. Choose one set's files."
    )


def found_in(dataset: Dataset) -> Found:
    stacks = [
        Stack(dataset.name, examples.images.view, len(examples), {GIVEN: labels}, part)
        for part, examples in (("train", dataset.train), ("test", dataset.test))
        if (labels := [dataset.classes[label] for label in examples.labels.tolist()])
    ]
    return Found(stacks, dataset.classes, saved=dataset)


def pair_up(arrays: list[Array], found: Found) -> None:
    """Labels go with images of the same part and number, and of those, the most like in name."""
    images, spare = [], []
    seen = set()  # Unpacking often leaves the packed copy beside the new one.
    for array in arrays:
        if array.key and LISTS_CLASSES.fullmatch(array.key):
            found.classes = tuple(texts(array.values, array.path))
            check_classes(found.classes, array.path)
        elif holds_images(array.values) and not is_named_labels(array):
            images.append(array)
        else:
            spare.append(array)
    for x in sorted(images, key=lambda array: array.part == "validation"):
        near = [
            y for y in spare if y.part == x.part and not (y.key == "label" and y.path != x.path)
        ]
        near = [y for y in near if is_named_labels(y) or y.values.shape[:1] == x.values.shape[:1]]
        y = max(near, key=lambda labels: kinship(x, labels), default=None)
        if (content := (x.part, x.values.shape, zlib.crc32(x.values.ravel().data))) in seen:
            found.left_out[x.title] = "It is a copy of another file."
            spare = [each for each in spare if each is not y]
            continue
        seen.add(content)
        origin = x.path if not y or y.path == x.path else f"{x.path} with {y.path}"
        labels = y.values if y else None
        stacks = from_arrays(x.values, labels, origin, found.classes, x.part)
        found.stacks += [replace(stack, path=x.path if y else x.title) for stack in stacks]
        spare = [each for each in spare if each is not y]
    found.left_out |= {y.title: f"{y.title} has no images to go with it." for y in spare}


def is_named_labels(array: Array) -> bool:
    is_named = SAYS_LABELS.search(array.key or os.path.basename(array.path))
    return bool(is_named) and array.values.ndim in (1, 2) and array.key != "pixels"


def kinship(images: Array, labels: Array) -> tuple[bool, bool, bool, float]:
    return (
        labels.path == images.path,
        len(labels.values) == len(images.values),
        is_named_labels(labels),
        SequenceMatcher(None, images.path, labels.path).ratio(),
    )


def name_classes(found: Found, files: list[File]) -> set[str]:
    """A file such as EMNIST's mapping names numbered classes. Returns the one that was used."""
    numbers = {label for stack in found.stacks for label in stack.labels.get(GIVEN, ())}
    lists = [file for file in files if LISTS_CLASSES.search(file.name) and not found.classes]
    if len(lists) > 1:
        own = os.path.basename(found.stacks[0].path)
        lists = [file for file in lists if set_name(file.name) == set_name(own)]
    for file in lists if numbers else []:
        rows = [row for row in small_table(file) if len(row) > 1 and row[0] in numbers]
        names = {row[0]: character(row[1]) if row[1].isdecimal() else row[-1] for row in rows}
        if len(set(names.values()) - {""}) == len(numbers):
            found.classes = tuple(names.values())
            found.stacks = [
                replace(stack, labels={GIVEN: [names[label] for label in stack.labels[GIVEN]]})
                if stack.labels
                else stack
                for stack in found.stacks
            ]
            found.left_out.pop(file.path, None)
            return {file.path}
    return set()


def character(code: str) -> str:
    return chr(int(code)) if len(code) < 5 and chr(int(code)).isalnum() else ""
