"""Tables with a square image in each row, and usually its label."""

import csv
import gzip
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, dropwhile, islice
from math import isqrt, nan

import numpy as np

from mnist_core.data.dataset import MAX_CLASSES
from mnist_core.data.found import NotData
from mnist_core.data.from_arrays import Array, is_one_hot
from mnist_core.data.from_pictures import small_table
from mnist_core.data.limits import MAX_LINE_LENGTH, check_bytes, check_images, check_memory
from mnist_core.data.names import LABEL_HEADINGS, natural_order
from mnist_core.data.sources import File
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SIDE

PIXELS, FEWEST_PIXELS = IMAGE_SIDE**2, 8**2
DELIMITERS = "\t;|, "  # In order of preference: between semicolons, a comma is a decimal point.
ROW_NUMBER_HEADINGS = {"id", "imageid", "index", "unnamed: 0"}
NO_VALUE = re.compile(r"|nan|NaN|-?inf|#?(n/a|N/A)|#[A-Z/0]+[!?]")  # As programs write a gap.
NUMBER = re.compile(r"-?(?!0\d)\d{1,9}([.,]\d+)?([eE]\+\d+)?")  # But 007 is a name.
MOST_TITLE_LINES, MOST_TITLE_CELLS = 50, 20
CHARACTERS_AT_ONCE = 10_000_000
LARGE_TABLE = 200_000_000  # In bytes.
ONE_HOT_COLUMNS = 10


@dataclass(frozen=True)
class Row:
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Layout:
    path: str
    delimiter: str
    first: Row
    has_header: bool
    label: int | None
    pixels: list[int]
    darkest: int


def is_table(file_name: str) -> bool:
    return bool(re.search(r"\.(csv|tsv|txt|data|tra|tes|train|test)(\.gz)?$", file_name.lower()))


def from_csv(file: File) -> list[Array]:
    top = list(islice(lines_in(file), MOST_TITLE_LINES))
    counts = {each: max((line.count(each) for line in top), default=0) for each in DELIMITERS}
    for least in (PIXELS, FEWEST_PIXELS):
        for delimiter in DELIMITERS:
            if counts[delimiter] >= least - 1:
                return read_table(file, find_layout(file, delimiter))
    rows = small_table(file)
    if not rows or any(len(row) > 1 for row in rows):
        raise no_table(file.path)
    # It may be the labels of another file's images.
    labels = [cell for [cell] in rows if cell.lower() not in LABEL_HEADINGS - {"y"}]
    return [Array(file.path, np.array([as_label(cell) for cell in labels], object))]


def read_table(file: File, layout: Layout) -> list[Array]:
    if file.size > LARGE_TABLE or file.suffix == ".gz":  # Counting is far quicker than reading.
        counts = accumulate(len(line) > FEWEST_PIXELS for line in lines_in(file))
        for count in counts:
            check_images(count - MOST_TITLE_LINES, file.path)
    labels, pieces = [], []
    for start, lines in pieces_of(file, layout.first.line - (not layout.has_header)):
        own, pixels = read_quickly(lines, layout) or read_row_by_row(lines, start, layout)
        labels += own
        pieces.append(pixels)
        check_images(sum(map(len, pieces)), file.path)
        check_memory(sum(piece.nbytes for piece in pieces), file.path)
    if not sum(map(len, pieces)):
        raise NotData(f"{file.path} has a header but no images. Add a row for each.")
    images = np.concatenate(pieces)
    if extra := len(layout.pixels) - isqrt(len(layout.pixels)) ** 2:
        images, one_hot = np.hsplit(images, [-extra])
        return [Array(file.path, images, "pixels"), Array(file.path, one_hot, "label")]
    given = [Array(file.path, np.array(labels, object), "label")] if labels else []
    return [Array(file.path, images, "pixels"), *given]


def pieces_of(file: File, skipped: int) -> Iterator[tuple[int, list[str]]]:
    """Some lines at a time, so that memory stays bounded, with the count of lines before them."""
    lines, size, quotes = [], 0, 0
    for line in islice(lines_in(file), skipped, None):
        lines.append(line)
        size, quotes = size + len(line), quotes + ('"' in line and line.count('"'))
        if size > CHARACTERS_AT_ONCE * (1 + quotes % 2):  # A quoted cell may hold a line break.
            yield skipped, lines
            skipped, lines, size, quotes = skipped + len(lines), [], 0, 0
    yield skipped, lines


