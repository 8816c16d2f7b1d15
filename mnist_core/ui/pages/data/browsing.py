"""A data set's images, a class at a time."""

from collections.abc import Sequence
from math import ceil

import numpy as np
from markupsafe import Markup

from mnist_core.classroom.collecting import may_change
from mnist_core.data.dataset import Dataset
from mnist_core.data.summary import FEWEST_TO_TRUST
from mnist_core.images.pixels import Pixels
from mnist_core.lab.collection import Collection, Drawing
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.text import counted
from mnist_core.ui.html import NOTHING, join, note, notice, row, tag
from mnist_core.ui.live.actions import FIELD, as_json, call, change
from mnist_core.ui.live.visit import Visit, within
from mnist_core.ui.pages.data import actions
from mnist_core.ui.pages.data.state import State
from mnist_core.ui.parts.controls import (
    button,
    chip,
    labelled,
    select,
)
from mnist_core.ui.parts.images import gallery, pixels

PAGE_SIZE = 48
ABOUT = {
    "mnist": "MNIST is by Y. LeCun, C. Cortes and C. Burges (CC BY-SA 3.0).",
    "many-hands": "This is MNIST, with some images replaced by digits from a model of the pen "
    "styles "
    "that E. Alpaydin and F. Alimoglu collected (UCI, CC BY 4.0).",
}


def dataset(state: State, data: Dataset) -> Markup:
    label = within(state.label, 0, len(data.classes) - 1)
    indices = np.flatnonzero(data.train.labels == label).tolist()
    page, pager = paged(state, len(indices))
    picked = next((index for index in indices[page] if str(index) == state.picked), None)
    images = (
        thumbnail(
            data.train.images[i], str(i), i == picked, f"Image {i}, of class {data.classes[label]}"
        )
        for i in indices[page]
    )
    return join(
        note(sizes(data), " ", ABOUT.get(data.name, "")),
        class_chips(
            data.classes,
            np.bincount(data.train.labels, minlength=len(data.classes)).tolist(),
            label,
        ),
        gallery(images),
        row(pager, note("Click an image to see it as numbers.")),
        picked is not None and pixel_values(data.train.images[picked]),
    )


def sizes(data: Dataset) -> str:
    doubt = " That is too few to trust a score." if len(data.test) < FEWEST_TO_TRUST else ""
    return (
        f"{counted(len(data.classes), 'class')}, with {counted(len(data.train), 'image')} for "
        f"training and validation, and {len(data.test):,} for the test.{doubt}"
    )


def collection(visit: Visit, state: State, source: Collection, label: int) -> Markup:
    shown = [drawing for drawing in reversed(source.drawings()) if drawing.label == label]
    is_shared = source.name == CLASS_DATA
    shown.sort(key=lambda drawing: is_shared and drawing.author != visit.person)
    page, pager = paged(state, len(shown))
    picked = next((each for each in shown if each.id == state.picked), None)
    images = (
        thumbnail(
            each.image,
            each.id,
            each is picked,
            f"Drawing of {source.classes[label]}",
            "yours" if is_shared and each.author == visit.person else "",
        )
        for each in shown[page]
    )
    advice = (
        "Click a drawing to correct it or delete it."
        if shown
        else f"{'One or two' if is_shared else 'About five'} of each are enough to start."
    )
    return join(
        class_chips(source.classes, source.counts(), label),
        bool(source.damaged)
        and notice(
            f"{counted(len(source.damaged), 'drawing')} could not be read: "
            f"{', '.join(path.name for path in source.damaged[:5])}.",
            True,
        ),
        gallery(images),
        row(drawing_controls(visit, source, picked) if picked else note(advice), pager),
    )


def drawing_controls(visit: Visit, source: Collection, drawing: Drawing) -> Markup:
    if not may_change(visit.person, drawing):
        return note("Someone else drew this one.")
    correcting = call(actions.correct_drawing, data=source.name, drawing=drawing.id, label=FIELD)
    classes = select("This one is", correcting, dict(enumerate(source.classes)), drawing.label)
    word = "Withdraw it" if drawing.author == visit.person else "Delete it"
    deleting = call(actions.delete_drawing, data=source.name, drawing=drawing.id)
    return join(labelled("This one is", classes), button(word, deleting, data_key="delete"))


def class_chips(classes: Sequence[str], counts: Sequence[int], chosen: int) -> Markup:
    chips = (
        chip(
            join(name, " ", tag("small", f"({count:,})")),
            change(State, label=label, page=1),
            label == chosen,
        )
        for label, (name, count) in enumerate(zip(classes, counts, strict=True))
    )
    return tag("div.row.classes", chips, role="group", aria_label="Classes")


def thumbnail(image: Pixels, key: str, chosen: bool, name: str, caption: str = "") -> Markup:
    picking = change(State, picked="" if chosen else key)
    return tag(
        "button.thumbnail",
        pixels(image, caption),
        aria_label=name,
        aria_pressed=str(chosen).lower(),
        data_do=as_json(picking),
        data_key=key,
    )


def paged(state: State, count: int) -> tuple[slice, Markup]:
    pages = max(ceil(count / PAGE_SIZE), 1)
    number = within(state.page, 1, pages)
    pager = join(
        button("Previous", change(State, page=number - 1), disabled=number == 1, data_repeats=True),
        button("Next", change(State, page=number + 1), disabled=number == pages, data_repeats=True),
        note(f"Page {number} of {pages}."),
    )
    return slice((number - 1) * PAGE_SIZE, number * PAGE_SIZE), pager if pages > 1 else NOTHING


def pixel_values(image: Pixels) -> Markup:
    cells = (
        tag(
            "span",
            value,
            style=f"background:rgb{(value,) * 3};color:{'#000' if value > 117 else '#fff'}",
        )
        for value in image.ravel().tolist()
    )
    how = note(
        "28 rows of 28 numbers, from 0 for paper to 255 for ink. A network gets each divided by "
        "255."
    )
    return join(how, tag("div.wide", tag("div.values", cells)))
