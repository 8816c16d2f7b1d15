"""Training with Keras, and the worker processes that keep it out of the page process."""
