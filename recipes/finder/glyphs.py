"""Digits, letters and doodles as the points that a pen passes through, so any pen can draw them."""

import string
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from numpy.random import Generator
from PIL import Image, ImageDraw, ImageFont

from mnist_core.data.built_in import DIGITS, mnist
from mnist_core.images.framing import crop_to_ink
from mnist_core.images.pieces import stroke_width
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.images.strokes import Stroke
from recipes import symbols
from recipes.finder.cursive import EVERY_STYLE, hurried
from recipes.starter.junk import coil, scribble, wander, zigzag
from recipes.strokes import HELD_OUT_WRITERS, distort, read_pendigits, scaled
from recipes.styles import write

Glyph = Floats
"""Points as rows of x and y, centred on the origin, and 1 tall."""

FONT_FOLDERS = (
    "truetype/dejavu truetype/liberation truetype/breip truetype/ecolier-court "
    "truetype/fifthhorseman truetype/humor-sans truetype/kristi truetype/rufscript "
    "truetype/sjfonts truetype/tomsontalks opentype/bwht opentype/comic-neue opentype/dancingscript"
)
SCANS = 55_000  # The rest of MNIST's training images are held out.
PLUS, EQUALS = "0,50 100,50; 50,0 50,100", "0,25 110,25; 0,75 110,75"
TIMES, COLON = "5,0 95,100; 95,0 5,100", "50,0 51,3; 50,97 51,100"
SIGNS = [PLUS, PLUS, EQUALS, EQUALS, TIMES, COLON, f"{COLON}; 0,50 100,50"]
NUMERALS = "I II III IV V VI VII VIII IX X XI IIII"  # The last is crossed, as a tally.
# Each letter's style, in the notation of styles.py, and its width.
ROMAN = {"I": ("0,0 0,100", 0), "V": ("0,0 26,100 > 52,0", 52), "X": ("0,0 50,100; 50,0 0,100", 50)}
FATTEST_SCAN = 3.0  # A fatter pen fills loops, and the skeleton is then another digit's.


@dataclass(frozen=True, eq=False)
class Glyphs:
    digits: list[list[Glyph]]
    """For each digit, many ways to write it."""
    signs: list[Glyph]
    letters: list[Glyph]
    numerals: list[Glyph]
    """Roman numerals and tallies, whose strokes are no 1s."""
    doodles: list[Glyph]
    words: list[Pixels]
    """Printed and hand-like words, as ink."""


def collect(data: Path, fonts: Path, random: Generator) -> Glyphs:
    faces = [
        ImageFont.truetype(path, 64)
        for folder in FONT_FOLDERS.split()
        for path in sorted((fonts / folder).iterdir())
    ]
    pen = read_pendigits(data / "pendigits/pendigits-orig.tra")
    pen = [digit for digit in pen if digit.writer not in HELD_OUT_WRITERS]
    scans = mnist().train[:SCANS]
    digits = []
    for digit in range(DIGITS):
        enlarged = (enlarge(image) for image in scans.images[scans.labels == digit])
        by_pen = [each.strokes for each in pen if each.label == digit]
        styled = [write(random.choice(EVERY_STYLE[digit]), random) for _ in range(3500)]
        digits.append(
            [skeleton(ink) for ink in enlarged if stroke_width(ink) < 3 * FATTEST_SCAN]
            + [traced(each) for each in by_pen] * 4
            + [traced(distort(hurried(each, random), random)) for each in by_pen * 3 + styled]
            + [skeleton(typeset(str(digit), face)) for face in faces] * 4
        )
    signs = [traced(distort(write(style, random), random)) for style in SIGNS * 200]
    letters = [traced(distort(symbols.letter(random), random)) for _ in range(2000)]
    letters += [skeleton(ink) for ink in symbols.omniglot(data / "symbols", ("Latin",)) * 3]
    kinds = [symbols.face] * 2000 + [symbols.sign, scribble, wander, zigzag, coil] * 300
    doodles = [traced(distort(kind(random), random)) for kind in kinds]
    doodles += [skeleton(enlarge(image)) for image in symbols.doodles(data / "symbols")[::5]]
    words = [typeset(word(random), face) for face in faces * 40]
    numerals = [traced(distort(numeral(random), random)) for _ in range(2000)]
    return Glyphs(digits, signs, letters, numerals, doodles, words)


