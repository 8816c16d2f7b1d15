"""Digit Lab: watch a neural network learn to read handwriting.

>>> import mnist_core
>>> result = mnist_core.train("dropout", epochs=3)
>>> mnist_core.predict("seven.png", result).text
'7'

TensorFlow is loaded only when something is trained, or a Keras model is opened.
"""

from mnist_core.api import Result, load_model, predict, train
from mnist_core.errors import DigitLabError
from mnist_core.lab.lab import Lab
from mnist_core.reading.reader import Digit, Reading
from mnist_core.settings.settings import PRESETS, Settings

__all__ = [
    "PRESETS",
    "Digit",
    "DigitLabError",
    "Lab",
    "Reading",
    "Result",
    "Settings",
    "load_model",
    "predict",
    "train",
]
