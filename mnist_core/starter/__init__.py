"""The recipe for the starter model: `python -m mnist_core.starter pendigits-orig.tra`."""
