"""Look inside a network, at any stored moment of its training."""

import numpy as np
import streamlit as st
from markupsafe import Markup
from PIL import Image

from mnist_core.errors import DigitLabError
from mnist_core.images.augment import disturbed
from mnist_core.images.pixels import Pixels
from mnist_core.network.insight import unit_counts, what_mattered, without_units
from mnist_core.network.network import Network
from mnist_core.network.remembering import remembered
from mnist_core.reading.canvas import SQUARE
from mnist_core.ui.html import NOTHING, note, row
from mnist_core.ui.live.actions import FIELD, call, change
from mnist_core.ui.live.messages import Change
from mnist_core.ui.live.page import Page, View
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.inside import actions, convolution, mistakes, step, unit
from mnist_core.ui.pages.inside.state import State
from mnist_core.ui.parts import layout as parts
from mnist_core.ui.parts import progress
from mnist_core.ui.parts.controls import button, checkbox, labelled, slider, tabs
from mnist_core.ui.parts.diagram import Unit
from mnist_core.ui.parts.header import header
from mnist_core.ui.parts.images import signed
from mnist_core.ui.parts.preparing import preparing
from mnist_core.ui.parts.scene import Scene
from mnist_core.ui.parts.stage import broken_stage, stage

TABS = {
    "unit": "A unit",
    "step": "One step of learning",
    "convolution": "A convolution",
    "mistakes": "Mistakes and the map",
    "preparing": "Why is it misread?",
}
DISTURBANCES = {  # By the field of the state: a label and its limits.
    "right": ("Across", -8, 8),
    "down": ("Down", -8, 8),
    "turn": ("Turn", -90, 90),
    "noise": ("Noise", 0, 80),
}

silenced = remembered(copies=1)(without_units)


def layout() -> None:
    parts.stage()
    with st.container(key="controls"):
        parts.slots("tabs", "timeline")
    parts.slots("body")


def view(visit: Visit, state: State) -> View:
    scene = Scene(visit, state)
    frame = {
        **header(visit, has_picker=True),
        "tabs": tabs("tab", TABS, state.tab),
        "timeline": progress.timeline(scene)
        or note("Train a network to wind back through its training."),
        "key": disturbance_controls(state),
    }
    try:
        network = scene.network
    except DigitLabError as problem:
        return View(frame | broken_stage(str(problem)) | {"body": NOTHING})
    image = disturbed(scene.image, state.right, state.down, state.turn, abs(state.noise) / 100)
    chosen, off, timer = None, frozenset[Unit](), progress.next_frame(scene)
    match state.tab:
        case "unit":
            chosen, off = (
                unit.chosen_among(state, unit_counts(network)),
                unit.switched_off(scene, state),
            )
            network = silenced(network, off) if off else network
            body = unit.body(scene, network, image, chosen, off)
        case "step":
            network, body = step.stepped(scene, state.steps, image)
        case "convolution":
            chosen = convolution.chosen_filter(state, network)
            body, sliding = convolution.body(network, state, image, chosen)
            timer = timer or sliding
        case "mistakes":
            body = mistakes.body(scene, state.cell, image)
        case "preparing":
            body = note("Draw something first.")
            if visit.strokes:
                body = preparing(Image.fromarray(SQUARE.ink(visit.strokes)), network, scene.drawing)
    shown = stage(
        scene,
        network,
        image,
        call(actions.inspect_unit, model=scene.model, tab=state.tab, x=FIELD, y=FIELD),
        picture=overlay(network, image) if state.shows_what_mattered else None,
        image_share=actions.IMAGE_SHARE,
        chosen=chosen,
        off=off,
    )
    return View(frame | shown | {"body": body}, timer)


def disturbance_controls(state: State) -> Markup:
    mattered = "Which pixels mattered"
    if state.shows_what_mattered:
        mattered += " (blue for the answer, orange against)"
    return row(
        (
            labelled(label, slider(label, Change({name: FIELD}), low, high, getattr(state, name)))
            for name, (label, low, high) in DISTURBANCES.items()
        ),
        button("Reset", change(State, right=0, down=0, turn=0, noise=0), ".plain"),
        checkbox("Do not centre", change(State, is_unframed=FIELD), state.is_unframed),
        checkbox(mattered, change(State, shows_what_mattered=FIELD), state.shows_what_mattered),
    )


def overlay(network: Network, image: Pixels) -> Pixels:
    answer = int(network.probabilities(image[np.newaxis]).argmax())
    return np.maximum(signed(what_mattered(network, image, answer)), image[..., np.newaxis] // 5)


PAGE = Page(
    path="inside",
    title="Look inside",
    state=State,
    layout=layout,
    view=view,
    canvas=SQUARE,
    follows_pen=True,
    lasting=("tab", "layer", "unit"),
)
