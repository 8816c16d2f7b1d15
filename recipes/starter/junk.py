"""Ink that is no digit. Trained to spread its bets on these, the model learns to doubt."""

import cv2
import numpy as np
from numpy.random import Generator

from mnist_core.images.pixels import Pixels
from mnist_core.images.strokes import Stroke
from recipes.strokes import distort, draw, scaled
from recipes.styles import smooth_curve


def scribble(random: Generator) -> list[Stroke]:
    strokes = random.integers(1, 4)
    paths = [random.random((random.integers(8, 26) // strokes + 1, 2)) for _ in range(strokes)]
    return paths if random.random() < 0.4 else [smooth_curve(path) for path in paths]


def wander(random: Generator) -> list[Stroke]:
    steps = random.integers(40, 160)
    heading = np.cumsum(random.normal(random.normal(0, 0.2), random.uniform(0.5, 1.2), steps))
    return [np.cumsum(np.column_stack([np.cos(heading), np.sin(heading)]), axis=0)]


def zigzag(random: Generator) -> list[Stroke]:
    turns = random.integers(7, 30)
    points = np.column_stack([np.linspace(0, 1, turns), np.arange(turns) % 2])
    points += random.normal(0, (0.02, 0.12), points.shape)
    return turned([points if random.random() < 0.5 else smooth_curve(points)], random)


def coil(random: Generator) -> list[Stroke]:
    """A spiral, or loops that drift sideways."""
    along = np.linspace(0, 1, 150)[:, np.newaxis]
    angle = along * random.uniform(2.5, 6) * 2 * np.pi
    circle = np.hstack([np.cos(angle), np.sin(angle)])
    drifting = circle + along * (random.uniform(2, 5), 0)
    return turned([circle * along if random.random() < 0.5 else drifting], random)


def grid(random: Generator) -> list[Stroke]:
    inset = random.choice([0, random.uniform(0.1, 0.33)])
    down, across = (
        np.linspace(inset, 1 - inset, n) for n in random.integers(2 + (not inset), 8, 2)
    )
    lines = [np.array([[x, 0], [x, 1]]) for x in down] + [
        np.array([[0, y], [1, y]]) for y in across
    ]
    return turned(lines, random) if random.random() < 0.3 else lines


def symbol(random: Generator) -> list[Stroke]:
    """A dash, an equals sign, a cross or an asterisk."""
    dash = np.array([[-1.0, 0], [1, 0]])
    cross = [np.array([[-1.0, -1], [1, 1]]), np.array([[-1.0, 1], [1, -1]])]
    symbols = [[dash], [dash, dash + np.array([0, 0.8])], cross, [*cross, dash, dash[:, ::-1]]]
    return symbols[random.integers(len(symbols))]


def turned(strokes: list[Stroke], random: Generator) -> list[Stroke]:
    rotation = cv2.getRotationMatrix2D((0, 0), random.uniform(0, 360), 1)[:, :2]
    return [stroke @ rotation for stroke in strokes]


def blob(random: Generator) -> Pixels:
    corners = random.integers(4, 14)
    angle = np.linspace(0, 2 * np.pi, corners + 1) + random.choice([np.pi / 4, random.random()])
    radius = np.resize(1 + random.uniform(-1, 1, corners) * random.uniform(0, 0.4), corners + 1)
    outline = np.column_stack([np.cos(angle) * random.uniform(0.5, 2), np.sin(angle)])
    outline *= radius[:, np.newaxis]
    [outline] = scaled([outline if random.random() < 0.5 else smooth_curve(outline)], 100)
    return cv2.fillPoly(np.zeros((104, 104), np.uint8), [outline.astype(np.int32) + 2], (255,))


def side_by_side(left: Pixels, right: Pixels, overlap: int) -> Pixels:
    """Two digits as one piece of ink, which is no one digit."""
    height, start = max(len(left), len(right)), max(left.shape[1] - overlap, 0)
    paper = np.zeros((height, max(start + right.shape[1], left.shape[1])), np.uint8)
    for ink, column in ((left, 0), (right, start)):
        place = paper[(height - len(ink)) // 2 :, column:][: len(ink), : ink.shape[1]]
        np.maximum(place, ink, out=place)
    return paper


def junk(random: Generator) -> Pixels:
    if random.random() < 0.15:
        return blob(random)
    kinds = [scribble, scribble, scribble, wander, wander, zigzag, coil, grid, grid, symbol]
    strokes = kinds[random.integers(len(kinds))](random)
    return draw(distort(strokes, random), 120, int(random.integers(3, 20)))
