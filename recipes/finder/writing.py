"""Rows of handwriting: numbers with their signs and points, and words and doodles among them."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from mnist_core.images.pixels import Floats
from mnist_core.network.finder import OTHER_SIGN, SYMBOLS
from recipes.finder.chance import chance, log_uniform, pick
from recipes.finder.glyphs import Glyph, Glyphs

ALONG = np.linspace(0, 1, 70, dtype=np.float32)[:, np.newaxis]
NAMES = {symbol: symbol for symbol in SYMBOLS} | {"/": OTHER_SIGN, "=": OTHER_SIGN}


@dataclass(frozen=True, eq=False)
class Mark:
    points: Floats
    symbol: str = ""
    """One of the finder's symbols, or nothing for ink that it should pass over."""


@dataclass(frozen=True)
class Hand:
    """What stays the same along a row. Lengths are in pixels."""

    height: float
    pen: float
    slant: float
    stretch: float
    gap: float
    unevenness: float
    joins_up: bool


def any_hand(height: float, random: Generator) -> Hand:
    touching = chance(0.45, random)
    stretch = float(np.exp(random.normal(-0.02, 0.2)))
    pen = log_uniform(0.035, 0.14 if chance(0.7 + 0.25 * touching, random) else 0.22, random)
    return Hand(
        height=height,
        pen=height * pen * min(stretch, 1),
        slant=random.uniform(-0.3, 0.6) if chance(0.22, random) else random.normal(0, 0.1),
        stretch=stretch,
        gap=height
        * (random.uniform(-0.045, 0.025) if touching else log_uniform(0.04, 0.8, random)),
        unevenness=random.uniform(0.03, 0.16),
        joins_up=touching and chance(0.25, random),
    )


def on_the_canvas(hand: Hand, random: Generator) -> Hand:
    """The reader stretches the canvas sideways, and needs the finder most where digits touch."""
    return replace(
        hand,
        pen=hand.height * random.uniform(0.05, 0.16),
        slant=random.normal(0, 0.1),
        stretch=random.uniform(1.1, 1.7),
        gap=hand.height * random.uniform(-0.045, 0) if chance(0.8, random) else hand.gap,
        joins_up=False,
    )


def number_row(glyphs: Glyphs, hand: Hand, width: float, random: Generator) -> list[Mark]:
    """As much as fits the width, starting at x = 0 and centred on y = 0."""
    row: list[Mark] = []
    text = any_text(random)
    for symbol in text:
        mark = Mark(shape_of(symbol, glyphs, hand, random), NAMES.get(symbol, ""))
        gap = hand.gap + hand.height * random.normal(0, 0.02) + hand.gap * random.normal(0, 0.3)
        if not symbol.isdigit() or (row and not row[-1].symbol.isdigit()):
            gap = max(gap * 0.6, 0) + hand.height * random.uniform(0.04, 0.25)
        points = after(row, mark.points, hand.pen + gap)
        if row and points[:, 0].max() > width:
            break
        if hand.joins_up and row and symbol.isdigit() and row[-1].symbol.isdigit():
            row.insert(-1, Mark(ligature(row[-1].points, points, random)))
        row.append(Mark(points, mark.symbol))
    has_digits = any(mark.symbol.isdigit() for mark in row)
    return row if has_digits else [Mark(mark.points) for mark in row]


def any_text(random: Generator) -> str:
    """Digits and marks, with `a` for any letter, `_` for a long dash and `=` for a flourish."""
    text = pick(["-", "-", "-", "-.", "."], random) if chance(0.11, random) else ""
    for _ in range(1 if chance(0.12, random) else random.integers(2, 14)):
        run_of_zeros = text.endswith("0") and chance(0.25, random)
        text += "0" if run_of_zeros else pick("001123456789", random)
        if chance(0.15, random):
            text += pick("......,,,---++++//a_=", random)
    return text + pick(["=", ".=", ".-", ",-"], random) * chance(0.15, random)


