"""The stage: drawing, 28×28 image, network, probabilities and answer, from left to right."""

from collections.abc import Collection

import numpy as np
from markupsafe import Markup

from mnist_core.classroom.collecting import collection_for_corrections
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.lab.models import STARTER
from mnist_core.network.insight import lit_layers
from mnist_core.network.network import Network
from mnist_core.reading.reader import SURE
from mnist_core.ui.html import NOTHING, join, notice, tag
from mnist_core.ui.live.actions import FIELD, as_json, call, change
from mnist_core.ui.live.messages import Call
from mnist_core.ui.parts import actions
from mnist_core.ui.parts.charts import bar
from mnist_core.ui.parts.controls import button
from mnist_core.ui.parts.diagram import Unit, diagram
from mnist_core.ui.parts.diagram_layout import IMAGE_SHARE, lay_out
from mnist_core.ui.parts.images import image_url
from mnist_core.ui.parts.scene import Scene, StageState

MOST_BARS = 10


def pad_tools(invitation: str = "", ghost: Pixels | None = None) -> Markup:
    """What lies over the canvas. The invitation shows while it is empty."""
    sample = ghost is not None and tag("img", src=image_url(ghost), alt="")
    return join(
        tag("div.invitation", sample, tag("span", invitation)),
        button("Undo", None, ".plain", data_pen="undo"),
        button("Clear", None, ".plain", data_pen="clear"),
    )


def stage(
    scene: Scene,
    network: Network,
    image: Pixels,
    on_click: Call,
    *,
    picture: Pixels | None = None,
    image_share: float = IMAGE_SHARE,
    chosen: Unit | None = None,
    off: Collection[Unit] = (),
) -> dict[str, Markup]:
    """`picture` is shown in place of the image, which is still what the network reads."""
    lit = lit_layers(network, image)
    layout = lay_out(network.layers, *scene.visit.diagram_size, image_share)
    is_sample = scene.drawing is None
    is_blank = is_sample and not scene.data
    probabilities = np.zeros_like(lit[-1].output) if is_blank else lit[-1].output
    answer = int(probabilities.argmax())
    with_bars = sorted(np.argsort(-probabilities, kind="stable")[:MOST_BARS].tolist())
    drawn = diagram(layout, lit, image if picture is None else picture, with_bars, chosen, off)
    is_sure = not network.calibrated or probabilities[answer] > SURE
    label = "?" if is_blank else network.classes[answer]
    thing = "a digit" if network.reads_digits else "one"
    return {
        "pad": pad_tools(f"Draw {thing} here", scene.image if is_sample else None),
        "network": tag("div.diagram", drawn, data_point=True, data_do=as_json(on_click)),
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
    way_out = button("Use the starter model", call(actions.choose_model, model=STARTER))
    empty = dict.fromkeys(("bars", "answer", "verdict", "correction"), NOTHING)
    return empty | {
        "pad": pad_tools(),
        "network": tag("div.trouble", notice(problem, True), way_out),
    }


def bars(network: Network, probabilities: Floats, shown: list[int]) -> Markup:
    rows = (
        tag(
            "div.choice.best" if index == probabilities.argmax() else "div.choice",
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
    can_save = collection_for_corrections(scene.visit.desk, scene.model) is not None
    return join(
        tag("p", f"{probability:.0%} sure" if is_sure else "Not sure"),
        can_save and button("Wrong?", change(StageState, is_correcting=True), ".plain.link"),
    )


def correction(scene: Scene) -> Markup:
    if not scene.state.is_correcting or scene.drawing is None:
        return NOTHING

    def saving(label: int) -> Call:
        return call(actions.save_correction, model=scene.model, label=label, strokes=FIELD)

    names = enumerate(scene.network.classes)
    choices = (button(name, saving(label), ".chip") for label, name in names)
    close = button("Cancel", change(StageState, is_correcting=False), ".plain")
    return tag("div.correction", tag("p", "Save it as"), tag("div.row", choices, close))
