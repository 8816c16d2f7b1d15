"""What a tab has open on Data."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class State:
    tab: Literal["browse", "new", "import"] = "browse"
    data: str = ""
    """With none, it is the one in the sidebar."""
    label: int = 0
    page: int = 1
    picked: str = ""
    """An image's index, or a drawing's id."""
    scored: tuple[str, str] | None = None
    """The model and the data whose score was asked for."""
    renaming: str = ""
    """The data set whose classes are being renamed."""
    asked: str = ""