def shape_of(symbol: str, glyphs: Glyphs, hand: Hand, random: Generator) -> Floats:
    match symbol:
        case ".":
            points = lowered(line((0, 0), random.normal(0, 0.04, 2)), random.uniform(0.25, 0.52))
        case ",":
            end = (random.uniform(-0.18, 0), random.uniform(0.22, 0.42))
            points = lowered(
                line((0, 0), end, random.normal(0.02, 0.02)), random.uniform(0.28, 0.45)
            )
        case "-" | "_":
            length = random.uniform(0.25, 0.75) if symbol == "-" else random.uniform(1.3, 3)
            points = lowered(
                line((0, 0), (length, random.normal(0, 0.05))), random.normal(0.04, 0.11)
            )
        case "+":
            points = varied(pick(glyphs.signs, random), hand, random) * random.uniform(0.4, 0.75)
        case "/":  # Only its length and its slant tell it from a 1.
            end = np.array([random.uniform(0.35, 0.7), -1]) * random.uniform(0.58, 0.8)
            points = line(-end, end)
        case "a":
            points = varied(pick(glyphs.letters, random), hand, random)
        case "=":  # Two short strokes, level or slanting, such as close an amount.
            end, apart = pick([((0.4, 0), (0, 0.2)), ((0.2, -0.35), (0.2, 0))], random)
            stroke = line((0, 0), end + random.normal(0, 0.04, 2))
            points = lowered(np.vstack([stroke, stroke + apart]), random.uniform(0, 0.4))
        case "1" if chance(0.18, random):  # A bare stroke is the hardest to tell from an edge.
            half = 0.5 if chance(0.7, random) else random.uniform(0.25, 0.5)
            points = varied(line((0, -half), (0, half)), hand, random)
        case _:
            points = varied(pick(glyphs.digits[int(symbol)], random), hand, random)
            if chance(0.15 if symbol == "0" else 0.03, random):
                points = lowered(points * random.uniform(0.6, 0.85), random.uniform(-0.1, 0.15))
    lean = np.array([[hand.stretch, 0], [-hand.slant, 1]])
    return (points @ lean * (hand.height - hand.pen)).astype(np.float32)


def varied(glyph: Glyph, hand: Hand, random: Generator) -> Floats:
    noise = random.standard_normal(24)
    bends = np.sin(glyph @ (3.5 * noise[:6].reshape(2, 3)) + 3 * noise[6:9])
    bent = glyph + bends @ (0.016 * noise[9:15].reshape(3, 2))
    linear = np.eye(2) * np.exp(hand.unevenness * noise[15]) + 0.045 * noise[16:20].reshape(2, 2)
    return lowered(bent @ linear, 0.6 * hand.unevenness * noise[20])


def lowered(points: Floats, distance: float) -> Floats:
    return points + np.array([0, distance], np.float32)


def after(row: list[Mark], points: Floats, distance: float) -> Floats:
    """Slide the points left until they are this far from the row. Their boxes may overlap."""
    if not row:
        return points - np.array([points[:, 0].min(), 0], np.float32)
    old, new = row[-1].points[::4], points[::4]
    level = np.abs(old[:, 1:] - new[:, 1]) < max(2, 0.7 * distance)
    ahead = (old[:, :1] - new[:, 0])[level]
    # However they interlock, their centres stay in order.
    least = (old[:, 0].min() + old[:, 0].max() - new[:, 0].min() - new[:, 0].max()) / 2 + 4.5
    clear = old[:, 0].max() - new[:, 0].min()
    shift = max((ahead.max() if ahead.size else clear) + distance, least)
    return points + np.array([shift, 0], np.float32)


def ligature(left: Floats, right: Floats, random: Generator) -> Floats:
    """The trail of a pen that is not lifted between two digits."""
    start = left[np.argmax(left @ (1, random.uniform(-2, 1)))]
    end = right[np.argmin(right @ (random.uniform(0.3, 1), 1))]
    return line(start, end, random.normal(0, 1))


def line(start: tuple | np.ndarray, end: tuple | np.ndarray, bow: float = 0) -> Floats:
    straight = np.asarray(start) * (1 - ALONG) + np.asarray(end) * ALONG
    return (straight + bow * np.sin(ALONG * np.pi)).astype(np.float32)


def other_row(glyphs: Glyphs, hand: Hand, width: float, random: Generator) -> list[Mark]:
    """Letters, numerals or doodles, and no digit."""
    row: list[Mark] = []
    shapes = pick([glyphs.letters] * 4 + [glyphs.doodles] * 2 + [glyphs.numerals], random)
    while not row or (row[-1].points[:, 0].max() < width - hand.height and chance(0.8, random)):
        points = varied(pick(shapes, random), hand, random) * hand.height
        row.append(Mark(after(row, points.astype(np.float32), hand.pen + max(hand.gap, 0))))
    return row


def cells(row: list[Mark], hand: Hand, random: Generator) -> list[Mark]:
    """The lines of a table or a form: above and below the row, and in its wider gaps."""
    top, bottom = hand.height * random.uniform(0.62, 0.95, 2) * (-1, 1)
    overshoot = hand.height * random.random() * chance(0.5, random)
    lefts = [mark.points[:, 0].min() for mark in row]
    rights = [mark.points[:, 0].max() for mark in row]
    margin = hand.pen + hand.height * random.uniform(0.1, 0.5)
    first, last = lefts[0] - margin, rights[-1] + margin
    gaps = [(a, b) for a, b in zip(rights, lefts[1:], strict=False) if b - a > 2 * hand.pen + 1]
    uprights = [first, last, *(a + (b - a) * random.uniform(0.35, 0.65) for a, b in gaps)]
    ends = [((x, top - overshoot), (x, bottom + overshoot)) for x in uprights]
    ends += [((first, y), (last, y)) for y in (top, bottom)]
    uneven = [each + random.normal(0, 0.5, (2, 2)) for each in ends]
    return [Mark(np.linspace(start, end, 400)) for start, end in uneven]
