"""Ready-made settings, and the ones that suit a small data set."""

from math import ceil
from typing import Any

import numpy as np

from mnist_core.data.dataset import Dataset
from mnist_core.settings.rules import Rule
from mnist_core.settings.settings import RULES, Settings

DEFAULT_PRESET = "dropout"
PRESETS = {
    "classic": Settings(dropout=0, batch_size=32, validation_split=0.2),
    "dropout": Settings(),
    "small": Settings(hidden=(128,), dropout=0.3, batch_size=32, epochs=5, validation_split=0),
    "deep": Settings(hidden=(256, 128, 64), dropout=0),
    "convnet": Settings(
        network="convnet",
        hidden=(128,),
        dropout=0,
        epochs=2,
        batch_size=128,
        learning_rate=0.012,
        schedule="cosine",
        label_smoothing=0.1,
        shift=1,
        rotation=8,
        scale=0.05,
        validation_split=0.05,
    ),
    "textbook": Settings(
        network="convnet",
        filters=(16, 32),
        kernel_size=(3,),
        stride=1,
        pooling=True,
        hidden=(64,),
        dropout=0,
        epochs=2,
        learning_rate=0.008,
        schedule="cosine",
        validation_split=0.05,
    ),
}
PRESET_RULE = Rule(
    default=DEFAULT_PRESET,
    label="Preset",
    help="A ready-made set of settings, most of them from well-known tutorials.",
    choices={
        "classic": "classic: two plain layers",
        "dropout": "dropout: a good start",
        "small": "small: one layer",
        "deep": "deep: three layers",
        "convnet": "convnet: fast, accurate",
        "textbook": "textbook: 3×3, pooling",
    },
)

SMALL_SET = 3_000
"""With fewer training images than this, a preset alone takes too few steps to learn much."""
IMAGES_IN_A_SMALL_RUN = 30_000
FEWEST_TO_SPARE_ONE = 4


def from_preset(preset: str = DEFAULT_PRESET, **changes: Any) -> Settings:
    return PRESETS[PRESET_RULE.read(preset)].changed(**changes)


def suited_to(data: Dataset, preset: str | None = None) -> Settings:
    """A preset for this data. A small set gets distorted copies and, by default, a convnet."""
    if len(data.train) >= SMALL_SET:
        return from_preset(preset or DEFAULT_PRESET, data=data.name)
    settings = from_preset(preset or "convnet", data=data.name)
    if settings.network == "convnet":
        settings = settings.changed(epochs=6, batch_size=64, learning_rate=0.006)
    copies = ceil(IMAGES_IN_A_SMALL_RUN / settings.epochs / len(data.train))
    can_spare = np.bincount(data.train.labels).min() >= FEWEST_TO_SPARE_ONE
    settings = settings.changed(
        copies=min(copies, RULES["copies"].high), validation_split=0.1 if can_spare else 0
    )
    if data.framed:
        return settings.changed(shift=2, rotation=15, scale=0.1, stretch=0.3)
    return settings.changed(shift=1, rotation=5, scale=0.05)


def nearest_preset(settings: Settings) -> str:
    """The preset of the same kind of network that takes the fewest changes to reach these."""
    names = [name for name, preset in PRESETS.items() if preset.network == settings.network]
    if settings.network == "dense":  # These are named for their layers: one layer is not "deep".
        alike = (name for name in names if PRESETS[name].hidden == settings.hidden)
        names = [DEFAULT_PRESET, *alike]
    return min(names, key=lambda name: len(settings.differences(PRESETS[name])))
