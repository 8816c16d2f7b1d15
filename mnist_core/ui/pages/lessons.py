"""Lessons, and the glossary."""

from functools import lru_cache
from html import escape

import numpy as np
import streamlit as st

from mnist_core.lab.desk import Desk
from mnist_core.teaching.glossary import GLOSSARY
from mnist_core.teaching.lessons import LESSONS, Finding, Outcome
from mnist_core.ui import widgets
from mnist_core.ui.views import charts, images
from mnist_core.ui.views.text import notice
from mnist_core.ui.visit import Visit, then_refresh
from mnist_core.ui.widgets import say


def page(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title("Lessons")
        section = widgets.sections("Experiments", "Glossary", key="learning")
    if section == "Glossary":
        entries = (f"<p><b>{term}.</b> {escape(meaning)}</p>" for term, meaning in GLOSSARY.items())
        st.html(f'<div class="glossary">{"".join(entries)}</div>')
        return
    left, right = st.columns([1, 4], gap="medium")
    key = left.radio(
        "Lesson", LESSONS, format_func=lambda key: LESSONS[key].title, key="lesson",
        label_visibility="collapsed", persist_state="session",
    )  # fmt: skip
    with right:
        experiment(visit, key)


def experiment(visit: Visit, key: str) -> None:
    lesson, desk = LESSONS[key], visit.desk
    runs = desk.latest_group(f"lesson {key}")
    busy = any(run.record.active for run in runs)
    st.header(lesson.question)
    with st.container(horizontal=True, vertical_alignment="center", key="method"):
        say(lesson.method)
        if st.button("Run the experiment", type="primary", disabled=busy):
            with then_refresh(visit):
                desk.train_group(f"lesson {key}", lesson.settings(visit.settings.seed))
    widgets.follow_queue(visit, f"lesson {key}")
    if len(runs) != len(lesson.runs):
        say("Make a guess first. Then run it, which takes a few seconds.", "note quiet")
        return
    if all(run.record.status == "finished" for run in runs):
        show_finding(
            finding(
                desk, key, tuple(run.id for run in runs), tuple(run.record.batches for run in runs)
            )
        )
    elif not busy:
        st.html(notice("This experiment did not finish. Run it again."))
    widgets.slot("group")


@lru_cache(maxsize=64)
def finding(desk: Desk, key: str, run_ids: tuple[str, ...], batches: tuple[int, ...]) -> Finding:
    pairs = zip(run_ids, batches, strict=True)
    return LESSONS[key].explain(
        *(
            Outcome(desk.run(i).record, desk.network(i, 0), desk.network(i, batch))
            for i, batch in pairs
        )
    )


def show_finding(found: Finding) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        say(found.figures, "lead")
        say(
            found.reason
            if found.as_expected
            else f"That is not the usual result, so try another seed. Usually: {found.reason}"
        )
    with right:
        say("Accuracy", "label")
        st.html(charts.meters(found.accuracies))
    with left:
        strips = (
            images.pixels(np.hstack(list(examples.images[:5])), 170, title)
            for title, examples in (found.samples or {}).items()
        )
        st.html(images.gallery(strips))
