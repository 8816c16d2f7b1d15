"""Pen strokes: read from UCI's files, distorted as hands and mice distort them, and drawn."""

import re
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from mnist_core.images.pixels import Pixels
from mnist_core.images.strokes import Stroke, draw_on

HELD_OUT_WRITERS = range(26, 31)  # Of the 30 in pendigits-orig.tra. Never trained on.


@dataclass(frozen=True, eq=False)
class PenDigit:
    label: int
    writer: int
    strokes: list[Stroke]


def read_pendigits(path: Path) -> list[PenDigit]:
    """Read one of the UNIPEN files of UCI's pen-based digits."""
    digits = []
    for segment in path.read_text().split(".SEGMENT")[1:]:
        heading, *traces = segment.split(".PEN_DOWN")
        [(label, writer)] = re.findall(r'"(\d)"\s+\.COMMENT +\d+ +(\d+)', heading)
        points = (np.array(trace.split(".PEN_UP")[0].split(), float) for trace in traces)
        strokes = [flat.reshape(-1, 2) * (1, -1) for flat in points if len(flat)]
        digits.append(PenDigit(int(label), int(writer), strokes))
    return digits


def scaled(strokes: list[Stroke], size: float) -> list[Stroke]:
    """Move the strokes to the origin, and make their longer side `size`."""
    points = np.concatenate(strokes)
    longest = max(np.ptp(points, axis=0).max(), 1e-6)
    return [(stroke - points.min(axis=0)) * size / longest for stroke in strokes]


def distort(strokes: list[Stroke], random: np.random.Generator) -> list[Stroke]:
    """The same digit by another hand: leaning, stretched, bent, and sometimes by mouse."""
    turn, slant, stretch = random.normal(0, (0.1, 0.16, 0.17))
    rotation = np.array([[np.cos(turn), np.sin(turn)], [-np.sin(turn), np.cos(turn)]])
    linear = np.array([[np.exp(stretch), 0], [slant, 1]]) @ rotation
    waves, phases = random.normal(0, 3.5, (2, 4)), random.uniform(0, 2 * np.pi, 4)
    bends = random.normal(0, 0.025, (4, 2))
    by_mouse = random.random() < 0.3
    distorted = []
    for stroke in scaled(strokes, 1):
        stroke = stroke + np.sin(stroke @ waves + phases) @ bends + random.normal(0, 0.015, 2)
        if by_mouse:
            tolerance = random.uniform(0.01, 0.05)
            corners = cv2.approxPolyDP(stroke.astype(np.float32), tolerance, closed=False)[:, 0]
            stroke = corners + random.normal(0, 0.012, corners.shape)
        distorted.append(stroke @ linear)
    return distorted


def draw(strokes: list[Stroke], size: float, pen: int) -> Pixels:
    """Draw the strokes `size` pixels across, on paper that just holds them."""
    placed = [stroke + pen + 1 for stroke in scaled(strokes, size)]
    width, height = np.concatenate(placed).max(axis=0).astype(int) + pen + 2
    return draw_on(np.zeros((height, width), np.uint8), placed, pen)
