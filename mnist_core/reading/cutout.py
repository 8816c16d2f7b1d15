"""One digit's own ink, without its neighbours'."""

import numpy as np

from mnist_core.images.pieces import Box, find_pieces, only
from mnist_core.images.pixels import Pixels
from mnist_core.reading.search import Search
from mnist_core.reading.voting import Symbol


def cut_out(search: Search, digit: Symbol, row: list[Symbol]) -> Pixels:
    zoom = min(search.inks, key=lambda zoom: abs(zoom * digit.height - 28))
    box = digit.box.grown(round(0.15 * digit.height)).zoomed(zoom).within(search.inks[zoom])
    ink = search.inks[zoom][box.window]
    if not ink.any():
        return ink
    down, across = ((axis + 0.5) / zoom for axis in np.ogrid[box.window])

    def depth_in(symbol: Symbol) -> np.ndarray:
        """How far each pixel is inside the symbol's box, in digit heights. Outside is negative."""
        sideways = symbol.width / 2 - np.abs(across - symbol.x)
        return np.minimum(sideways, symbol.height / 2 - np.abs(down - symbol.y)) / digit.height

    own, others = depth_in(digit), np.full(ink.shape, -1.0)
    for other in row:
        if other is not digit and abs(other.x - digit.x) < other.width + digit.width:
            others = np.maximum(others, depth_in(other))

    # A piece that fits our box best stays whole. One that is shared is cut between the boxes.
    whole = pieces_within(own > others, pieces_within(own > -0.09, ink, share=0.97), share=0.5)
    spanned = Box.of(whole)
    if spanned.width * spanned.height > 0.9 * digit.area * zoom**2:
        return whole
    cut = pieces_within((own > -0.04) & (others < 0), ink * (own > others), share=0.25)
    kept = np.maximum(whole, cut)
    return kept if kept.any() else ink


def pieces_within(area: np.ndarray, ink: Pixels, share: float) -> Pixels:
    labels, pieces = find_pieces(ink)
    inside = np.bincount(labels[area], minlength=len(pieces) + 1)
    return only((each for each in pieces if inside[each.label] > share * each.area), ink, labels)