def read_quickly(lines: list[str], layout: Layout) -> tuple[list[str], np.ndarray] | None:
    """pandas reads rows that are in order. For any others, it cannot say which line is wrong."""
    import pandas  # Only now, because it takes a while to load.

    content = "".join(line for line in lines if line.strip(f'{DELIMITERS}"\r\n')).encode()
    has_decimal_commas = layout.delimiter != "," and b"," in content
    with suppress(ValueError, LookupError), warnings.catch_warnings(action="ignore"):
        table = pandas.read_csv(
            io.BytesIO(content),
            sep=layout.delimiter,
            decimal="," if has_decimal_commas else ".",
            header=None,
            converters={} if layout.label is None else {layout.label: str},
            skipinitialspace=b" " in content,
            na_filter=False,
        )
        pixels = table[layout.pixels].to_numpy()
        cells = [] if layout.label is None else table[layout.label].tolist()
        label_of = {cell: read_label(cell, "") for cell in set(cells)}
        beyond = table.iloc[:, len(layout.first.cells) :].to_numpy()
        is_regular = np.all(beyond.astype(str) == "") and b"\0" not in content
        if is_regular and pixels.dtype.kind in "if" and are_pixels(pixels, layout):
            is_whole = pixels.dtype.kind == "i" and not layout.darkest
            kind = np.uint8 if is_whole else np.float16  # Precise enough for 256 shades.
            return [label_of[cell] for cell in cells], pixels.astype(kind)
    return None


def read_row_by_row(lines: list[str], start: int, layout: Layout) -> tuple[list[str], np.ndarray]:
    first, width = layout.first, max(layout.label or 0, *layout.pixels) + 1
    labels, images = [], []
    for row in rows_in(lines, layout.delimiter, layout.path, start):
        if layout.has_header and row.cells == first.cells:  # Tables joined end to end repeat it.
            continue
        where = f"Line {row.line:,} of {layout.path}"
        if len(row.cells) < width or any(map(str.strip, row.cells[len(first.cells) :])):
            raise DigitLabError(
                f"{where} has {len(row.cells)} values, but line {first.line} has "
                f"{len(first.cells)}. Correct or remove it."
            )
        if layout.label is not None:
            labels.append(read_label(row.cells[layout.label], where))
        images.append(read_pixels([row.cells[column] for column in layout.pixels], layout, where))
    return labels, np.array(images, np.float16).reshape(-1, len(layout.pixels))


