"""Small made-up photos and drawings, with the place of every symbol in them."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.random import Generator

from mnist_core.images.framing import disc
from mnist_core.images.pixels import Floats, Pixels
from recipes.finder import surroundings
from recipes.finder.chance import chance, log_uniform, pick
from recipes.finder.glyphs import Glyphs
from recipes.finder.surroundings import Shape, noise, things
from recipes.finder.writing import Hand, Mark, any_hand, cells, number_row, on_the_canvas, other_row

DETAIL = 3  # Ink is drawn this much larger, and shrunk.


@dataclass(frozen=True, eq=False)
class Scene:
    shades: Floats
    marks: list[Mark]
    hand: Hand
    ink: Floats
    """The writing alone, from 0 to 1."""


def any_scene(glyphs: Glyphs, shape: Shape, random: Generator) -> Scene:
    hand = any_hand(any_height(shape, random), random)
    if chance(0.075, random):
        is_print = chance(0.35, random)
        shades = prose(glyphs.words, shape, random) if is_print else things(shape, random)
        shades = surroundings.through_a_camera(shades, 0.5, random)
        return Scene(shades, [], hand, np.zeros(shape, np.float32))
    if chance(0.5 if shape[1] < 64 else 0.04, random):
        return cropped_tight(glyphs, shape, random)
    is_drawn = chance(0.33, random)
    if is_drawn and chance(0.75, random):
        hand = on_the_canvas(hand, random)
    tilt = random.normal(0, 0.03 if chance(0.75, random) else 0.13)
    marks = page(glyphs, hand, tilt, shape, random)
    ink = drawn(marks, hand.pen, shape)
    if is_drawn:
        shades = 1 - ink * (1 if chance(0.85, random) else log_uniform(0.02, 1, random))
    elif chance(0.1, random):
        shades = scanned(ink, random)
    else:
        shades = photographed(ink, marks, hand, tilt, glyphs, random)
    if chance(0.015, random):  # The reader also looks at negatives, and must see nothing there.
        return Scene(1 - shades, [], hand, np.zeros(shape, np.float32))
    if chance(0.2, random):  # Cropped close.
        corner = np.concatenate([mark.points for mark in marks]).max(axis=0)
        right, bottom = np.maximum(corner + random.uniform(0, 6, 2), 12).astype(int)
        shades = shades[:bottom, :right]
    return Scene(shades, marks, hand, ink)


def cropped_tight(glyphs: Glyphs, shape: Shape, random: Generator) -> Scene:
    """One number whose ink reaches every edge of the picture."""
    hand = any_hand(random.uniform(16, shape[0] - 5), random)
    row = number_row(glyphs, hand, shape[1] - hand.height / 2, random)
    before, after = hand.pen / 2 + random.uniform(-1.2, 1.5, (2, 2))
    corner = np.concatenate([mark.points for mark in row]).min(axis=0) - before
    marks = [Mark(mark.points - corner, mark.symbol) for mark in row]
    ink = drawn(marks, hand.pen, shape)
    is_scanned = chance(0.5, random)
    shades = (
        scanned(ink, random) if is_scanned else photographed(ink, marks, hand, 0, glyphs, random)
    )
    far_corner = np.concatenate([mark.points for mark in marks]).max(axis=0) + after
    right, bottom = np.maximum(far_corner, 4).round().astype(int)
    return Scene(shades[:bottom, :right], marks, hand, ink)


def any_height(shape: Shape, random: Generator) -> float:
    """Mostly what the finder should find, and else what it should leave to another scale."""
    if chance(0.04, random):
        return random.uniform(5, 13)
    if chance(0.16 if shape[0] > 40 else 0.02, random):
        return log_uniform(34, 130, random)
    return log_uniform(15, min(33, shape[0] - 2), random)


def page(glyphs: Glyphs, hand: Hand, tilt: float, shape: Shape, random: Generator) -> list[Mark]:
    """Rows from top to bottom, the last of which may be cut off."""
    height, width = shape
    rotation = np.array([[np.cos(tilt), np.sin(tilt)], [-np.sin(tilt), np.cos(tilt)]], np.float32)
    is_a_table = hand.gap > 0.2 * hand.height and chance(0.15, random)
    spacing = hand.height * random.uniform(1.7 if is_a_table else 1.1, 1.9)
    middle = hand.height / 2 + random.random() * min(height - hand.height, 0.6 * spacing)
    if chance(0.15, random):
        middle -= spacing
    marks: list[Mark] = []
    while not marks or middle < height - hand.height * random.uniform(-0.3, 0.9):
        left = log_uniform(1, 40, random) - (hand.height * random.random() * chance(0.1, random))
        write = other_row if chance(0.09, random) else number_row
        room = width - left + hand.height * (chance(0.15, random) or hand.height > 45)
        place = np.array([left, middle - np.sin(tilt) * room / 2], np.float32)
        row = write(glyphs, hand, room, random)
        if is_a_table:
            row += cells(row, hand, random)
        marks += [Mark(mark.points @ rotation + place, mark.symbol) for mark in row]
        middle += spacing
        if chance(0.2, random):
            break
    if chance(0.08, random) and (boxed := [mark for mark in marks if mark.symbol.isdigit()]):
        is_spaced = hand.gap > 0.3 * hand.height
        marks += frame(boxed[: pick([1, 1, 9], random) if is_spaced else 9], hand, random)
    return marks


def frame(marks: list[Mark], hand: Hand, random: Generator) -> list[Mark]:
    """A box or a ring round the marks."""
    points = np.concatenate([mark.points for mark in marks])
    margin = hand.pen + hand.height * random.uniform(0.1, 0.4)
    low, high = points.min(axis=0) - margin, points.max(axis=0) + margin
    if len(marks) == 1 and chance(0.4, random):
        angle = np.linspace(0, 2 * np.pi, 400)
        circle = np.column_stack([np.cos(angle), np.sin(angle)])
        return [Mark((low + high) / 2 + circle * max(high - low) * random.uniform(0.5, 0.62))]
    corners = np.array([low, (high[0], low[1]), high, (low[0], high[1]), low])
    return [Mark(np.linspace(start, end, 350)) for start, end in pairwise(corners)]


def drawn(marks: list[Mark], pen: float, shape: Shape) -> Floats:
    detail = DETAIL if pen < 5 else 1
    paper = np.zeros((shape[0] * detail, shape[1] * detail), np.uint8)
    across, down = (np.concatenate([mark.points for mark in marks]) * detail).astype(int).T
    inside = (across >= 0) & (across < paper.shape[1]) & (down >= 0) & (down < paper.shape[0])
    paper[down[inside], across[inside]] = 255
    paper = cv2.dilate(paper, disc(max(round((pen * detail - 1) / 2), 1)))
    return cv2.resize(paper, shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)


def scanned(ink: Floats, random: Generator) -> Floats:
    """On pure white, with strokes that swell, thin and break."""
    blotch = log_uniform(2, 10, random)
    flow = np.exp(noise(ink.shape, blotch, blotch, random) * random.uniform(0.1, 0.4))
    spread = cv2.GaussianBlur(ink, (0, 0), random.uniform(0.3, 0.8))
    level = spread * flow / max(spread.max(), 0.1)
    return 1 - np.clip((level - 0.15) * random.uniform(1, 3), 0, 1) * random.uniform(0.5, 1)


def photographed(
    ink: Floats, marks: list[Mark], hand: Hand, tilt: float, glyphs: Glyphs, random: Generator
) -> Floats:
    shape = ink.shape
    contrast = (
        random.uniform(0.35, 0.95) if chance(0.75, random) else log_uniform(0.06, 0.4, random)
    )
    blotch = log_uniform(2, 20, random)
    pressure = np.clip(0.85 + noise(shape, blotch, blotch, random) * random.uniform(0, 0.3), 0.2, 1)
    shades = 1 - contrast * ink * pressure
    points = np.concatenate([mark.points[::6] for mark in marks])
    if chance(0.4, random):
        baseline = pick(marks, random).points.mean(axis=0) + np.array([0, hand.height / 2])
        lines = surroundings.ruling(shape, tilt, tuple(baseline), max(hand.height, 14), random)
        shades *= 1 - lines * min(contrast * log_uniform(0.15, 1.2, random), 0.9)
    if chance(0.25, random):
        shades *= 1 - surroundings.pattern(shape, random) * contrast * random.uniform(0.1, 0.45)
    if chance(0.06, random):  # Writing on the other side shows through.
        shades *= 1 - cv2.blur(ink[::-1, ::-1], (3, 3)) * contrast * random.uniform(0.05, 0.25)
    if chance(0.35, random):
        shades *= 1 - print_beside(ink, glyphs.words, random) * random.uniform(contrast * 0.6, 1)
    if chance(0.2, random):
        specks = noise(shape, 2, 2, random) - random.uniform(2.3, 3.2)
        shades *= 1 - np.clip(specks * 2, 0, 1) * contrast
    while chance(0.33, random):
        shades = surroundings.with_desk(shades, points, random)
    return surroundings.through_a_camera(surroundings.lit(shades, random), contrast, random)


def print_beside(ink: Floats, words: list[Pixels], random: Generator) -> Floats:
    """Words wherever there is room for them."""
    printed = np.zeros_like(ink)
    for _ in range(5):
        zoom = log_uniform(0.13, 0.65, random)
        word = cv2.resize(pick(words, random), None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
        left, top = (int(0.8 * place) for place in surroundings.anywhere(ink.shape, random))
        window = np.s_[top : top + word.shape[0], left : left + word.shape[1]]
        if not ink[window].any() and not printed[window].any():
            height, width = ink[window].shape
            printed[window] = word[:height, :width] / 255
    return printed


def prose(words: list[Pixels], shape: Shape, random: Generator) -> Floats:
    """Lines of print, whose small letters may be as tall as a digit."""
    lines = np.zeros((6 * 110, 2000), np.uint8)
    spacing = int(random.integers(70, 110))
    for top in range(0, 5 * spacing, spacing):
        left = 0
        while left < 900:
            word = pick(words, random)
            lines[top : top + len(word), left : left + word.shape[1]] = word
            left += word.shape[1] + 25
    zoom = log_uniform(0.25, 1, random)
    top, left = random.integers(60, size=2)
    seen = lines[top : top + round(shape[0] / zoom), left : left + round(shape[1] / zoom)]
    ink = cv2.resize(seen, shape[::-1], interpolation=cv2.INTER_AREA) / np.float32(255)
    return 1 - ink * random.uniform(0.4, 1)
