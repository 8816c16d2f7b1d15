"""Look inside: the data, and the arithmetic that is the same for every network."""

import numpy as np
import streamlit as st

from mnist_core.data.built_in import DIGITS, TRAIN_SIZE, mnist
from mnist_core.images.pixels import Pixels
from mnist_core.network import insight
from mnist_core.network.forward import softmax
from mnist_core.network.network import Network
from mnist_core.settings.settings import Settings
from mnist_core.ui import widgets
from mnist_core.ui.views import anatomy, images
from mnist_core.ui.views.text import counted, table
from mnist_core.ui.widgets import say

PAGE_SIZE = 30


def data(settings: Settings) -> None:
    train = mnist().train
    with st.container(horizontal=True, vertical_alignment="bottom"):
        digit = st.pills(
            "Browse MNIST by digit",
            range(DIGITS),
            default=3,
            required=True,
            wrap=True,
            key="browsed",
        )
        indices = np.flatnonzero(train.labels == digit)
        number = st.number_input(
            f"Page of {counted(len(indices), 'image')}", 1, -(-len(indices) // PAGE_SIZE), width=180
        )
    shown = indices[(number - 1) * PAGE_SIZE :][:PAGE_SIZE].tolist()
    chosen = index if (index := st.session_state.get("example")) in shown else shown[0]
    buttons = (
        images.pickable(images.pixels(train.images[i], 56), str(i), f"Image {i}", i == chosen)
        for i in shown
    )
    if picked := widgets.markup(images.gallery(buttons), "examples"):
        st.session_state.example = int(picked)
        st.rerun()

    st.header("One image, as numbers")
    form = widgets.sections("0 to 255", "0 to 1", "Flattened to 784", key="form")
    if form == "Flattened to 784":
        flat = train.images[chosen].reshape(1, -1)
        st.html(images.pixels(flat.repeat(30, axis=0), 1176, "The 28 rows, laid end to end"))
        say(", ".join(f"{value / 255:.2g}" for value in flat[0]), "note quiet")
    else:
        st.html(anatomy.pixel_values(train.images[chosen], divided=form == "0 to 1"))
    label_and_loss(int(train.labels[chosen]))
    splits(settings)


def label_and_loss(label: int) -> None:
    st.header("Its label, and the loss")
    probabilities = np.roll(np.array([0.7, 0.2, 0.03] + [0.01] * 7, np.float32), label)
    sparse, categorical = insight.cross_entropies(probabilities, label)
    say(f"As an integer, the label is {label}. As one-hot, it is ten numbers.")
    rows = [
        ("One-hot label", *(int(digit == label) for digit in range(DIGITS))),
        ("Suppose a network says", *(f"{share:.2f}" for share in probabilities)),
    ]
    st.html(table(("Digit", *map(str, range(DIGITS))), rows))
    terms = [f"{int(digit == label)} × ln {share:.2f}" for digit, share in enumerate(probabilities)]
    rows = [
        ("Sparse: look up the integer", f"−ln {probabilities[label]:.2f}", f"{sparse:.4f}"),
        ("Categorical: weigh by the one-hot", f"−({' + '.join(terms)})", f"{categorical:.4f}"),
    ]
    st.html(table(("Cross-entropy", "Working", "Loss"), rows))
    say("They are the same loss. Only the way of writing the label differs.", "note quiet")


def splits(settings: Settings) -> None:
    st.header("Shapes and splits")
    parts = [
        ("Training", settings.train_size, "The network learns from these."),
        (
            "Validation",
            settings.validation_size,
            f"Held back from the end of the {TRAIN_SIZE:,}, to check it.",
        ),
        ("Test", len(mnist().test), "Other people's writing, for the final mark."),
    ]
    st.html(
        table(
            ("With your settings", "Images", "Labels", "Use"),
            [(name, f"({n}, 28, 28)", f"({n},)", use) for name, n, use in parts],
        )
    )
    say("MNIST is by Y. LeCun, C. Cortes and C. Burges (CC BY-SA 3.0).", "note quiet")


def activations(network: Network, image: Pixels) -> None:
    left, right = st.columns(2, gap="large")
    with left:
        st.header("Three activations")
        widgets.markup(anatomy.activation_chart(), "activations")
        say("Without a bend, a stack of layers could do no more than one layer can.", "note quiet")
    with right:
        st.header("From logits to probabilities")
        say(
            "Softmax raises e to the power of each logit, then divides each result by their total.",
            "note quiet",
        )
        scores = insight.logits(network, image)
        powers = np.exp(scores.astype(float).clip(-700, 700))
        rows = zip(range(DIGITS), scores, powers, softmax(scores), strict=True)
        st.html(
            table(
                ("Digit", "Logit", "e to that power", "Probability"),
                [
                    (d, f"{s:.2f}", f"{e:,.3f}" if e < 1e9 else f"{e:.2e}", f"{p:.1%}")
                    for d, s, e, p in rows
                ],
            )
        )
