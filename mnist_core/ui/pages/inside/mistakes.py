"""Look inside: where a network goes wrong, and a map of how it sees held-out images."""

import numpy as np
from markupsafe import Markup

from mnist_core.data.dataset import Examples
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.evaluation import Evaluation
from mnist_core.network.quick_looks import map_view, survey
from mnist_core.network.survey import class_places, last_hidden, on_map
from mnist_core.text import counted
from mnist_core.ui.html import card, join, note, row, tag
from mnist_core.ui.live.actions import as_json, change
from mnist_core.ui.live.visit import within
from mnist_core.ui.pages.inside.state import State
from mnist_core.ui.parts.controls import chip
from mnist_core.ui.parts.images import gallery, pixels
from mnist_core.ui.parts.scene import Scene

MOST_IMAGES, MOST_CLASSES_IN_A_MATRIX, MOST_PAIRS = 20, 12, 24
MAP_REACH, NAMES_REACH = 1.6, 1.5


def body(scene: Scene, cell: tuple[int, int] | None, image: Pixels) -> Markup:
    if not (scene.held_out and scene.data):
        return note("There are no held-out images of this model's classes here.")
    network, final = scene.network, scene.visit.desk.network(scene.model)
    kind, held_out = scene.held_out
    evaluation, places = survey(network, final, scene.data, held_out)
    [own] = on_map(network, last_hidden(network, image[None])[0], map_view(final, scene.data))
    classes, mistakes = network.classes, evaluation.commonest_mistakes()
    truth, answer = (within(each, 0, len(classes) - 1) for each in cell or [*mistakes, (0, 0)][0])
    found = evaluation.cell(truth, answer)
    counts = matrix if len(classes) <= MOST_CLASSES_IN_A_MATRIX else pairs
    return tag(
        "div.cards",
        card(
            "The map",
            tag(
                "svg.map",
                clouds(places, evaluation.examples, classes),
                you(own),
                viewBox="-175 -175 350 350",
                role="img",
                aria_label="The map",
            ),
            note(
                f"What the output layer is handed for {counted(len(places), f'{kind} image')}, "
                "flattened, with each drawn towards the classes that the network sees in it. "
                "Colours are the true classes. The ring is the image on the canvas."
            ),
        ),
        card(
            f"Confusion matrix of {counted(len(evaluation.examples), f'{kind} image')}",
            counts(evaluation, classes, (truth, answer)),
        ),
        card(
            f"{classes[truth]} read as {classes[answer]}: {counted(len(found), 'image')}",
            gallery(pixels(each) for each in found.images[:MOST_IMAGES]),
            len(found) > MOST_IMAGES and note(f"These are the first {MOST_IMAGES}."),
        ),
    )


def on_screen(places: Floats) -> list[list[int]]:
    return (100 * places.clip(-0.97 * MAP_REACH, 0.97 * MAP_REACH)).round().astype(int).tolist()


def clouds(places: Floats, examples: Examples, classes: tuple[str, ...]) -> Markup:
    """Each name stays where its class is drawn to, so none hides the crowd in the middle."""
    dots, names, labels = [], [], examples.labels[: len(places)]
    for label, (x, y) in enumerate(on_screen(NAMES_REACH * class_places(len(classes)))):
        colour = f"hsl({label * 138 % 360} 75% 70%)"
        path = "".join(f"M{x} {y}h0" for x, y in on_screen(places[labels == label]))
        dots.append(tag("path", d=path, stroke=colour))
        names.append(tag("text", classes[label][:8], x=x, y=y, fill=colour))
    return join(dots, names if len(classes) <= 2 * MOST_CLASSES_IN_A_MATRIX else None)


def you(place: Floats) -> Markup:
    [(x, y)] = on_screen(place[None])
    return tag("circle", cx=x, cy=y, r=11)


def matrix(evaluation: Evaluation, classes: tuple[str, ...], chosen: tuple[int, int]) -> Markup:
    counts = evaluation.confusion
    worst = max(int((counts - np.diag(counts.diagonal())).max()), 1)

    def cell(truth: int, answer: int) -> Markup:
        count = int(counts[truth, answer])
        tint = "#3b7ddd44" if truth == answer else f"#d9700f{10 + 150 * count // worst:02x}"
        picking = tag(
            "button",
            count or "",
            style=f"background:{tint}",
            aria_label=f"{classes[truth]} read as {classes[answer]}: {count}",
            aria_pressed=str((truth, answer) == chosen).lower(),
            tabindex=None if count else -1,
            data_do=as_json(change(State, cell=(truth, answer))),
        )
        return tag("td", picking)

    head = tag("tr", tag("td"), (tag("th", name, scope="col") for name in classes))
    rows = (
        tag(
            "tr",
            tag("th", name, scope="row"),
            (cell(truth, answer) for answer in range(len(classes))),
        )
        for truth, name in enumerate(classes)
    )
    return join(
        tag("table.matrix", tag("tbody", head, rows)),
        note("Rows are the true class, and columns the answer. Click a cell."),
    )


def pairs(evaluation: Evaluation, classes: tuple[str, ...], chosen: tuple[int, int]) -> Markup:
    """A matrix of so many classes would be unreadable, so its largest cells are listed."""
    return row(
        chip(
            f"{classes[truth]} as {classes[answer]}: {evaluation.confusion[truth, answer]}",
            change(State, cell=(truth, answer)),
            (truth, answer) == chosen,
        )
        for truth, answer in evaluation.commonest_mistakes()[:MOST_PAIRS]
    )
