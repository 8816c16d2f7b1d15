"""The data sets that one person can train on, by name."""

import itertools
import shutil
import threading
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from functools import lru_cache
from pathlib import Path

from mnist_core.data.built_in import BUILT_IN, is_built_in
from mnist_core.data.dataset import DIGIT_NAMES, Dataset
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.data.loading import load_data
from mnist_core.data.saving import dataset_bytes
from mnist_core.data.summary import DataSummary, summary_of
from mnist_core.errors import DigitLabError
from mnist_core.files import (
    changing,
    discard,
    new_id,
    or_damaged,
    read_json,
    write_bytes,
    write_json,
)
from mnist_core.lab.collection import Collection, create_collection, open_collection
from mnist_core.words import tidy_name

HANDWRITING, CLASS_DATA = "My handwriting", "Our class"
MAX_SETS = 50


class Datasets:
    """A run trains on a frozen copy of its data, which stays for as long as the run does."""

    def __init__(self, desk_folder: Path, class_data: Callable[[], Collection | None]) -> None:
        self.folder, self._class_data = desk_folder / "data", class_data
        self.handwriting = Collection(desk_folder / "handwriting", HANDWRITING, DIGIT_NAMES)
        self.damaged: list[str] = []
        self._collections: dict[str, Collection] = {}
        self._imports: dict[str, tuple[Path, DataSummary]] = {}
        self._lock = threading.RLock()
        for path in sorted(self.folder.glob("*/*.json")):
            try:
                self._open(path)
            except DigitLabError:
                self.damaged.append(f"{path.parent.name}/{path.name}")

    def names(self) -> list[str]:
        shared = [CLASS_DATA] if self._class_data() else []
        return [*BUILT_IN, *shared, HANDWRITING, *self._collections, *self._imports]

    def is_deletable(self, name: str) -> bool:
        return name in self._collections or name in self._imports

    def collection(self, name: str) -> Collection | None:
        special = {HANDWRITING: self.handwriting, CLASS_DATA: self._class_data()}
        return special.get(name) or self._collections.get(name)

    def load(self, name: str) -> Dataset:
        """Only names are looked up, never paths, because this one may come from a link."""
        if name in BUILT_IN:
            return BUILT_IN[name]()
        if collection := self.collection(name):
            return collection.dataset()
        if name in self._imports:
            return self.frozen(self._imports[name][1])
        raise DigitLabError(f"There is no data set called {name[:MAX_NAME_LENGTH]} here.")

    def source(self, data: DataSummary) -> str:
        """What `load_data` needs to load the data of a run."""
        path = self._frozen_file(data.id)
        return data.name if data.name in BUILT_IN and not path.exists() else str(path)

    def frozen(self, data: DataSummary) -> Dataset:
        with or_damaged(f"The stored copy of {data.name} is damaged or missing. Import it again."):
            return named_data(self.source(data), data.name)

    def freeze(self, data: Dataset) -> None:
        if not is_built_in(data) and not self._frozen_file(data.id).exists():
            write_bytes(self._frozen_file(data.id), dataset_bytes(data))

    def keep_import(self, data: Dataset, wanted_name: str) -> str:
        """Returns its name here. Importing the same data twice keeps it once."""
        with self._lock:
            for name, (_, known) in self._imports.items():
                if known.id == data.id:
                    return name
            summary = replace(summary_of(data), name=self._free_name(wanted_name))
            self.freeze(replace(data, name=summary.name))
            path = self.folder / "imports" / f"{new_id()}.json"
            write_json(path, asdict(summary))
            self._imports[summary.name] = path, summary
            return summary.name

    def create(self, name: str, classes: Sequence[str]) -> Collection:
        """An empty collection of the same classes is used again, as after a double click."""
        with self._lock:
            for known in self._collections.values():
                if known.classes == tuple(classes) and not known.drawings():
                    return known
            made = create_collection(self.folder / new_id(), self._free_name(name), classes)
            self._collections[made.name] = made
            return made

    def delete(self, name: str) -> None:
        with self._lock:
            if name in self._collections:
                with changing(self._collections[name].folder):
                    shutil.rmtree(self._collections[name].folder)
                del self._collections[name]
            elif name in self._imports:
                with changing(self._imports[name][0]):
                    self._imports[name][0].unlink(missing_ok=True)
                del self._imports[name]

    def discard_unused(self, ids_of_runs: set[str]) -> None:
        with self._lock:
            used = ids_of_runs | {summary.id for _, summary in self._imports.values()}
            for path in [] if self.damaged else self.folder.glob("frozen/*.npz"):
                if path.stem not in used:
                    discard(path)

    def _open(self, path: Path) -> None:
        if path.parent.name == "imports":
            with or_damaged(f"{path} is damaged."):
                summary = DataSummary(**read_json(path))
            self._imports[summary.name] = path, summary
        elif path.name == "collection.json":
            collection = open_collection(path.parent)
            self._collections[collection.name] = collection

    def _frozen_file(self, data_id: str) -> Path:
        return self.folder / "frozen" / f"{data_id}.npz"

    def _free_name(self, wanted: str) -> str:
        if len(self._collections) + len(self._imports) >= MAX_SETS:
            raise DigitLabError(
                f"You have {MAX_SETS} data sets, which is the limit. Delete one first."
            )
        wanted = tidy_name(wanted[: MAX_NAME_LENGTH - 5], MAX_NAME_LENGTH)
        taken = {name.casefold() for name in [*self.names(), CLASS_DATA]}
        numbered = (f"{wanted} ({number})" for number in itertools.count(2))
        return next(n for n in itertools.chain([wanted], numbered) if n.casefold() not in taken)


@lru_cache(maxsize=6)
def named_data(source: str, name: str) -> Dataset:
    return load_data(source, name)
