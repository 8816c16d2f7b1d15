"""What a tab has open on Compare."""

from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class State:
    tab: Literal["runs", "sweep"] = "runs"
    measure: Literal["accuracy", "loss"] = "accuracy"
    ticks: dict[str, bool] = field(default_factory=dict)
    """By run. The latest few are ticked to begin with."""
    open_run: str = ""
    shows_all: bool = False
    setting: str = "dropout"
    values: dict[str, str] = field(default_factory=dict)
    """What was typed for each setting."""
    seeds: int = 1
    sweep: str = ""
    asked: str = ""
