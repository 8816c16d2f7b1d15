"""What happens at each batch: which images, what learning rate, and what is measured."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import IMAGE_SIDE, Floats, Pixels
from mnist_core.runs.record import Stage
from mnist_core.settings.settings import Settings

WARM_UP_SHARE = 0.15
CHECKS_PER_EPOCH = 4
FEWEST_POINTS = 20
WARPED_TOGETHER = 4  # OpenCV warps four channels in the time of one.


def rate_factors(stage: Stage, first: int, last: int) -> Floats:
    """What the learning rate is multiplied by. The curve is Keras's `CosineDecay` with warm-up."""
    if stage.settings.schedule == "constant":
        return np.ones(last - first, np.float32)
    step = np.arange(first, last) - stage.start
    warm_up, decay = schedule_lengths(stage)
    falling = (1 + np.cos(np.pi * (step - warm_up) / decay)) / 2
    return np.where(step < warm_up, step / max(warm_up, 1), falling).astype(np.float32)


def schedule_lengths(stage: Stage) -> tuple[int, int]:
    warm_up = int((stage.end - stage.start) * WARM_UP_SHARE)
    return warm_up, stage.end - stage.start - warm_up


def early_snapshots(settings: Settings) -> set[int]:
    """Batches 1, 2, 4, 8… of the first epoch, where most of the learning happens."""
    return {2**power for power in range((settings.batches_per_epoch - 1).bit_length())}


def validation_batches(stage: Stage) -> set[int]:
    """Several checks an epoch, unless checking would take longer than training."""
    settings = stage.settings
    affordable = settings.train_size // max(settings.validation_size, 1)
    return evenly_spaced(stage, min(max(affordable, 1), CHECKS_PER_EPOCH))


def point_batches(stage: Stage) -> set[int]:
    per_check = -(-FEWEST_POINTS // (CHECKS_PER_EPOCH * stage.settings.epochs))
    regular = evenly_spaced(stage, CHECKS_PER_EPOCH * per_check)
    return regular | validation_batches(stage) | early_snapshots(stage.settings)


def evenly_spaced(stage: Stage, per_epoch: int) -> set[int]:
    batches = stage.settings.batches_per_epoch
    return {mark * batches // per_epoch for mark in range(stage.end // batches * per_epoch + 1)}


def epoch_examples(settings: Settings, epoch: int) -> Examples:
    """Every training image once, in an order that only the seed and the epoch decide."""
    random = np.random.default_rng([settings.seed, epoch])
    examples = mnist().train[random.permutation(settings.train_size)]
    if settings.augmented:
        augment(examples.images, random, settings.shift, settings.rotation, settings.scale)
    return examples


def epochs_ahead(settings: Settings, epochs: range) -> Iterator[Examples]:
    """Prepare each epoch's images while the one before is training."""
    with ThreadPoolExecutor(1) as helper:
        upcoming = helper.submit(epoch_examples, settings, epochs[0])
        for epoch in epochs[1:]:
            ready, upcoming = upcoming, helper.submit(epoch_examples, settings, epoch)
            yield ready.result()
        yield upcoming.result()


def augment(
    images: Pixels, random: np.random.Generator, shift: float, rotation: float, scale: float
) -> None:
    """Move, turn and zoom the images in place, each by a random amount up to these."""
    starts = range(0, len(images), WARPED_TOGETHER)
    right, down, turn, zoom = random.uniform(-1, 1, (4, len(starts)))
    turn, zoom = np.radians(rotation * turn), 1 + scale * zoom
    cos, sin, middle = zoom * np.cos(turn), zoom * np.sin(turn), (IMAGE_SIDE - 1) / 2
    across = [cos, sin, middle * (1 - cos - sin) + shift * right]
    along = [-sin, cos, middle * (1 - cos + sin) + shift * down]
    matrices = np.ascontiguousarray(np.transpose([across, along], (2, 0, 1)))
    for start, matrix in zip(starts, matrices, strict=True):
        group = list(images[start : start + WARPED_TOGETHER])
        cv2.split(cv2.warpAffine(cv2.merge(group), matrix, (IMAGE_SIDE, IMAGE_SIDE)), group)
