"""What a tab has open on Lessons."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class State:
    lesson: str = ""
    """A lesson's key, "report" or "glossary". With none, it is the path."""
    shows_guesses: bool = False
    ticks: dict[str, bool] = field(default_factory=dict)
    """By the id of a part of the report. Lessons and sweeps are ticked to begin with."""
