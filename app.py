"""Digit Lab. Start it with `streamlit run app.py`."""

import streamlit as st

from mnist_core.ui.server.app import app_options, open_lab
from mnist_core.ui.shell import show_app

app = st.App(show_app, **app_options(open_lab()))
