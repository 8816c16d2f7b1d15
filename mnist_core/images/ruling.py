"""Take the printed lines out of ruled and squared paper."""

import cv2
import numpy as np

from mnist_core.images.pixels import Floats

STEEPEST = 0.3  # A slope. Beyond it, a line belongs to neither direction.


def without_ruling(dark: Floats) -> Floats:
    lines = find_lines(dark)
    if not len(lines):
        return dark
    across, down = np.abs(lines[:, 2:] - lines[:, :2]).T
    level, upright = lines[down < STEEPEST * across], lines[across < STEEPEST * down]
    height, width = dark.shape
    # Ruling has more lines than any digit has bars, or runs from edge to edge. So do the bars of a
    # closely cropped 2 or 7, but they are at the top and the bottom.
    midway = level[np.abs(level[:, [1, 3]].mean(axis=1) / height - 0.5) < 0.38]
    ruled = count_lines(level, 0.4 * width, height) >= 4 or (
        count_lines(midway, 0.93 * width, height) >= (1 if width > 1.3 * height else 2)
    )
    if ruled:
        dark = erased(dark, level)
    upright = upright[:, [1, 0, 3, 2]]
    # Upright lines alone may be a row of ones, unless they run from the top to the bottom.
    if ruled or count_lines(upright, 0.93 * height, width) >= 4:
        long = (
            np.abs(upright[:, 2] - upright[:, 0]) > (0.6 if height > 0.5 * width else 0.93) * height
        )
        dark = erased(np.ascontiguousarray(dark.T), upright[long]).T
    return dark


def find_lines(dark: Floats) -> np.ndarray:
    """Long, thin, straight lines, as rows of x1, y1, x2, y2."""
    step = -(-max(dark.shape) // 700)
    small = np.ascontiguousarray(cv2.dilate(dark, np.ones((step, step), np.uint8))[::step, ::step])
    thin = cv2.morphologyEx(small, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8))
    marked = (thin > max(0.03, 4 * float(np.median(thin)))).astype(np.uint8)
    shortest = min(small.shape) // 2
    found = cv2.HoughLinesP(marked, 1, np.pi / 360, shortest // 2 + 10, None, shortest, 4)
    return np.zeros((0, 4), int) if found is None else found.reshape(-1, 4) * step


def count_lines(lines: np.ndarray, longer_than: float, height: int) -> int:
    """How many distinct level lines are that long. One printed line may be found several times."""
    rows = np.sort(lines[np.abs(lines[:, 2] - lines[:, 0]) > longer_than][:, [1, 3]].mean(axis=1))
    return int(np.sum(np.diff(rows, prepend=-height) > max(height / 50, 6)))


def erased(dark: Floats, lines: np.ndarray) -> Floats:
    """Lighten roughly level lines, sparing strokes that cross them or are darker."""
    width = dark.shape[1]
    thickness = max(dark.shape) // 200 + 4
    spread = cv2.dilate(dark, np.ones((thickness, 1), np.uint8))
    strength = np.zeros_like(dark)
    for x1, y1, x2, y2 in lines.tolist():
        xs, ys = np.linspace((x1, y1), (x2, y2), 100).astype(int).T
        slope = (y2 - y1) / (x2 - x1)
        ends = (0, round(y1 - x1 * slope)), (width, round(y1 + (width - x1) * slope))
        cv2.line(strength, *ends, (1.3 * float(np.percentile(spread[ys, xs], 60)),), 2 * thickness)
    crossing = cv2.morphologyEx(dark, cv2.MORPH_OPEN, np.ones((thickness + 2, 1), np.uint8))
    return np.where(strength > 0, np.maximum(crossing, np.where(dark > strength, dark, 0)), dark)
