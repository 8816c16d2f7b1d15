"""The finder knows digits of one size, so it is shown the picture at many scales."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import inf, sqrt

import cv2
import numpy as np

from mnist_core.images.contrast import as_shades, darkness, has_light_ink, negative
from mnist_core.images.framing import to_mnist
from mnist_core.images.pieces import INK_LEVEL, Box, find_pieces, only, stroke_width
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.finder import Votes, look_at
from mnist_core.network.network import starter_network
from mnist_core.reading.layout import (
    CLEAR,
    LIKELY,
    Row,
    arrange,
    evidence,
    height_of,
    is_a_sign,
    without_rivals,
)
from mnist_core.reading.voting import Symbol, elect

# Pixels at the finest scale. The rest add as many.
GLANCE, FIRST_LOOK, CLOSER_LOOK = 15_000, 180_000, 600_000
MOST_DIGITS = 300
SCANT = 0.4  # The evidence of one doubtful digit.
SMALLEST, LARGEST = 15, 36  # The heights, in pixels, at which the finder sees a digit well.
LARGEST_ZOOM = 2  # Enlarging a picture any more shows nothing new.
SECOND_OPINIONS = (0.8, 1.3)  # Sideways stretches, for wide and for narrow hands.

# On the canvas.
BEST_PEN = 4.5  # In pixels. The finest scale needs no wider a stroke.
TALLEST_DOT = 2.5  # In widths of the pen.
CANVAS_STRETCH = 1.3  # It gives narrow digits that touch a few cells each.
CLAIMED, CONTAINED = 0.3, 0.7  # The share of one box that is inside another.
STARTER_BELIEF, STARTER_LEAD = 0.7, 0.15  # What the starter needs to overrule the finder.

# In a picture.
BARELY_SEEN = SMALLEST + 2  # In pixels. Such a row may have lost its smaller digits.
TIGHT_CROP = 0.6  # The share of the picture's height that a row fills.
PAPER_PERCENTILE = 70  # Of a tight crop's shades, in which much is ink.
CLOSER_EVIDENCE = 0.8  # The share of the first look's evidence at which a closer one replaces it.
INVERSE_FACTOR, INVERSE_LEAD = 2, 0.05  # How far the negative's evidence must be ahead.
SMUDGE = 0.3  # As a share of the darkest one's darkness.
HALO = 10  # The pixels round a digit that `darkness` still counts as dark.
BLANK = 0.1  # As a share of the faintest digit's darkness.
# Below this zoom and above this height in pixels, shrinking a shrunk copy shows no blur.
RESHRINK_ZOOM, RESHRINK_HEIGHT = 0.7, 80


@dataclass(frozen=True, eq=False)
class Search:
    region: Box
    """The part of the picture that was searched. Symbols are placed from its corner."""
    shades: Floats
    """The region, as dark writing on light paper."""
    symbols: list[Symbol]
    digits: list[Symbol]
    """The digits that won their ink, with the strays that `rows` leaves out."""
    inks: dict[float, Pixels]
    """The region's writing, without its paper, at each zoom."""
    is_complete: bool = False
    """Whether clear digits account for all of the ink."""

    @cached_property
    def rows(self) -> list[Row]:
        return arrange(self.digits)

    @property
    def evidence(self) -> float:
        return sum(map(evidence, self.rows))


