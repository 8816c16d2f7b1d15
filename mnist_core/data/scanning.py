"""Each picture is opened once and kept small, so that a changed choice needs no second reading."""

from collections import Counter
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from mnist_core.data.choices import Framing
from mnist_core.data.dataset import Dataset
from mnist_core.data.found import Found, Stack
from mnist_core.data.labelling import Labelling, labelling_of
from mnist_core.data.limits import MAX_NAME_LENGTH, check_images, check_pixels
from mnist_core.data.names import tidy
from mnist_core.errors import DigitLabError
from mnist_core.images.framing import just_resize
from mnist_core.images.looks import Look, look_of, with_margin
from mnist_core.images.pixels import IMAGE_SHAPE, Pixels
from mnist_core.images.symbols import frame

SAMPLE_SIZE = 41
UNNAMED = "my data"


@dataclass
class Scan:
    """All that is known of some files, before anything has been chosen."""

    name: str
    origin: str
    """What messages call the files."""
    paths: list[str]
    """Each image's file."""
    labelling: Labelling
    look: Look
    resized: Pixels
    cropped: Pixels | None
    """Small images lose nothing by being cropped later, from `resized`."""
    classes: tuple[str, ...]
    left_out: dict[str, str]
    saved: Dataset | None

    def framed_as(self, framing: Framing) -> Pixels:
        if framing != "crop":
            return self.resized
        if self.cropped is None:
            self.cropped = framed(self.resized, self.look)
        return self.cropped


def scan(found: Found, name: str, origin: str, may_be_cropped: bool) -> Scan:
    check_images(sum(stack.count for stack in found.stacks), origin)
    look, left_out = look_of(sample_of(found.stacks, origin)), dict(found.left_out)
    is_cropped_now = not found.saved and (
        look.needs_cropping or (may_be_cropped and not look.is_small)
    )
    stacks, resized, cropped = [], [np.empty((0, *IMAGE_SHAPE), np.uint8)], []
    for stack in found.stacks:
        try:
            pictures = stack.open()
        except DigitLabError as problem:
            left_out[stack.path] = str(problem)
            continue
        stacks.append(stack)
        resized.append(shrunk(pictures, look))
        if is_cropped_now:
            cropped.append(framed(pictures, look))
    if not stacks and not found.saved:
        reasons = (f" {path}: {reason}" for path, reason in left_out.items())
        raise DigitLabError(f"{origin} has no images to train on.{next(reasons, ' Add some.')}")
    return Scan(
        tidy(name)[:MAX_NAME_LENGTH] or UNNAMED,
        origin,
        [stack.path for stack in stacks for _ in range(stack.count)],
        labelling_of(stacks),
        look,
        np.concatenate(resized),
        np.concatenate(cropped) if cropped else None,
        found.classes,
        left_out,
        found.saved,
    )


def sample_of(stacks: list[Stack], origin: str) -> list[Pixels]:
    """A sample votes, because all of a set's images must be treated alike."""
    owners = np.repeat(np.arange(len(stacks)), [stack.count for stack in stacks])
    random, sample = np.random.default_rng(0), []
    for owner, count in Counter(random.permutation(owners)[:SAMPLE_SIZE].tolist()).items():
        with suppress(DigitLabError):
            pictures = stacks[owner].open()
            sample.extend(pictures[random.permutation(len(pictures))[:count]])
    check_pixels(sum(each.size for each in sample) / max(len(sample), 1) * len(owners), origin)
    return sample


def framed(pictures: Pixels, look: Look) -> Pixels:
    return np.array([frame(with_margin(picture, look)) for picture in pictures])


def shrunk(pictures: Pixels, look: Look) -> Pixels:
    """Of a set that its makers framed, only a picture that plainly is not theirs is changed."""
    is_ready = pictures.shape[1:] == IMAGE_SHAPE
    images = pictures.copy() if is_ready else np.array([just_resize(each) for each in pictures])
    if look.is_like_mnist:
        is_theirs = is_ready & ((pictures[:, 0, 0] >= 128) == look.has_dark_ink)
        for index in np.flatnonzero(~is_theirs):
            images[index] = ~frame(pictures[index]) if look.has_dark_ink else frame(pictures[index])
    return images
