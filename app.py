"""Digit Lab. Start it with `streamlit run app.py`."""

import streamlit as st

from mnist_core.ui.server.app import app_options
from mnist_core.ui.server.launch import site_for_streamlit_run

app = st.App(**app_options(site_for_streamlit_run()))
