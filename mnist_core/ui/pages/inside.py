"""Look inside a network, at any stored moment of its training."""

from functools import lru_cache

import numpy as np
import streamlit as st
from markupsafe import Markup

from mnist_core.errors import DigitLabError
from mnist_core.images.augment import disturbed
from mnist_core.images.pixels import Pixels
from mnist_core.network.insight import what_mattered, without_units
from mnist_core.network.network import Network
from mnist_core.reading.canvas import SQUARE
from mnist_core.ui import widgets
from mnist_core.ui.pages.page import Page
from mnist_core.ui.views import (
    inside_convolution,
    inside_mistakes,
    inside_step,
    inside_unit,
    progress,
)
from mnist_core.ui.views.html import (
    NOTHING,
    button,
    checkbox,
    labelled,
    note,
    row,
    sets,
    slider,
    tabs,
)
from mnist_core.ui.views.images import signed
from mnist_core.ui.views.scene import Scene
from mnist_core.ui.views.stage import broken_stage, model_picker, stage
from mnist_core.ui.visit import View, Visit

TABS = {
    "unit": "A unit",
    "step": "One step of learning",
    "convolution": "A convolution",
    "mistakes": "Mistakes and the map",
}
DISTURBANCES = {  # Each with its label and its limits.
    "_right": ("Across", -8, 8),
    "_down": ("Down", -8, 8),
    "_turn": ("Turn", -90, 90),
    "_noise": ("Noise", 0, 80),
}
IMAGE_SHARE = 0.24

silenced = lru_cache(maxsize=8)(without_units)


def layout() -> None:
    widgets.slots("model")
    widgets.stage()
    with st.container(key="controls"):
        widgets.slots("tabs", "timeline")
    widgets.slots("body")


def view(visit: Visit) -> View:
    scene, tab = Scene(visit), visit.one_of("tab", TABS)
    frame = {
        "model": model_picker(visit),
        "tabs": tabs("tab", TABS, tab),
        "timeline": progress.timeline(scene)
        or note("Train a network to wind back through its training."),
        "key": disturbance_controls(visit),
    }
    try:
        network = scene.network
    except DigitLabError as problem:
        return View(frame | broken_stage(str(problem)) | {"body": NOTHING})
    right, down, turn, noise = amounts(visit).values()
    image = disturbed(scene.image, right, down, turn, noise / 100)
    chosen, off, then = None, frozenset[tuple[int, int]](), progress.next_frame(scene)
    match tab:
        case "unit":
            chosen, off = inside_unit.chosen_unit(visit, network), inside_unit.switched_off(scene)
            network = silenced(network, off) if off else network
            body = inside_unit.body(scene, network, image, chosen, off)
        case "step":
            network, body = inside_step.stepped(scene, image)
        case "convolution":
            chosen = inside_convolution.chosen_filter(visit, network)
            body, sliding = inside_convolution.body(scene, image, chosen)
            then = then or sliding
        case _:
            body = inside_mistakes.body(scene, image)
    picture = overlay(network, image) if visit.text("_mattered") else None
    shown = stage(
        scene, network, image, picture=picture, image_share=IMAGE_SHARE, chosen=chosen, off=off
    )
    return View(frame | shown | {"body": body}, then)


def amounts(visit: Visit) -> dict[str, int]:
    return {name: visit.number(name, low, high, 0) for name, (_, low, high) in DISTURBANCES.items()}


def disturbance_controls(visit: Visit) -> Markup:
    values = amounts(visit)
    hint = " (blue for the answer, orange against)" * bool(visit.text("_mattered"))
    return row(
        (
            labelled(label, slider(label, name, low, high, values[name]))
            for name, (label, low, high) in DISTURBANCES.items()
        ),
        button("Reset", ".plain", **sets(**dict.fromkeys(DISTURBANCES, 0))),
        checkbox("Do not centre", "_unframed", bool(visit.text("_unframed"))),
        checkbox(f"Which pixels mattered{hint}", "_mattered", bool(visit.text("_mattered"))),
    )


def overlay(network: Network, image: Pixels) -> Pixels:
    answer = int(network.probabilities(image[np.newaxis]).argmax())
    return np.maximum(signed(what_mattered(network, image, answer)), image[..., np.newaxis] // 5)


PAGE = Page(path="inside", title="Look inside", layout=layout, view=view, canvas=SQUARE)
