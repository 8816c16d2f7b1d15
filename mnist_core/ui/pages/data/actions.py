"""Collecting drawings, and looking after data sets and models."""

from dataclasses import replace

from mnist_core.classroom import collecting
from mnist_core.errors import DigitLabError
from mnist_core.lab.choices import Strokes
from mnist_core.lab.collection import class_names
from mnist_core.lab.tuning import start_tuning
from mnist_core.ui.live.actions import Reply, action, call, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.data.state import State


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
def keep_import(visit: Visit, data_id: str, name: str, classes: str = "") -> Reply:
    """Files such as IDX only number their classes, which can be given names here."""
    data = visit.site.previews.get(visit.person)
    if not data or data.id != data_id:
        raise DigitLabError("That preview is not here any more. Choose the file again.")
    names = class_names(classes) if classes.strip() else data.classes
    if len(names) != len(data.classes):
        raise DigitLabError(
            f"There are {len(data.classes)} classes, but you gave {len(names)} names. Give one "
            "for each, with commas between them."
        )
    data = replace(data, classes=names)
    is_new = data.id not in visit.desk.datasets.imported_ids()
    kept = visit.desk.keep_import(data, name.strip() or data.name)
    discard_import(visit)
    message = (
        f"{kept} is now one of your data sets." if is_new else f"You have this already, as {kept}."
    )
    return Reply(message, change=change(State, data=kept, tab="browse", label=0))


@action
def discard_import(visit: Visit) -> None:
    visit.site.previews.drop(visit.person)


@action
def delete_data(visit: Visit, data: str) -> Reply:
    visit.desk.delete_data(data)
    return Reply(f"Deleted {data}.", change=change(State, data="mnist", asked=""))


@action
def tune(visit: Visit, model: str) -> None:
    start_tuning(visit.desk, model)


@action
def remove_model(visit: Visit, model: str) -> None:
    visit.desk.models.remove(model)
