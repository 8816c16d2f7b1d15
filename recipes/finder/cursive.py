"""Joined-up handwriting, as on cheques and in notebooks, which MNIST and the pen digits lack."""

import numpy as np
from numpy.random import Generator

from mnist_core.images.strokes import Stroke
from recipes.finder.chance import chance
from recipes.strokes import scaled
from recipes.styles import ALL_STYLES

# In the notation of styles.py.
CURSIVE = {
    0: [
        "56,6 76,30 72,78 44,100 20,80 22,50",
        "40,10 62,0 80,30 70,82 40,100 16,84",
        "60,0 26,26 20,80 46,100 74,66 72,14 50,4 46,30 70,34 96,16",
    ],
    1: [
        "20,36 46,18 58,0 > 50,50 44,98; 22,100 70,96",
        "26,34 36,10 54,0 58,20 56,100",
        "0,100 34,56 64,0 > 50,60 46,100",
    ],
    2: [
        "66,22 46,46 24,40 30,12 58,0 72,20 52,66 14,98 > 34,88 56,100 80,88",
        "56,36 34,50 20,30 44,2 70,10 62,54 30,96 12,94 26,80 54,96 84,94",
        "48,50 22,46 20,18 48,0 72,18 62,62 34,94 > 8,96 > 84,98",
        "30,60 16,34 40,2 70,14 66,60 36,96 16,92 34,80 60,98 82,96",
        "60,20 40,40 26,26 48,0 68,14 44,64 20,94 > 44,96 78,88",
        "24,16 50,0 62,22 36,72 18,92 10,82 30,80 56,100 72,90",
    ],
    3: [
        "20,4 74,2 > 24,40 > 76,44 > 44,76 18,100",
        "30,22 24,10 52,0 68,18 42,44 > 68,56 62,88 34,100 18,86 30,78",
        "20,8 62,0 66,18 34,40 62,48 66,72 20,100",
    ],
    4: [
        "14,0 24,44 44,62 66,50 76,22 > 74,60 72,100",
        "20,6 20,50 40,64 66,48 > 72,16 > 76,90",
        "72,0 40,36 10,74 40,72 74,66; 62,44 46,100",
        "44,0 18,56 22,70 80,62; 62,34 56,100",
        "30,0 16,46 > 62,50 > 66,30 > 60,100",
    ],
    5: [
        "110,0 60,6 40,16 46,56 42,92 26,100 10,74",
        "92,0 56,14 46,30 52,70 40,100 22,88",
        "80,4 44,2 20,24 50,42 76,62 60,92 14,98",
        "44,6 34,42 58,44 64,74 38,100 14,90 > 44,6 > 96,0",
    ],
    6: [
        "30,0 20,50 26,90 60,100 86,82 66,60 30,70",
        "74,0 40,24 18,70 34,100 62,86 62,60 40,64 34,92",
        "60,0 26,30 18,76 44,100 78,84 70,62 40,70 > 96,66",
    ],
    7: [
        "14,16 30,2 64,4 68,30 56,100; 24,58 100,50",
        "10,20 26,4 44,12 72,0 > 52,56 34,100; 18,60 80,52",
        "24,14 50,0 56,30 58,100; 10,62 104,52",
        "16,6 62,2 66,40 56,98 36,90 50,66 104,54",
    ],
    8: [
        "60,36 72,14 52,0 32,18 56,52 62,84 38,100 18,84 40,54 60,36",
        "70,20 54,0 30,14 44,42 68,66 56,98 24,94 26,66 66,34 96,20",
        "46,40 30,20 52,0 70,18 46,40 18,66 30,98 68,96 74,66 46,40",
    ],
    9: [
        "56,46 26,40 16,16 46,0 78,12 70,36 40,50 44,74 48,100",
        "70,26 44,44 16,30 30,4 66,2 76,20 46,48 52,76 66,100",
        "62,6 40,0 22,22 26,52 46,44; 72,2 58,52 42,100",
        "70,12 48,0 24,20 36,42 68,22 > 60,70 40,100 16,92",
        "40,48 18,30 36,2 70,4 72,28 40,48 > 36,72 40,100",
    ],
}
EVERY_STYLE = {digit: ALL_STYLES[digit] + CURSIVE[digit] for digit in CURSIVE}


def hurried(strokes: list[Stroke], random: Generator) -> list[Stroke]:
    """The pen lands late or early, flicks as it leaves, or is not lifted between strokes."""
    strokes = scaled(strokes, 1)
    if len(strokes) > 1 and chance(0.12, random):
        strokes = [np.vstack(strokes)]
    return [with_loose_end(with_loose_end(each[::-1], random)[::-1], random) for each in strokes]


def with_loose_end(stroke: Stroke, random: Generator) -> Stroke:
    if len(stroke) > 12 and chance(0.25, random):
        return stroke[: round(len(stroke) * random.uniform(0.88, 0.98))]
    if len(stroke) > 3 and chance(0.2, random):
        across, down = stroke[-1] - stroke[-3]
        heading = np.arctan2(down, across) + random.normal(0, 0.5) * np.arange(1, 5)
        steps = np.column_stack([np.cos(heading), np.sin(heading)]) * random.uniform(0.015, 0.06)
        return np.vstack([stroke, stroke[-1] + steps.cumsum(axis=0)])
    return stroke
