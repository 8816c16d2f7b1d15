"""Made-up photos of handwriting, with the troubles that real ones have."""

import cv2
import numpy as np

from recipes.strokes import draw
from recipes.styles import STYLES, write

SCENES = ["plain", "shadow", "pencil", "ruled", "squared", "desk", "chalk", "blurred", "cropped"]
CLUTTER = ["noise", "blots", "squares", "stripes", "rings", "tiny digits"]
RETAKES = ["smaller", "turned", "farther", "blurred", "faint", "negative", "shadow", "ruled"]


def written(text, random, size=120, pen=6):
    """Ink for rows of digits, with `/` between the rows."""
    rows = text.split("/")
    ink = np.zeros(
        (round(size * 1.6 * len(rows)), round(size * 1.1 * max(map(len, rows)) + size / 2)),
        np.uint8,
    )
    for row, digits in enumerate(rows):
        for column, digit in enumerate(digits):
            one = draw(write(STYLES[int(digit)][0], random), size, pen)
            top, left = round(size * (1.6 * row + 0.2)), round(size * (1.1 * column + 0.2))
            place = ink[top : top + one.shape[0], left : left + one.shape[1]]
            np.maximum(place, one, out=place)
    return ink


def two_rows(kind, random):
    """Ink for a number with a "small", "pale" or "equal" one below it, and the text of both."""
    first, second = (str(random.integers(10, 10_000)) for _ in range(2))
    upper, share = written(first, random), random.uniform(0.12, 0.3)
    lower = written(second, random, pen=14 if kind == "small" else 6)
    if kind == "small":
        lower = cv2.resize(lower, None, fx=share, fy=share, interpolation=cv2.INTER_AREA)
    elif kind == "pale":
        lower = (lower * share).astype(np.uint8)
    width = max(upper.shape[1], lower.shape[1])
    ink = np.vstack([np.pad(row, ((0, 0), (0, width - row.shape[1]))) for row in (upper, lower)])
    return ink, f"{first}\n{second}"


def page_of_points(random):
    """Ink for 288 digits in 24 rows, each digit with a point after it."""
    ink = written("/".join(["234567892345"] * 24), random, 40, 3)
    for row, column in np.ndindex(24, 12):
        cv2.circle(ink, (44 * column + 47, 64 * row + 50), 3, 255, -1)
    return ink


def photograph(ink, scene, random):
    """An RGB array of the ink on paper."""
    if scene == "cropped" and ink.any():
        left, top, width, height = cv2.boundingRect(ink)
        ink = ink[top : top + height, left : left + width]
    else:
        ink = np.pad(ink, random.integers(60, 300, (2, 2)))
    height, width = ink.shape
    down, across = np.mgrid[:height, :width].astype(np.float32)
    paper = np.ones((height, width, 3), np.float32) * random.uniform(0.8, 1, 3).astype(np.float32)
    if scene in ("ruled", "squared"):
        spacing = random.uniform(60, 130) if scene == "ruled" else random.uniform(35, 70)
        lines = (down + random.uniform(0, 99)) % spacing < 2
        if scene == "squared":
            lines |= (across + random.uniform(0, 99)) % spacing < 2
        paper[lines] *= np.float32(random.uniform(0.6, 0.85)) * np.array([0.9, 1, 1.1], np.float32)
    strength = random.uniform(0.2, 0.35) if scene == "pencil" else random.uniform(0.5, 0.9)
    picture = paper * (1 - strength * ink[..., np.newaxis] / np.float32(255))
    if scene == "chalk":
        picture = 1.1 - picture
    if scene == "desk":
        picture = np.pad(
            picture, ((130, 90), (110, 150), (0, 0)), constant_values=random.uniform(0.1, 0.5)
        )
    size = picture.shape[1::-1]
    if scene != "cropped":
        turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), random.uniform(-4, 4), 1)
        picture = cv2.warpAffine(picture, turn, size, borderMode=cv2.BORDER_REPLICATE)
    light = cv2.resize(random.uniform(0.75, 1, (3, 3)).astype(np.float32), size)
    if scene == "shadow":
        edge = np.cos(angle := random.uniform(0, 6.3)) * (across - width / 2) + np.sin(angle) * (
            down - height / 2
        )
        light *= 0.75 + 0.25 * np.tanh(edge / random.uniform(3, 30))
    picture = cv2.GaussianBlur(
        picture * light[..., np.newaxis], (0, 0), 3.5 if scene == "blurred" else 0.8
    )
    return (235 * picture + random.normal(0, 3, (*size[::-1], 1))).clip(0, 255).astype(np.uint8)


