"""Who may add, correct and delete drawings: at a desk, and in the class's collection."""

from mnist_core.classroom.classroom import Classroom
from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.errors import DigitLabError
from mnist_core.images.pieces import Box
from mnist_core.lab.choices import Strokes
from mnist_core.lab.collection import Collection, Drawing
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.lab.desk import Desk
from mnist_core.lab.lab import OWNER
from mnist_core.reading.canvas import SQUARE
from mnist_core.reading.reader import one_digit

MAX_DRAWINGS_FOR_THE_CLASS = 200
"""By one student."""
SMALLEST_DRAWING = 2 * SQUARE.pen  # In pixels of the canvas. Any less is a stray tap.
ENOUGH_OF_A_CLASS = 5


def collection_named(desk: Desk, name: str) -> Collection:
    if not (collection := desk.datasets.collection(name)):
        raise DigitLabError(f"{name} is not here any more.")
    return collection


def collection_for_corrections(desk: Desk, model_id: str) -> Collection | None:
    """Nothing reaches the class's collection unless it is drawn for it."""
    network, run = desk.network(model_id), desk.store.get(model_id)
    if network.reads_digits:
        return desk.datasets.handwriting
    if not run or run.record.data.name == CLASS_DATA:
        return None
    own = desk.datasets.collection(run.record.data.name)
    return own if own and own.classes == network.classes else None


def author_in(collection: Collection, person: str) -> str:
    return person if collection.name == CLASS_DATA else ""


def add_drawing(collection: Collection, person: str, strokes: Strokes, label: int) -> Drawing:
    author, ink = author_in(collection, person), SQUARE.ink(strokes)
    if Box.of(ink).size < SMALLEST_DRAWING:
        raise DigitLabError("That was too small to be a drawing, so it was not saved.")
    if author and sum(collection.counts(author)) >= MAX_DRAWINGS_FOR_THE_CLASS:
        raise DigitLabError(
            f"You have given {MAX_DRAWINGS_FOR_THE_CLASS} drawings, which is the limit."
        )
    [found] = one_digit(ink, keep_dots=collection.classes != DIGIT_NAMES)
    return collection.add(found.image, label, author)


def class_to_draw_next(collection: Collection, person: str, label: int) -> int:
    """After a few of one class, move on to one that has fewer."""
    counts = collection.counts(author_in(collection, person))
    has_enough = counts[label] % ENOUGH_OF_A_CLASS == 0 and min(counts) < counts[label]
    return counts.index(min(counts)) if has_enough else label


def may_change(person: str, drawing: Drawing) -> bool:
    """In a person's own sets, a drawing has no author."""
    return person == OWNER or drawing.author in ("", person)


def changeable(desk: Desk, person: str, name: str, drawing_id: str) -> Collection:
    collection = collection_named(desk, name)
    if (drawing := collection.get(drawing_id)) and not may_change(person, drawing):
        raise DigitLabError("Only the teacher, or whoever drew it, can change that drawing.")
    return collection


def delete_drawing(
    desk: Desk, classroom: Classroom | None, person: str, name: str, drawing_id: str
) -> bool:
    """Returns whether it can be undone. What the teacher deleted, its author cannot bring back."""
    collection = changeable(desk, person, name, drawing_id)
    if not (drawing := collection.get(drawing_id)):
        raise DigitLabError("That drawing was already deleted.")
    can_undo = drawing.author in ("", person)
    if classroom and name == CLASS_DATA:
        classroom.withdraw_drawing(drawing_id, can_undo)
    else:
        desk.withdraw_data(name, drawing.fingerprint)
        collection.delete(drawing_id)
    return can_undo
