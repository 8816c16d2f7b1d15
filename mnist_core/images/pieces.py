"""Connected pieces of ink, and their geometry."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import hypot

import cv2
import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pixels import Pixels

INK_LEVEL = 90  # Anything fainter is a stroke's soft edge.

Labels = NDArray[np.int32]
"""For each pixel, the label of the piece that it belongs to, or 0."""


@dataclass(frozen=True)
class Box:
    """A rectangle in pixels. `right` and `bottom` are just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @staticmethod
    def around(boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(
            *((box.left, box.top, box.right, box.bottom) for box in boxes), strict=True
        )
        return Box(min(lefts), min(tops), max(rights), max(bottoms))

    @staticmethod
    def of(ink: Pixels) -> "Box":
        left, top, width, height = cv2.boundingRect((ink > INK_LEVEL).astype(np.uint8))
        return Box(left, top, left + width, top + height)

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def size(self) -> int:
        return max(self.width, self.height)

    @property
    def window(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def moved(self, right: int, down: int) -> "Box":
        return Box(self.left + right, self.top + down, self.right + right, self.bottom + down)

    def grown(self, margin: int) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def zoomed(self, zoom: float) -> "Box":
        return Box(*(round(edge * zoom) for edge in (self.left, self.top, self.right, self.bottom)))

    def within(self, image: np.ndarray) -> "Box":
        """The part of the box that is inside the image."""
        height, width = image.shape
        left, right = (min(max(edge, 0), width) for edge in (self.left, self.right))
        top, bottom = (min(max(edge, 0), height) for edge in (self.top, self.bottom))
        return Box(left, top, right, bottom)

    def overlap_across(self, other: "Box") -> int:
        """How many columns the boxes share. It is negative when there is a gap."""
        return min(self.right, other.right) - max(self.left, other.left)

    def overlap_down(self, other: "Box") -> int:
        return min(self.bottom, other.bottom) - max(self.top, other.top)

    def gap_to(self, other: "Box") -> float:
        return hypot(min(self.overlap_across(other), 0), min(self.overlap_down(other), 0))


@dataclass(frozen=True)
class Piece:
    label: int
    box: Box
    area: int


def find_pieces(ink: Pixels) -> tuple[Labels, list[Piece]]:
    _, labels, stats, _ = cv2.connectedComponentsWithStats((ink > INK_LEVEL).astype(np.uint8))
    return labels, [
        Piece(label, Box(left, top, left + width, top + height), area)
        for label, (left, top, width, height, area) in enumerate(stats.tolist()[1:], start=1)
    ]


def only(pieces: Iterable[Piece], ink: Pixels, labels: Labels) -> Pixels:
    """The ink of these pieces alone, with their soft edges."""
    chosen = np.isin(labels, [piece.label for piece in pieces])
    near = cv2.dilate(chosen.astype(np.uint8), np.ones((3, 3), np.uint8))
    return ink * (near & (chosen | (labels == 0)))


def stroke_width(ink: Pixels) -> float:
    """A stroke is a long thin ribbon, so its width is its area over half its outline."""
    solid = (ink > ink.max() // 2).astype(np.uint8)
    outlines, _ = cv2.findContours(solid, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    length = sum(cv2.arcLength(outline, closed=True) + 3 for outline in outlines)
    return 2 * cv2.countNonZero(solid) / max(length, 1)
