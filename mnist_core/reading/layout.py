"""The symbols that were found become rows of digits, with their signs, points and gaps."""

from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median

from mnist_core.reading.voting import Symbol

Row = list[Symbol]

POSSIBLE = 0.15  # Confidences. A possible digit is not read, but casts doubt on its row.
LIKELY = 0.4
CLEAR = 0.7


def arrange(symbols: list[Symbol]) -> list[Row]:
    """The digits, in rows from top to bottom."""
    digits = without_rivals([s for s in symbols if s.name.isdigit() and s.confidence > POSSIBLE])
    likely = [digit for digit in digits if digit.confidence > LIKELY] or digits[:1]
    rows = without_strays(in_rows(likely))
    rows = [doubted(row, [digit for digit in digits if digit not in likely]) for row in rows]
    return sorted(rows, key=lambda row: fmean(digit.y for digit in row))


def without_rivals(digits: list[Symbol]) -> list[Symbol]:
    """Where two claim the same ink, keep the more confident. Ties go to the whole, not its part."""
    kept: list[Symbol] = []
    for digit in sorted(digits, key=lambda digit: -digit.confidence * digit.height**0.3):
        if not any(are_rivals(digit, other) for other in kept):
            kept.append(digit)
    return sorted(kept, key=lambda digit: -digit.confidence)


def are_rivals(one: Symbol, other: Symbol) -> bool:
    across = overlap(one.x, one.width, other.x, other.width)
    if across <= 0:
        return False
    shared = across * overlap(one.y, one.height, other.y, other.height)
    small, large = sorted((one, other), key=lambda digit: digit.width * digit.height)
    is_a_part = small.height < 0.7 * large.height and shared > 0.6 * small.width * small.height
    is_inside = shared > 0.9 * small.width * small.height and small.confidence < CLEAR
    return is_a_part or is_inside or shared > 0.6 * large.width * large.height


def overlap(centre: float, length: float, other_centre: float, other_length: float) -> float:
    reach = (length + other_length) / 2 - abs(centre - other_centre)
    return max(min(reach, length, other_length), 0)


def in_rows(digits: list[Symbol]) -> list[Row]:
    """From left to right, each digit joins the row that it best continues, so rows may slope."""
    rows: list[Row] = []
    for digit in sorted(digits, key=lambda digit: digit.x):
        best = max(rows, key=lambda row: continues(row[-2:], digit), default=None)
        if best and continues(best[-2:], digit) > 0.25:
            best.append(digit)
        else:
            rows.append([digit])
    return rows


def continues(row: Row, digit: Symbol) -> float:
    """The share of their height that the digit and the row have in common."""
    return max(
        overlap(each.y, each.height, digit.y, digit.height) / max(each.height, digit.height)
        for each in row
    )


def without_strays(rows: list[Row]) -> list[Row]:
    """Drop the rows that are feeble beside the best one: specks, edges and small print."""
    if not rows:
        return []
    best = max(rows, key=lambda row: evidence(row) * height_of(row) ** 0.5)
    return [
        row
        for row in rows
        if row is best
        or (height_of(row) > 0.35 * height_of(best) and max(d.confidence for d in row) > CLEAR)
    ]


def evidence(row: Row) -> float:
    """Any edge or scratch makes a 1, so it counts for less."""
    return sum(digit.confidence**3 * (0.5 if digit.name == "1" else 1) for digit in row)


def height_of(row: Row) -> float:
    return median(digit.height for digit in row)


def doubted(row: Row, passed_over: list[Symbol]) -> Row:
    """A digit is less sure when something beside it was nearly read as another."""

    def doubt(digit: Symbol) -> float:
        beside = (
            other.confidence
            for other in passed_over
            if abs(other.x - digit.x) < 1.5 * digit.height and continues([digit], other) > 0.4
        )
        return max(beside, default=0)

    return [replace(digit, confidence=digit.confidence * (1 - doubt(digit))) for digit in row]


def prefixes(row: Row, symbols: list[Symbol]) -> list[str]:
    """What comes before each digit: a space for a wide gap, a minus sign, a point or a comma."""
    height = height_of(row)
    marks = [s for s in symbols if not s.name.isdigit() and s.confidence > LIKELY]
    gaps = [b.x - a.x - (a.width + b.width) / 2 for a, b in pairwise(row)]
    usual = sorted(gaps)[(len(gaps) - 1) // 2] if len(gaps) > 1 else 0.3 * height
    wide = max(0.75 * height, min(usual + 0.6 * height, 1.5 * height))

    def mark_before(digit: Symbol, start: float) -> str:
        start = max(start, digit.x - digit.width / 2 - 1.2 * height)
        near = (m for m in marks if start < m.x < digit.x and -0.4 < (m.y - digit.y) / height < 0.9)
        return next((mark.name for mark in near), "")

    first = mark_before(row[0], 0)
    found = ["" if first == "," else first]
    for (before, digit), gap in zip(pairwise(row), gaps, strict=True):
        mark = mark_before(digit, before.x)
        is_apart = mark == "-" or gap > wide + (0.8 * height if mark else 0)
        found.append(" " + mark.strip(",") if is_apart else mark)
    return found
