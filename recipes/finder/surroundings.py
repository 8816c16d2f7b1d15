"""All that a photo holds besides the writing: paper, ruling, desks, fingers, light and the lens.

Shades run from 0 (black) to 1 (white).
"""

from functools import cache

import cv2
import numpy as np
from numpy.random import Generator

from mnist_core.images.pixels import Floats
from recipes.finder.chance import chance, log_uniform, pick

Shape = tuple[int, int]


@cache
def white_noise() -> Floats:
    return np.random.default_rng(0).standard_normal((1024, 1024), np.float32)


def noise(shape: Shape, down: float, across: float, random: Generator) -> Floats:
    """Smooth noise, whose blotches are about this many pixels tall and wide."""
    rows, columns = int(shape[0] / down) + 2, int(shape[1] / across) + 2
    top, left = int(random.random() * 700), int(random.random() * 700)
    patch = white_noise()[top : top + rows, left : left + columns]
    return cv2.resize(patch, shape[::-1], interpolation=cv2.INTER_CUBIC)


def ramp(shape: Shape, angle: float, through: tuple[float, float] = (0, 0)) -> Floats:
    """Each pixel's signed distance below a line at this angle to the horizontal."""
    down = (np.arange(shape[0], dtype=np.float32) - float(through[1])) * float(np.cos(angle))
    across = (np.arange(shape[1], dtype=np.float32) - float(through[0])) * float(np.sin(angle))
    return down[:, np.newaxis] - across


def anywhere(shape: Shape, random: Generator) -> tuple[float, float]:
    return random.uniform(0, shape[1]), random.uniform(0, shape[0])


def lines(distance: Floats, spacing: float, width: float) -> Floats:
    """1 on parallel lines, one of which is where the distance is 0."""
    to_nearest = np.abs(distance - spacing * np.rint(distance / spacing))
    return np.clip(width / 2 + 0.5 - to_nearest, 0, 1)


def ruling(shape: Shape, tilt: float, baseline: tuple, height: float, random: Generator) -> Floats:
    """Ruled, squared or dotted paper, an underline or a margin, as ink from 0 to 1."""
    tilt += random.normal(0, 0.02)
    level = ramp(shape, tilt, baseline) + random.normal(0, 0.15 * height)
    upright = ramp(shape, tilt + np.pi / 2 + random.normal(0, 0.04), anywhere(shape, random))
    width, square = random.uniform(0.5, 1.8), height * log_uniform(0.3, 2.4, random)
    match pick(["ruled", "ruled", "underlined", "dashed", "squared", "squared", "dots"], random):
        case "ruled":
            return lines(level, height * log_uniform(0.6, 2.5, random), width)
        case "underlined":
            return lines(level, 999, width)
        case "dashed":
            dash = random.uniform(3, 9)
            return lines(level, height * 1.7, width) * lines(upright, dash, dash / 2)
        case "squared":
            squares = np.maximum(lines(level, square, width), lines(upright, square, width))
            return squares * np.float32(0.7)
        case _:
            return lines(level, square, width + 0.6) * lines(upright, square, width + 0.6)


def pattern(shape: Shape, random: Generator) -> Floats:
    """The wavy lines of security paper, or a coarse grain, as ink from 0 to 1."""
    if chance(0.25, random):
        grain = random.uniform(1, 3)
        return np.clip(0.4 + 0.35 * noise(shape, grain, grain, random), 0, 1)
    ink = np.zeros(shape, np.float32)
    for _ in range(pick([1, 1, 2], random)):
        angle = random.normal(0, 0.2) if chance(0.5, random) else random.uniform(0, np.pi)
        wave = log_uniform(10, 70, random)
        wavy = ramp(shape, angle) + noise(shape, wave, wave, random) * wave * random.uniform(0, 0.1)
        ink += lines(wavy, log_uniform(2.2, 9, random), random.uniform(0.4, 1.2))
    return np.minimum(ink, 1)


