"""What stands around the Streamlit script: starting it, the gate, and our own routes."""
