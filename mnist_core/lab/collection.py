"""A data set that grows a drawing at a time: your handwriting, your symbols, or the class's."""

import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from PIL import Image

from mnist_core.data.dataset import MAX_CLASSES, MIN_CLASSES, Dataset, Examples, joined
from mnist_core.data.fingerprints import fingerprint
from mnist_core.data.splitting import is_for_the_test, split
from mnist_core.errors import DigitLabError
from mnist_core.files import new_id, or_not_saved, read_each, read_json, write_json, writing
from mnist_core.images.pixels import IMAGE_SHAPE, Pixels
from mnist_core.text import tidy_name

MAX_DRAWINGS = 2_000
"""By one person, in one collection."""
MAX_CLASS_NAME_LENGTH = 30
FILE_NAME = re.compile(r"(?P<id>[0-9a-f]+)-(?P<label>\d+)(-(?P<author>\w+))?\.png")


@dataclass(frozen=True, eq=False)
class Drawing:
    id: str
    label: int
    image: Pixels
    author: str = ""
    """Only the class's collection records who drew what."""

    @cached_property
    def fingerprint(self) -> int:
        return fingerprint(self.image)

    @property
    def file_name(self) -> str:
        return "-".join(filter(None, [self.id, str(self.label), self.author])) + ".png"


class Collection:
    def __init__(self, folder: Path, name: str, classes: Sequence[str]) -> None:
        self.folder, self.name, self.classes = folder, name, tuple(classes)
        self.id = folder.name
        named = (path for path in folder.glob("*.png") if FILE_NAME.fullmatch(path.name))
        stored, self.damaged = read_each(named, self._read)
        self._drawings = {drawing.id: drawing for drawing in stored.values()}
        self._deleted: dict[str, Drawing] = {}
        self._dataset: Dataset | None = None
        self._lock = threading.RLock()

    def drawings(self) -> list[Drawing]:
        """Oldest first."""
        return sorted(self._drawings.values(), key=lambda drawing: drawing.id)

    def get(self, drawing_id: str) -> Drawing | None:
        return self._drawings.get(drawing_id) or self._deleted.get(drawing_id)

    def counts(self, author: str | None = None) -> list[int]:
        labels = [each.label for each in self.drawings() if author in (None, each.author)]
        return [labels.count(label) for label in range(len(self.classes))]

    @property
    def is_trainable(self) -> bool:
        return sum(map(bool, self.counts())) >= MIN_CLASSES

    def add(self, image: Pixels, label: int, author: str = "") -> Drawing:
        """Save a drawing. Saving the same one again only corrects its label."""
        with self._lock:
            own = [drawing for drawing in self.drawings() if drawing.author == author]
            for drawing in own:
                if np.array_equal(drawing.image, image):
                    return self.correct(drawing.id, label)
            if len(own) >= MAX_DRAWINGS:
                raise DigitLabError(
                    f"You have {MAX_DRAWINGS:,} drawings here, which is the limit. "
                    "Delete some first."
                )
            return self._write(
                Drawing(new_id(after=self._drawings | self._deleted), label, image, author)
            )

    def correct(self, drawing_id: str, label: int) -> Drawing:
        with self._lock:
            if not (old := self._drawings.get(drawing_id)):
                raise DigitLabError("That drawing is not here any more.")
            new = self._write(replace(old, label=label))
            if new.label != old.label:
                self._remove_file(old.file_name)
            return new

    def delete(self, drawing_id: str, can_undo: bool = True) -> None:
        with self._lock:
            if drawing := self._drawings.get(drawing_id):
                self._remove_file(drawing.file_name)
                del self._drawings[drawing_id]
                self._dataset = None
                if can_undo:
                    self._deleted[drawing_id] = drawing

    def restore(self, drawing_id: str) -> None:
        """Undo a delete, as long as the server has not restarted."""
        with self._lock:
            if drawing_id in self._deleted:
                self._write(self._deleted[drawing_id])
                del self._deleted[drawing_id]
            elif drawing_id not in self._drawings:
                raise DigitLabError(
                    "That drawing cannot be brought back, because Digit Lab has restarted since."
                )

    def rename_classes(self, classes: tuple[str, ...]) -> None:
        with self._lock:
            write_json(self.folder / "collection.json", {"name": self.name, "classes": classes})
            self.classes, self._dataset = classes, None

    def fill(self, examples: Examples) -> None:
        """Give a new collection the drawings of one that was downloaded, in their order."""
        latest: list[str] = []
        for image, label in zip(examples.images, examples.labels.tolist(), strict=True):
            latest = [self._write(Drawing(new_id(after=latest), label, image)).id]

    def examples(self) -> Examples:
        return examples_of(self.drawings())

    def dataset(self) -> Dataset:
        with self._lock:
            if not self._dataset:
                if not self.is_trainable:
                    raise DigitLabError(
                        f"{self.name} needs drawings of at least two classes. Add some on the "
                        "Data page."
                    )
                self._dataset = split(self.name, self.classes, self.examples())
            return self._dataset

    def _read(self, path: Path) -> Drawing:
        parts = FILE_NAME.fullmatch(path.name)
        assert parts
        with Image.open(path) as picture:
            image = np.asarray(picture.convert("L")).reshape(IMAGE_SHAPE)
        return Drawing(
            parts["id"], self._checked(int(parts["label"])), image, parts["author"] or ""
        )

    def _write(self, drawing: Drawing) -> Drawing:
        self._checked(drawing.label)
        with writing(self.folder / drawing.file_name) as file:
            Image.fromarray(drawing.image).save(file, "PNG")
        self._drawings[drawing.id], self._dataset = drawing, None
        return drawing

    def _remove_file(self, name: str) -> None:
        with or_not_saved(self.folder / name):
            (self.folder / name).unlink(missing_ok=True)

    def _checked(self, label: int) -> int:
        if label not in range(len(self.classes)):
            raise DigitLabError(f"{self.name} has no class number {label}.")
        return label