def texture(shape: Shape, random: Generator) -> Floats:
    """Wood, cloth, fur or stone."""
    shades = np.full(shape, random.uniform(0.1, 0.8), np.float32)
    for _ in range(2):
        down, across = log_uniform(1, 40, random), log_uniform(1, 40, random)
        shades *= np.exp(noise(shape, down, across, random) * log_uniform(0.02, 0.35, random))
    return shades


def things(shape: Shape, random: Generator) -> Floats:
    """A photo of no paper at all: a heap of shapes, blots, or a code of squares."""
    if chance(0.12, random):
        side = random.uniform(1.5, 9)
        squares = (random.random((int(shape[0] / side), int(shape[1] / side))) < 0.5).astype("f")
        return 0.1 + 0.8 * cv2.resize(squares, shape[::-1], interpolation=cv2.INTER_NEAREST)
    if chance(0.2, random):
        size = log_uniform(2, 14, random)
        blots = noise(shape, size, size, random) + random.uniform(0, 1.3)
        return np.clip(0.5 + blots * log_uniform(0.3, 5, random), 0.05, 0.95)
    heap = np.full(shape, random.integers(256), np.uint8)
    for _ in range(random.integers(3, 30)):
        x, y = map(int, anywhere(shape, random))
        wide, tall = int(log_uniform(2, 50, random)), int(log_uniform(2, 50, random))
        shade = int(random.integers(256))
        if chance(0.6, random):
            turn = random.uniform(0, 180)
            cv2.ellipse(heap, (x, y), (wide, tall), turn, 0, 360, shade, -1, cv2.LINE_AA)
        else:
            cv2.rectangle(heap, (x, y), (x + wide, y + tall), shade, -1)
    return heap / np.float32(255) * (0.5 + texture(shape, random))


def with_desk(shades: Floats, writing: Floats, random: Generator) -> Floats:
    """An edge of the page, a fold, a margin or a finger, somewhere clear of these points."""
    angle = pick([0, 1, 1, 2, 3, 3], random) * np.pi / 2 + random.normal(0, 0.12)
    distance = ramp(shades.shape, angle)
    reach = (writing @ (-np.sin(angle), np.cos(angle))).max()
    beyond = distance - float(reach + 2 + log_uniform(1, 30, random))
    match pick(["edge", "edge", "edge", "line", "line", "finger"], random):
        case "edge":
            cover = np.clip(beyond / log_uniform(0.7, 4, random), 0, 1)
            if chance(0.3, random):  # A strip of desk, or the shadow under the page.
                cover *= np.clip(log_uniform(2, 14, random) - beyond, 0, 1)
        case "line":
            cover = lines(beyond, 999, random.uniform(0.6, 3))
        case _:
            aside = ramp(shades.shape, angle + np.pi / 2, anywhere(shades.shape, random))
            radius = log_uniform(2, 20, random)
            cover = np.clip(radius - np.hypot(aside, np.minimum(beyond - radius, 0)), 0, 1)
    return shades + cover * (texture(shades.shape, random) - shades)


def lit(shades: Floats, random: Generator) -> Floats:
    shape = shades.shape
    light = log_uniform(0.3, 0.92, random) * np.exp(noise(shape, 60, 60, random) * 0.07)
    if chance(0.25, random):
        edge = ramp(shape, random.uniform(0, 2 * np.pi), anywhere(shape, random))
        edge += noise(shape, 30, 30, random) * random.uniform(0, 8)
        light *= 1 - random.uniform(0.1, 0.3) * (1 + np.tanh(edge / log_uniform(1, 15, random)))
    return shades * light


def through_a_camera(shades: Floats, contrast: float, random: Generator) -> Floats:
    """Blurred, sharpened and grainy, but with ink of this contrast still legible."""
    if chance(0.5, random):
        shades = cv2.GaussianBlur(shades, (0, 0), log_uniform(0.35, 1.1, random))
    if chance(0.2, random):
        shades = shades + (shades - cv2.GaussianBlur(shades, (0, 0), 1.5)) * random.uniform(0, 1.2)
    grain = log_uniform(1, 2.5, random)
    speckle = noise(shades.shape, grain, grain, random) * contrast * log_uniform(0.008, 0.1, random)
    return np.clip(shades * (1 + speckle), 0, 1)
