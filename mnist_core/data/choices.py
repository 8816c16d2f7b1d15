"""What a person can decide about an import. The page, the command and the API all take these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, get_args

from mnist_core.errors import DigitLabError

Framing = Literal["keep", "crop", "resize"]


@dataclass(frozen=True)
class ImportChoices:
    """Whatever is None is guessed."""

    labels: str | None = None
    """Where the classes come from, such as "folder", "folder-2", "name" or "labels"."""
    classes: Sequence[str] | None = None
    """A name for each class that was found, in order. Two with one name are joined."""
    framing: Framing | None = None
    invert: bool | None = None
    """Swap dark and light. Cropping makes the ink light in any case."""
    turn: bool | None = None
    """Swap rows and columns, for images that are stored on their side."""

    def __post_init__(self) -> None:
        if self.framing not in (None, *get_args(Framing)):
            raise DigitLabError(f"framing must be keep, crop or resize, but got {self.framing!r}.")
        for name, value in (("invert", self.invert), ("turn", self.turn)):
            if not isinstance(value, bool | None):
                raise DigitLabError(f"{name} must be True or False, but got {value!r}.")
