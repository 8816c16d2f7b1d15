"""The recipe for the starter model: `python -m recipes.starter pendigits-orig.tra`."""
