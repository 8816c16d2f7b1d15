"""Bringing in a data set or a Keras model."""

from markupsafe import Markup

from mnist_core.data.dataset import Dataset
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.ui.html import join, note, row, table, tag
from mnist_core.ui.live.actions import FIELD, call
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.data import actions
from mnist_core.ui.pages.data.browsing import sizes
from mnist_core.ui.parts.actions import draw_with
from mnist_core.ui.parts.controls import (
    button,
    form,
    text_box,
    upload,
)
from mnist_core.ui.parts.images import gallery, pixels

PREVIEWED_IMAGES = 8


def import_panel(visit: Visit) -> Markup:
    if data := visit.site.previews.get(visit.person):
        return preview(data)
    limit = visit.desk.limits.upload_megabytes
    data_panel = tag(
        "div.panel",
        tag("h2", "A data set"),
        tag(
            "p",
            "A folder or zip with a folder of pictures for each class, an .npz file, IDX files, "
            "or a CSV file with a label and 784 pixels in each row.",
        ),
        row(
            upload("Choose files", "data", limit, multiple=True),
            upload("Choose a folder", "data", limit, webkitdirectory=True),
        ),
        note(f"Up to {limit} MB. You see a preview before anything is kept."),
    )
    return tag("div.columns", data_panel, model_panel(visit))


def model_panel(visit: Visit) -> Markup:
    opened = [model for model in visit.desk.models.saved.values() if not model.tuning]
    rows = (
        row(
            tag("b", model.title),
            button("Draw with it", call(draw_with, model=model.id)),
            button("Remove", call(actions.remove_model, model=model.id)),
        )
        for model in opened
    )
    return tag(
        "div.panel",
        tag("h2", "A Keras model"),
        tag(
            "p",
            "Open a .keras file that takes 28×28 images, to draw against it and look inside it.",
        ),
        row(upload("Open a model", "model", visit.desk.limits.upload_megabytes, accept=".keras")),
        rows,
    )


def preview(data: Dataset) -> Markup:
    how = (
        "These look like drawings, so they are cropped and centred as yours are."
        if data.framed
        else "These look like ready-made images, so they are left as they are."
    )
    rows = []
    for label, name in enumerate(data.classes):
        images = data.train.images[data.train.labels == label]
        rows.append((name, f"{len(images):,}", gallery(map(pixels, images[:PREVIEWED_IMAGES]))))
    name_box = text_box("Name", "name", data.name, maxlength=MAX_NAME_LENGTH, key=data.id)
    is_numbered = all(name.isdigit() for name in data.classes)
    classes_box = is_numbered and text_box(
        "Class names, in order", "classes", ", ".join(data.classes), key=f"classes {data.id}"
    )
    keeping = call(
        actions.keep_import, data_id=data.id, name=FIELD, classes=FIELD if is_numbered else ""
    )
    return join(
        tag("h2", "Preview"),
        tag("p", sizes(data), " ", how),
        row(
            form(keeping, name_box, classes_box, submit="Keep it"),
            button("Discard", call(actions.discard_import)),
        ),
        table(("Class", "Training images", "The first ones"), rows),
    )
