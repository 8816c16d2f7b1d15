"""The data sets that one person can train on, by name."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from mnist_core.data.built_in import BUILT_IN
from mnist_core.data.dataset import CLASS_DATA, DIGIT_NAMES, HANDWRITING, Dataset, Examples
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.data.names import check_classes, new_names
from mnist_core.data.summary import DataSummary, summary_of
from mnist_core.errors import DigitLabError
from mnist_core.files import new_id, or_not_saved, read_as, read_each, remove_folder, write_json
from mnist_core.lab.collection import Collection, create_collection, open_collection
from mnist_core.lab.frozen import FrozenData
from mnist_core.text import tidy_name, unused_name

MAX_SETS = 50
ROOM_FOR_A_NUMBER = len(" (50)")


class Datasets:
    def __init__(self, desk_folder: Path, class_data: Callable[[], Collection | None]) -> None:
        self.folder, self._class_data = desk_folder / "data", class_data
        self.frozen = FrozenData(self.folder / "frozen")
        self.handwriting = Collection(desk_folder / "handwriting", HANDWRITING, DIGIT_NAMES)
        drawn, damaged_drawn = read_each(self.folder.glob("*/collection.json"), open_collection)
        imported, damaged_imported = read_each(
            self.folder.glob("imports/*.json"), partial(read_as, DataSummary)
        )
        self.damaged = damaged_drawn + damaged_imported
        self._collections = {each.name: each for each in drawn.values()}
        self._imports = {summary.name: (path, summary) for path, summary in imported.items()}
        self._lock = threading.RLock()

    def names(self) -> list[str]:
        shared = [CLASS_DATA] if self._class_data() else []
        return [*BUILT_IN, *shared, HANDWRITING, *self._collections, *self._imports]

    def is_deletable(self, name: str) -> bool:
        return name in self._collections or name in self._imports

    def imported_ids(self) -> dict[str, str]:
        """Each import's name, by the id of its content."""
        return {summary.id: name for name, (_, summary) in list(self._imports.items())}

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
            return self.frozen.load(self._imports[name][1])
        raise DigitLabError(f"There is no data set called {name[:MAX_NAME_LENGTH]} here.")

    def as_trained_on(self, data: DataSummary) -> Dataset:
        """A run's data. After an Undo, its collection may be just as it was again."""
        collection = self.collection(data.name)
        if collection and collection.is_trainable:
            now = collection.dataset()
            then = now if now.classes == data.classes else replace(now, classes=data.classes)
            if then.id == data.id:
                return then
        return self.frozen.load(data)

    def keep_import(self, data: Dataset, wanted_name: str) -> str:
        """Returns its name here. Importing the same data twice keeps it once."""
        with self._lock:
            if name := self.imported_ids().get(data.id):
                return name
            summary = replace(summary_of(data), name=self._free_name(wanted_name))
            self.frozen.freeze(replace(data, name=summary.name))
            path = self.folder / "imports" / f"{new_id()}.json"
            write_json(path, summary)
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

    def keep_drawings(self, name: str, classes: Sequence[str], drawings: Examples) -> str:
        """As a collection, which can be added to. Returns its name here."""
        with self._lock:
            made = create_collection(self.folder / new_id(), self._free_name(name), classes)
            try:
                made.fill(drawings)
            except DigitLabError:  # Half of a set would pass for all of it.
                remove_folder(made.folder)
                raise
            self._collections[made.name] = made
            return made.name

    def classes_of(self, name: str) -> tuple[str, ...]:
        """Of a set that the person made or imported."""
        if name in self._collections:
            return self._collections[name].classes
        if name in self._imports:
            return self._imports[name][1].classes
        raise DigitLabError("Only the classes of your own data sets can be renamed.")

    def rename_classes(
        self, name: str, names: Sequence[str], check_room: Callable[[int], None]
    ) -> dict[str, str]:
        """Returns the new names by the old. Earlier runs keep their own copy, with the old ones."""
        with self._lock:
            old = self.classes_of(name)
            new = new_names(names, old)
            check_classes(new, "The list of names")
            if name in self._collections:
                self._collections[name].rename_classes(new)
            elif new != old:
                path, data = self._imports[name][0], replace(self.load(name), classes=new)
                check_room(data.train.images.nbytes + data.test.images.nbytes)
                self.frozen.freeze(data)
                write_json(path, summary_of(data))
                self._imports[name] = path, summary_of(data)
            return dict(zip(old, new, strict=True))

    def delete(self, name: str) -> None:
        with self._lock:
            if name in self._collections:
                remove_folder(self._collections[name].folder)
                del self._collections[name]
            elif name in self._imports:
                with or_not_saved(self._imports[name][0]):
                    self._imports[name][0].unlink(missing_ok=True)
                del self._imports[name]

    def discard_unused(self, of_runs: set[str], training: set[str]) -> None:
        """These are the ids of all runs' data, and of the data that is being trained on."""
        with self._lock:
            if not self.damaged:
                self.frozen.discard_all_but(of_runs | set(self.imported_ids()), training)

    def _free_name(self, wanted: str) -> str:
        if len(self._collections) + len(self._imports) >= MAX_SETS:
            raise DigitLabError(
                f"You have {MAX_SETS} data sets, which is the limit. Delete one first."
            )
        wanted = tidy_name(wanted[: MAX_NAME_LENGTH - ROOM_FOR_A_NUMBER], MAX_NAME_LENGTH)
        return unused_name(wanted, [*self.names(), CLASS_DATA])
