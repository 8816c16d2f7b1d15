"""Brackets and slashes, which the finder takes for digits, told by their shape and their place."""

from bisect import bisect
from dataclasses import dataclass, replace
from statistics import median

import numpy as np

from mnist_core.images.pieces import INK_LEVEL
from mnist_core.images.pixels import Pixels
from mnist_core.network.finder import OTHER_SIGN
from mnist_core.reading.layout import CLEAR, SAME_PLACE, SIGN_BELIEF, Row, height_of
from mnist_core.reading.voting import Symbol

LIKE_A_BRACKET = "0167"  # What the finder calls brackets. A narrow 3 or 9 can be as smooth.
# In heights of the stroke. A plain 1 seldom bows by more than 0.1, and a bracket by 0.1 to 0.3.
SLIGHT_BOW, GENTLE_BOW, CLEAR_BOW = 0.05, 0.08, 0.14
# One stroke's roughness is at most this, plus a share of its bow, as no bracket is a true parabola.
SMOOTH, ROUGHNESS_PER_BOW = 0.025, 0.16
STEM = 0.6  # The middle of a square bracket, which is clear of its arms.
SLASH_LEAN = 0.28  # About 16°.
# In heights of the digits round it. The room is that on both sides together.
TALL, SLASH_ROOM, OFF_CENTRE, NEAR = 1.15, 0.65, 0.4, 0.7
UNDECIDED = 0.1  # A confidence so low that the digit is doubted, however well it is drawn.


@dataclass(frozen=True)
class Curve:
    """The parabola that best follows some ink from top to bottom. Lengths are in its height."""

    lean: float
    """How far right of the bottom the top is."""
    bow: float
    """How far right of the ends the middle is."""
    roughness: float
    """How far the ink strays from the parabola, beyond the width of the pen."""

    @property
    def is_one_stroke(self) -> bool:
        """Whether it has no flag, foot, corner or loop."""
        return self.roughness < SMOOTH + ROUGHNESS_PER_BOW * abs(self.bow)

    @property
    def could_be_a_slash(self) -> bool:
        return self.is_one_stroke and abs(self.bow) < CLEAR_BOW and self.lean > SLASH_LEAN


def curve_of(ink: Pixels) -> Curve:
    """A square bracket counts as a smooth stroke that bows as far as its shorter arm reaches."""
    down, across = np.nonzero(ink > INK_LEVEL)
    height = int(np.ptp(down)) + 1
    x, y = across / height, (down - (down.min() + down.max()) / 2) / height
    whole, is_stem = fitted(x, y, height), np.abs(y) < STEM / 2
    if whole.is_one_stroke or is_stem.all() or not is_stem.any():
        return whole
    stem = fitted(x[is_stem], y[is_stem], height)
    upright = x + stem.lean * y
    offsets = upright - upright[is_stem].mean()
    # The two ends of an arm's extent add up to nothing for a foot that sticks out on both sides.
    top, bottom = (offsets[end].min() + offsets[end].max() for end in (y < -STEM / 2, y > STEM / 2))
    arm = min(top, bottom, key=abs)
    if stem.roughness < SMOOTH and top * bottom > 0 and abs(arm) > GENTLE_BOW:
        return replace(stem, bow=-float(arm))
    return whole


def fitted(x: np.ndarray, y: np.ndarray, height: int) -> Curve:
    terms = np.column_stack([np.ones_like(y), -y, 1 - 4 * y**2])
    weights = np.linalg.lstsq(terms, x, rcond=None)[0]
    pen = np.median(np.unique(y, return_counts=True)[1]) / height
    # Across a solid stroke, the mean square distance from its middle is a twelfth of width².
    straying = np.mean((x - terms @ weights) ** 2) - pen**2 / 12
    return Curve(float(weights[1]), float(weights[2]), float(np.sqrt(max(straying, 0))))