def numeral(random: Generator) -> list[Stroke]:
    """I, II and III always get bars, because without them they are 1, 11 and 111."""
    text = random.choice(NUMERALS.split())
    strokes, left = [], 0.0
    for letter in text:
        style, width = ROMAN[letter]
        strokes += [stroke + np.array([left, 0]) for stroke in write(style, random)]
        left += width + random.uniform(14, 30)
    right = max(stroke[:, 0].max() for stroke in strokes)
    if text == "IIII":
        return [*strokes, *write(f"-16,76 {right + 16},24", random)]
    if set(text) == {"I"} or random.random() < 0.4:
        return [*strokes, *write(f"-20,0 {right + 20},0; -20,100 {right + 20},100", random)]
    return strokes


def enlarge(image: Pixels) -> Pixels:
    return cv2.resize(image, None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC)


def word(random: Generator) -> str:
    alphabet = list(string.ascii_lowercase + "aeeiounrst")
    letters = "".join(random.choice(alphabet, random.integers(3, 10)))
    return random.choice([letters, letters, letters.title(), letters.upper()])


def typeset(text: str, face: ImageFont.FreeTypeFont) -> Pixels:
    paper = Image.new("L", (64 * len(text) + 64, 160))
    ImageDraw.Draw(paper).text((32, 32), text, 255, face)
    return crop_to_ink(np.asarray(paper)).copy()


def traced(strokes: list[Stroke]) -> Glyph:
    """Evenly spaced points along the strokes."""
    points = []
    for stroke in scaled(strokes, 1):
        along = np.cumsum([0, *np.hypot(*np.diff(stroke, axis=0).T)])
        steps = np.arange(0, along[-1] + 0.001, 0.014)
        points.append(np.column_stack([np.interp(steps, along, axis) for axis in stroke.T]))
    return normalised(np.concatenate(points))


def skeleton(ink: Pixels) -> Glyph:
    """The middle of the strokes, by Zhang and Suen's thinning."""
    solid = np.pad(crop_to_ink(ink) > 0.55 * ink.max(), 1).astype(np.uint8)
    before = None
    while before != (before := cv2.countNonZero(solid)):
        for keep in THINNING:
            solid &= cv2.LUT(cv2.filter2D(solid, -1, NEIGHBOUR_BITS), keep)
    return normalised(np.argwhere(solid)[:, ::-1] if solid.any() else np.argwhere(ink)[:, ::-1])


def survives(neighbours: int, second_pass: bool) -> bool:
    """Whether thinning keeps a pixel, given its eight neighbours as bits, clockwise from north."""
    ring = [neighbours >> bit & 1 for bit in range(8)]
    north, east, south, west = ring[::2]
    is_simple = 3 <= sum(ring) <= 6 and sum(ring[i] > ring[i - 1] for i in range(8)) == 1
    if second_pass:
        return not is_simple or bool(north and west and (east or south))
    return not is_simple or bool(east and south and (north or west))


NEIGHBOUR_BITS = np.array([[128, 1, 2], [64, 0, 4], [32, 16, 8]], np.float32)
THINNING = [
    np.array([survives(neighbours, second) for neighbours in range(256)], np.uint8)
    for second in (False, True)
]


def normalised(points: np.ndarray) -> Glyph:
    low, high = points.min(axis=0), points.max(axis=0)
    width, height = high - low
    return ((points - (low + high) / 2) / max(height, width / 1.6, 1e-3)).astype(np.float32)
