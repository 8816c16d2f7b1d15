"""The chosen model's score on a data set, and tuning it to your handwriting."""

from markupsafe import Markup

from mnist_core.data.dataset import Dataset
from mnist_core.data.summary import FEWEST_TO_TRUST
from mnist_core.errors import DigitLabError
from mnist_core.lab.collection import Collection
from mnist_core.lab.models import TUNED, Tuning
from mnist_core.lab.own_models import TUNING
from mnist_core.lab.scoring import score_on_drawings, score_on_test
from mnist_core.ui.actions import models
from mnist_core.ui.views.html import (
    NOTHING,
    button,
    does,
    join,
    note,
    notice,
    row,
    sets,
    table,
    tag,
)
from mnist_core.ui.visit import Visit, call
from mnist_core.words import counted, percent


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


def on_test(visit: Visit, data: Dataset) -> Markup:
    if not data.test:
        return NOTHING
    if why_not := unsuitable(visit, data.classes, data.framed):
        return why_not
    model = visit.desk.chosen_model()
    title, asked = visit.desk.model_titles()[model], f"{model} {data.id}"
    run = visit.desk.store.get(model)
    if visit.text("_scored") != asked or (run and run.record.active):
        return row(button("Score the model", **sets(_scored=asked)), note(title))
    score = score_on_test(visit.desk.network(model), data)
    part = "the" if score.images == len(data.test) else "the first"
    return sentence(title, score.accuracy, f"{part} {counted(score.images, 'test image')}")


def on_drawings(visit: Visit, collection: Collection) -> Markup:
    total, desk = len(collection.drawings()), visit.desk
    if not total:
        return NOTHING
    model = desk.chosen_model()
    if why_not := unsuitable(visit, collection.classes, framed=True):
        return why_not
    score = score_on_drawings(desk, model, collection)
    which = f"the {counted(score.images, 'drawing')}" + " that it did not learn from" * (
        score.images < total
    )
    return join(
        sentence(desk.model_titles()[model], score.accuracy, which)
        if score.images
        else note("The model may have learned from all of these, so draw more to check it."),
        0 < score.images < FEWEST_TO_TRUST and note("That is too few for more than a rough score."),
        collection is desk.datasets.handwriting and tuning(visit, model),
    )


def sentence(title: str, accuracy: float, images: str) -> Markup:
    return tag(
        "p.lead",
        f"{title} reads ",
        tag("b", percent(accuracy, 2).replace(".00", "")),
        f" of {images}.",
    )


def tuning(visit: Visit, model: str) -> Markup:
    status, tuned = visit.desk.tuning_status, visit.desk.models.saved.get(TUNED)
    is_idle = status != TUNING
    start = button(
        "Learn my handwriting",
        disabled=model == TUNED or not is_idle,
        **does(call(models.tune, model=model)),
    )
    return join(
        row(
            start,
            note("This tunes a copy, which replaces your last tuned copy." if is_idle else status),
        ),
        is_idle and status and notice(status, problem=True),
        is_idle and tuned and tuned.tuning and before_and_after(tuned.title, tuned.tuning),
    )


def before_and_after(title: str, done: Tuning) -> Markup:
    rows = [(f"{done.mnist_images:,} of MNIST's test images", *map(percent, done.mnist))]
    if done.drawings:
        label = f"{counted(done.checked_on, 'drawing')} kept out of tuning"
        rows.insert(0, (label, *(percent(share, 0) for share in done.drawings)))
    return tag(
        "div.panel",
        tag("h2", f"{title} on {counted(done.tuned_on, 'drawing')}"),
        table(("Accuracy on", "Before", "After"), rows),
        not done.drawings
        and note("Save a second drawing of a digit, and it is kept back as a fair check."),
        row(button("Draw with the tuned copy", **does(call(models.draw_with, model=TUNED)))),
    )
