"""Look inside a network, at any stored moment of its training."""

import numpy as np
import streamlit as st

from mnist_core.data.built_in import mnist
from mnist_core.images.pixels import Pixels
from mnist_core.network import insight
from mnist_core.network.layers import Dense, Dropout
from mnist_core.network.network import Network
from mnist_core.ui import widgets
from mnist_core.ui.pages import inside_data, inside_mistakes
from mnist_core.ui.views import anatomy, images
from mnist_core.ui.views.live import moment_name
from mnist_core.ui.views.text import table
from mnist_core.ui.visit import Visit
from mnist_core.ui.widgets import say

SECTIONS = ("Layers", "Weights", "What mattered", "Mistakes", "The data", "Activations")
MOST_PICTURES = 36


def page(visit: Visit) -> None:
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title("Look inside")
        section = widgets.sections(*SECTIONS, key="looking")
    if section == "The data":
        inside_data.data(visit.settings)
        return
    network = pick_network(visit)
    if section == "Mistakes":
        inside_mistakes.mistakes(network)
        return
    if not visit.drawing:
        say("This uses a digit from MNIST. Draw one on the first page to see yours.", "note quiet")
    show = {"Layers": layers, "Weights": weights, "What mattered": what_mattered}
    image = visit.drawing[0].image if visit.drawing else mnist().test.images[0]
    show.get(section, inside_data.activations)(network, image)


def pick_network(visit: Visit) -> Network:
    left, right = st.columns(2, gap="large", vertical_alignment="center")
    with left:
        model = widgets.pick_model(visit)
    run = visit.desk.store.get(model)
    if not run or len(run.record.snapshots) < 2:
        with right:
            say(
                "With a network that you trained, you can also wind back to any moment.",
                "note quiet",
            )
        return visit.desk.network(model)
    moments = run.record.snapshots
    batch = right.select_slider(
        "Moment in training", moments, moments[-1], lambda batch: moment_name(run.record, batch),
        key=f"moment_{run.id}",
    )  # fmt: skip
    return visit.desk.network(model, batch)


def layers(network: Network, image: Pixels) -> None:
    st.html(anatomy.diagram(network, image))
    say(
        "A dot is a unit, and a square is a feature map. The stronger its colour, the more it "
        "fires: blue above zero, orange below.",
        "note quiet",
    )
    st.html(anatomy.layer_table(network.layers))


def weights(network: Network, image: Pixels) -> None:
    left, right = st.columns([3, 2], gap="large")
    with left:
        pictures = insight.first_layer_pictures(network)
        st.header("What the first layer looks for")
        say(
            f"The weights of {min(len(pictures), MOST_PICTURES)} of its {len(pictures)} units or "
            "filters. Ink on light blue excites one, and ink on dark orange calms it.",
            "note quiet",
        )
        st.html(
            images.gallery(
                images.pixels(images.signed(each), 70) for each in pictures[:MOST_PICTURES]
            )
        )
    with right:
        st.header("Dead ReLUs")
        if dead := insight.dead_relus(network):
            say(
                f"These stayed at zero for all of {insight.DEAD_UNIT_SAMPLE} test images.",
                "note quiet",
            )
            st.html(
                table(
                    ("Layer", "Dead", "Share"),
                    [
                        (anatomy.layer_name(layer), count, f"{count / total:.0%}")
                        for layer, count, total in dead
                    ],
                )
            )
        else:
            say("This network has no ReLUs.", "note quiet")
        st.header("Dropout in one step")
        dropout(network, image)


def dropout(network: Network, image: Pixels) -> None:
    rate = next((layer.rate for layer in network.layers if isinstance(layer, Dropout)), 0)
    if not rate:
        say(
            "This network has no dropout. Train one with it to see units switched off.",
            "note quiet",
        )
        return
    output = next(
        out for layer, out in insight.lit_layers(network, image) if isinstance(layer, Dense)
    )
    step = widgets.presses("Another step")
    off = insight.dropout_mask(len(output), rate, step)
    st.html(anatomy.units(output, off, columns=16))
    say(
        f"In this example, {off.sum()} of {len(off)} units are off (✕). Each has a {rate:.0%} "
        "chance, in every step.",
        "note quiet",
    )


def what_mattered(network: Network, image: Pixels) -> None:
    answer = network.probabilities(image[np.newaxis]).argmax()
    say(
        f"It reads this as {answer}. We changed one small patch at a time: the brighter the glow, "
        "the more that change shook the answer.",
        "lead",
    )
    maps = {"Ink that mattered, when rubbed out": 0, "Blank paper that mattered, when inked": 255}
    glowing = (
        images.pixels(images.heat_map(image, insight.importance(network, image, paint)), 308, title)
        for title, paint in maps.items()
    )
    st.html(images.gallery([images.pixels(image, 308, "The image"), *glowing]))
