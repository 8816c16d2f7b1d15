"""What stands before each digit: a gap between numbers, a minus sign, a point or a comma.

Lengths are in heights of the row. A level is how far below the digit's middle something is.
"""

from dataclasses import dataclass
from itertools import pairwise
from math import inf
from statistics import median_low

from mnist_core.images.pixels import Floats
from mnist_core.network.finder import OTHER_SIGN
from mnist_core.reading.blots import blot_at
from mnist_core.reading.layout import CLEAR, LIKELY, Row, height_of
from mnist_core.reading.voting import Symbol

REACH = 1.5  # How far before its digit a mark may be.
LEADING_POINT_REACH = 0.7  # A speck is likelier than ".5", so that point must be close.
WIDEST = 1.5  # From far enough away, a whole row of digits looks like a minus sign.
LEVELS = {".": (0.1, 0.7), ",": (0.1, 0.9), "-": (-0.4, 0.42), OTHER_SIGN: (-0.4, 0.9)}
BASELINE = 0.53  # A comma that starts below this level is the top of something in the next row.
MIDDLE_BAND = 0.25  # A dash that is further from the middle may be an underscore or a flourish.

# As sizes of a blot. A round dot of the digits' own pen has 0.79.
SPECK, FULL_DOT, LARGEST_DOT = 0.25, 0.55, 3
OWN_INK = 0.4  # The share of a blot in its mark's box. With less, it is part of something larger.
# The confidence that a mark needs: any mark, and one that is slight or touches other ink.
PROBABLE, CERTAIN = 0.7, 0.94

# A gap separates numbers if it is this much wider than is usual in its row, within these bounds.
WIDER, NARROWEST_SPACE, WIDEST_LETTERING = 0.6, 0.85, 1.5
ROOM_FOR_A_POINT = 0.8


@dataclass(frozen=True)
class Mark:
    """A point, a comma or a sign that was really written."""

    symbol: Symbol
    sure: bool


@dataclass(frozen=True)
class Prefix:
    marks: list[Mark]
    follows_a_gap: bool = False

    @property
    def text(self) -> str:
        return (" " if self.follows_a_gap else "") + names_of(self.marks)


def likely_marks(symbols: list[Symbol]) -> list[Symbol]:
    """Whatever the finder took for a point, a comma or a sign, the likeliest first."""
    marks = [each for each in symbols if not each.name.isdigit() and each.confidence > LIKELY]
    return sorted(marks, key=lambda mark: -mark.belief)


def prefixes(row: Row, marks: list[Symbol], dividers: list[Symbol], shades: Floats) -> list[Prefix]:
    """For each digit, the marks that belong to its number, and whether it starts a new one."""
    if not row:
        return []
    height = height_of(row)

    def marks_before(digit: Symbol, before: Symbol | None) -> list[Mark]:
        near = marks_near(digit, marks, height)
        placed = (each for each in near if is_placed(each, digit, before, height))
        checked = (examined(each, digit, height, shades) for each in placed)
        written = [mark for mark in checked if mark]
        start = before.x if before else -inf
        written += [Mark(each, True) for each in dividers if start < each.x < digit.x]
        return sorted(written, key=lambda mark: mark.symbol.x)

    first, *between = map(marks_before, row, [None, *row])
    gaps = [one.gap_to(other) / height for one, other in pairwise(row)]
    # A gap is wide by the standard of its row, which may be spaced out all along.
    usual = median_low(gaps) if len(gaps) > 1 and not any(between) else 0
    wide = min(max(usual + WIDER, NARROWEST_SPACE), WIDEST_LETTERING)

    result = [Prefix(opening(first, row[0], height))]
    for digit, gap, written in zip(row[1:], gaps, between, strict=True):
        has_a_sign = bool(names_of(written).strip(".,"))
        if has_a_sign or gap > wide + (ROOM_FOR_A_POINT if written else 0):
            result.append(Prefix(opening(written, digit, height), follows_a_gap=True))
        else:
            result.append(Prefix(written[-1:]))
    return result


def marks_near(digit: Symbol, marks: list[Symbol], height: float) -> list[Symbol]:
    """Of two in one place, the likelier stays. Only neighbours are compared, so work is small."""
    left = digit.x - digit.width / 2 - (REACH + WIDEST / 2) * height
    kept: list[Symbol] = []
    for mark in marks:
        is_near = left < mark.x < digit.x + height and abs(mark.y - digit.y) < REACH * height
        if is_near and mark.width < WIDEST * height and not any(map(mark.shared_area, kept)):
            kept.append(mark)
    return kept


def is_placed(mark: Symbol, digit: Symbol, before: Symbol | None, height: float) -> bool:
    """Whether it is between the two digits, and as high or as low as its kind is written."""
    # A point may sit under a digit's box, but a sign inside one is its own crossbar.
    inset = 0 if mark.name in ".," else 0.5
    start = before.x + inset * before.width if before else 0
    start = max(start, digit.x - digit.width / 2 - REACH * height)
    # A row may slope, and a dash stands far enough from the next digit for that to show.
    neighbours = [before, digit] if before and mark.name == "-" else [digit]
    is_level = any(is_level_with(each, mark, height) for each in neighbours)
    return is_level and start < mark.x < digit.x - inset * digit.width


def is_level_with(digit: Symbol, mark: Symbol, height: float) -> bool:
    highest, lowest = LEVELS[mark.name]
    level = (mark.y - digit.y) / height
    if mark.name == "," and level - mark.height / height / 2 > BASELINE:
        return False
    return highest < level < lowest


def examined(mark: Symbol, digit: Symbol, height: float, shades: Floats) -> Mark | None:
    """The mark, if it was written on purpose, and is no speck, ruling or part of something else."""
    blot = blot_at(mark, digit, height, shades)
    if blot is None:
        return None
    if mark.name == OTHER_SIGN:
        return Mark(mark, sure=True)
    is_plain = blot.share_in_box > OWN_INK and blot.size > FULL_DOT
    # In small writing the finder is unsure of points, but a clean dot speaks for itself.
    is_a_dot = mark.name == "." and blot.size < LARGEST_DOT and mark.gap_to(digit) > 0
    needed = (LIKELY if is_a_dot else PROBABLE) if is_plain else CERTAIN
    if blot.size < SPECK or mark.confidence < needed:
        return None
    is_in_place = mark.name != "-" or abs(mark.y - digit.y) < MIDDLE_BAND * height
    # What the picture's side cuts off may be the end of anything, but a crop can touch a minus.
    if blot.is_cut_off and not (mark.name == "-" and is_in_place):
        return None
    return Mark(mark, mark.belief > CLEAR and is_plain and is_in_place and not blot.is_cut_off)


def opening(marks: list[Mark], digit: Symbol, height: float) -> list[Mark]:
    """Of the marks before a number, those that belong to it."""
    if names_of(marks).endswith("."):
        point = marks[-1].symbol
        if point.confidence < PROBABLE or point.gap_to(digit) > LEADING_POINT_REACH * height:
            marks = marks[:-1]
    ending = next(each for each in ("-.", "-", ".", "") if names_of(marks).endswith(each))
    return marks[len(marks) - len(ending) :]


def names_of(marks: list[Mark]) -> str:
    return "".join(mark.symbol.name for mark in marks)
