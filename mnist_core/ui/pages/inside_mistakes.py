"""Look inside: where a network goes wrong on the test set."""

import numpy as np
import streamlit as st

from mnist_core.network.insight import Exam, sit_test
from mnist_core.network.network import Network
from mnist_core.reading.reader import Found, read
from mnist_core.ui import widgets
from mnist_core.ui.views import anatomy, charts, images
from mnist_core.ui.views.text import counted

MOST_IMAGES = 40


def mistakes(network: Network) -> None:
    with st.spinner("Reading test images…"):
        exam = sit_test(network)
    confusion(exam)
    left, right = st.columns(2, gap="large")
    with left:
        st.header("Accuracy by digit")
        st.html(
            charts.meters(
                {str(d): share for d, share in enumerate(exam.accuracy_by_digit.tolist())}
            )
        )
    with right:
        st.header("Its most confident mistakes")
        st.html(images.gallery(mistake(exam, index) for index in exam.confident_mistakes()[:18]))

    st.header("Random test digits")
    draw = widgets.presses("Show others")
    sample = exam.examples[np.random.default_rng(draw).choice(len(exam.examples), 6, replace=False)]
    digits = read([Found(each) for each in sample.images], network).digits
    st.html(
        images.cards(
            images.digit_card(digit, f"Label: {label}")
            for digit, label in zip(digits, sample.labels, strict=True)
        )
    )


def confusion(exam: Exam) -> None:
    truth, answer = st.session_state.get("cell") or exam.commonest_mistake
    left, right = st.columns(2, gap="large")
    with left:
        st.header(f"Confusion matrix, on {len(exam.examples):,} test images")
        if picked := widgets.markup(
            anatomy.confusion_matrix(exam.confusion, (truth, answer)), "matrix"
        ):
            st.session_state.cell = tuple(map(int, picked))
            st.rerun()
    with right:
        found = exam.cell(truth, answer)
        st.header(f"{truth} read as {answer}: {counted(len(found), 'image')}")
        more = f" These are the first {MOST_IMAGES}." if len(found) > MOST_IMAGES else ""
        widgets.say(f"Click any cell to see its images.{more}", "note quiet")
        st.html(
            images.gallery(
                images.pixels(each, 56) for each in exam.examples.images[found[:MOST_IMAGES]]
            )
        )


def mistake(exam: Exam, index: int) -> str:
    row = exam.probabilities[index]
    caption = f"{exam.examples.labels[index]} as {row.argmax()}, {row.max():.0%}"
    return images.pixels(exam.examples.images[index], 84, caption)
