"""One digit's own ink, without its neighbours'."""

import numpy as np

from mnist_core.images.pieces import INK_LEVEL, find_pieces, only
from mnist_core.images.pixels import Pixels
from mnist_core.reading.search import Search
from mnist_core.reading.voting import Symbol


def cut_out(search: Search, digit: Symbol, row: list[Symbol]) -> Pixels:
    zoom = min(search.inks, key=lambda zoom: abs(zoom * digit.height - 28))
    neighbours = [other for other in row if 0 < abs(other.x - digit.x) < 2 * digit.height]
    box = digit.box(zoom, margin=0.15 * digit.height)
    patch = search.inks[zoom][box.window]
    if not patch.any():
        return patch
    down, across = (np.indices(patch.shape) + 0.5 + [[[box.top]], [[box.left]]]) / zoom

    def outside(symbol: Symbol) -> np.ndarray:
        """How far each pixel is outside the symbol's box. Inside, it is negative."""
        sideways = np.abs(across - symbol.x) - symbol.width / 2
        return np.maximum(sideways, np.abs(down - symbol.y) - symbol.height / 2)

    slack = 0.04 * digit.height
    own = outside(digit)
    others = np.min([np.full_like(own, np.inf), *map(outside, neighbours)], axis=0)
    # Where boxes overlap both digits keep the ink, unless it is a piece that lies mostly outside.
    labels, pieces = find_pieces(patch)
    inside = np.bincount(labels[own < slack], minlength=len(pieces) + 1)
    only_ours = np.bincount(labels[(own < slack) & (others > slack)], minlength=len(pieces) + 1)
    most = inside[1:].max(initial=0)
    kept = [
        piece
        for piece in pieces
        if inside[piece.label] == most
        or (inside[piece.label] > 0.6 * piece.area and only_ours[piece.label] > 0.2 * piece.area)
    ]
    whole = only(kept, patch, labels)
    trimmed = whole * ((own < slack / 2) | (others > 2 * slack))
    return trimmed if trimmed.max() > INK_LEVEL else whole
