"""Measurements of speed, memory and accuracy. docs/figures.md has the current results."""
