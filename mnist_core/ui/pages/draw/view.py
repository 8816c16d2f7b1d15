"""The first page: draw, train and watch."""

from contextlib import suppress

import streamlit as st
from markupsafe import Markup

from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import Desk
from mnist_core.reading.canvas import SQUARE
from mnist_core.runs.store import Run
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.ui.html import NOTHING, join, note, notice, tag
from mnist_core.ui.live.actions import FIELD, call
from mnist_core.ui.live.page import Page, View
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.draw import actions
from mnist_core.ui.pages.draw.code import sidebar_code
from mnist_core.ui.pages.draw.headline import ending, headline
from mnist_core.ui.pages.draw.opened import opened_panel
from mnist_core.ui.parts import charts, curves, progress
from mnist_core.ui.parts import layout as parts
from mnist_core.ui.parts.controls import button
from mnist_core.ui.parts.header import header
from mnist_core.ui.parts.scene import Scene, StageState
from mnist_core.ui.parts.stage import broken_stage, stage

KEY = "Brighter units and maps fire more. Blue lines push up, orange push down. Click a unit."


def layout() -> None:
    parts.stage()
    with st.container(key="controls"):
        parts.slots("headline", "timeline", "train", "export")
    parts.keyed_slot("curves")
    parts.keyed_slot("code")
    parts.slots("remark")


def pen_view(visit: Visit, state: StageState) -> dict[str, Markup]:
    scene = Scene(visit, state)
    on_click = call(actions.inspect_unit, model=scene.model, x=FIELD, y=FIELD)
    try:
        return stage(scene, scene.network, scene.image, on_click)
    except DigitLabError as problem:
        return broken_stage(str(problem))


def view(visit: Visit, state: StageState) -> View:
    scene = Scene(visit, state)
    previous = previous_run(visit.desk, scene.run)
    if scene.run and scene.replayed_batch is not None:
        drawn, previous = curves.replay_curves(scene.run.record, scene.replayed_batch), None
    else:
        record, earlier = (run.record if run else None for run in (scene.run, previous))
        drawn = curves.run_curves(record, earlier, visit.desk.choices.now.settings.epochs)
    remarked = remark(scene.run, has_previous=previous is not None)
    if (saved := visit.desk.models.saved.get(scene.model)) and not saved.tuning:
        with suppress(DigitLabError):  # The stage says that it is damaged.
            drawn, remarked = opened_panel(scene), NOTHING
    slots = {
        **header(visit, has_picker=True),
        **pen_view(visit, state),
        "key": note(KEY),
        "headline": headline(scene),
        "timeline": progress.timeline(scene),
        "train": button("Train", call(actions.train), ".primary"),
        "export": progress.export_menu(visit.desk, scene.run),
        "curves": drawn,
        "code": sidebar_code(visit.desk, scene.run),
        "remark": remarked,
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
    legend = charts.legend("training", "validation", *(["previous run"] if has_previous else []))
    if not run or run.record.active:
        return legend
    if run.record.status in ("diverged", "failed"):
        return notice(run.record.message, problem=True)
    return join(legend, tag("span", ending(run), " ", diagnose(run.record).sentence))


PAGE = Page(
    path="draw",
    title="Draw",
    state=StageState,
    layout=layout,
    view=view,
    pen_view=pen_view,
    canvas=SQUARE,
    follows_pen=True,
    has_sidebar=True,
)
