"""The stage: drawing, 28×28 image, network, probabilities and answer, from left to right."""

from collections.abc import Collection

import numpy as np
from markupsafe import Markup

from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.lab.models import STARTER
from mnist_core.network.insight import lit_layers
from mnist_core.network.network import Network
from mnist_core.reading.reader import SURE
from mnist_core.ui.actions import drawings, models
from mnist_core.ui.views.charts import bar
from mnist_core.ui.views.diagram import Unit, diagram
from mnist_core.ui.views.diagram_layout import lay_out
from mnist_core.ui.views.html import NOTHING, button, does, join, notice, select, sets, tag
from mnist_core.ui.views.images import image_url
from mnist_core.ui.views.scene import Scene
from mnist_core.ui.visit import Visit, call

MOST_BARS = 10


def model_picker(visit: Visit) -> Markup:
    desk = visit.desk
    picker = select(
        "Answering",
        desk.model_titles(),
        desk.chosen_model(),
        name="model",
        **does(call(models.choose_model)),
    )
    return tag("label.picker", tag("span", "Answering"), picker)


def pad_tools(invitation: str = "", ghost: Pixels | None = None) -> Markup:
    """What lies over the canvas. The invitation shows while it is empty."""
    sample = ghost is not None and tag("img", src=image_url(ghost), alt="")
    return join(
        tag("div.invitation", sample, tag("span", invitation)),
        button("Undo", ".plain", data_pen="undo"),
        button("Clear", ".plain", data_pen="clear"),
    )


def stage(
    scene: Scene,
    network: Network,
    image: Pixels,
    *,
    picture: Pixels | None = None,
    image_share: float = 0.17,
    chosen: Unit | None = None,
    off: Collection[Unit] = (),
) -> dict[str, Markup]:
    """`picture` is shown in place of the image, which is still what the network reads."""
    lit = lit_layers(network, image)
    layout = lay_out(network.layers, *scene.visit.diagram_size, image_share)
    probabilities = lit[-1].output
    answer, is_sample = int(probabilities.argmax()), scene.drawing is None
    with_bars = sorted(np.argsort(-probabilities, kind="stable")[:MOST_BARS].tolist())
    drawn = diagram(layout, lit, image if picture is None else picture, with_bars, chosen, off)
    is_sure = not network.calibrated or probabilities[answer] > SURE
    label = network.classes[answer]
    thing = "a digit" if network.classes == DIGIT_NAMES else "one"
    return {
        "pad": pad_tools(f"Draw {thing} here", scene.image if is_sample else None),
        "network": tag(
            "div.diagram",
            drawn,
            data_point=True,
            **does(call(models.inspect_unit, image_share=image_share)),
        ),
        "bars": bars(network, probabilities, with_bars),
        "answer": tag(
            "span.faint" if is_sample or not is_sure else "span",
            label,
            style=f"--letters:{len(label)}",
        ),
        "verdict": verdict(scene, label, float(probabilities[answer]), is_sure),
        "correction": correction(scene),
    }


def broken_stage(problem: str) -> dict[str, Markup]:
    way_out = button("Use the starter model", **does(call(models.choose_model, model=STARTER)))
    empty = dict.fromkeys(("bars", "answer", "verdict", "correction"), NOTHING)
    return empty | {
        "pad": pad_tools(),
        "network": tag("div.trouble", notice(problem, True), way_out),
    }


def bars(network: Network, probabilities: Floats, shown: list[int]) -> Markup:
    rows = (
        tag(
            "div.best" if index == probabilities.argmax() else "div",
            tag("span.name", network.classes[index]),
            bar(float(probabilities[index])),
            tag(
                "span.figure", f"{probabilities[index]:.0%}" if probabilities[index] >= 0.01 else ""
            ),
        )
        for index in shown
    )
    title = (
        "Probability"
        if len(shown) == len(network.classes)
        else f"Top {len(shown)} of {len(network.classes)}"
    )
    return join(tag("span.title", title), tag("div.probabilities", rows))


def verdict(scene: Scene, label: str, probability: float, is_sure: bool) -> Markup:
    if scene.drawing is None:
        return tag("p", "A sample" if scene.data else "")
    can_save = drawings.collection_for(scene.visit, scene.network, scene.run) is not None
    return join(
        tag("p", f"{probability:.0%} sure" if is_sure else "Not sure"),
        can_save and button("Wrong?", ".plain.link", **sets(_correcting=1)),
    )


def correction(scene: Scene) -> Markup:
    if not scene.visit.text("_correcting") or scene.drawing is None:
        return NOTHING
    choices = (
        button(
            name, ".chip", **does(call(drawings.save_correction, model=scene.model, label=label))
        )
        for label, name in enumerate(scene.network.classes)
    )
    close = button("Cancel", ".plain", **sets(_correcting=""))
    return tag("div.correction", tag("p", "Save it as"), tag("div.row", choices, close))
