"""The pieces that several pages share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import streamlit as st

from mnist_core.images.pixels import Pixels
from mnist_core.runs import export
from mnist_core.runs.store import Run
from mnist_core.ui.views import live
from mnist_core.ui.views.text import paragraph
from mnist_core.ui.visit import Visit


@cache
def asset(name: str) -> str:
    return (Path(__file__).parent / "assets" / name).read_text(encoding="utf-8")


@cache
def component(name: str, html: str = "") -> Callable[..., Any]:
    return st.components.v2.component(
        name, html=html or None, js=asset(f"{name}.js"), isolate_styles=False
    )


def markup(html: str, key: str) -> str | None:
    """Show HTML with SVG in it, which `st.html` would strip. Returns what was just clicked."""
    show = component("markup", '<div class="markup"></div>')
    picked: str | None = show(data={"html": html}, key=key, on_pick_change=lambda: None).pick
    return picked


def say(text: str, style: str = "note") -> None:
    """Unlike `st.write`, this never reads the text as Markdown."""
    st.html(paragraph(text, style))


def slot(name: str) -> None:
    """A place that `watch` fills."""
    st.html(f'<div data-slot="{name}"></div>')


def watch(visit: Visit, request: live.Request, moments: Sequence[int] = ()) -> None:
    """Fill the page's slots, keep them fresh while anything trains, and offer a replay."""
    view = live.view(visit.desk, request)
    if view.phase != visit.phase:
        st.rerun()
    data = {"request": vars(request), "view": vars(view), "moments": list(moments)}
    component("live", asset("live.html"))(data=data, key="watch", on_changed_change=lambda: None)


def follow_queue(visit: Visit, group: str = "") -> None:
    """Progress while anything trains. It also fills the `group` slot with that group's curves."""
    with st.container(horizontal=True, vertical_alignment="center", key="queue"):
        watch(visit, live.Request(group=group))
        if visit.phase:
            slot("queue")
            st.button("Stop", key="stop_queue", on_click=visit.desk.stop_all)


@dataclass
class Sketch:
    """A canvas's drawing, kept while its page is out of sight."""

    strokes: dict[str, Any] | None = None
    strokes_at_mount: dict[str, Any] | None = None
    ink: Pixels | None = None


def drawing_pad(name: str, width: int, height: int, pen: int) -> Pixels | None:
    """A canvas. Returns its ink, or nothing before the first stroke."""
    from streamlit_drawable_canvas import st_canvas  # It can only register in a running server.

    sketch: Sketch = st.session_state.setdefault(f"sketch_{name}", Sketch())
    if name not in st.session_state:
        sketch.strokes_at_mount = sketch.strokes
    with st.container(key="pad"):
        canvas = st_canvas(
            stroke_width=pen,
            stroke_color="#ffffff",
            width=width,
            height=height,
            initial_drawing=sketch.strokes_at_mount,
            return_image_data=True,
            key=name,
        )
        component("pen")(key="pen")
    if (image := canvas.image_data) is not None:
        sketch.strokes, sketch.ink = canvas.json_data, image[:height, :width, 3].copy()
    return sketch.ink


def clear_button(name: str) -> None:
    """pen.js resets the canvas at once. This forgets a drawing that it was mounted with."""

    def forget() -> None:
        st.session_state[f"sketch_{name}"] = Sketch()

    st.button("Clear", key="clear", on_click=forget)


def pick_model(visit: Visit, label: str = "Model") -> str:
    """A list of every model. The choice carries over to the other pages."""
    names = visit.desk.model_names()
    st.session_state.model = visit.model if visit.model in names else next(reversed(names))
    return st.selectbox(
        label, names, format_func=names.__getitem__, key="model",
        on_change=lambda: visit.choose(st.session_state.model),
    )  # fmt: skip


def presses(label: str) -> int:
    """A button, and how many times it has been pressed."""
    key = f"presses of {label}"
    count: int = st.session_state.get(key, 0) + st.button(label)
    st.session_state[key] = count
    return count


def sections(*titles: str, key: str) -> str:
    """Like tabs, but only the open one is computed, and they wrap on a phone."""
    chosen = st.pills(
        "Section", titles, default=titles[0], required=True, wrap=True, key=key,
        label_visibility="collapsed", persist_state="session",
    )  # fmt: skip
    return chosen or titles[0]


def downloads(visit: Visit, run: Run) -> None:
    desk, record = visit.desk, run.record
    files: list[tuple[str, str, Callable[[], str | bytes]]] = [
        ("Keras model", "digit-model.keras", lambda: desk.keras_file(run.id)),
        ("Python script", "train.py", lambda: export.keras_script(record)),
        ("History as CSV", "history.csv", lambda: export.history_csv(record)),
        (
            "Curves as PNG",
            "curves.png",
            lambda: export.curves_png(record, desk.model_names()[run.id]),
        ),
    ]
    with st.container(horizontal=True):
        for label, name, make in files:
            st.download_button(label, make, name, on_click="ignore", icon=":material/download:")