def reconsidered(inks: dict[Symbol, Pixels], marks: list[Symbol]) -> Row:
    """The row whose digits have these inks, in which the brackets and slashes have become signs.

    A stroke that could as well be a slash as a 1 stays a digit, and loses its confidence.
    """
    row = list(inks)
    if len(row) < 2:
        return row
    curves = {digit: curve_of(ink) for digit, ink in inks.items()}
    between = [mark for mark in marks if is_between_digits(mark, row)]
    operators = [mark for mark in between if mark.name not in ".,"]
    brackets = brackets_among(curves, operators)
    result = [digit.as_sign() if digit in brackets else digit for digit in row]
    for index, (before, stroke, after) in enumerate(zip(row, row[1:], row[2:], strict=False), 1):
        curve = curves[stroke]
        is_by_a_mark = any(before.x < mark.x < after.x for mark in between)
        if stroke in brackets or is_by_a_mark or not curve.could_be_a_slash:
            continue
        # A 1 leans as the rest of its row does, and a slash leans further.
        slant = median(other.lean for other in curves.values() if other is not curve)
        leans_further = curve.lean > slant + SLASH_LEAN
        is_expected = bool(brackets or operators) or stands_out(before, stroke, after, marks)
        if leans_further and is_expected:
            result[index] = stroke.as_sign()
        elif leans_further or is_expected:
            result[index] = replace(stroke, confidence=UNDECIDED)
    return result


def is_between_digits(mark: Symbol, row: Row) -> bool:
    index = bisect(row, mark.x, key=lambda digit: digit.x)
    if mark.belief < CLEAR or not 0 < index < len(row):
        return False
    before, after = row[index - 1], row[index]
    is_between = before.box.right < mark.x < after.box.left
    return is_between and abs(mark.y - (before.y + after.y) / 2) < NEAR * after.height


def brackets_among(curves: dict[Symbol, Curve], operators: list[Symbol]) -> set[Symbol]:
    """A curved 1 or 7 can look just like a bracket, so it takes a pair, or a clear one in a sum."""
    row = list(curves)
    strokes = (each for each in row if each.name in LIKE_A_BRACKET and curves[each].is_one_stroke)
    bows = {stroke: curves[stroke].bow for stroke in strokes}

    def is_a_pair(opening: Symbol, closing: Symbol) -> bool:
        if any(opening.x < operator.x < closing.x for operator in operators):
            return bows[closing] - bows[opening] > 2 * GENTLE_BOW
        holds_a_digit = row.index(closing) - row.index(opening) > 1
        return holds_a_digit and min(bows[closing], -bows[opening]) > CLEAR_BOW

    deepest_first = sorted(bows, key=lambda stroke: -abs(bows[stroke]) * stroke.height)
    openings = [stroke for stroke in deepest_first if bows[stroke] < -SLIGHT_BOW]
    brackets = set()
    for closing in (stroke for stroke in deepest_first if bows[stroke] > SLIGHT_BOW):
        if opening := next((each for each in openings if is_a_pair(each, closing)), None):
            openings.remove(opening)
            brackets |= {opening, closing}
    if operators:  # The finder may have passed over a bracket's partner.
        tall = TALL * height_of(row)
        for stroke, bow in bows.items():
            is_tall = stroke.height > tall and abs(bow) > GENTLE_BOW
            is_too_bent = stroke.name == "1" and abs(bow) > CLEAR_BOW
            if (is_tall or is_too_bent) and curves[stroke].roughness < SMOOTH:
                brackets.add(stroke)
    return brackets


def stands_out(before: Symbol, stroke: Symbol, after: Symbol, marks: list[Symbol]) -> bool:
    """Whether a leaning stroke is taller than its neighbours, or apart, or seen as a sign too."""
    height = max(before.height, after.height)
    is_tall = stroke.height > TALL * height
    left, right = before.gap_to(stroke) / height, stroke.gap_to(after) / height
    # A 1 that begins or ends a number has room on one side only.
    is_apart = left + right > SLASH_ROOM and abs(left - right) < OFF_CENTRE
    signs = (mark for mark in marks if mark.name == OTHER_SIGN and mark.belief > SIGN_BELIEF)
    return is_tall or is_apart or any(sign.likeness(stroke) > SAME_PLACE for sign in signs)
