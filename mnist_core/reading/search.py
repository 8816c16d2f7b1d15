"""The finder knows digits of one size, so it is shown the picture at many scales."""

from dataclasses import dataclass, replace
from math import sqrt

import cv2
import numpy as np

from mnist_core.images.contrast import has_light_ink, negative
from mnist_core.images.pieces import Box, stroke_width
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.reading.layout import Row, arrange, evidence, height_of
from mnist_core.reading.voting import Symbol, elect, view_of

MOST_PIXELS = 380_000  # At the finest scale. All the coarser ones add as many again.
SMALL = 15  # A digit's height, in pixels at the finest scale, that is worth a closer look.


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


def search_canvas(ink: Pixels) -> Search:
    box = Box.of(ink)
    region = box.grown(box.height // 6).within(ink)
    inked = ink[region.window]
    found = search(1 - ink / np.float32(255), region, most_zoom=4.5 / stroke_width(inked))
    return replace(found, inks={1: inked})


def search_picture(picture: Pixels) -> Search:
    whole = Box(0, 0, *picture.shape[::-1])
    shades = picture / np.float32(255)
    likely, other = (negative(shades), shades)[:: 1 if has_light_ink(shades) else -1]
    found = search(likely, whole)
    if found.evidence < 0.6:
        second = search(other, whole, most_pixels=MOST_PIXELS // 4)
        if second.evidence > 2 * found.evidence + 0.2:
            likely, found = other, second
    finest = max(found.inks, default=2)
    if finest < 1 and all(height_of(row) * finest < SMALL for row in found.rows):
        inked = Box.of(found.inks[finest])
        if inked.size:
            region = inked.grown(SMALL).zoomed(1 / finest).within(picture)
            closer = search(likely, region, min(4 * finest, 2), 3 * MOST_PIXELS)
            return max(closer, found, key=lambda each: each.evidence)
    return found


def search(
    shades: Floats, region: Box, most_zoom: float = 2, most_pixels: int = MOST_PIXELS
) -> Search:
    """From the finest scale allowed, down to the one at which a digit could fill the region."""
    shades = shades[region.window]
    # The finder pads each side to a multiple of 8, which is most of the work in a thin picture.
    affordable = min(sqrt(most_pixels / shades.size), most_pixels / (8 * region.size))
    zoom = min(max(most_zoom, 36 / region.height), affordable)
    views = []
    while zoom * region.height > 15:
        size = [max(round(side * zoom), 1) for side in (region.width, region.height)]
        method = cv2.INTER_AREA if size[1] < len(shades) else cv2.INTER_CUBIC
        zoomed = cv2.resize(shades, size, interpolation=method).clip(0, 1)
        views.append(view_of(zoomed, zoom))
        if zoom < 0.7 and size[1] > 150:  # It is quicker to shrink, and too large for blur to show.
            shades = zoomed
        zoom /= sqrt(2)
    symbols = elect(views)
    return Search(region, symbols, arrange(symbols), {view.zoom: view.ink for view in views})
