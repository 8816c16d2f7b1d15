"""The recipe for the finder: `python -m recipes.finder path/to/data`."""
