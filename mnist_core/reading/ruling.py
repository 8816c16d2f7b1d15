"""Take the printed lines out of ruled and squared paper."""

import cv2
import numpy as np

from mnist_core.dataset import Floats

STEEPEST = 0.3  # A slope. Beyond it, a line belongs to neither direction.


def without_ruling(dark: Floats) -> Floats:
    lines = find_lines(dark)
    if not len(lines):
        return dark
    across, down = np.abs(lines[:, 2:] - lines[:, :2]).T
    level, upright = lines[down < STEEPEST * across], lines[across < STEEPEST * down]
    ruled = is_ruling(level, dark.shape)
    result = erased(dark, level) if ruled else dark
    upright = upright[:, [1, 0, 3, 2]]
    if len(upright) and (ruled or is_ruling(upright, dark.shape[::-1], fewest=12)):
        long = np.abs(upright[:, 2] - upright[:, 0]) > 0.6 * len(dark)
        result = np.minimum(result, erased(np.ascontiguousarray(dark.T), upright[long]).T)
    return result


def find_lines(dark: Floats) -> np.ndarray:
    """Long, thin, straight lines, as rows of x1, y1, x2, y2."""
    step = -(-max(dark.shape) // 700)
    small = np.ascontiguousarray(cv2.dilate(dark, np.ones((step, step), np.uint8))[::step, ::step])
    thin = cv2.morphologyEx(small, cv2.MORPH_TOPHAT, np.ones((9, 9), np.uint8))
    marked = (thin > max(0.03, 4 * float(np.median(thin)))).astype(np.uint8)
    shortest = min(small.shape) // 2
    found = cv2.HoughLinesP(marked, 1, np.pi / 360, shortest // 2 + 10, None, shortest, 4)
    return np.zeros((0, 4), int) if found is None else found.reshape(-1, 4) * step


def is_ruling(lines: np.ndarray, shape: tuple[int, ...], fewest: int = 4) -> bool:
    """Ruling runs from edge to edge, or has more lines than any digit has bars."""
    height, width = shape
    lengths = np.abs(lines[:, 2] - lines[:, 0])

    def count(longer_than: float) -> int:
        rows = np.sort(lines[lengths > longer_than][:, [1, 3]].mean(axis=1))
        return int(np.sum(np.diff(rows, prepend=-height) > max(height / 50, 6)))

    lone_line_will_do = width > 1.3 * height and fewest == 4
    return count(0.4 * width) >= fewest or count(0.93 * width) >= (
        1 if lone_line_will_do else 4 if fewest > 4 else 2
    )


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
