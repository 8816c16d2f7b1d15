"""Digit Lab: watch a neural network learn to read handwriting.

>>> import mnist_core
>>> result = mnist_core.train("dropout", epochs=3)
>>> mnist_core.predict("seven.png", result).text
'7'

TensorFlow is loaded only when something is trained, or a model needs Keras to compute it.
"""

from mnist_core.api import Result, Sweep, load_model, predict, sweep, train
from mnist_core.data.dataset import Dataset
from mnist_core.data.loading import load_data
from mnist_core.errors import DigitLabError
from mnist_core.lab.lab import Lab
from mnist_core.reading.reader import Digit, Reading, Sign
from mnist_core.settings.presets import PRESETS
from mnist_core.settings.settings import Settings

__version__ = "0.2.0"

__all__ = [
    "PRESETS",
    "Dataset",
    "Digit",
    "DigitLabError",
    "Lab",
    "Reading",
    "Result",
    "Settings",
    "Sign",
    "Sweep",
    "load_data",
    "load_model",
    "predict",
    "sweep",
    "train",
]
