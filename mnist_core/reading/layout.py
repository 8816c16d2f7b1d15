"""The symbols that were found become rows of digits, with their signs, points and gaps."""

from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median, median_low

from mnist_core.reading.voting import Symbol

Row = list[Symbol]

POSSIBLE = 0.15  # Confidences. A possible digit is not read, but casts doubt on its row.
LIKELY = 0.45


def arrange(symbols: list[Symbol]) -> list[Row]:
    """The digits, in rows from top to bottom."""
    digits = without_rivals([s for s in symbols if s.name.isdigit() and s.confidence > POSSIBLE])
    likely = [digit for digit in digits if digit.confidence > LIKELY]
    rows = without_strays(in_rows(likely))
    rows = [doubted(row, digits[len(likely) :]) for row in rows]
    return sorted(rows, key=lambda row: fmean(digit.y for digit in row))


def without_rivals(digits: list[Symbol]) -> list[Symbol]:
    """Where two claim the same ink, keep the more confident. Ties go to the whole, not its part."""
    kept: list[Symbol] = []
    for digit in sorted(digits, key=lambda digit: -digit.confidence * digit.height**0.3):
        rivals = [other for other in kept if abs(other.x - digit.x) < other.width + digit.width]
        # The more of its box is taken already, the more confident it has to be.
        taken = sum(shared_area(digit, other) for other in rivals) / digit.area
        if digit.confidence > 0.8 * min(taken, 1) and not any(
            is_the_same(digit, r) for r in rivals
        ):
            kept.append(digit)
    return sorted(kept, key=lambda digit: -digit.confidence)


def is_the_same(one: Symbol, other: Symbol) -> bool:
    """Whether they are two readings of one digit, or a digit and its own loop."""
    small, large = sorted((one, other), key=lambda digit: digit.height)
    if small.height < 0.7 * large.height:
        return shared_area(one, other) > 0.6 * small.area
    if one.name == other.name != "1":
        return shared_area(one, other) > 0.7 * min(one.area, other.area)
    return shared_area(one, other) > 0.65 * max(one.area, other.area)


def shared_area(one: Symbol, other: Symbol) -> float:
    across = overlap(one.x, one.width, other.x, other.width)
    return across * overlap(one.y, one.height, other.y, other.height)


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
    best = max(rows, key=lambda row: evidence(row) * height_of(row) ** 0.5 * darkness_of(row))

    def belongs(digit: Symbol, row: Row) -> bool:
        shortest = 0.6 if digit.name == "1" else 0.35  # A short 1 is a comma or a scratch.
        is_tall = digit.height > max(shortest * height_of(row), 0.3 * height_of(best))
        return is_tall and digit.darkness >= 0.3 * darkness_of(best)

    # Only the best row may be a doubtful one, and only if it is too dark to be the paper's grain.
    clear = (
        row for row in rows if evidence(row) > 0.35 or (row is best and darkness_of(row) > 0.15)
    )
    return list(filter(None, ([d for d in row if belongs(d, row)] for row in clear)))


def evidence(row: Row) -> float:
    """Any edge or scratch makes a 1, so it counts for less."""
    return sum(digit.confidence**3 * (0.5 if digit.name == "1" else 1) for digit in row)


def height_of(row: Row) -> float:
    return median(digit.height for digit in row)


def darkness_of(row: Row) -> float:
    return median(digit.darkness for digit in row)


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

    def mark_before(digit: Symbol, before: Symbol | None) -> str:
        for mark in marks:
            # A point may sit under a digit's box, but a dash inside one is its own crossbar.
            inset = 0.5 if mark.name == "-" else 0
            start = before.x + inset * before.width if before else 0
            start = max(start, digit.x - digit.width / 2 - 1.2 * height)
            is_level = -0.4 < (mark.y - digit.y) / height < 0.9
            if is_level and start < mark.x < digit.x - inset * digit.width:
                return mark.name
        return ""

    first, *between = map(mark_before, row, [None, *row])
    gaps = [(b.x - a.x - (a.width + b.width) / 2) / height for a, b in pairwise(row)]
    plain = [gap for gap, mark in zip(gaps, between, strict=True) if not mark]
    # A gap is wide by the standard of its row, which may be spaced out all along.
    usual = median_low(plain) if len(plain) > 1 and not any(between) else 0
    wide = min(max(usual + 0.6, 0.85), 1.5)
    return [first.strip(",")] + [
        " " + mark.strip(",") if mark == "-" or gap > wide + 0.8 * bool(mark) else mark
        for gap, mark in zip(gaps, between, strict=True)
    ]
