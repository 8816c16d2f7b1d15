"""Collecting drawings, and looking after data sets."""

from dataclasses import replace

from mnist_core.classroom import collecting
from mnist_core.data.assembling import assemble
from mnist_core.data.choices import Framing, ImportChoices
from mnist_core.errors import DigitLabError
from mnist_core.lab.choices import Strokes
from mnist_core.lab.collection import as_drawings, class_names
from mnist_core.lab.tuning import start_tuning
from mnist_core.ui.live.actions import Reply, action, call, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.data.state import State
from mnist_core.ui.site import Preview


@action
def collect(visit: Visit, data: str, label: int, strokes: Strokes) -> Reply:
    collection = collecting.collection_named(visit.desk, data)
    collecting.add_drawing(collection, visit.person, strokes, label)
    following = collecting.class_to_draw_next(collection, visit.person, label)
    return Reply(change=None if following == label else change(State, label=following))


@action
def correct_drawing(visit: Visit, data: str, drawing: str, label: int) -> None:
    collecting.changeable(visit.desk, visit.person, data, drawing).correct(drawing, label)


@action
def delete_drawing(visit: Visit, data: str, drawing: str) -> Reply:
    classroom = visit.site.classroom if visit.site.is_class else None
    can_undo = collecting.delete_drawing(visit.desk, classroom, visit.person, data, drawing)
    offer = ("Undo", call(restore_drawing, data=data, drawing=drawing)) if can_undo else None
    return Reply("The drawing is deleted.", offer=offer)


@action
def restore_drawing(visit: Visit, data: str, drawing: str) -> Reply:
    collecting.changeable(visit.desk, visit.person, data, drawing).restore(drawing)
    return Reply("The drawing is back.")


@action
def create_symbols(visit: Visit, names: str) -> Reply:
    classes = class_names(names)
    name = ", ".join(classes) if len(classes) <= 3 else f"{', '.join(classes[:3])}…"
    made = visit.desk.datasets.create(name, classes)
    return Reply(change=change(State, data=made.name, tab="browse", label=0))


@action
def choose_import(
    visit: Visit,
    preview: str,
    labels: str | None = None,
    framing: Framing | None = None,
    invert: bool | None = None,
    turn: bool | None = None,
) -> None:
    held = held_preview(visit, preview)
    chosen = ImportChoices(
        labels=labels or held.chosen.labels,
        framing=framing or held.chosen.framing,
        invert=held.chosen.invert if invert is None else invert,
        turn=held.chosen.turn if turn is None else turn,
    )
    changed = replace(held, chosen=chosen, result=assemble(held.scan, chosen))
    visit.site.previews.put(visit.person, changed)


@action
def keep_import(visit: Visit, preview: str, name: str, classes: str = "") -> Reply:
    held, datasets = held_preview(visit, preview), visit.desk.datasets
    data = assemble(held.scan, replace(held.chosen, classes=classes)).dataset
    name, known = name.strip() or data.name, datasets.imported_ids().get(data.id)
    if known:
        kept = known
    elif held.scan.saved and (drawings := as_drawings(data)):
        visit.desk.check_room(drawings.images.nbytes)
        kept = datasets.keep_drawings(name, data.classes, drawings)
    else:
        kept = visit.desk.keep_import(data, name)
    discard_import(visit)
    message = (
        f"You have this already, as {kept}, so no copy was made."
        if known
        else f"{kept} is now one of your data sets."
    )
    return Reply(message, change=change(State, data=kept, tab="browse", label=0))


def held_preview(visit: Visit, preview: str) -> Preview:
    held = visit.site.previews.get(visit.person)
    if not held or held.id != preview:
        raise DigitLabError("That preview is not here any more. Choose the file again.")
    return held


@action
def discard_import(visit: Visit) -> None:
    visit.site.previews.drop(visit.person)


@action
def rename_classes(visit: Visit, data: str, classes: str) -> Reply:
    desk = visit.desk
    with desk.lock:
        renamed = desk.datasets.rename_classes(data, classes, desk.check_room)
    desk.tidy()
    settings = desk.choices.now.settings
    if settings.data == data and settings.rare in renamed:
        desk.choices.load_settings(settings.changed(rare=renamed[settings.rare]))
    return Reply("The classes are renamed.", change=change(State, renaming=""))


@action
def delete_data(visit: Visit, data: str) -> Reply:
    visit.desk.delete_data(data)
    return Reply(f"Deleted {data}.", change=change(State, data="mnist", asked=""))


@action
def tune(visit: Visit, model: str) -> None:
    start_tuning(visit.desk, model)
