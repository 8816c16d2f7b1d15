"""Augmentation: the same images, each moved and bent a little."""

import cv2
import numpy as np

from mnist_core.images.pixels import IMAGE_SHAPE, IMAGE_SIDE, Pixels

WARPED_TOGETHER = 4  # OpenCV warps four channels in the time of one.
MIDDLE = (IMAGE_SIDE - 1) / 2


def augment(
    images: Pixels,
    random: np.random.Generator,
    shift: float,
    rotation: float,
    scale: float,
    stretch: float = 0,
) -> None:
    """Move, turn, zoom and stretch the images in place, each by a random amount up to these."""
    starts = range(0, len(images), WARPED_TOGETHER)
    right, down, turn, zoom, widen, slant = random.uniform(-1, 1, (6, len(starts)))
    cos, sin = np.cos(np.radians(rotation * turn)), np.sin(np.radians(rotation * turn))
    turning = np.transpose([[cos, sin], [-sin, cos]] * (1 + scale * zoom), (2, 0, 1))
    stretching = np.tile(np.eye(2), (len(starts), 1, 1))
    stretching[:, 0] += stretch * np.column_stack([widen, slant])
    linear = turning @ stretching
    offsets = MIDDLE * (1 - linear.sum(axis=2)) + shift * np.column_stack([right, down])
    for start, matrix in zip(starts, np.dstack([linear, offsets]), strict=True):
        group = list(images[start : start + WARPED_TOGETHER])
        cv2.split(cv2.warpAffine(cv2.merge(group), matrix, IMAGE_SHAPE), group)


def disturbed(image: Pixels, right: float, down: float, degrees: float, noise: float) -> Pixels:
    """One image moved, turned clockwise and speckled, the same way every time."""
    matrix = cv2.getRotationMatrix2D((MIDDLE, MIDDLE), -degrees, 1)
    matrix[:, 2] += right, down
    speckles = np.random.default_rng(0).normal(0, 255 * noise, IMAGE_SHAPE)
    return (cv2.warpAffine(image, matrix, IMAGE_SHAPE) + speckles).clip(0, 255).astype(np.uint8)
