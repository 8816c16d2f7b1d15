"""Runs: what is recorded, how it is stored, and what can be said about it."""
