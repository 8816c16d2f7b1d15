"""The copies of data that runs train on. A drawing that is deleted leaves these too."""

from functools import lru_cache
from pathlib import Path

import numpy as np

from mnist_core.data.built_in import BUILT_IN, is_built_in
from mnist_core.data.dataset import Dataset
from mnist_core.data.fingerprints import Fingerprints, fingerprints_of
from mnist_core.data.loading import load_data
from mnist_core.data.saving import dataset_bytes
from mnist_core.data.summary import DataSummary
from mnist_core.errors import DigitLabError
from mnist_core.files import discard, or_damaged, write_bytes, writing

WITHDRAWN = ".withdrawn"


class FrozenData:
    """Each copy is named by its hash. Of one that was withdrawn, only fingerprints are left."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def freeze(self, data: Dataset) -> None:
        if not is_built_in(data) and not self._copy(data.id).exists():
            write_bytes(self._copy(data.id), dataset_bytes(data))
        discard(self._note(data.id))

    def source(self, data: DataSummary) -> str:
        """What `load_data` needs to load it."""
        return data.name if self.is_built_in(data) else str(self._copy(data.id))

    def is_built_in(self, data: DataSummary) -> bool:
        return data.name in BUILT_IN and not (
            self._copy(data.id).exists() or self.is_withdrawn(data)
        )

    def is_withdrawn(self, data: DataSummary) -> bool:
        return self._note(data.id).exists()

    def load(self, data: DataSummary) -> Dataset:
        if self.is_withdrawn(data):
            raise DigitLabError(
                f"Images that were in {data.name} when this run trained have been deleted since, "
                "so its data is gone. The run still answers. Press Train for a new one."
            )
        with or_damaged(f"The stored copy of {data.name} is damaged or missing. Import it again."):
            return named_data(self.source(data), data.name)

    def fingerprints(self, data: DataSummary) -> Fingerprints:
        if not self.is_withdrawn(data):
            return fingerprints_of(self.load(data))
        with or_damaged(f"The note of what was in {data.name} is damaged."):
            return np.load(self._note(data.id))

    def withdraw(self, data: DataSummary) -> None:
        """Nothing new can use the copy. It leaves the disk once no run is training on it."""
        if self._copy(data.id).exists() and not self.is_withdrawn(data):
            try:
                known = self.fingerprints(data)
                with writing(self._note(data.id)) as file:
                    np.save(file, known)
            except DigitLabError:  # The copy is damaged, or the disk is full.
                discard(self._copy(data.id))

    def discard_all_but(self, used: set[str], training: set[str]) -> None:
        """These are the ids of the copies that anything refers to, and that are in training."""
        for note in self.folder.glob(f"*{WITHDRAWN}"):
            if note.stem not in training:
                discard(self._copy(note.stem))
        for path in [*self.folder.glob("*.npz"), *self.folder.glob(f"*{WITHDRAWN}")]:
            if path.stem not in used:
                discard(path)

    def _copy(self, data_id: str) -> Path:
        return self.folder / f"{data_id}.npz"

    def _note(self, data_id: str) -> Path:
        return self.folder / f"{data_id}{WITHDRAWN}"


@lru_cache(maxsize=3)
def named_data(source: str, name: str) -> Dataset:
    return load_data(source, name)
