"""Which images each batch gets. Only the seed and the epoch decide, so a run resumes exactly."""

from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache
from math import ceil

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.dataset import Dataset, Examples
from mnist_core.images.augment import augment
from mnist_core.runs.plan import Plan, training_indices

IMAGES_PER_BLOCK = 16_384
MOST_SHUFFLED_AT_ONCE = 250_000
HELPERS = ThreadPoolExecutor(thread_name_prefix="feed")


class Feed:
    """Hands out an epoch a block at a time, and prepares each block while the last one trains."""

    def __init__(self, plan: Plan, data: Dataset) -> None:
        self.plan, self.images = plan, data.train.images
        self.indices = training_indices(plan.settings, data)
        self.labels = spoiled_labels(plan, data, self.indices)
        self.block_batches = ceil(IMAGES_PER_BLOCK / plan.settings.batch_size)
        self._blocks: dict[int, Future[Examples]] = {}

    def block_end(self, batch: int) -> int:
        """The first batch that is not in the same block as this one."""
        epoch, within = divmod(batch, self.plan.batches_per_epoch)
        end = (within // self.block_batches + 1) * self.block_batches
        return epoch * self.plan.batches_per_epoch + min(end, self.plan.batches_per_epoch)

    def batches(self, first: int, last: int) -> Examples:
        """The examples of batches that are all in one block."""
        start = first - first % self.plan.batches_per_epoch % self.block_batches
        self._blocks = {
            each: self._blocks.get(each) or HELPERS.submit(self._block, each)
            for each in (start, self.block_end(first))
            if each < self.plan.end
        }
        size = self.plan.settings.batch_size
        return self._blocks[start].result()[(first - start) * size : (last - start) * size]

    def _block(self, start: int) -> Examples:
        settings = self.plan.settings
        epoch, within = divmod(start, self.plan.batches_per_epoch)
        first = within * settings.batch_size
        last = min(first + self.block_batches * settings.batch_size, self.plan.epoch_size)
        chosen = self.indices[order(self.plan, epoch, first, last)]
        images = self.images[chosen]
        if settings.augmented:
            random = np.random.default_rng([settings.seed, epoch, within + 1])
            amounts = settings.shift, settings.rotation, settings.scale, settings.stretch
            augment(images, random, *amounts)
        return Examples(images, self.labels[chosen])


def order(plan: Plan, epoch: int, first: int, last: int) -> NDArray[np.intp]:
    """Which training image is at each of these places of an epoch.

    Thousands of copies are too many to shuffle together, so they go in rounds of whole copies.
    """
    size = MOST_SHUFFLED_AT_ONCE // plan.train_size * plan.train_size
    rounds = [
        shuffled(min(size, plan.epoch_size - number * size), plan.settings.seed, epoch, number)
        for number in range(first // size, ceil(last / size))
    ]
    return np.concatenate(rounds)[first % size :][: last - first] % plan.train_size


@lru_cache(maxsize=8)
def shuffled(count: int, seed: int, epoch: int, round_number: int) -> NDArray[np.intp]:
    return np.random.default_rng([seed, epoch, 0, round_number]).permutation(count)


def spoiled_labels(plan: Plan, data: Dataset, indices: NDArray[np.intp]) -> NDArray[np.uint8]:
    """The data's labels, with the chosen fraction of the training ones made random."""
    random, labels = np.random.default_rng(plan.settings.seed).spawn(1)[0], data.train.labels.copy()
    spoiled = random.permutation(indices)[: round(plan.settings.wrong_labels * len(indices))]
    labels[spoiled] = random.integers(len(data.classes), size=len(spoiled))
    return labels
