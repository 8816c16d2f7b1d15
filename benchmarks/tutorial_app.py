"""The baseline page: an app in the style of the tutorials, with everything in one script."""

import keras
import numpy as np
import streamlit as st
from matplotlib import pyplot
from PIL import Image
from streamlit_drawable_canvas import st_canvas

from benchmarks.plain_fit import fit, stock_network
from mnist_core.settings.settings import Settings


class LiveCurves(keras.callbacks.Callback):
    def on_train_begin(self, logs: object = None) -> None:
        self.rows: list[dict[str, float]] = []

    def on_epoch_end(self, epoch: int, logs: dict[str, float]) -> None:
        self.rows.append(logs)
        with curves.container():
            st.line_chart(self.rows, y=["loss", "val_loss"])
            st.line_chart(self.rows, y=["accuracy", "val_accuracy"])


settings = Settings(
    epochs=st.sidebar.slider("Epochs", 1, 20, 10),
    dropout=st.sidebar.slider("Dropout", 0.0, 0.9, 0.2),
)
if "model" not in st.session_state:
    # Untrained, which flatters the baseline: a real one has to load or train a model first.
    st.session_state.model = stock_network(settings)
canvas = st_canvas(
    stroke_color="#fff", background_color="#000", width=280, height=280, return_image_data=True
)
curves = st.container(key="curves").empty()
if st.sidebar.button("Train"):
    st.session_state.model, _ = fit(settings, [LiveCurves()])

if canvas.image_data is not None:
    small = Image.fromarray(canvas.image_data).convert("L").resize((28, 28))
    [probabilities] = st.session_state.model.predict(np.asarray(small)[np.newaxis] / 255, verbose=0)
    figure, axes = pyplot.subplots()
    axes.bar(range(10), probabilities)
    st.image(small, width=112)
    st.header(f"Prediction: {probabilities.argmax()}")
    with st.container(key="bars"):
        st.pyplot(figure)
    pyplot.close(figure)
