"""What a tab has open on Look inside."""

from dataclasses import dataclass, field
from typing import Literal

from mnist_core.ui.parts.diagram import Unit
from mnist_core.ui.parts.scene import StageState


@dataclass(frozen=True)
class Steps:
    """They belong to one image, and their count also to one network."""

    image: str = ""
    right_answer: int = 0
    network: str = ""
    taken: int = 0


@dataclass(frozen=True)
class State(StageState):
    tab: Literal["unit", "step", "convolution", "mistakes", "preparing"] = "unit"
    right: int = 0
    down: int = 0
    turn: int = 0
    noise: int = 0
    shows_what_mattered: bool = False
    layer: int = 0
    unit: int = 1
    """Counted from 1, as it is shown."""
    switched_off: dict[str, frozenset[Unit]] = field(default_factory=dict)
    """By model."""
    steps: Steps = field(default_factory=Steps)
    window_place: int | None = None
    is_sliding: bool = False
    cell: tuple[int, int] | None = None
    """Of the confusion matrix: a true class and an answer."""
