"""What every page has."""

from collections.abc import Callable
from dataclasses import dataclass

from mnist_core.reading.canvas import Canvas
from mnist_core.ui.visit import View, Visit


@dataclass(frozen=True, kw_only=True)
class Page:
    path: str
    title: str
    layout: Callable[[], None]
    """Places the Streamlit elements, and the slots."""
    view: Callable[[Visit], View]
    """Fills the slots. The browser asks again whenever anything may have changed."""
    has_sidebar: bool = False
    canvas: Canvas | None = None
    """The canvas whose drawing the desk keeps."""
    in_address: tuple[str, ...] = ()
    """The parts of the tab's state that show in its address."""
