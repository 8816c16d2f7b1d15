"""The symbols that were found become rows of digits, with their signs, points and gaps."""

from dataclasses import replace
from itertools import pairwise
from statistics import fmean, median, median_low

from mnist_core.reading.voting import Symbol, overlap

Row = list[Symbol]

# Confidences. A digit that is only possible is not read, but casts doubt on those beside it.
POSSIBLE, LIKELY, CLEAR = 0.2, 0.45, 0.78
GRAIN = 0.15  # The darkness that paper can have by itself.


def arrange(digits: list[Symbol]) -> list[Row]:
    """The digits, in rows from top to bottom."""
    likely = [digit for digit in digits if digit.confidence > LIKELY]
    possible = [digit for digit in digits if digit.confidence <= LIKELY]
    rows = [doubted(row, possible) for row in without_strays(in_rows(likely))]
    best_guess = [[digit] for digit in possible if digit.darkness > 3 * GRAIN][:1]
    return sorted(rows or best_guess, key=lambda row: fmean(digit.y for digit in row))


def without_rivals(symbols: list[Symbol]) -> list[Symbol]:
    """Where two claim the same ink, keep the more confident."""
    digits = [each for each in symbols if each.name.isdigit() and each.confidence > POSSIBLE]
    signs = [each for each in symbols if not each.name.isdigit()]
    kept: list[Symbol] = []
    for digit in sorted(digits, key=lambda digit: -digit.confidence):
        # A digit at the wrong scale can look like a sign, so the sign must win clearly.
        if any(sign.belief > digit.belief + 0.3 and sign.likeness(digit) > 0.65 for sign in signs):
            continue
        if not any(is_the_same(digit, other) for other in kept if digit.shared_area(other)):
            kept.append(digit)
    return kept


def is_the_same(one: Symbol, other: Symbol) -> bool:
    """Whether they are two readings of one digit, or a digit and its own loop."""
    if one.name == other.name or not 0.7 < one.height / other.height < 1 / 0.7:
        return max(one.share_in(other), other.share_in(one)) > 0.65
    return one.likeness(other) > 0.65


def in_rows(digits: list[Symbol]) -> list[Row]:
    """From left to right, each digit joins the row that it best continues, so rows may slope."""
    rows: list[Row] = []
    for digit in sorted(digits, key=lambda digit: digit.x):
        best = max(rows, key=lambda row: levelness(row[-1], digit), default=None)
        if best and levelness(best[-1], digit) > 0.25:
            best.append(digit)
        else:
            rows.append([digit])
    return rows


def levelness(one: Symbol, other: Symbol) -> float:
    """The share of their height that two digits have in common."""
    return overlap(one.y, one.height, other.y, other.height) / max(one.height, other.height)


def without_strays(rows: list[Row]) -> list[Row]:
    """Drop what is feeble beside the best row: specks, edges, show-through and small print."""
    best = max(rows, key=lambda row: evidence(row) * height_of(row) ** 0.5, default=[])
    kept = []
    for row in rows:
        is_clear = any(digit.confidence > CLEAR for digit in row)
        if is_clear or (row is best and darkness_of(row) > GRAIN):
            shortest = max(0.35 * height_of(row), 0.3 * height_of(best))
            faintest = 0.3 * darkness_of(best)
            # A short 1 is a comma or a scratch, but other digits are sometimes written small.
            tall = (d for d in row if d.height > shortest * (1.4 if d.name == "1" else 1))
            kept.append([digit for digit in tall if digit.darkness >= faintest])
    return [row for row in kept if row]


def evidence(row: Row) -> float:
    """Grain makes faint digits, so those count for less."""
    return sum(digit.confidence**3 for digit in row) * darkness_of(row) ** 0.5


def height_of(row: Row) -> float:
    return median(digit.height for digit in row)


def darkness_of(row: Row) -> float:
    return median(digit.darkness for digit in row)


def doubted(row: Row, possible: list[Symbol]) -> Row:
    def doubt(digit: Symbol) -> float:
        near = (other for other in possible if abs(other.x - digit.x) < 1.5 * digit.height)
        return max((each.confidence for each in near if levelness(digit, each) > 0.4), default=0)

    return [replace(digit, confidence=digit.confidence * (1 - doubt(digit))) for digit in row]


def marks_among(symbols: list[Symbol], row_height: float) -> list[Symbol]:
    """Points, commas and signs, from left to right. Of two in one place, the likelier stays."""
    marks = [each for each in symbols if not each.name.isdigit() and each.confidence > LIKELY]
    kept: list[Symbol] = []
    for mark in sorted(marks, key=lambda mark: -mark.belief):
        # From far enough away, a whole row of digits looks like a minus sign.
        if mark.width < 1.5 * row_height and not any(map(mark.shared_area, kept)):
            kept.append(mark)
    return sorted(kept, key=lambda mark: mark.x)


def prefixes(row: Row, symbols: list[Symbol]) -> list[str]:
    """What comes before each digit: a space between numbers, a minus sign, a point or a comma."""
    height = height_of(row)
    marks = marks_among(symbols, height)

    def marks_before(digit: Symbol, before: Symbol | None) -> str:
        names = ""
        for mark in marks:
            # A point may sit under a digit's box, but a sign inside one is its own crossbar.
            inset = 0 if mark.name in ".," else 0.5
            start = before.x + inset * before.width if before else 0
            start = max(start, digit.x - digit.width / 2 - 1.5 * height)
            is_level = -0.4 < (mark.y - digit.y) / height < 0.9
            if is_level and start < mark.x < digit.x - inset * digit.width:
                names += mark.name
        return names

    first, *between = map(marks_before, row, [None, *row])
    gaps = [(b.x - a.x - (a.width + b.width) / 2) / height for a, b in pairwise(row)]
    plain = [gap for gap, names in zip(gaps, between, strict=True) if not names]
    # A gap is wide by the standard of its row, which may be spaced out all along.
    usual = median_low(plain) if len(plain) > 1 and not any(between) else 0
    wide = min(max(usual + 0.6, 0.85), 1.5)
    return [opening(first)] + [
        " " + opening(names) if names.strip(".,") or gap > wide + 0.8 * bool(names) else names[-1:]
        for gap, names in zip(gaps, between, strict=True)
    ]


def opening(names: str) -> str:
    """Of the marks before a number, those that belong to it."""
    return next(each for each in ("-.", "-", ".", "") if names.endswith(each))
