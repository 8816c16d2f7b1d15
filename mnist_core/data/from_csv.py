"""Tables with an image in each row: a label and 784 pixels."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, islice
from math import nan
from operator import itemgetter
from typing import IO

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.assembling import Found, Labelled
from mnist_core.data.from_arrays import from_arrays
from mnist_core.data.limits import MAX_LINE_LENGTH, check_images
from mnist_core.data.names import natural_order, says_test
from mnist_core.data.sources import File
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SIDE

TABLE_SUFFIXES = {".csv", ".tsv", ".txt"}
PIXELS = IMAGE_SIDE**2
SHADES = {f"{shade}{end}": shade for shade in range(256) for end in ("", ".0")}
DELIMITERS = "\t;|, "  # In order of preference: between semicolons, a comma is a decimal point.
LABEL_HEADINGS = {"label", "labels", "class", "target", "y", "digit", "category"}
ROW_NUMBER_HEADINGS = {"id", "index", "unnamed: 0"}
NO_VALUE = re.compile(r"|nan|NaN|-?inf|#?(n/a|N/A)|#[A-Z/0]+[!?]")  # As programs write a gap.
NUMBER = re.compile(r"-?(?!0\d)\d{1,9}([.,]\d+)?([eE]\+\d+)?")  # But 007 is a name.
MOST_TITLE_LINES, MOST_TITLE_CELLS = 50, 20


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


def from_csv(files: list[File]) -> Found:
    count = 0
    for file in files:
        count += count_long_lines(file)
        check_images(count - len(files), file.path)  # Each file may have a header.
    found = Found([], [])
    for file in files:
        part = found.test if len(files) > 1 and says_test(file.name) else found.train
        part.extend(read_table(file))
    return found


def count_long_lines(file: File) -> int:
    """Counting the rows is far quicker than reading their numbers."""
    with file.open() as stream:
        return sum(len(line) > PIXELS for line in lines_in(stream, file.path))


def read_table(file: File) -> list[Labelled]:
    first = next(rows_in(file), None)
    if first is None:
        raise no_table(file.path)
    has_header = is_header(first.cells)
    label_column, pixel_columns = find_columns(first, has_header, file)
    take_pixels = itemgetter(*pixel_columns)
    width = max(label_column, *pixel_columns) + 1
    labels, pixels = [], bytearray()
    for row in rows_in(file):
        if has_header and row.cells == first.cells:  # Tables joined end to end repeat it.
            continue
        where = f"Line {row.line:,} of {file.path}"
        if len(row.cells) < width or any(map(str.strip, row.cells[len(first.cells) :])):
            raise DigitLabError(
                f"{where} has {len(row.cells)} values, but line {first.line} has "
                f"{len(first.cells)}. Correct or remove it."
            )
        labels.append(read_label(row.cells[label_column], where))
        pixels += read_pixels(take_pixels(row.cells), where).tobytes()
    if not labels:
        raise DigitLabError(f"{file.path} has a header but no images. Add a row for each.")
    return from_arrays(np.frombuffer(pixels, np.float16).reshape(-1, PIXELS), labels, file.path)


def rows_in(file: File) -> Iterator[Row]:
    """The table's rows, without empty ones or a title above it."""
    with file.open() as stream:
        lines = lines_in(stream, file.path)
        top = list(islice(lines, MOST_TITLE_LINES))
        reader = csv.reader(
            chain(top, lines), delimiter=find_delimiter(top, file.path), skipinitialspace=True
        )
        has_begun = False
        try:
            for cells in reader:
                has_begun = has_begun or len(filled_columns(cells)) > MOST_TITLE_CELLS
                if has_begun and any(map(str.strip, cells)):
                    yield Row(reader.line_num, cells)
        except csv.Error as error:
            raise DigitLabError(
                f"{file.path} has an unclosed quote before line {reader.line_num:,}. Correct it."
            ) from error


