"""HTML made in Python. Nothing here imports Streamlit."""
