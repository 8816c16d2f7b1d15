"""My handwriting: the saved drawings, scores on them, and fine-tuning."""

import streamlit as st

from mnist_core.lab.desk import TUNED
from mnist_core.lab.handwriting import Drawing, Tuning
from mnist_core.ui import widgets
from mnist_core.ui.views import images
from mnist_core.ui.views.text import counted, notice, percent, table
from mnist_core.ui.visit import Visit, then_refresh

PAGE_SIZE = 100


def page(visit: Visit) -> None:
    st.title("My handwriting")
    drawings = visit.desk.handwriting.drawings()
    if not drawings:
        st.html(notice(
            "Nothing is saved yet. Draw a digit on the first page, then click the right digit "
            "under the bars. Three or four of each digit are enough to teach a network your hand."
        ))  # fmt: skip
        st.page_link(visit.pages["draw"], label="Go and draw", icon=":material/draw:")
        return
    left, right = st.columns([3, 2], gap="large")
    with left:
        collection(visit, drawings[::-1])
    with right:
        learning(visit)


def collection(visit: Visit, drawings: list[Drawing]) -> None:
    handwriting = visit.desk.handwriting
    st.header(counted(len(drawings), "drawing"))
    widgets.say("Click one to correct it or delete it.", "note quiet")
    if len(drawings) > PAGE_SIZE:
        number = st.number_input("Page", 1, -(-len(drawings) // PAGE_SIZE), width=160)
        drawings = drawings[(number - 1) * PAGE_SIZE :][:PAGE_SIZE]
    chosen = next((d for d in drawings if d.id == st.session_state.get("chosen_drawing")), None)
    buttons = (
        images.pickable(
            images.pixels(d.image, 56, str(d.digit)), d.id, f"Drawing of {d.digit}", d is chosen
        )
        for d in drawings
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        if chosen:
            digit = st.pills(
                "This one is a",
                range(10),
                default=chosen.digit,
                required=True,
                wrap=True,
                key=f"digit_{chosen.file_name}",  # It follows a correction made in another tab.
            )
            if digit is not None and digit != chosen.digit:
                with then_refresh(visit):
                    handwriting.correct(chosen.id, digit)
            if st.button("Delete"):
                with then_refresh(visit):
                    handwriting.delete(chosen.id)
    if picked := widgets.markup(images.gallery(buttons), "drawings"):
        st.session_state.chosen_drawing = picked
        st.rerun()
    st.download_button(
        "Download all",
        handwriting.as_zip,
        "my-handwriting.zip",
        on_click="ignore",
        icon=":material/download:",
    )


def learning(visit: Visit) -> None:
    desk = visit.desk
    st.header("Score and teach a model")
    model = widgets.pick_model(visit)
    accuracy = desk.network(model).accuracy(desk.handwriting.examples())
    seen = " It was tuned on most of them." if model == TUNED else ""
    widgets.say(f"It reads {accuracy:.0%} of your drawings correctly.{seen}", "lead")
    if st.button("Learn my handwriting", type="primary", disabled=model == TUNED):
        with then_refresh(visit), st.spinner("Tuning a copy of the model…"):
            desk.learn_handwriting(model)
    widgets.say("This tunes a copy, which replaces your last tuned copy.", "note quiet")
    if tuning := desk.handwriting.tuning:
        before_and_after(tuning)
        if st.button("Draw against the tuned copy"):
            visit.choose(TUNED)
            st.switch_page(visit.pages["draw"])


def before_and_after(tuning: Tuning) -> None:
    widgets.say(f"{tuning.model_name}, tuned on {counted(tuning.tuned_on, 'drawing')}", "label")
    rows = [("MNIST's test set", *map(percent, tuning.mnist))]
    if tuning.drawings:
        label = f"{counted(tuning.checked_on, 'drawing')} not used for tuning"
        rows.append((label, *(percent(share, 0) for share in tuning.drawings)))
    st.html(table(("Accuracy on", "Before", "After"), rows))
    if not tuning.drawings:
        widgets.say(
            "Save a second drawing of a digit, and it is kept back as a fair check.", "note quiet"
        )
