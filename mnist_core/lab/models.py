"""One person's models that are not runs: the tuned copy, and Keras files that they opened."""

from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np

from mnist_core.data.fingerprints import Fingerprints
from mnist_core.files import (
    discard,
    or_damaged,
    or_not_saved,
    read_as,
    read_each,
    write_json,
    writing,
)
from mnist_core.network.network import Network, cached_network

STARTER, UNTRAINED, TUNED = "starter", "untrained", "tuned"


@dataclass(frozen=True)
class Check:
    """A model's accuracy on some images, before tuning and after."""

    images: int
    before: float
    after: float


@dataclass(frozen=True)
class Tuning:
    tuned_on: int
    mnist: Check
    taught: dict[str, int] = field(default_factory=dict)
    """By the id of each drawing that it was tuned on, the label that it had then."""
    answers_before: dict[str, int] = field(default_factory=dict)
    """By the id of each drawing that was kept out, what the original model read it as."""
    earlier_check: Check | None = None
    """Formats 1 and 2 kept only the figures for those drawings."""


@dataclass(frozen=True)
class SavedModel:
    id: str
    title: str
    tuning: Tuning | None = None
    test_accuracy: float | None = None
    tested_on: str = ""
    is_history_known: bool = False
    """Whether `Models.learned` has all of the images that it learned from."""


class Models:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        stored, self.damaged = read_each(folder.glob("*.json"), partial(read_as, SavedModel))
        self.saved = {model.id: model for model in stored.values()}

    def keep(
        self, model: SavedModel, network: Network, learned: Fingerprints | None = None
    ) -> None:
        if learned is not None:
            save_learned(self.folder, model.id, learned)
        with writing(self.folder / f"{model.id}.npz") as file:
            network.save(file)
        write_json(self.folder / f"{model.id}.json", model)
        self.saved = self.saved | {model.id: model}

    def network(self, model_id: str) -> Network:
        with or_damaged("That model is damaged or missing. Tune it or open it again."):
            return cached_network(self.folder / f"{self.saved[model_id].id}.npz")

    def learned(self, model_id: str) -> Fingerprints:
        if not self.saved[model_id].tuning:
            return np.zeros(0, np.int64)
        with or_damaged("That model is damaged or missing. Tune it again."):
            return np.load(self.folder / f"{model_id}.npy")

    def remove(self, model_id: str) -> None:
        if model_id in self.saved:
            with or_not_saved(self.folder / f"{model_id}.json"):
                (self.folder / f"{model_id}.json").unlink(missing_ok=True)
            self.saved = {key: model for key, model in self.saved.items() if key != model_id}
            discard(self.folder / f"{model_id}.npz")
            discard(self.folder / f"{model_id}.npy")


def save_learned(folder: Path, model_id: str, learned: Fingerprints) -> None:
    with writing(folder / f"{model_id}.npy") as file:
        np.save(file, learned)
