"""What every page has."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import msgspec
from markupsafe import Markup

from mnist_core.errors import DigitLabError
from mnist_core.reading.canvas import Canvas
from mnist_core.ui.live.actions import OUT_OF_DATE
from mnist_core.ui.live.messages import Change
from mnist_core.ui.live.visit import Visit

State = TypeVar("State")


@dataclass(frozen=True)
class Timer:
    """A change that the page makes by itself, such as the next frame of a replay."""

    seconds: float
    change: Change


@dataclass(frozen=True)
class View:
    slots: Mapping[str, Markup]
    timer: Timer | None = None
    follows_class: bool = False
    """Whether it shows other people's work, and so changes when theirs does."""


@dataclass(frozen=True, kw_only=True)
class Page(Generic[State]):
    path: str
    title: str
    state: type[State]
    """A frozen dataclass of what one tab has open, with a default for every field."""
    layout: Callable[[], None]
    """Places the Streamlit elements, and the slots."""
    view: Callable[[Visit, State], View]
    """Fills the slots, whenever anything may have changed."""
    pen_view: Callable[[Visit, State], Mapping[str, Markup]] | None = None
    """Fills just the slots that depend on the drawing, if that is much quicker."""
    canvas: Canvas | None = None
    """The canvas whose drawing the view reads, and the desk keeps."""
    follows_pen: bool = False
    """Whether the drawing is read while the pen moves, or only once it lifts."""
    has_sidebar: bool = False
    lasting: tuple[str, ...] = ()
    """The fields of the state that outlast a reload."""
    in_address: tuple[str, ...] = ()

    def changed(self, state: State, fields: Mapping[str, Any]) -> State:
        values = msgspec.to_builtins(state)
        for name, value in fields.items():
            is_merged = isinstance(values.get(name), dict) and isinstance(value, dict)
            values[name] = values[name] | value if is_merged else value
        try:
            return msgspec.convert(values, self.state, strict=False)
        except msgspec.ValidationError:
            raise DigitLabError(OUT_OF_DATE) from None