def lines_in(stream: IO[bytes], origin: str) -> Iterator[str]:
    with io.TextIOWrapper(stream, encoding="utf-8-sig") as text:
        try:
            while line := text.readline(MAX_LINE_LENGTH):
                if len(line) == MAX_LINE_LENGTH:
                    raise no_table(origin)
                yield line
        except UnicodeDecodeError as error:
            raise DigitLabError(f'{origin} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def find_delimiter(lines: list[str], origin: str) -> str:
    for delimiter in DELIMITERS:
        if any(line.count(delimiter) >= PIXELS - 1 for line in lines):
            return delimiter
    raise no_table(origin)


def no_table(origin: str) -> DigitLabError:
    return DigitLabError(
        f"{origin} is not a table of images. Give each row a label and {PIXELS} pixels (28×28)."
    )


def filled_columns(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def is_header(cells: list[str]) -> bool:
    """Headings are words, or column numbers, most of which are too large to be pixels."""
    filled = filled_columns(cells)
    return sum(0 <= as_number(cells[column]) <= 255 for column in filled) < len(filled) / 2


def find_columns(first: Row, has_header: bool, file: File) -> tuple[int, list[int]]:
    """The column of the label, and those of the pixels in reading order."""
    headings = [cell.strip().lower() if has_header else "" for cell in first.cells]
    columns = [c for c in filled_columns(first.cells) if headings[c] not in ROW_NUMBER_HEADINGS]
    named = [column for column in columns if headings[column] in LABEL_HEADINGS]
    numbered = [column for column in columns if re.search(r"\d", headings[column])]
    others = named or sorted(set(columns) - set(numbered))
    if len(numbered) == PIXELS and len(others) == 1:  # Such as pixel0, or 28x28, in any order.
        return others[0], sorted(numbered, key=lambda column: natural_order(headings[column]))
    if len(columns) == PIXELS and not named:
        raise DigitLabError(
            f"{file.path} has {PIXELS} pixels on line {first.line}, but no label. Add a label "
            "column, or leave this file out."
        )
    if len(columns) != PIXELS + 1:
        raise DigitLabError(
            f"Line {first.line} of {file.path} has {len(columns)} values, but needs {PIXELS + 1}: "
            f"a label and {PIXELS} pixels. Add or remove columns."
        )
    label = named[0] if named else end_with_labels(file, columns[0], columns[-1], has_header)
    return label, [column for column in columns if column != label]


def end_with_labels(file: File, first: int, last: int, has_header: bool) -> int:
    """Labels come first, unless that column looks like a corner pixel and the last does not."""
    firsts, lasts = Counter[str](), Counter[str]()
    for count, row in enumerate(islice(rows_in(file), has_header, None), start=1):
        firsts.update(row.cells[first : first + 1])
        lasts.update(row.cells[last : last + 1])
        if count >= 100 and not is_like_a_corner(firsts):
            break
    return last if is_like_a_corner(firsts) and not is_like_a_corner(lasts) else first


def is_like_a_corner(values: Counter[str]) -> bool:
    """A corner pixel is nearly always the background."""
    return max(values.values(), default=0) >= 0.95 * values.total()


def read_label(cell: str, where: str) -> str:
    label = cell.strip()
    if NO_VALUE.fullmatch(label):
        raise DigitLabError(f"{where} has no label, only {label!r}. Add one, or remove the line.")
    # A table of decimals writes the label 7 as 7.0, or even as 7.000e+00.
    if NUMBER.fullmatch(label) and as_number(label).is_integer():
        return str(int(as_number(label)))
    return label


def read_pixels(cells: tuple[str, ...], where: str) -> NDArray[np.float16]:
    with suppress(KeyError):  # Looking the usual shades up is many times quicker than parsing.
        return np.frombuffer(bytes(itemgetter(*cells)(SHADES)), np.uint8).astype(np.float16)
    pixels = np.array([as_number(cell) for cell in cells])
    is_pixel = (pixels >= 0) & (pixels <= 255)
    if not is_pixel.all():
        place = int(is_pixel.argmin())
        raise DigitLabError(
            f"{where} has {cells[place][:20]!r} as pixel {place + 1} of {PIXELS}. Use a number "
            "from 0 to 255."
        )
    return pixels.astype(np.float16)  # Precise enough for 256 shades, in half the memory.


def as_number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return nan
