"""Data: browse any set, collect your own, import one, and score a model on it."""

import json
from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from mnist_core.errors import DigitLabError
from mnist_core.lab.collection import Collection
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.reading.canvas import SQUARE
from mnist_core.ui import widgets
from mnist_core.ui.actions import drawings, runs
from mnist_core.ui.pages.page import Page
from mnist_core.ui.views import browsing, importing, scores
from mnist_core.ui.views.html import (
    NOTHING,
    button,
    confirmation,
    does,
    download,
    form,
    join,
    note,
    notice,
    row,
    select,
    tabs,
    tag,
    text_box,
)
from mnist_core.ui.views.stage import model_picker, pad_tools
from mnist_core.ui.visit import Then, View, Visit, call

TABS = {"browse": "Your data sets", "new": "Draw your own symbols", "import": "Import"}
PAUSE_BEFORE_SAVING = 1_100  # Milliseconds: long enough to begin a symbol's next stroke.


def layout() -> None:
    widgets.slots("model", "heading", "about")
    with st.container(key="collecting"):
        widgets.slots("prompt")
        widgets.drawing_pad(SQUARE)
    widgets.slots("body", "score")


def view(visit: Visit) -> View:
    if visit.pen_is_down:
        return View({})
    tab = visit.one_of("tab", TABS)
    slots = dict.fromkeys(("about", "prompt", "body", "score"), NOTHING) | {
        "model": model_picker(visit),
        "heading": row(tag("h1", "Data"), tabs("tab", TABS, tab)),
        "pad": pad_tools("Draw here. It saves by itself."),
    }
    if tab != "browse":
        return View(
            slots | {"about": new_symbols() if tab == "new" else importing.import_panel(visit)}
        )
    names = {name: name for name in visit.desk.datasets.names()}
    name = visit.text("set") if visit.text("set") in names else visit.desk.choices.now.settings.data
    name = name if name in names else "mnist"
    slots["about"] = about(visit, names, name)
    if not (collection := visit.desk.datasets.collection(name)):
        try:
            data = visit.desk.datasets.load(name)
        except DigitLabError as problem:
            return View(slots | {"body": notice(str(problem), problem=True)})
        return View(
            slots | {"body": browsing.dataset(visit, data), "score": scores.on_test(visit, data)}
        )
    label = visit.number("label", 0, len(collection.classes) - 1)
    slots |= {
        "prompt": prompt(collection, label),
        "body": browsing.collection(visit, collection, label),
        "score": scores.on_drawings(visit, collection),
    }
    saving = call(drawings.collect, data=name, label=label, strokes=json.dumps(visit.strokes))
    return View(slots, Then(PAUSE_BEFORE_SAVING, call=saving) if visit.strokes else None)


def about(visit: Visit, names: dict[str, str], name: str) -> Markup:
    deleting = visit.desk.datasets.is_deletable(name) and confirmation(
        visit,
        "Delete",
        f"Delete {name} for good? Its runs are kept.",
        call(drawings.delete_data, data=name),
    )
    collection = visit.desk.datasets.collection(name)
    is_ready = not collection or collection.is_trainable
    has_images = not collection or any(collection.counts())
    return row(
        select("Data set", names, name, name="set"),
        button("Train", ".primary", disabled=not is_ready, **does(call(runs.train_on, data=name))),
        download("Download", f"data?{urlencode({'name': name})}") if has_images else None,
        deleting,
    )


def prompt(collection: Collection, label: int) -> Markup:
    aside = "The class sees what you draw here, but not your name." * (
        collection.name == CLASS_DATA
    )
    return join(
        tag("p.lead.needs-pad", "Draw ", tag("b", collection.classes[label])), aside and note(aside)
    )


def new_symbols() -> Markup:
    names = text_box(
        "Name two or more symbols", "names", placeholder="star, heart, moon", maxlength=3000
    )
    return tag(
        "div.panel",
        tag("p.lead", "Teach a network anything that you can draw: shapes, letters, or faces."),
        form(call(drawings.create_symbols), names, submit="Start drawing"),
        note("Next you draw about five of each, and press Train."),
    )


PAGE = Page(path="data", title="Data", layout=layout, view=view)
