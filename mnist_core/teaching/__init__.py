"""Lessons, the glossary, and what to say about a run."""
