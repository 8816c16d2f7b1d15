"""The finder knows digits of one size, so it is shown the picture at many scales."""

from dataclasses import dataclass, replace
from math import inf, sqrt

import cv2
import numpy as np

from mnist_core.images.contrast import as_shades, darkness, has_light_ink, negative
from mnist_core.images.framing import to_mnist
from mnist_core.images.pieces import INK_LEVEL, Box, find_pieces, only, stroke_width
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.finder import OTHER_SIGN, Votes, look_at
from mnist_core.network.network import starter_network
from mnist_core.reading.layout import (
    CLEAR,
    LIKELY,
    Row,
    arrange,
    evidence,
    height_of,
    without_rivals,
)
from mnist_core.reading.voting import Symbol, elect

# Pixels at the finest scale. The rest add as many.
GLANCE, FIRST_LOOK, CLOSER_LOOK = 15_000, 180_000, 600_000
MOST_DIGITS = 300
SCANT = 0.4  # The evidence of one doubtful digit.
SMALLEST, LARGEST = 15, 36  # The heights, in pixels, at which the finder sees a digit well.


@dataclass(frozen=True, eq=False)
class Search:
    region: Box
    """The part of the picture that was searched. Symbols are placed from its corner."""
    symbols: list[Symbol]
    rows: list[Row]
    inks: dict[float, Pixels]
    """The region's writing, without its paper, at each zoom."""
    is_complete: bool = False
    """Whether no ink was left unread."""

    @property
    def evidence(self) -> float:
        return sum(map(evidence, self.rows))


