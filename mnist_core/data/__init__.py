"""Data sets: the value, the built-in ones, and importing your own."""