def retaken(picture, change, random):
    """A grey picture as another camera, light or paper would have given it, saved as a JPEG."""
    shades = picture.astype(np.float32)
    height, width = shades.shape
    side, paper = min(height, width), float(np.median(shades))
    down, across = np.ogrid[:height, :width]
    match change:
        case "smaller":
            zoom = max(random.uniform(0.3, 0.7), min(36 / side, 0.9))
            stretched = zoom * random.uniform(0.8, 1.25)
            shades = cv2.resize(shades, None, fx=stretched, fy=zoom, interpolation=cv2.INTER_AREA)
        case "turned":
            shades = cv2.copyMakeBorder(
                shades, *[width // 16] * 4, cv2.BORDER_CONSTANT, value=paper
            )
            size, angle = shades.shape[::-1], random.choice([-1, 1]) * random.uniform(3, 8)
            turn = cv2.getRotationMatrix2D((size[0] / 2, size[1] / 2), angle, 1)
            shades = cv2.warpAffine(shades, turn, size, borderValue=paper)
        case "farther":
            margins = random.integers(side // 8, side // 2, (2, 2, 2))
            shades = np.pad(shades, margins[0], constant_values=paper)
            shades = np.pad(shades, margins[1], constant_values=random.uniform(20, 160))
        case "blurred":
            shades = cv2.GaussianBlur(shades, (0, 0), 0.8 + side / 400)
        case "faint":
            shades = 190 + (shades - paper) * random.uniform(0.25, 0.45)
        case "negative":
            shades = 255 - shades
        case "shadow":
            angle = random.uniform(0, 2 * np.pi)
            edge = np.cos(angle) * (across - width / 2) + np.sin(angle) * (down - height / 2)
            shades = shades * (0.75 + 0.25 * np.tanh(edge / side / random.uniform(0.01, 0.1)))
        case "ruled":
            spacing, thickness = side * random.uniform(0.15, 0.6), max(side / 250, 1)
            lines = (down + random.uniform(0, spacing)) % spacing < thickness
            if random.random() < 0.4:
                lines = lines | ((across + random.uniform(0, spacing)) % spacing < thickness)
            shades = shades * (1 - lines * random.uniform(0.15, 0.35))
        case _:
            raise ValueError(change)
    grainy = (shades + random.normal(0, 1.5, shades.shape)).clip(0, 255).astype(np.uint8)
    _, jpeg = cv2.imencode(".jpg", grainy, (cv2.IMWRITE_JPEG_QUALITY, int(random.integers(50, 90))))
    return cv2.imdecode(jpeg, cv2.IMREAD_GRAYSCALE)


def clutter(kind, shape, random):
    """A grey picture that is full of marks."""
    size = int(random.integers(3, 24))
    coarse = random.random((shape[0] // size + 2, shape[1] // size + 2), np.float32)
    match kind:
        case "noise":
            return random.integers(0, 256, shape, np.uint8)
        case "blots" | "squares":
            method = cv2.INTER_CUBIC if kind == "blots" else cv2.INTER_NEAREST
            return (cv2.resize(coarse, shape[::-1], interpolation=method) > 0.45) * np.uint8(255)
        case "stripes":
            tile = np.pad(np.full((2 * size, size // 4 + 1), 255, np.uint8), size // 2)
        case "rings":
            tile = cv2.circle(np.zeros((3 * size,) * 2, np.uint8), (size + 1,) * 2, size, 255, 2)
        case "tiny digits":
            tile = written("38/25", random, size + 10, 2)
        case _:
            raise ValueError(kind)
    return 255 - np.pad(tile, [(0, side) for side in shape], "wrap")[: shape[0], : shape[1]]
