"""Picture files, and any table beside them that gives their labels."""

import csv
import io
import os
from collections import defaultdict
from contextlib import suppress
from functools import cache, partial
from itertools import islice

import numpy as np

from mnist_core.data.found import GIVEN, Found, Stack
from mnist_core.data.limits import MAX_FILES
from mnist_core.data.names import LABEL_HEADINGS, part_in, part_named, tidy
from mnist_core.data.sources import File
from mnist_core.errors import DigitLabError
from mnist_core.images.pictures import MAX_MEGABYTES
from mnist_core.images.pixels import Pixels
from mnist_core.images.symbols import open_grey

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".heic", ".heif", ".webp", ".bmp", ".gif"}
PICTURE_SUFFIXES |= {".avif", ".tif", ".tiff"}
LARGEST_LIST = 30_000_000  # In bytes.
MOST_CELLS = 2_000_000
PART_HEADINGS = {"split", "part", "set", "usage", "subset"}


def is_picture(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in PICTURE_SUFFIXES


def from_pictures(files: list[File]) -> Found:
    pictures = [file for file in files if is_picture(file.path)]
    by_stem = defaultdict(list)
    for picture in pictures:
        by_stem[stem_of(picture.name)].append(picture.path)
    found, said = Found(), dict[str, dict[str, str]]()
    for file in files:
        if listed := labels_in(file, by_stem):
            said |= listed
        elif not is_picture(file.path):
            found.left_out[file.path] = "It is not a picture."
    for picture in pictures:
        cells = said.get(picture.path, {})
        labels = {source: [label] for source, label in cells.items() if source != "part"}
        opener = partial(read_picture, picture)
        found.stacks.append(Stack(picture.path, opener, 1, labels, cells.get("part", "")))
    return found


def read_picture(file: File) -> Pixels:
    with file.open() as stream:
        return open_grey(stream.read(MAX_MEGABYTES * 10**6 + 1))[np.newaxis]


def small_table(file: File) -> list[list[str]]:
    """The rows of a table of a few columns. Any other file has none."""
    # A competition's sample answers are made up.
    is_usable = file.size <= LARGEST_LIST and "submission" not in file.name.lower()
    if is_usable and file.suffix in (".csv", ".tsv", ".txt"):
        with suppress(DigitLabError, csv.Error), file.open() as stream:
            text = stream.read(LARGEST_LIST).decode("utf-8-sig")
            delimiter = max("\t;,|", key=text[:5_000].count)
            delimiter = delimiter if delimiter in text else " "
            if text.count(delimiter) <= MOST_CELLS:
                lines = io.StringIO(text, newline="")
                rows = islice(
                    csv.reader(lines, delimiter=delimiter, skipinitialspace=True), MAX_FILES
                )
                return [[tidy(cell) for cell in row] for row in rows if any(row)]
    return []


def labels_in(table: File, by_stem: dict[str, list[str]]) -> dict[str, dict[str, str]]:
    """What this table says of each picture that it names, by column."""
    if not (rows := small_table(table)):
        return {}
    width = len(rows[len(rows) // 2])
    rows = [row + [""] * (width - len(row)) for row in rows if any(row[1:]) or width == 1]
    path_of = cache(partial(picture_named, table=table, by_stem=by_stem))
    named = [[path_of(row[column]) for row in rows] for column in range(width)]
    # Row numbers may happen to match 1.png and 2.png, so whole names count for more.
    column = max(range(width), key=lambda c: (is_picture(rows[-1][c]), len(set(named[c]))))
    paths = named[column]
    if len(set(paths) - {""}) < min(len(rows), len(by_stem)) / 2:
        return {}
    first = next(place for place, path in enumerate(paths) if path)
    headings = next((row for row in reversed(rows[:first]) if not is_picture(row[column])), None)
    part = {"part": part_in(table.path)}
    others = {c: headings[c] if headings else str(c + 1) for c in range(width) if c != column}
    return {
        path: part | by_source(row, others)
        for path, row in zip(paths, rows, strict=True)
        if path and others
    }


def by_source(row: list[str], headings: dict[int, str]) -> dict[str, str]:
    cells = {heading: row[column] for column, heading in headings.items()}
    known = [heading for heading in cells if heading.lower() in LABEL_HEADINGS]
    if len(cells) == 1:
        return {GIVEN: next(iter(cells.values()))}
    if not known and sorted(cells.values()) == ["0"] * (len(cells) - 1) + ["1"]:  # One-hot.
        return {GIVEN: max(cells, key=cells.__getitem__)}
    said = {GIVEN: cells.pop(known[0])} if known else {}
    for heading, cell in cells.items():
        is_part = heading.lower() in PART_HEADINGS and part_named(cell)
        said |= {"part": part_named(cell)} if is_part else {f"column-{heading}": cell}
    return said


def picture_named(cell: str, table: File, by_stem: dict[str, list[str]]) -> str:
    """The path of the one picture that this cell names, with or without its folder and suffix."""
    *folders, name = cell.replace("\\", "/").split("/")
    paths = by_stem.get(stem_of(name), [])
    for depth, folder in enumerate(reversed(folders), start=2):
        paths = [path for path in paths if path.split("/")[-depth:][0] == folder] or paths
    if part := part_in(table.path):  # train.csv does not label test/1.png.
        paths = [path for path in paths if part_in(path) in ("", part)] or paths * (part != "test")
    if len(paths) > 1:
        paths = [path for path in paths if path.startswith(table.path.removesuffix(table.name))]
    return paths[0] if len(paths) == 1 else ""


def stem_of(name: str) -> str:
    return tidy(os.path.splitext(name)[0] if is_picture(name) else name).casefold()
