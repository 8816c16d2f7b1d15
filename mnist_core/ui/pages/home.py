"""The first page: draw, train and watch."""

import base64

import streamlit as st

from mnist_core.errors import DigitLabError
from mnist_core.reading.reader import one_digit
from mnist_core.ui import widgets
from mnist_core.ui.sidebar import settings_sidebar, train_buttons
from mnist_core.ui.views.live import Request
from mnist_core.ui.visit import Visit
from mnist_core.ui.widgets import slot

CANVAS_SIDE, PEN = 280, 14


def page(visit: Visit) -> None:
    settings_sidebar(visit)
    with st.container(key="home"):
        train_buttons(visit, "page")
        with st.container(horizontal=True, vertical_alignment="center", wrap=False, key="who"):
            model_switch(visit)
            slot("model")
        drawing_and_answer(visit)
        with st.container(key="curves"):
            slot("curves")
        slot("diagnosis")
    run = visit.desk.store.get(visit.own_model)
    if run and run.record.snapshots and not run.record.active:
        widgets.downloads(visit, run)


def model_switch(visit: Visit) -> None:
    def flip() -> None:
        visit.uses_own = st.session_state.uses_own

    st.session_state.uses_own = visit.uses_own
    st.toggle("Use my network", key="uses_own", on_change=flip, disabled=not visit.own_model)


@st.fragment
def drawing_and_answer(visit: Visit) -> None:
    """A stroke reruns only this part."""
    with st.container(horizontal=True, gap="medium", key="bench"):
        with st.container(width=CANVAS_SIDE, key="drawing"):
            ink = widgets.drawing_pad("digit", CANVAS_SIDE, CANVAS_SIDE, PEN)
            with st.container(
                horizontal=True, vertical_alignment="center", horizontal_alignment="distribute"
            ):
                widgets.clear_button("digit")
                unframed = st.toggle(
                    "Just resize", key="unframed", persist_state="session",
                    help="Shrink the whole canvas to 28×28, with no cropping or centring.",
                )  # fmt: skip
        visit.drawing = [] if ink is None else one_digit(ink, framed=not unframed)
        with st.container(width=170, key="reading"):
            with st.container(key="answer"):
                slot("answer")
            slot("verdict")
            slot("seen")
        with st.container(key="chances"):
            slot("bars")
            slot("remark")
            digit = teach_buttons(enabled=bool(visit.drawing))
            if digit is not None and ink is not None and visit.drawing:
                try:
                    visit.desk.handwriting.add(one_digit(ink)[0].image, digit)
                    st.toast(f"Saved to My handwriting as {digit}.")
                except DigitLabError as problem:
                    st.toast(str(problem), duration="long")

    run = visit.desk.store.get(visit.own_model)
    image = base64.b64encode(visit.drawing[0].image.tobytes()).decode() if visit.drawing else ""
    moments = run.record.snapshots if run and not run.record.active else ()
    with st.container(horizontal=True, vertical_alignment="center", key="progress"):
        slot("status")
        widgets.watch(visit, Request(visit.model, visit.own_model, image), moments)


def teach_buttons(enabled: bool) -> int | None:
    """The digit that was just clicked. One widget that springs back is cheaper than ten buttons."""
    clicked: int | None = st.session_state.get("right_digit")
    st.session_state.right_digit = None
    with st.container(key="teach"):
        st.pills("Wrong? Save it as", range(10), key="right_digit", disabled=not enabled)
    return clicked
