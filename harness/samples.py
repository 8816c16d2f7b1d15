"""Drawings, numbers and non-digits to measure reading with."""

import io
import re
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image

from mnist_core.images.framing import crop_to_ink, disc
from mnist_core.images.pixels import Pixels
from mnist_core.images.strokes import Stroke, draw_on
from recipes.strokes import PenDigit, draw, scaled

CANVAS = 280
MARKS = {
    ".": [[(0, 0.94)]],
    ",": [[(0.1, 0.9), (0, 1.18)]],
    "-": [[(0, 0.5), (0.45, 0.5)]],
    "+": [[(0, 0.5), (0.5, 0.5)], [(0.25, 0.25), (0.25, 0.75)]],
    "=": [[(0, 0.38), (0.5, 0.38)], [(0, 0.64), (0.5, 0.64)]],
    "×": [[(0, 0.3), (0.45, 0.8)], [(0.45, 0.3), (0, 0.8)]],
    ":": [[(0, 0.3)], [(0, 0.75)]],
}


def drawn(strokes: list[Stroke], height: float, pen: int) -> Pixels:
    """The digit `height` pixels tall, or as tall as lets it fit the canvas's width."""
    across, down = np.ptp(np.concatenate(strokes), axis=0)
    return draw(strokes, min(height * max(across / max(down, 1), 1), CANVAS - 2 * pen - 4), pen)


def on_canvas(digit: PenDigit, random: Generator) -> Pixels:
    """80 to 250 pixels tall, anywhere on the canvas, with a pen of 6 to 18 pixels."""
    ink = drawn(digit.strokes, random.uniform(80, 250), int(random.integers(6, 19)))
    spare = CANVAS - np.array(ink.shape)
    before = random.integers(spare + 1)
    return np.pad(ink, np.column_stack([before, spare - before]))


def as_png(ink: Pixels) -> bytes:
    content = io.BytesIO()
    Image.fromarray(255 - ink).save(content, "PNG", compress_level=1)
    return content.getvalue()


def number(inks: list[Pixels], random: Generator, touching: bool) -> Pixels:
    """Slide each digit left until it is a random gap from the last. Their boxes may overlap."""
    inks = [crop_to_ink(ink) for ink in inks]
    tallest = max(map(len, inks))
    paper = np.zeros((tallest + 60, sum(ink.shape[1] + 70 for ink in inks) + 60), np.uint8)
    left = right = 0
    for ink in inks:
        height, width = ink.shape
        top = 30 + (tallest - height) // 2 + int(random.integers(-8, 9))
        gap = 0 if touching else int(random.uniform(0.04, 0.4) * tallest)
        near = cv2.dilate((paper > 127).astype(np.uint8), disc(gap))[top : top + height]
        floor, left = left + 10, right + gap + 1
        while left > max(floor, 20) and not np.any(near[:, left : left + width] & (ink > 127)):
            left -= 1
        left = max(left - 2 * touching, 20)
        place = paper[top : top + height, left : left + width]
        np.maximum(place, ink, out=place)
        right = left + width
    return paper


def not_a_digit(kind: str, random: Generator) -> Pixels:
    """Made differently from the junk that the starter model trains on."""
    paper, pen = np.zeros((CANVAS, CANVAS), np.uint8), int(random.integers(6, 19))
    if kind == "scribble":
        time = np.linspace(0, 1, 400)[:, np.newaxis, np.newaxis]
        waves = np.sin(time * random.uniform(8, 45, (2, 3)) + random.uniform(0, 6, (2, 3)))
        return draw_on(paper, [140 + 42 * waves.sum(axis=2)], pen)
    if kind == "blob":
        for _ in range(random.integers(1, 5)):
            centre, radii = random.integers(115, 165, 2), random.integers(30, 85, 2)
            cv2.ellipse(
                paper, centre.tolist(), radii.tolist(), random.uniform(0, 180), 0, 360, 255, -1
            )
        return paper
    marks = np.linspace(60, 220, random.integers(3, 7))
    lines = [np.array([[x, 30], [x, 250]]) + random.normal(0, 5, (2, 2)) for x in marks]
    return draw_on(paper, lines + [line[:, ::-1] for line in lines], pen)


def any_sum(random: Generator) -> str:
    """A sum with brackets, a slash or both, such as (12+5)/3."""
    forms = [
        "n/n",
        "n/nsn",
        "nsn/n",
        "(nsn)/n",
        "ns(nsn)",
        "(nsn)sn",
        "n/(nsn)",
        "n(nsn)",
        "[nsn]sn",
    ]
    parts = {
        "n": lambda: random.integers(1, random.choice([10, 100])),
        "s": lambda: random.choice([*"+-×"]),
    }
    return "".join(str(parts[each]()) if each in parts else each for each in random.choice(forms))


def numbers_in(written_sum: str) -> list[str]:
    """As the reader gives them: a dash just before a number is its minus sign."""
    return re.findall(r"-?\d+", written_sum)


def bracket_or_slash(symbol: str, random: Generator) -> Stroke:
    """Up to half as tall again as a digit, and from gently to strongly bent or leaning."""
    down = np.linspace(-0.5, 0.5, 20)
    if symbol in "[]":
        top, bottom = random.uniform(0.18, 0.35, 2) * (1 if symbol == "[" else -1)
        corners = np.array([(top, -0.5), (0, -0.5), (0, 0.5), (bottom, 0.5)])
        corners += random.normal(0, 0.02, corners.shape)
        return (corners - (corners[:, 0].min(), 0)) * random.uniform(1, 1.45) + (0, 0.5)
    if symbol == "/":
        lean, bow = random.uniform(0.3, 0.8), random.normal(0, 0.015)
    else:
        lean, bow = (
            random.normal(0.03, 0.07),
            random.uniform(0.08, 0.25) * (1 if symbol == ")" else -1),
        )
    across = bow * (1 - 4 * down**2) - lean * down
    return np.column_stack([across - across.min(), down]) * random.uniform(1, 1.45) + (0, 0.5)


def with_marks(text: str, strokes_of: Callable[[str], list[Stroke]], random: Generator) -> Pixels:
    """Digits, marks and spaces, as they are written on the wide canvas."""
    height, pen = random.uniform(100, 150), 13
    paper, left = np.zeros((300, 260 * len(text) + 60), np.uint8), 30.0
    for symbol in text:
        if symbol == " ":
            left += height * random.uniform(1, 1.4)
            continue
        if symbol in MARKS:
            strokes = [each + random.normal(0, 0.025, (len(each), 2)) for each in MARKS[symbol]]
        elif symbol in "()[]/":
            strokes = [bracket_or_slash(symbol, random)]
        else:
            strokes = scaled(strokes_of(symbol), 1)
        placed = [stroke * height + np.array([left, 70]) for stroke in strokes]
        draw_on(paper, placed, pen)
        left = np.concatenate(placed)[:, 0].max() + pen + height * random.uniform(0.1, 0.3)
    return paper[:, : max(int(left), 1080)]
