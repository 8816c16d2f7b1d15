"""HTML and SVG as plain strings. They cost a fraction of a chart library, and need no Streamlit."""
