"""Tell ink from paper, whatever the light, the shadows and the ruling."""

import cv2
import numpy as np

from mnist_core.images.pieces import Box, find_pieces, stroke_width
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.images.ruling import without_ruling

FAINTEST_INK = 0.05  # As a share of the paper's brightness.
SMALLEST_WORKING_SIDE = 112


def find_ink(picture: Pixels) -> Pixels:
    """255 where there is ink, 0 where there is paper. Tiny pictures come back enlarged."""
    plain = plain_background(picture)
    if (zoom := SMALLEST_WORKING_SIDE // max(picture.shape)) > 1:
        picture = cv2.resize(picture, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_CUBIC)
    if plain is not None:
        signed = ((picture - np.float32(plain)) / 255).astype(np.float32)
        lighter = np.maximum(signed, 0).sum() > np.maximum(-signed, 0).sum()
        return solid_ink(without_ruling(signed if lighter else -signed), FAINTEST_INK)
    sheet = sheet_of_paper(picture)
    if sheet is None and has_light_ink(picture):
        # Turned into dark on white. A plain negative of a bright picture would be all shadow.
        picture = (255 + np.median(picture) / 2 - picture).clip(0, 255).astype(np.uint8)
    smooth = cv2.GaussianBlur(picture, (0, 0), np.clip(min(picture.shape) / 700, 0.4, 1.3))
    # The first look allows for any pen. Knowing the pen, the second can follow shadows closely.
    widest = max(picture.shape) // 4

    def look(reach: int) -> Pixels:
        # Uneven light makes broad, faint patches, so a broad mark has to be darker to count.
        faintest = FAINTEST_INK + 0.3 * reach / max(picture.shape)
        return solid_ink(without_ruling(darkness(smooth, reach)), faintest, sheet)

    ink = look(widest)
    reach = round(max(6 * stroke_width(inner_ink(ink)), max(picture.shape) / 40))
    return look(reach) if reach < widest else ink


def plain_background(picture: Pixels) -> int | None:
    """The one shade behind a drawing made on a screen, or None for a photo."""
    rim = rim_of(picture)
    counts = np.bincount(picture[::2, ::2].ravel(), minlength=256)
    shade = int(counts.argmax())
    flat = counts[max(shade - 2, 0) : shade + 3].sum() / counts.sum()
    change = cv2.absdiff(picture, np.full_like(picture, shade))
    marked = (change > change.max() // 3).astype(np.uint8)
    # Nearly all must be either background or ink. What lies between is shading.
    if flat < 0.4 or flat + marked.mean() < 0.8 or np.mean(np.abs(rim - np.int16(shade)) < 9) < 0.4:
        return None
    outlines, _ = cv2.findContours(marked, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    return None if outlines and is_a_sheet(max(outlines, key=cv2.contourArea), marked) else shade


def sheet_of_paper(picture: Pixels) -> Pixels | None:
    """1 on a bright sheet that lies on something darker, if the picture shows one."""
    small = shrunk(picture, 300)
    _, bright = cv2.threshold(small, 0, 1, cv2.THRESH_OTSU)
    outlines, _ = cv2.findContours(bright, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    if not outlines or not is_a_sheet(outline := max(outlines, key=cv2.contourArea), bright):
        return None
    sheet = cv2.fillConvexPoly(np.zeros_like(small), cv2.convexHull(outline), (1,))
    brush = np.ones((5, 5), np.uint8)
    edge = cv2.morphologyEx(sheet, cv2.MORPH_GRADIENT, brush) > 0
    if rim_of(sheet).mean() > 0.2:  # It may be only the lit part of a page.
        return None
    if np.median(cv2.morphologyEx(small, cv2.MORPH_GRADIENT, brush)[edge]) < 20:  # Or a glare.
        return None
    return cv2.resize(cv2.erode(sheet, brush), picture.shape[::-1])


def rim_of(picture: Pixels) -> Pixels:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def is_a_sheet(outline: np.ndarray, marked: Pixels) -> bool:
    """A large filled rectangle is no digit, but paper pasted on the background, or a dark edge."""
    area, (_, sides, _) = cv2.contourArea(outline), cv2.minAreaRect(outline)
    broad = min(sides) > max(0.35 * max(sides), 0.15 * min(marked.shape))
    return broad and area > 0.84 * sides[0] * sides[1] and marked.sum() > 0.8 * area


def has_light_ink(picture: Pixels) -> bool:
    """Strokes are narrow ridges, which skew the detail. The edge of a shadow or a desk does not."""
    level, skew = shrunk(picture, 800).astype(np.float32), 0.0
    while max(level.shape) > 24:
        detail = cv2.GaussianBlur(level, (0, 0), 1) - cv2.GaussianBlur(level, (0, 0), 3)
        skew += float(np.sum(detail * detail * detail))
        level = cv2.pyrDown(level)
    return skew > 0


def shrunk(picture: Pixels, side: int) -> Pixels:
    factor = -(-max(picture.shape) // side)
    size = [max(length // factor, 1) for length in picture.shape[::-1]]
    return cv2.resize(picture, size, interpolation=cv2.INTER_AREA)


def darkness(picture: Pixels, reach: int) -> Floats:
    """How much darker each pixel is than the paper around it, beyond the paper's own grain."""
    small = cv2.medianBlur(shrunk(picture, 700), 3)
    side = int(reach * max(small.shape) / max(picture.shape)) // 2 * 2 + 3
    closed = cv2.morphologyEx(small, cv2.MORPH_CLOSE, np.ones((side, side), np.uint8))
    closed = cv2.erode(closed, np.ones((3, 3), np.uint8))  # Or a sharp edge would leave a line.
    paper = cv2.resize(closed, picture.shape[::-1]).astype(np.float32)
    dark = (paper - picture) / (paper + 20)
    return dark - np.float32(np.percentile(dark[::3, ::3], 35))


def solid_ink(dark: Floats, faintest: float, sheet: Pixels | None = None) -> Pixels:
    """Keep marks that stand well clear of the grain, and bring each to full strength."""
    sample = dark[::3, ::3] if sheet is None else dark[::3, ::3][sheet[::3, ::3] > 0]
    dark = dark if sheet is None else dark * sheet
    low, middle = np.percentile(sample, (10, 40))
    grain = float(middle - low)  # The standard deviation, from the paper's light side.
    floor = max(faintest, 6 * grain)
    nearby = nearby_peak(dark, max(dark.shape) // 12)
    ink = np.clip(dark / np.maximum(nearby, floor) * 270, 0, 255).astype(np.uint8)
    ink[dark < floor / 2] = 0

    labels, pieces = find_pieces(ink)
    inked = labels > 0
    totals = np.bincount(labels[inked], dark[inked], len(pieces) + 1)
    depths = totals / [1, *(piece.area for piece in pieces)]
    marks = [piece for piece in pieces if piece.box.size >= smallest_digit(ink)]
    inner = [piece for piece in marks if is_well_inside(piece.box, ink)]
    strongest = max((depths[piece.label] for piece in inner or marks), default=np.inf)
    kept = (depths >= max(0.9 * floor, 0.45 * strongest))[labels].astype(np.uint8)
    return ink * cv2.dilate(kept, np.ones((3, 3), np.uint8))


def nearby_peak(dark: Floats, reach: int) -> Floats:
    """The darkest ink close by, so that a lightly pressed stroke is judged on its own terms."""
    block = max(reach // 4, 1)
    coarse = cv2.dilate(dark, np.ones((block, block), np.uint8))[
        block // 2 :: block, block // 2 :: block
    ]
    if not coarse.size:
        return dark
    peak = cv2.blur(cv2.dilate(coarse, np.ones((5, 5), np.uint8)), (3, 3))
    return cv2.resize(peak, dark.shape[::-1])


def smallest_digit(ink: Pixels) -> float:
    return max(8, min(ink.shape) / 70)


def touches_edge(box: Box, ink: Pixels) -> bool:
    return min(box.left, box.top, ink.shape[1] - box.right, ink.shape[0] - box.bottom) <= 1


def is_well_inside(box: Box, ink: Pixels) -> bool:
    """More than a crumb, and clear of the edges, where the page's surroundings show."""
    return box.size >= 2 * smallest_digit(ink) and not touches_edge(box, ink)


def inner_ink(ink: Pixels) -> Pixels:
    """The largest mark that is clear of the picture's edges, or all of the ink."""
    labels, pieces = find_pieces(ink)
    inner = [piece for piece in pieces if is_well_inside(piece.box, ink)]
    if not inner:
        return ink
    largest = max(inner, key=lambda piece: piece.area)
    return ink[largest.box.window] * (labels[largest.box.window] == largest.label)