def search_canvas(canvas: Pixels) -> Search:
    inked = Box.of(canvas)
    region = inked.grown(inked.height // 6).within(canvas)
    ink = canvas[region.window]
    pen, (labels, pieces) = stroke_width(ink), find_pieces(ink)
    heights = [piece.box.height for piece in pieces if piece.box.height > TALLEST_DOT * pen]
    zoom = min(BEST_PEN / pen, LARGEST / min(heights, default=1))
    shades = as_shades(~ink)
    symbols = elect(stretched_views(shades, FIRST_LOOK // 2, CANVAS_STRETCH, zoom))
    digits = without_rivals(symbols)
    signs = [symbol for symbol in symbols if not symbol.name.isdigit()]

    # All that is drawn here is meant, so each tall piece of ink is a digit, or several, or a part.
    tall = [piece for piece in pieces if piece.box.height > max(heights, default=inf) / 2]
    wholes = {Symbol.whole(piece.box): piece for piece in tall[:MOST_DIGITS]}
    nearest = {digit: max(wholes, key=digit.likeness, default=None) for digit in digits}
    for whole, piece in wholes.items():
        claims = [d for d in digits if nearest.get(d) is whole and d.share_in(whole) > CLAIMED]
        likely = [digit for digit in claims if digit.confidence > LIKELY]
        if len(likely) > 1:
            is_a_digit = is_one_digit(only([piece], ink, labels), likely)
        elif not likely and is_a_sign(whole, signs):
            is_a_digit = False
        else:
            is_a_digit = not any(is_a_part(whole, digit) for digit in digits)
        if is_a_digit:
            odds = (likely[0] if len(likely) == 1 else whole).probabilities
            digits = [d for d in digits if d not in claims] + [replace(whole, probabilities=odds)]
    return Search(region, shades, symbols, digits, {1: ink})


def is_one_digit(piece: Pixels, claims: list[Symbol]) -> bool:
    """The starter learned to doubt a pair of digits, so it may overrule a finder that sees two."""
    belief = starter_network().probabilities(to_mnist(piece)[np.newaxis]).max()
    return belief > max(STARTER_BELIEF, min(digit.confidence for digit in claims) + STARTER_LEAD)


def is_a_part(piece: Symbol, digit: Symbol) -> bool:
    is_inside = piece.share_in(digit) > CONTAINED > piece.likeness(digit)
    return is_inside and digit.confidence > LIKELY


def search_picture(picture: Pixels) -> Search:
    whole, shades = Box(0, 0, *picture.shape[::-1]), as_shades(picture)
    is_light = has_light_ink(shades)
    dark = negative(shades) if is_light else shades
    found = search(dark, whole, FIRST_LOOK)
    if found.is_complete:
        return found
    zoom = max(found.inks, default=1)
    is_small = any(height_of(row) * zoom < BARELY_SEEN for row in found.rows)
    if zoom >= LARGEST_ZOOM and any(
        height_of(row) > TIGHT_CROP * whole.height for row in found.rows
    ):
        margin = min(dark.shape) // 8  # In a tight crop, a 1 needs a margin to show its ends.
        padded = np.pad(dark, margin, constant_values=np.percentile(dark, PAPER_PERCENTILE))
        return search(padded, whole.grown(margin), FIRST_LOOK)
    if zoom < 1 and (is_small or found.evidence < SCANT):
        inked = inked_part(found.inks[zoom], dark)
        region = inked.grown(2 * SMALLEST).zoomed(1 / zoom).within(picture)
        closer = search(dark[region.window], region, CLOSER_LOOK)
        found = closer if closer.evidence > CLOSER_EVIDENCE * found.evidence else found
    if found.evidence < SCANT:  # The guess at the ink's shade may have been wrong.
        inverse = search(shades if is_light else negative(shades), whole, FIRST_LOOK // 2)
        if inverse.evidence > INVERSE_FACTOR * found.evidence + INVERSE_LEAD:
            return inverse
    return found


def inked_part(ink: Pixels, shades: Floats) -> Box:
    """Where the finder saw ink. Writing that was too small for even that is the darkest smudge."""
    if ink.max() > INK_LEVEL:
        return Box.of(ink)
    smudges = darkness(cv2.resize(shades, ink.shape[::-1], interpolation=cv2.INTER_AREA), step=1)
    return Box.of((smudges >= SMUDGE * smudges.max()) * np.uint8(255))


def search(shades: Floats, region: Box, most_pixels: int) -> Search:
    views: list[Votes] = []
    for zoom, zoomed in reversed(pyramid(shades, most_pixels).items()):
        views.append(look_at(zoomed, zoom, stretch=1))
        if zoomed.size < GLANCE:
            so_far = tallied(views, shades, region)
            if is_all_read(so_far.digits, zoomed, zoom):
                return replace(so_far, is_complete=True)
    for stretch in SECOND_OPINIONS:
        views += stretched_views(shades, GLANCE, stretch)
    return tallied(views, shades, region)


def tallied(views: list[Votes], shades: Floats, region: Box) -> Search:
    symbols = elect(views)
    inks = {view.zoom: view.ink for view in views if view.stretch == 1}
    return Search(region, shades, symbols, without_rivals(symbols), inks)


def is_all_read(digits: list[Symbol], zoomed: Floats, zoom: float) -> bool:
    """Whether large, clear digits are all that there is, so that finer scales would add nothing."""
    unread = darkness(zoomed, step=1)
    for digit in digits:
        if digit.height * zoom < LARGEST or digit.belief < CLEAR:
            return False
        unread[digit.box.zoomed(zoom).grown(HALO).within(unread).window] = 0
    return unread.max() < BLANK * min((digit.darkness for digit in digits), default=0)


def stretched_views(
    shades: Floats, most_pixels: int, stretch: float, zoom: float = LARGEST_ZOOM
) -> list[Votes]:
    scales = pyramid(shades, most_pixels, zoom, stretch)
    return [look_at(zoomed, zoom, stretch) for zoom, zoomed in scales.items()]


def pyramid(
    shades: Floats, most_pixels: int, zoom: float = LARGEST_ZOOM, stretch: float = 1
) -> dict[float, Floats]:
    """From this zoom, if it is affordable, down to the one at which a digit could fill the view."""
    height, width = shades.shape
    # The finder pads each side to a multiple of 8, which is most of the work in a thin picture.
    affordable = min(sqrt(most_pixels / shades.size), most_pixels / (8 * max(height, width)))
    zoom = min(max(zoom, LARGEST / height), affordable)
    scales = {}
    while zoom * height > SMALLEST:
        size = max(round(width * zoom * stretch), 1), round(height * zoom)
        method = cv2.INTER_AREA if size[1] < len(shades) else cv2.INTER_CUBIC
        scales[zoom] = cv2.resize(shades, size, interpolation=method).clip(0, 1)
        if zoom < RESHRINK_ZOOM and size[1] > RESHRINK_HEIGHT:  # A smaller copy shrinks faster.
            shades = scales[zoom]
        zoom /= sqrt(2)
    return scales
