"""The finder knows digits of one size, so it is shown the picture at many scales."""

from dataclasses import dataclass, replace
from math import sqrt

import cv2

from mnist_core.images.contrast import as_shades, has_light_ink, negative
from mnist_core.images.pieces import Box, find_pieces, stroke_width
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.finder import Votes, look_at
from mnist_core.reading.layout import Row, arrange, evidence, height_of
from mnist_core.reading.voting import MOST_SYMBOLS, Symbol, elect

MOST_PIXELS = 360_000  # At the finest scale. All the coarser ones add as many again.
SMALLEST, LARGEST = 15, 36  # The heights, in pixels, at which the finder sees a digit well.


@dataclass(frozen=True, eq=False)
class Search:
    region: Box
    """The part of the picture that was searched. Symbols are placed from its corner."""
    symbols: list[Symbol]
    rows: list[Row]
    inks: dict[float, Pixels]
    """The region's writing, without its paper, at each zoom."""

    @property
    def evidence(self) -> float:
        return sum(map(evidence, self.rows))


def search_canvas(canvas: Pixels) -> Search:
    inked = Box.of(canvas)
    region = inked.grown(inked.height // 6).within(canvas)
    ink = canvas[region.window]
    pen = stroke_width(ink)
    tall = [piece.box for piece in find_pieces(ink)[1] if piece.box.height > 2.5 * pen]
    zoom = min(4.5 / pen, LARGEST / min((box.height for box in tall), default=1))
    # Stretching gives narrow digits that touch a few cells each.
    views = pyramid(as_shades(~ink), MOST_PIXELS // 4, zoom, stretch=1.5)
    # All that is drawn here is meant, so what the finder passes over is read as a doubtful digit.
    tallest = max((box.height for box in tall), default=0)
    pieces = [Symbol.unknown(box) for box in tall[:MOST_SYMBOLS] if box.height > tallest / 2]
    symbols = [tempered(symbol, pieces) for symbol in elect(views)] + pieces
    return Search(region, symbols, arrange(symbols), {1: ink})


def tempered(symbol: Symbol, pieces: list[Symbol]) -> Symbol:
    """A digit that is a piece by itself is cut out exactly, so the finder's opinion counts less."""
    for piece in pieces:
        if symbol.shared_area(piece) > 0.65 * max(symbol.area, piece.area):
            odds = symbol.probabilities**0.02
            return replace(piece, confidence=symbol.confidence, probabilities=odds / odds.sum())
    return symbol


def search_picture(picture: Pixels) -> Search:
    whole, shades = Box(0, 0, *picture.shape[::-1]), as_shades(picture)
    inverse = negative(shades)
    if has_light_ink(shades):
        shades, inverse = inverse, shades
    found = search(shades, whole, MOST_PIXELS)
    if found.evidence < 0.4:  # The guess at the ink's shade may have been wrong.
        second = search(inverse, whole, MOST_PIXELS // 4)
        if second.evidence > 2 * found.evidence + 0.05:
            shades, found = inverse, second
    zoom = max(found.inks, default=1)
    is_small = zoom < 1 and all(height_of(row) * zoom < SMALLEST for row in found.rows)
    if is_small and (inked := Box.of(found.inks[zoom])).size:
        region = inked.grown(SMALLEST).zoomed(1 / zoom).within(picture)
        return max(search(shades, region, 2 * MOST_PIXELS), found, key=lambda each: each.evidence)
    return found


def search(shades: Floats, region: Box, most_pixels: int) -> Search:
    views = pyramid(shades[region.window], most_pixels)
    inks = {view.zoom: view.ink for view in views}
    for stretch in (0.8, 1.3):  # Second opinions on wide and narrow hands, at the cheap scales.
        views += pyramid(shades[region.window], most_pixels // 24, stretch=stretch)
    symbols = elect(views)
    return Search(region, symbols, arrange(symbols), inks)


def pyramid(shades: Floats, most_pixels: int, zoom: float = 2, stretch: float = 1) -> list[Votes]:
    """From this zoom, if it is affordable, down to the one at which a digit could fill the view."""
    height, width = shades.shape
    # The finder pads each side to a multiple of 8, which is most of the work in a thin picture.
    affordable = min(sqrt(most_pixels / shades.size), most_pixels / (8 * max(height, width)))
    zoom = min(max(zoom, LARGEST / height), affordable)
    views = []
    while zoom * height > SMALLEST:
        size = max(round(width * zoom * stretch), 1), round(height * zoom)
        method = cv2.INTER_AREA if size[1] < len(shades) else cv2.INTER_CUBIC
        zoomed = cv2.resize(shades, size, interpolation=method).clip(0, 1)
        views.append(look_at(zoomed, zoom, stretch))
        if zoom < 0.7 and size[1] > 80:  # It is quicker to shrink, and too large for blur to show.
            shades = zoomed
        zoom /= sqrt(2)
    return views
