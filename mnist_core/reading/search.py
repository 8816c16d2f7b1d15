"""The finder knows digits of one size, so it is shown the picture at many scales."""

from collections import defaultdict
from dataclasses import dataclass, replace
from math import inf, sqrt

import cv2
import numpy as np

from mnist_core.images.contrast import as_shades, has_light_ink, negative
from mnist_core.images.framing import to_mnist
from mnist_core.images.pieces import Box, find_pieces, only, stroke_width
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.finder import Votes, look_at
from mnist_core.network.network import starter_network
from mnist_core.reading.layout import LIKELY, Row, arrange, evidence, height_of, without_rivals
from mnist_core.reading.voting import MOST_SYMBOLS, Symbol, elect

FIRST_LOOK, CLOSER_LOOK = 180_000, 600_000  # Pixels at the finest scale. The rest add as many.
MOST_PIECES = 100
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
    pen, (labels, pieces) = stroke_width(ink), find_pieces(ink)
    heights = [piece.box.height for piece in pieces if piece.box.height > 2.5 * pen]
    zoom = min(4.5 / pen, LARGEST / min(heights, default=1))
    # Stretching gives narrow digits that touch a few cells each.
    symbols = elect(pyramid(as_shades(~ink), FIRST_LOOK // 2, zoom, stretch=1.5))
    tall = [piece for piece in pieces if piece.box.height > max(heights, default=inf) / 2]
    wholes = {Symbol.unknown(piece.box): piece for piece in tall[:MOST_PIECES]}
    digits, seen_in = without_rivals(symbols), defaultdict(list)
    for digit in digits:
        seen_in[max(wholes, key=digit.likeness, default=None)].append(digit)
    for whole, piece in wholes.items():
        parts = [part for part in seen_in[whole] if part.confidence > LIKELY and part.shared_area(whole) > 0.3 * part.area]
        if len(parts) > 1:
            image = to_mnist(only([piece], ink, labels))
            belief = float(starter_network().probabilities(image[np.newaxis]).max())
            if belief < max(0.7, min(part.confidence for part in parts) + 0.15):
                continue
        elif any(d.confidence > LIKELY and d.shared_area(whole) > 0.7 * whole.area and d.likeness(whole) < 0.75 for d in digits):
            continue
        odds = parts[0].probabilities ** 0.15 if len(parts) == 1 else whole.probabilities
        digits = [d for d in digits if d not in seen_in[whole] or d.shared_area(whole) <= 0.3 * d.area] + [replace(whole, probabilities=odds)]
    return Search(region, symbols, arrange(digits), {1: ink})


def search_picture(picture: Pixels) -> Search:
    whole, shades = Box(0, 0, *picture.shape[::-1]), as_shades(picture)
    first, second = (negative, np.asarray) if has_light_ink(shades) else (np.asarray, negative)
    found = search(dark := first(shades), whole, FIRST_LOOK)
    if found.evidence < 0.4:  # The guess at the ink's shade may have been wrong.
        other = search(inverse := second(shades), whole, FIRST_LOOK // 2)
        if other.evidence > 2 * found.evidence + 0.05:
            dark, found = inverse, other
    zoom = max(found.inks, default=1)
    smallest = min(map(height_of, found.rows), default=0)
    if zoom < 1 and (smallest * zoom < 20 or found.evidence < 0.4):
        inked = Box.of(found.inks[zoom])
        region = inked.grown(2 * SMALLEST).zoomed(1 / zoom).within(picture) if inked.size else whole
        closer = search(dark, region, CLOSER_LOOK)
        return closer if closer.evidence > 0.8 * found.evidence else found
    return found


def search(shades: Floats, region: Box, most_pixels: int) -> Search:
    views = pyramid(shades[region.window], most_pixels)
    inks = {view.zoom: view.ink for view in views}
    for stretch in (0.8, 1.3):  # Second opinions on wide and narrow hands, at the cheap scales.
        views += pyramid(shades[region.window], 15_000, stretch=stretch)
    symbols = elect(views)
    return Search(region, symbols, arrange(without_rivals(symbols)), inks)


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