def rows_in(lines: Iterable[str], delimiter: str, origin: str, start: int = 0) -> Iterator[Row]:
    """Without empty ones."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield Row(start + reader.line_num, cells)
    except csv.Error as error:
        raise DigitLabError(
            f"{origin} has an unclosed quote before line {start + reader.line_num:,}. Correct it."
        ) from error


def lines_in(file: File) -> Iterator[str]:
    with file.open() as raw:
        stream = gzip.GzipFile(fileobj=raw) if file.suffix == ".gz" else raw
        text, count, size = io.TextIOWrapper(stream, encoding="utf-8-sig"), 0, 0
        try:
            while line := text.readline(MAX_LINE_LENGTH):
                if len(line) == MAX_LINE_LENGTH:
                    raise no_table(file.path)
                count, size = count + 1, size + len(line)
                check_images(count // 4, file.path)  # Most lines may be empty.
                check_bytes(size, file.path)
                yield line
        except UnicodeDecodeError as error:
            raise NotData(f'{file.path} is not UTF-8 text. Save it as "CSV UTF-8".') from error


def no_table(origin: str) -> DigitLabError:
    return NotData(
        f"{origin} is not a table of images. Give each row a label and {PIXELS} pixels (28×28)."
    )


def find_layout(file: File, delimiter: str) -> Layout:
    def rows(lines: Iterable[str]) -> Iterator[Row]:
        every = rows_in(lines, delimiter, file.path)
        return dropwhile(lambda row: len(filled_columns(row.cells)) <= MOST_TITLE_CELLS, every)

    if not (top := list(islice(rows(lines_in(file)), 2))):
        raise no_table(file.path)
    first, has_header = top[0], is_header(top[0].cells)
    if has_header and is_header(top[-1].cells) and len(first.cells) < PIXELS:  # It is prose.
        raise no_table(file.path)
    # From all over the table, because it may be sorted by class.
    some = (line for count, line in enumerate(lines_in(file)) if count < 200 or count % 100 == 0)
    label, pixels = find_columns(first, has_header, islice(rows(some), has_header, None), file.path)
    shades = [as_number(cell) for c in pixels for cell in top[-1].cells[c : c + 1]]
    is_signed = sum(shade < 0 for shade in shades) > 1 and all(abs(each) <= 1 for each in shades)
    return Layout(file.path, delimiter, first, has_header, label, pixels, -1 if is_signed else 0)


def filled_columns(cells: list[str]) -> list[int]:
    return [column for column, cell in enumerate(cells) if cell.strip()]


def is_header(cells: list[str]) -> bool:
    """Headings are words, or column numbers, most of which are too large to be pixels."""
    filled = filled_columns(cells)
    numbers = [as_number(cells[column]) for column in filled]
    counts_up = bool(np.all(np.diff(numbers[1:-1]) == 1))
    return counts_up or sum(-1 <= number <= 255 for number in numbers) < len(filled) / 2


def find_columns(
    first: Row, has_header: bool, rows: Iterator[Row], origin: str
) -> tuple[int | None, list[int]]:
    """The column of the label, if there is one, and those of the pixels in reading order."""
    headings = [cell.strip().lower() if has_header else "" for cell in first.cells]
    columns = [c for c in filled_columns(first.cells) if headings[c] not in ROW_NUMBER_HEADINGS]
    named = [column for column in columns if headings[column] in LABEL_HEADINGS]
    numbered = [column for column in columns if re.search(r"\d", headings[column])]
    others = named or sorted(set(columns) - set(numbered))
    if is_square(len(numbered)) and len(others) <= 1:  # Such as pixel0, or 28x28, in any order.
        in_order = sorted(numbered, key=lambda column: natural_order(headings[column]))
        return next(iter(others), None), in_order
    last = np.array([[as_number(first.cells[column]) for column in columns[-ONE_HOT_COLUMNS:]]])
    is_labelled_one_hot = is_square(len(columns) - ONE_HOT_COLUMNS) and is_one_hot(last)
    if is_labelled_one_hot or (is_square(len(columns)) and not named):
        return None, columns
    if not is_square(len(columns) - 1):
        needed = max(round(len(columns) ** 0.5) ** 2, FEWEST_PIXELS)
        refusal = DigitLabError if needed == PIXELS else NotData
        raise refusal(
            f"Line {first.line} of {origin} has {len(columns)} values, but needs {needed + 1}: "
            f"a label and {needed} pixels. Add or remove columns."
        )
    label = named[0] if named else end_with_labels(rows, columns[0], columns[-1])
    return label, [column for column in columns if column != label]


def is_square(count: int) -> bool:
    return count >= FEWEST_PIXELS and isqrt(count) ** 2 == count


def end_with_labels(rows: Iterator[Row], first: int, last: int) -> int:
    """Labels come first, unless that column looks like a corner pixel and the last does not."""
    firsts, lasts = Counter[str](), Counter[str]()
    for row in rows:
        firsts.update(row.cells[first : first + 1])
        lasts.update(row.cells[last : last + 1])
    if (len(firsts) > MAX_CLASSES) != (len(lasts) > MAX_CLASSES):  # As a photo's corner is.
        return last if len(firsts) > MAX_CLASSES else first
    return last if is_like_a_corner(firsts) and not is_like_a_corner(lasts) else first


def is_like_a_corner(values: Counter[str]) -> bool:
    """A corner pixel is nearly always the background."""
    return max(values.values(), default=0) >= 0.8 * values.total()


def read_label(cell: str, where: str) -> str:
    label = cell.strip()
    if NO_VALUE.fullmatch(label):
        raise DigitLabError(f"{where} has no label, only {label!r}. Add one, or remove the line.")
    return as_label(label)


def as_label(cell: str) -> str:
    """A table of decimals writes the label 7 as 7.0, or even as 7.000e+00."""
    is_whole = NUMBER.fullmatch(cell) and as_number(cell).is_integer()
    return str(int(as_number(cell))) if is_whole else cell


def read_pixels(cells: list[str], layout: Layout, where: str) -> np.ndarray:
    pixels = np.array([as_number(cell) for cell in cells])
    if not are_pixels(pixels, layout):
        place = next(place for place, pixel in enumerate(pixels) if not are_pixels(pixel, layout))
        raise DigitLabError(
            f"{where} has {cells[place][:20]!r} as pixel {place + 1} of {len(cells)}. Use a number "
            f"from {'-1 to 1' if layout.darkest else '0 to 255'}."
        )
    return pixels


def are_pixels(values: np.ndarray, layout: Layout) -> bool:
    return bool(layout.darkest <= values.min() and values.max() <= (1 if layout.darkest else 255))


def as_number(cell: str) -> float:
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return nan
