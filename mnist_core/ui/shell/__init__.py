"""Streamlit's share of the app: the menu and the sidebar."""
