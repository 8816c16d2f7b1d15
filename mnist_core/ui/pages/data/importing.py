"""Bringing in a data set: choosing its files, and correcting what was guessed about them."""

from markupsafe import Markup

from mnist_core.data.assembling import Import
from mnist_core.data.dataset import Dataset
from mnist_core.data.describing import (
    FRAMINGS,
    by_reason,
    some_of,
    sources_in_words,
    warnings_about,
)
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.data.names import as_typed
from mnist_core.text import counted
from mnist_core.ui.html import NOTHING, join, note, notice, row, table, tag
from mnist_core.ui.live.actions import FIELD, call
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.data import actions
from mnist_core.ui.pages.data.browsing import sizes
from mnist_core.ui.parts.controls import button, checkbox, form, labelled, select, text_box, upload
from mnist_core.ui.parts.images import gallery, pixels
from mnist_core.ui.site import Preview

PREVIEWED_IMAGES = 8
MOST_FILES_LISTED = 50


def import_panel(visit: Visit) -> Markup:
    if held := visit.site.previews.get(visit.person):
        return preview(held)
    limit = visit.desk.limits.upload_megabytes
    return tag(
        "div.panel",
        tag("h2", "A data set"),
        tag(
            "p",
            "Pictures, with their classes in folders, in their names or in a table. Or CSV, "
            "NumPy, IDX, Parquet or Teachable Machine files. A zip is fine too.",
        ),
        row(
            upload("Choose files", "data", limit, multiple=True),
            upload("Choose a folder", "data", limit, webkitdirectory=True),
        ),
        note(f"Up to {limit} MB. You see a preview, and can correct it, before anything is kept."),
    )


def preview(held: Preview) -> Markup:
    data = held.result.dataset
    is_unsure = held.scan.labelling.is_ambiguous and held.chosen.labels is None
    return join(
        tag("h2", "Preview"),
        tag("p", sizes(data)),
        is_unsure and notice("It is not clear where the classes come from. Check the guess.", True),
        (notice(warning, problem=True) for warning in warnings_about(held.result)),
        tag("div.columns.fields", guesses(held), naming(held)),
        left_out(held.result),
        first_images(data),
    )


def guesses(held: Preview) -> Markup:
    choices, sources = held.result.choices, sources_in_words(held.scan)
    # Resizing changes nothing in an image that has the right size.
    offered = ("keep" if held.scan.look.is_ready else "resize", "crop", choices.framing)
    framings = {key: words for key, words in FRAMINGS.items() if key in offered}
    labelling = call(actions.choose_import, preview=held.id, labels=FIELD)
    framing = call(actions.choose_import, preview=held.id, framing=FIELD)
    inverting = call(actions.choose_import, preview=held.id, invert=FIELD)
    turning = call(actions.choose_import, preview=held.id, turn=FIELD)
    is_cropped = choices.framing == "crop"
    return tag(
        "div.panel",
        labelled(
            "Classes come from", select("Classes come from", labelling, sources, choices.labels)
        ),
        labelled("Images are", select("Images are", framing, framings, choices.framing)),
        row(
            checkbox("Swap dark and light", inverting, bool(choices.invert), disabled=is_cropped),
            checkbox("Turn upright", turning, bool(choices.turn)),
        ),
        note(
            "Cropping also makes the ink light on dark, as on the canvas."
            if is_cropped
            else "Drawings should be upright, and light on dark as on the canvas."
        ),
    )


def naming(held: Preview) -> Markup:
    data = held.result.dataset
    classes = as_typed(data.classes)
    return tag(
        "div.panel",
        form(
            call(actions.keep_import, preview=held.id, name=FIELD, classes=FIELD),
            text_box("Name", "name", data.name, maxlength=MAX_NAME_LENGTH, key=held.id),
            text_box("Class names, in order", "classes", classes, key=f"{held.id} {classes}"),
            button("Discard", call(actions.discard_import)),
            submit="Keep it",
        ),
    )


def left_out(result: Import) -> Markup:
    if not result.left_out:
        return NOTHING
    lines = (
        tag("li", tag("b", reason), " ", some_of(paths, MOST_FILES_LISTED))
        for reason, paths in by_reason(result.left_out)
    )
    title = tag("summary", f"{counted(len(result.left_out), 'file')} left out")
    return tag("details.left-out", title, tag("ul", lines))


def first_images(data: Dataset) -> Markup:
    rows = []
    for label, name in enumerate(data.classes):
        [places] = (data.train.labels == label).nonzero()
        images = data.train.images[places[:PREVIEWED_IMAGES]]
        rows.append((name, f"{len(places):,}", gallery(map(pixels, images))))
    return table(("Class", "For training", "The first ones"), rows, ".first-images")
