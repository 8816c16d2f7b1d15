"""The data folder, and one person's desk in it."""
