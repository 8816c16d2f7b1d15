"""The chosen model's score on a data set, and tuning it to your handwriting."""

from markupsafe import Markup

from mnist_core.data.dataset import Dataset
from mnist_core.data.summary import FEWEST_TO_TRUST
from mnist_core.errors import DigitLabError
from mnist_core.lab.collection import Collection
from mnist_core.lab.desk import Desk
from mnist_core.lab.models import TUNED, Tuning
from mnist_core.lab.scoring import Score, is_history_known, score_on_drawings, score_on_test
from mnist_core.lab.tuning import changed_since, check_on_drawings
from mnist_core.text import counted, percent
from mnist_core.ui.html import NOTHING, join, note, notice, row, table, tag
from mnist_core.ui.live.actions import call, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.data import actions
from mnist_core.ui.pages.data.state import State
from mnist_core.ui.parts.actions import draw_with
from mnist_core.ui.parts.controls import (
    button,
)

MOST_DRAWINGS = 500


def unsuitable(visit: Visit, classes: tuple[str, ...], framed: bool) -> Markup:
    """Why the chosen model cannot be scored here, if it cannot."""
    try:
        network = visit.desk.network(visit.desk.chosen_model())
    except DigitLabError as problem:
        return notice(str(problem), problem=True)
    if (network.classes, network.framed) != (classes, framed):
        what = "another kind of image" if network.classes == classes else "other classes"
        return note(f"The model that is answering learned {what}, so it has no score here.")
    return NOTHING


def on_test(visit: Visit, state: State, data: Dataset) -> Markup:
    if not data.test:
        return NOTHING
    if why_not := unsuitable(visit, data.classes, data.framed):
        return why_not
    model = visit.desk.chosen_model()
    asked, run = (model, data.id), visit.desk.store.get(model)
    if state.scored != asked or (run and run.record.active):
        title = visit.desk.model_titles()[model]
        return row(button("Score the model", change(State, scored=asked)), note(title))
    score = score_on_test(visit.desk, model, data)
    is_all = score.images + score.left_out == len(data.test)
    return sentence(visit.desk, model, score, "the" if is_all else "the first", "test image")


def on_drawings(visit: Visit, collection: Collection) -> Markup:
    drawings, desk = collection.drawings()[-MOST_DRAWINGS:], visit.desk
    if not drawings:
        return NOTHING
    model = desk.chosen_model()
    if why_not := unsuitable(visit, collection.classes, framed=True):
        return why_not
    which = "the" if len(drawings) < MOST_DRAWINGS else "the latest"
    return join(
        sentence(desk, model, score_on_drawings(desk, model, drawings), which, "drawing"),
        collection is desk.datasets.handwriting and tuning(desk, model),
    )


def sentence(desk: Desk, model: str, score: Score, which: str, noun: str) -> Markup:
    if not score.images:
        return note("The model learned from all of these, so they cannot check it. Add new ones.")
    images = f"{which} {counted(score.images, noun)}"
    is_known = is_history_known(desk, model)
    if score.left_out:
        images += " that it did not learn from" if is_known else " that it was not tuned on"
    figure = tag("b", percent(score.accuracy, 2).replace(".00", ""))
    return join(
        tag("p.lead", f"{desk.model_titles()[model]} reads ", figure, f" of {images}."),
        not is_known and note("It is not known which images this model first learned from."),
        score.images < FEWEST_TO_TRUST and note("That is too few for more than a rough score."),
    )


def tuning(desk: Desk, model: str) -> Markup:
    is_off = model == TUNED or bool(desk.tuning)
    start = button("Learn my handwriting", call(actions.tune, model=model), disabled=is_off)
    if desk.tuning:
        return row(start, note("Tuning a copy of the model…"))
    tuned = desk.models.saved.get(TUNED)
    return join(
        row(start, note("This tunes a copy, which replaces your last tuned copy.")),
        tuned and tuned.tuning and before_and_after(desk, tuned.title, tuned.tuning),
    )


def before_and_after(desk: Desk, title: str, done: Tuning) -> Markup:
    checks = {
        "{} kept out of tuning": check_on_drawings(desk, done),
        "{} kept out of tuning, as labelled then": done.earlier_check,
    }
    rows = [
        (
            label.format(counted(check.images, "drawing")),
            percent(check.before, 0),
            percent(check.after, 0),
        )
        for label, check in checks.items()
        if check
    ]
    advice = (
        not rows
        and "Of each digit, the second drawing that is new to the model is kept back as a check."
    )
    if changed := changed_since(desk, done):
        advice = f"You have corrected or deleted {changed} of those since. Tune again to keep up."
    mnist = done.mnist
    rows.append(
        (f"{mnist.images:,} of MNIST's test images", percent(mnist.before), percent(mnist.after))
    )
    return tag(
        "div.panel",
        tag("h2", f"{title} on {counted(done.tuned_on, 'drawing')}"),
        advice and note(advice),
        table(("Accuracy on", "Before", "After"), rows),
        row(button("Draw with the tuned copy", call(draw_with, model=TUNED))),
    )