def examples_of(drawings: Sequence[Drawing]) -> Examples:
    images = np.array([each.image for each in drawings], np.uint8).reshape(-1, *IMAGE_SHAPE)
    return Examples(images, np.array([each.label for each in drawings], np.uint8))


def as_drawings(data: Dataset) -> Examples | None:
    """The drawings of a collection that would be this very data set, if there could be one."""
    examples = joined(data.train, data.test)
    if not data.framed or len(examples) > MAX_DRAWINGS:
        return None
    labels = np.sort(examples.labels)
    is_test, images = is_for_the_test(labels), np.empty_like(examples.images)
    for part, places in ((data.train, ~is_test), (data.test, is_test)):
        if len(part) != places.sum():
            return None
        images[places] = part.images[np.argsort(part.labels, kind="stable")]
    drawings = Examples(images, labels)
    return drawings if split(data.name, data.classes, drawings).id == data.id else None


def class_names(text: str) -> tuple[str, ...]:
    """Names as people type them: with commas between them or, if there are none, spaces."""
    parts = re.split(r"[,;，、\n]", text) if re.search(r"[,;，、\n]", text) else text.split()
    names = tuple(filter(None, (tidy_name(part, MAX_CLASS_NAME_LENGTH) for part in parts)))
    if len(set(names)) < len(names):
        twice = next(name for name in names if names.count(name) > 1)
        raise DigitLabError(f"Each symbol needs its own name, but {twice} is there twice.")
    if not MIN_CLASSES <= len(names) <= MAX_CLASSES:
        raise DigitLabError(
            f"Name {MIN_CLASSES} to {MAX_CLASSES} symbols, with commas between them, such as: "
            "star, heart, moon."
        )
    return names


def create_collection(folder: Path, name: str, classes: Sequence[str]) -> Collection:
    write_json(folder / "collection.json", {"name": name, "classes": classes})
    return Collection(folder, name, classes)


def open_collection(description: Path) -> Collection:
    return Collection(description.parent, **read_json(description))
