"""The Streamlit elements that pages are laid out with."""

import streamlit as st

from mnist_core.reading.canvas import SQUARE, Canvas


def slots(*names: str) -> None:
    """Places that the page's view fills."""
    st.html("".join(f'<div data-slot="{name}"></div>' for name in names))


def keyed_slot(name: str) -> None:
    with st.container(key=name):
        slots(name)


def drawing_pad(canvas: Canvas) -> None:
    """pen.js sends its strokes to the view, so drawing never reruns the script."""
    from streamlit_drawable_canvas import st_canvas  # It can only register in a running server.

    with st.container(key="pad"):
        st_canvas(
            stroke_width=canvas.pen,
            stroke_color="#ffffff",
            width=canvas.width,
            height=canvas.height,
            update_streamlit=False,
            key=f"canvas_{canvas.name}",
        )
        slots("pad")


def stage() -> None:
    with st.container(key="stage"):
        drawing_pad(SQUARE)
        keyed_slot("network")
        slots("bars")
        with st.container(key="result"):
            keyed_slot("answer")
            slots("verdict")
        slots("key", "correction")
