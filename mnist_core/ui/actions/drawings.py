"""Collecting drawings, and looking after data sets."""

import json
from dataclasses import replace

from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Pixels
from mnist_core.lab.choices import Strokes
from mnist_core.lab.classroom import MAX_DRAWINGS_FOR_THE_CLASS, may_change
from mnist_core.lab.collection import Collection, class_names
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.network.network import Network
from mnist_core.reading.canvas import SQUARE
from mnist_core.reading.reader import one_digit
from mnist_core.runs.store import Run
from mnist_core.ui.actions.runs import train_on
from mnist_core.ui.visit import Reply, Visit, action, call

BYTES_FOR_A_DRAWING = 4_096
ENOUGH_OF_A_CLASS = 5
WHY_MANY_HANDS = (
    "MNIST has few ways to write each digit. The many-hands data adds more, so a network trained "
    "on it misreads far fewer real drawings."
)


def collection_for(visit: Visit, network: Network, run: Run | None) -> Collection | None:
    """Where a correction goes. Nothing reaches the class's collection unless it is drawn for it."""
    datasets = visit.desk.datasets
    if network.classes == DIGIT_NAMES and network.framed:
        return datasets.handwriting
    own = (
        datasets.collection(run.record.data.name)
        if run and run.record.data.name != CLASS_DATA
        else None
    )
    return own if own and own.classes == network.classes else None


def collection_named(visit: Visit, name: str) -> Collection:
    if not (collection := visit.desk.datasets.collection(name)):
        raise DigitLabError(f"{name} is not here any more.")
    return collection


def author_in(visit: Visit, name: str) -> str:
    return visit.person if name == CLASS_DATA else ""


def framed_image(strokes: Strokes, collection: Collection) -> Pixels:
    if not (found := one_digit(SQUARE.ink(strokes), keep_dots=collection.classes != DIGIT_NAMES)):
        raise DigitLabError("Draw something first.")
    return found[0].image


@action
def save_correction(visit: Visit, model: str, label: str) -> Reply:
    run = visit.desk.store.get(model)
    if not (collection := collection_for(visit, visit.desk.network(model), run)):
        raise DigitLabError("This model's data set is not one that you can add drawings to.")
    visit.desk.check_room(BYTES_FOR_A_DRAWING)
    drawing = collection.add(framed_image(visit.strokes, collection), int(label))
    saved, closed = (
        f"Saved to {collection.name} as {collection.classes[drawing.label]}.",
        {"_correcting": ""},
    )
    if run and run.record.data.name == "mnist":
        offer = "Train on many hands", call(train_on, data="many-hands")
        return Reply(f"{saved} {WHY_MANY_HANDS}", offer=offer, state=closed)
    return Reply(saved, state=closed)


@action
def collect(visit: Visit, data: str, label: str, strokes: str) -> Reply:
    """Save a drawing. After a few of one class, move on to one that has fewer."""
    collection, author = collection_named(visit, data), author_in(visit, data)
    if author and sum(collection.counts(author)) >= MAX_DRAWINGS_FOR_THE_CLASS:
        raise DigitLabError(
            f"You have given {MAX_DRAWINGS_FOR_THE_CLASS} drawings, which is the limit."
        )
    visit.desk.check_room(BYTES_FOR_A_DRAWING)
    drawing = collection.add(framed_image(json.loads(strokes), collection), int(label), author)
    counts = collection.counts(author)
    has_enough = (
        counts[drawing.label] % ENOUGH_OF_A_CLASS == 0 and min(counts) < counts[drawing.label]
    )
    return Reply(state={"label": str(counts.index(min(counts)) if has_enough else drawing.label)})


def changeable(visit: Visit, data: str, drawing: str) -> Collection:
    collection = collection_named(visit, data)
    if (found := collection.get(drawing)) and not may_change(visit.person, found.author):
        raise DigitLabError("Only the teacher, or whoever drew it, can change that drawing.")
    return collection


@action
def correct_drawing(visit: Visit, data: str, drawing: str, label: str) -> None:
    changeable(visit, data, drawing).correct(drawing, int(label))


@action
def delete_drawing(visit: Visit, data: str, drawing: str) -> Reply:
    collection = changeable(visit, data, drawing)
    found = collection.get(drawing)
    is_own = not found or found.author in ("", visit.person)
    collection.delete(drawing, can_undo=is_own)
    undo = ("Undo", call(restore_drawing, data=data, drawing=drawing)) if is_own else None
    return Reply("The drawing is deleted.", offer=undo)


@action
def restore_drawing(visit: Visit, data: str, drawing: str) -> Reply:
    changeable(visit, data, drawing).restore(drawing)
    return Reply("The drawing is back.")


@action
def create_symbols(visit: Visit, names: str) -> Reply:
    classes = class_names(names)
    made = visit.desk.datasets.create(", ".join(classes[:3]) + "…" * (len(classes) > 3), classes)
    return Reply(state={"set": made.name, "tab": "browse", "label": "0"})


@action
def keep_import(visit: Visit, data_id: str, name: str, classes: str = "") -> Reply:
    """Files such as IDX only number their classes, which can be given names here."""
    with visit.site.held_lock:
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
    visit.desk.check_room(data.train.images.nbytes + data.test.images.nbytes)
    kept = visit.desk.datasets.keep_import(data, name.strip() or data.name)
    discard_import(visit)
    return Reply(
        f"{kept} is now one of your data sets.", state={"set": kept, "tab": "browse", "label": "0"}
    )


@action
def discard_import(visit: Visit) -> None:
    with visit.site.held_lock:
        visit.site.previews.pop(visit.person, None)


@action
def delete_data(visit: Visit, data: str) -> Reply:
    desk = visit.desk
    desk.datasets.delete(data)
    desk.tidy()
    if desk.choices.now.settings.data == data:
        desk.choices.choose_data(desk.datasets.load("mnist"))
    return Reply(f"Deleted {data}. Its runs are kept.", state={"set": "mnist", "_sure": ""})


@action
def remove_picture(visit: Visit, picture: str) -> None:
    with visit.site.held_lock:
        held = visit.site.pictures.get(visit.person)
        if held and held.id == picture:
            visit.site.pictures.pop(visit.person, None)
