"""A folder for each page, with its layout, state, view, actions and style."""
