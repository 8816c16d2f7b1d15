"""The Streamlit app. It only displays what the rest of the package computes."""