def search_canvas(canvas: Pixels) -> Search:
    inked = Box.of(canvas)
    region = inked.grown(inked.height // 6).within(canvas)
    ink = canvas[region.window]
    pen, (labels, pieces) = stroke_width(ink), find_pieces(ink)
    heights = [piece.box.height for piece in pieces if piece.box.height > 2.5 * pen]
    zoom = min(4.5 / pen, LARGEST / min(heights, default=1))
    # Stretching gives narrow digits that touch a few cells each.
    symbols = elect(stretched_views(as_shades(~ink), FIRST_LOOK // 2, stretch=1.3, zoom=zoom))
    digits = without_rivals(symbols)

    # All that is drawn here is meant, so each tall piece of ink is a digit, or several, or a part.
    tall = [piece for piece in pieces if piece.box.height > max(heights, default=inf) / 2]
    wholes = {Symbol.whole(piece.box): piece for piece in tall[:MOST_DIGITS]}
    nearest = {digit: max(wholes, key=digit.likeness, default=None) for digit in digits}
    for whole, piece in wholes.items():
        claims = [d for d in digits if nearest.get(d) is whole and d.share_in(whole) > 0.3]
        likely = [digit for digit in claims if digit.confidence > LIKELY]
        if len(likely) > 1:
            is_a_digit = is_one_digit(only([piece], ink, labels), likely)
        elif not likely and any(is_a_sign(whole, symbol) for symbol in symbols):
            is_a_digit = False
        else:
            is_a_digit = not any(is_a_part(whole, digit) for digit in digits)
        if is_a_digit:
            odds = (likely[0] if len(likely) == 1 else whole).probabilities
            digits = [d for d in digits if d not in claims] + [replace(whole, probabilities=odds)]
    return Search(region, symbols, arrange(digits), {1: ink})


def is_one_digit(piece: Pixels, claims: list[Symbol]) -> bool:
    """The starter learned to doubt a pair of digits, so it may overrule a finder that sees two."""
    belief = starter_network().probabilities(to_mnist(piece)[np.newaxis]).max()
    return belief > max(0.7, min(digit.confidence for digit in claims) + 0.15)


def is_a_sign(piece: Symbol, symbol: Symbol) -> bool:
    return symbol.name == OTHER_SIGN and symbol.belief > 0.6 and piece.likeness(symbol) > 0.6


def is_a_part(piece: Symbol, digit: Symbol) -> bool:
    return digit.confidence > LIKELY and piece.share_in(digit) > 0.7 and piece.likeness(digit) < 0.7


def search_picture(picture: Pixels) -> Search:
    whole, shades = Box(0, 0, *picture.shape[::-1]), as_shades(picture)
    is_light = has_light_ink(shades)
    dark = negative(shades) if is_light else shades
    found = search(dark, whole, FIRST_LOOK)
    if found.is_complete:
        return found
    zoom = max(found.inks, default=1)
    is_small = any(height_of(row) * zoom < SMALLEST + 2 for row in found.rows)
    if zoom >= 2 and any(height_of(row) > 0.6 * whole.height for row in found.rows):
        margin = min(dark.shape) // 8  # In a tight crop, a 1 needs a margin to show its ends.
        padded = np.pad(dark, margin, constant_values=np.percentile(dark, 70))
        return search(padded, whole.grown(margin), FIRST_LOOK)
    if zoom < 1 and (is_small or found.evidence < SCANT):
        inked = inked_part(found.inks[zoom], dark)
        region = inked.grown(2 * SMALLEST).zoomed(1 / zoom).within(picture)
        closer = search(dark[region.window], region, CLOSER_LOOK)
        found = closer if closer.evidence > 0.8 * found.evidence else found
    if found.evidence < SCANT:  # The guess at the ink's shade may have been wrong.
        inverse = search(shades if is_light else negative(shades), whole, FIRST_LOOK // 2)
        found = inverse if inverse.evidence > 2 * found.evidence + 0.05 else found
    return found


def inked_part(ink: Pixels, shades: Floats) -> Box:
    """Where the finder saw ink. Writing that was too small for even that is the darkest smudge."""
    if ink.max() > INK_LEVEL:
        return Box.of(ink)
    smudges = darkness(cv2.resize(shades, ink.shape[::-1], interpolation=cv2.INTER_AREA), step=1)
    return Box.of((smudges >= 0.3 * smudges.max()) * np.uint8(255))


def search(shades: Floats, region: Box, most_pixels: int) -> Search:
    views: list[Votes] = []
    for zoom, zoomed in reversed(pyramid(shades, most_pixels).items()):
        views.append(look_at(zoomed, zoom, stretch=1))
        if zoomed.size < GLANCE and is_all_read(zoomed, views):
            return replace(tallied(views, region), is_complete=True)
    for stretch in (0.8, 1.3):  # Second opinions on wide and narrow hands, at the cheap scales.
        views += stretched_views(shades, GLANCE, stretch)
    return tallied(views, region)


def tallied(views: list[Votes], region: Box) -> Search:
    symbols = elect(views)
    inks = {view.zoom: view.ink for view in views if view.stretch == 1}
    return Search(region, symbols, arrange(without_rivals(symbols)), inks)


def is_all_read(zoomed: Floats, views: list[Votes]) -> bool:
    """Whether large, clear digits are all that there is, so that finer scales would add nothing."""
    zoom, digits = views[-1].zoom, without_rivals(elect(views))
    unread = darkness(zoomed, step=1)
    for digit in digits:
        if digit.height * zoom < LARGEST or digit.belief < CLEAR:
            return False
        unread[digit.box.zoomed(zoom).grown(10).within(unread).window] = 0
    return unread.max() < 0.1 * min((digit.darkness for digit in digits), default=0)


def stretched_views(
    shades: Floats, most_pixels: int, stretch: float, zoom: float = 2
) -> list[Votes]:
    scales = pyramid(shades, most_pixels, zoom, stretch)
    return [look_at(zoomed, zoom, stretch) for zoom, zoomed in scales.items()]


def pyramid(
    shades: Floats, most_pixels: int, zoom: float = 2, stretch: float = 1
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
        if zoom < 0.7 and size[1] > 80:  # It is quicker to shrink, and too large for blur to show.
            shades = scales[zoom]
        zoom /= sqrt(2)
    return scales
