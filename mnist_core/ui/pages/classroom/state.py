"""What a tab has open on the Class page."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class State:
    tab: Literal["join", "students", "collection"] = "join"
    link: str = ""
    basis: str = "mnist"
    open_student: str = ""
    shows_code: bool = False
    is_leaving: bool = False
    asked: str = ""
