"""The symbols that were found become rows of digits."""

from dataclasses import replace
from statistics import fmean, median

from mnist_core.reading.voting import Symbol, overlap

Row = list[Symbol]

# Confidences. A digit that is only possible is not read, but casts doubt on those beside it.
POSSIBLE, LIKELY, CLEAR = 0.2, 0.45, 0.78
GRAIN = 0.15  # The darkness that paper can have by itself.
PLAINLY_INK = 3 * GRAIN  # The darkness that a merely possible digit needs to be the best guess.

SAME_PLACE = 0.65  # The share of their boxes that two claims to the same ink have in common.
SAME_SIZE = 0.7  # The shorter one's height over the taller one's.
# A digit at the wrong scale can look like a sign, so the sign's belief must be high, and lead.
SIGN_BELIEF, SIGN_LEAD = 0.6, 0.3

# The share of their height that two digits have in common.
SAME_ROW, SIDE_BY_SIDE = 0.25, 0.4
NEIGHBOURHOOD = 1.5  # In digit heights, from centre to centre.

# The least that a digit may be, as a share of the height or the darkness of a row.
SHORTEST_IN_ITS_ROW, SHORTEST_BESIDE_BEST_ROW, FAINTEST_BESIDE_BEST_ROW = 0.35, 0.3, 0.3
# A short 1 is a comma or a scratch, so it needs this many times the height of other digits.
EXTRA_FOR_A_ONE = 1.4


def arrange(digits: list[Symbol]) -> list[Row]:
    """The digits, in rows from top to bottom."""
    likely = [digit for digit in digits if digit.confidence > LIKELY]
    possible = [digit for digit in digits if digit.confidence <= LIKELY]
    rows = [doubted(row, possible) for row in without_strays(in_rows(likely))]
    best_guess = [[digit] for digit in possible if digit.darkness > PLAINLY_INK][:1]
    return sorted(rows or best_guess, key=lambda row: fmean(digit.y for digit in row))


def without_rivals(symbols: list[Symbol]) -> list[Symbol]:
    """Where two claim the same ink, keep the more confident."""
    digits = [each for each in symbols if each.name.isdigit() and each.confidence > POSSIBLE]
    signs = [each for each in symbols if not each.name.isdigit()]
    kept: list[Symbol] = []
    for digit in sorted(digits, key=lambda digit: -digit.confidence):
        if is_a_sign(digit, signs):
            continue
        if not any(is_the_same(digit, other) for other in kept if digit.shared_area(other)):
            kept.append(digit)
    return kept


def is_a_sign(digit: Symbol, signs: list[Symbol]) -> bool:
    """Whether a sign has a clearly better claim to this digit's ink."""
    needed = max(SIGN_BELIEF, digit.belief + SIGN_LEAD)
    return any(sign.belief > needed and sign.likeness(digit) > SAME_PLACE for sign in signs)


def is_the_same(one: Symbol, other: Symbol) -> bool:
    """Whether they are two readings of one digit, or a digit and its own loop."""
    if one.name == other.name or not SAME_SIZE < one.height / other.height < 1 / SAME_SIZE:
        return max(one.share_in(other), other.share_in(one)) > SAME_PLACE
    return one.likeness(other) > SAME_PLACE


def in_rows(digits: list[Symbol]) -> list[Row]:
    """From left to right, each digit joins the row that it best continues, so rows may slope."""
    rows: list[Row] = []
    for digit in sorted(digits, key=lambda digit: digit.x):
        best = max(rows, key=lambda row: levelness(row[-1], digit), default=None)
        if best and levelness(best[-1], digit) > SAME_ROW:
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
            shortest = max(
                SHORTEST_IN_ITS_ROW * height_of(row), SHORTEST_BESIDE_BEST_ROW * height_of(best)
            )
            faintest = FAINTEST_BESIDE_BEST_ROW * darkness_of(best)
            tall = (digit for digit in row if is_tall_enough(digit, shortest))
            kept.append([digit for digit in tall if digit.darkness >= faintest])
    return [row for row in kept if row]


def is_tall_enough(digit: Symbol, shortest: float) -> bool:
    return digit.height > shortest * (EXTRA_FOR_A_ONE if digit.name == "1" else 1)


def evidence(row: Row) -> float:
    """Grain makes faint digits, so those count for less."""
    return sum(digit.confidence**3 for digit in row) * darkness_of(row) ** 0.5


def height_of(row: Row) -> float:
    return median(digit.height for digit in row)


def darkness_of(row: Row) -> float:
    return median(digit.darkness for digit in row)


def doubted(row: Row, possible: list[Symbol]) -> Row:
    def doubt(digit: Symbol) -> float:
        near = (each for each in possible if abs(each.x - digit.x) < NEIGHBOURHOOD * digit.height)
        beside = (each for each in near if levelness(digit, each) > SIDE_BY_SIDE)
        return max((each.confidence for each in beside), default=0)

    return [replace(digit, confidence=digit.confidence * (1 - doubt(digit))) for digit in row]
