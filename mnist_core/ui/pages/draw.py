"""The first page: draw, train and watch."""

import streamlit as st
from markupsafe import Markup

from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import Desk
from mnist_core.reading.canvas import SQUARE
from mnist_core.runs.store import Run
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.ui import widgets
from mnist_core.ui.actions import runs
from mnist_core.ui.pages.page import Page
from mnist_core.ui.views import charts, curves, progress
from mnist_core.ui.views.code import sidebar_code
from mnist_core.ui.views.html import button, does, join, note, notice, tag
from mnist_core.ui.views.scene import Scene
from mnist_core.ui.views.stage import broken_stage, model_picker, stage
from mnist_core.ui.visit import View, Visit, call

KEY = "Brighter units and maps fire more. Blue lines push up, orange push down. Click a unit."


def layout() -> None:
    widgets.slots("model")
    widgets.stage()
    with st.container(key="controls"):
        widgets.slots("headline", "timeline", "train", "export")
    widgets.keyed_slot("curves")
    widgets.keyed_slot("code")
    widgets.slots("remark")


def view(visit: Visit) -> View:
    scene = Scene(visit)
    try:
        slots = stage(scene, scene.network, scene.image)
    except DigitLabError as problem:
        slots = broken_stage(str(problem))
    if visit.pen_is_down and not (scene.run and scene.run.record.active):
        return View(slots, progress.next_frame(scene))
    previous = previous_run(visit.desk, scene.run)
    if scene.run and scene.replayed_batch is not None:
        drawn, previous = curves.replay_curves(scene.run.record, scene.replayed_batch), None
    else:
        record, earlier = (run.record if run else None for run in (scene.run, previous))
        drawn = curves.run_curves(record, earlier, visit.desk.choices.now.settings.epochs)
    slots |= {
        "model": model_picker(visit),
        "key": note(KEY),
        "headline": progress.headline(scene),
        "timeline": progress.timeline(scene),
        "train": button("Train", ".primary", **does(call(runs.train))),
        "export": progress.export_menu(scene.run),
        "curves": drawn,
        "code": sidebar_code(visit.desk, is_labelled=scene.run is None),
        "remark": remark(scene.run, has_previous=previous is not None),
    }
    return View(slots, progress.next_frame(scene))


def previous_run(desk: Desk, run: Run | None) -> Run | None:
    """The latest run before this one that was checked on the same data."""
    earlier = (
        other
        for other in reversed(desk.store.runs())
        if run and other.number < run.number and other.id != run.parent
        if other.record.data.id == run.record.data.id and other.record.validation_bits
    )
    return next(earlier, None)


def remark(run: Run | None, has_previous: bool) -> Markup:
    legend = charts.legend("training", "validation", *["previous run"] * has_previous)
    if not run or run.record.active:
        return legend
    if run.record.status in ("diverged", "failed"):
        return notice(run.record.message, problem=True)
    return join(legend, tag("span", progress.ending(run), " ", diagnose(run.record).sentence))


PAGE = Page(path="draw", title="Draw", layout=layout, view=view, has_sidebar=True, canvas=SQUARE)
