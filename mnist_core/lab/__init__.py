"""The data folder, each person's desk in it, and the class."""
