"""Data: browse any set, collect your own, import one, and score a model on it."""

from urllib.parse import urlencode

import streamlit as st
from markupsafe import Markup

from mnist_core.data.names import as_typed
from mnist_core.errors import DigitLabError
from mnist_core.lab.collection import Collection
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.reading.canvas import SQUARE
from mnist_core.ui.html import NOTHING, join, note, notice, row, tag
from mnist_core.ui.live.actions import FIELD, as_json, call, change
from mnist_core.ui.live.page import Page, View
from mnist_core.ui.live.visit import Visit, within
from mnist_core.ui.pages.data import actions, browsing, importing, scores
from mnist_core.ui.pages.data.state import State
from mnist_core.ui.parts import layout as parts
from mnist_core.ui.parts.actions import train_on
from mnist_core.ui.parts.controls import (
    button,
    confirmation,
    download,
    form,
    select,
    tabs,
    text_box,
)
from mnist_core.ui.parts.header import header
from mnist_core.ui.parts.stage import pad_tools

TABS = {"browse": "Your data sets", "new": "Draw your own symbols", "import": "Import"}


def layout() -> None:
    parts.slots("heading", "about")
    with st.container(key="collecting"):
        parts.slots("prompt")
        parts.drawing_pad(SQUARE)
    parts.slots("body", "score")


def view(visit: Visit, state: State) -> View:
    slots = {
        **dict.fromkeys(("about", "prompt", "body", "score"), NOTHING),
        **header(visit, has_picker=True),
        "heading": row(tag("h1", "Data"), tabs("tab", TABS, state.tab)),
        "pad": pad_tools("Draw here. It saves by itself."),
    }
    if state.tab == "new":
        return View(slots | {"about": new_symbols()})
    if state.tab == "import":
        return View(slots | {"about": importing.import_panel(visit)})
    datasets = visit.desk.datasets
    wanted = state.data, visit.desk.choices.now.settings.data, "mnist"
    name = next(each for each in wanted if each in datasets.names())
    slots["about"] = about(visit, state, name)
    if collection := datasets.collection(name):
        label = within(state.label, 0, len(collection.classes) - 1)
        slots["prompt"] = prompt(collection, label)
        slots["body"] = browsing.collection(visit, state, collection, label)
        slots["score"] = scores.on_drawings(visit, collection)
        return View(slots, follows_class=name == CLASS_DATA)
    try:
        data = datasets.load(name)
    except DigitLabError as problem:
        return View(slots | {"body": notice(str(problem), problem=True)})
    body, score = browsing.dataset(state, data), scores.on_test(visit, state, data)
    return View(slots | {"body": body, "score": score})


def about(visit: Visit, state: State, name: str) -> Markup:
    datasets = visit.desk.datasets
    deleting = datasets.is_deletable(name) and confirmation(
        "Delete",
        f"Delete {name} for good? Its runs still answer, but cannot train more.",
        call(actions.delete_data, data=name),
        state.asked,
    )
    collection, names = datasets.collection(name), {each: each for each in datasets.names()}
    has_images = not collection or any(collection.counts())
    is_own = datasets.is_deletable(name)
    controls = row(
        select("Data set", change(State, data=FIELD, label=0, page=1), names, name),
        button("Train", call(train_on, data=name), ".primary"),
        has_images and download("Download", f"data?{urlencode({'name': name})}"),
        is_own and button("Rename classes", change(State, renaming=name)),
        deleting,
    )
    is_renaming = is_own and state.renaming == name
    return join(controls, is_renaming and renaming(name, datasets.classes_of(name)))


def renaming(name: str, classes: tuple[str, ...]) -> Markup:
    typed = as_typed(classes)
    box = text_box("Class names, in order", "classes", typed, key=f"{name} {typed}")
    return tag(
        "div.panel.fields",
        form(
            call(actions.rename_classes, data=name, classes=FIELD),
            box,
            button("Cancel", change(State, renaming="")),
            submit="Rename",
        ),
        note("Runs that you trained before keep the old names."),
    )


def prompt(collection: Collection, label: int) -> Markup:
    saving = call(actions.collect, data=collection.name, label=label, strokes=FIELD)
    words = "Draw ", tag("b", collection.classes[label])
    return join(
        tag("p.lead.needs-pad", words, data_collects=True, data_do=as_json(saving)),
        collection.name == CLASS_DATA
        and note("The class sees what you draw here, but not your name."),
    )


def new_symbols() -> Markup:
    names = text_box(
        "Name two or more symbols", "names", placeholder="star, heart, moon", maxlength=3000
    )
    return tag(
        "div.panel",
        tag("p.lead", "Teach a network anything that you can draw: shapes, letters, or faces."),
        form(call(actions.create_symbols, names=FIELD), names, submit="Start drawing"),
        note("Next you draw about five of each, and press Train."),
    )


PAGE = Page(
    path="data",
    title="Data",
    state=State,
    layout=layout,
    view=view,
    lasting=("tab", "data", "label"),
)
