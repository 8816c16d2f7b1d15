"""The floor for start-up: Streamlit and the canvas, with no model and nothing else."""

import streamlit as st
from streamlit_drawable_canvas import st_canvas

canvas = st_canvas(width=280, height=280, return_image_data=True)
if canvas.image_data is not None:
    st.text(canvas.image_data.sum())
