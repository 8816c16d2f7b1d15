"""Find the digits in ink: join the strokes of one, part those that touch, and put them in rows."""

from itertools import combinations
from math import inf, log

import cv2
import numpy as np

from mnist_core.errors import DigitLabError
from mnist_core.images.paper import smallest_digit
from mnist_core.images.pieces import INK_LEVEL, Box, find_pieces
from mnist_core.images.pixels import Pixels
from mnist_core.reading.clutter import without_crumbs, without_objects, without_surroundings
from mnist_core.reading.cutting import cut_apart, may_be_several
from mnist_core.reading.marks import Mark, usual_height

MAX_DIGITS = 300
MAX_PIECES = 4 * MAX_DIGITS
MOST_CUTS = 8  # Marks to try cutting apart. Each try is slow, and a page of prose has hundreds.
TOO_MANY = (
    f"There are too many marks to read. The limit is {MAX_DIGITS} digits, so crop the picture."
)


def find_digits(ink: Pixels) -> list[list[Mark]]:
    """Rows from top to bottom, each from left to right."""
    labels, pieces = find_pieces(ink)
    pieces = [piece for piece in pieces if piece.box.size >= smallest_digit(ink) / 3]
    if len(pieces) > MAX_PIECES:
        raise DigitLabError(TOO_MANY)
    marks = without_surroundings([Mark.of(piece, ink, labels) for piece in pieces], ink)
    if not (marks := without_objects(marks, ink)):
        return []
    height = usual_height(marks)
    if sum(mark.box.height > 0.7 * height for mark in marks) > MAX_DIGITS:
        raise DigitLabError(TOO_MANY)
    marks = join_strokes([mark for mark in marks if mark.box.size > 0.08 * height], height)
    marks = [mark for mark in marks if mark.box.size >= smallest_digit(ink)]
    suspects = [mark for mark in marks if may_be_several(mark)][:MOST_CUTS]
    marks = [part for mark in marks for part in (cut_apart(mark) if mark in suspects else [mark])]
    return in_rows(without_crumbs(marks))


def join_strokes(marks: list[Mark], height: float) -> list[Mark]:
    """Keep joining the pair that gains most by it, until no pair gains."""

    def options(pairs: list[tuple[Mark, Mark]]) -> dict[tuple[Mark, Mark], float]:
        near = [
            (a, b)
            for a, b in pairs
            if a.box.gap_to(b.box) < 0.4 * max(height, a.box.height, b.box.height)
        ]
        return {pair: gain for pair in near if (gain := joining_gain(*pair, height)) > 0}

    gains = options(list(combinations(marks, 2)))
    while gains:
        first, second = best = max(gains, key=lambda pair: gains[pair])
        whole = first.joined(second)
        marks = [mark for mark in marks if mark not in best]
        gains = {pair: gain for pair, gain in gains.items() if not set(pair) & set(best)}
        gains |= options([(whole, mark) for mark in marks])
        marks.append(whole)
    return marks


def joining_gain(first: Mark, second: Mark, height: float) -> float:
    """Above zero when two marks make more sense as one digit. It is a rough log of the odds."""
    small, large = sorted((first, second), key=lambda mark: mark.box.height)
    box = Box.around([small.box, large.box])
    scale = max(large.box.height, 0.8 * height)
    if box.width > 1.9 * max(box.height, scale):
        return -inf
    gap = ink_gap(small, large, box) / scale
    if gap > 0.4:
        return -inf
    whole = small.joined(large)
    shared = small.box.overlap_across(large.box) / min(small.box.width, large.box.width)
    shared = min(max(shared, 0), 1)
    shortness = sum(max(0.68 - mark.box.height / scale, 0) for mark in (small, large))
    stacked = max(box.height / max(scale, height) - 1.4, 0)
    looks = 1.5 * log(whole.likeness) - log(small.likeness * large.likeness)
    return looks + 9 * shortness + 0.7 * shared - gap * (6 - 3 * shared + 6 * stacked) + 0.1


def ink_gap(first: Mark, second: Mark, box: Box) -> float:
    paper = (first.placed_in(box) <= INK_LEVEL).astype(np.uint8)
    distances = cv2.distanceTransform(paper, cv2.DIST_L2, 3)
    return float(distances[second.placed_in(box) > INK_LEVEL].min())


def in_rows(marks: list[Mark]) -> list[list[Mark]]:
    """Each digit continues the row that ends level with it, so rows may slope."""
    rows: list[list[Mark]] = []
    for mark in sorted(marks, key=lambda mark: mark.box.left + mark.box.right):
        levels = [
            mark.box.overlap_down(row[-1].box) / min(mark.box.height, row[-1].box.height)
            for row in rows
        ]
        if max(levels, default=0) > 0.25:
            rows[int(np.argmax(levels))].append(mark)
        else:
            rows.append([mark])
    return sorted(rows, key=lambda row: np.mean([mark.box.top + mark.box.bottom for mark in row]))
