"""Every layout comes down to this: a list of images, with whatever may say what they show."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from mnist_core.data.dataset import Dataset
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Pixels

GIVEN = "labels"
"""The source of labels that a table or an array gives outright."""


class NotData(DigitLabError):
    """A file that is left out, unless there is nothing else."""


@dataclass(frozen=True, slots=True)
class Stack:
    """Images of one size from one file. A picture is a stack of one."""

    path: str
    open: Callable[[], Pixels]
    """Grey pixels by image, row and column. On demand, as photos would not all fit in memory."""
    count: int = 1
    labels: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """One for each image, by their source."""
    part: str = ""
    """What the file says that these are for: "train", "validation" or "test"."""


@dataclass
class Found:
    stacks: list[Stack] = field(default_factory=list)
    classes: tuple[str, ...] = ()
    """Given only when a file lists its classes, in an order of its own."""
    left_out: dict[str, str] = field(default_factory=dict)
    """The reason, by file."""
    saved: Dataset | None = None
    """If Digit Lab saved it, the set that it is until a choice is changed."""
