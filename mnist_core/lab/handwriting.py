"""One person's saved drawings, and the model that was tuned to them."""

import csv
import io
import json
import zipfile
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from mnist_core.data.built_in import DIGITS
from mnist_core.data.dataset import Examples
from mnist_core.errors import DigitLabError
from mnist_core.files import changing, new_id, write_json, writing
from mnist_core.images.pixels import IMAGE_SHAPE, Pixels
from mnist_core.network.network import Network
from mnist_core.runs.store import DAMAGE, cached_network

MAX_DRAWINGS = 2_000


@dataclass(frozen=True, eq=False)
class Drawing:
    id: str
    digit: int
    image: Pixels

    @property
    def file_name(self) -> str:
        return f"{self.id}-{self.digit}.png"


@dataclass(frozen=True)
class Tuning:
    """Accuracies before and after. Those on drawings are for the ones kept out of tuning."""

    model_name: str
    tuned_on: int
    checked_on: int
    mnist: tuple[float, float]
    drawings: tuple[float, float] | None


class Handwriting:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.tuning: Tuning | None = None
        self._drawings: dict[str, Drawing] = {}
        for path in sorted(folder.glob("*-[0-9].png")):
            with suppress(*DAMAGE), Image.open(path) as picture:
                image = np.asarray(picture.convert("L")).reshape(IMAGE_SHAPE)
                self._drawings[path.stem[:-2]] = Drawing(path.stem[:-2], int(path.stem[-1]), image)
        with suppress(*DAMAGE):
            self.tuning = Tuning(**json.loads((folder / "tuned.json").read_bytes()))

    def drawings(self) -> list[Drawing]:
        """Oldest first."""
        return list(self._drawings.values())

    def add(self, image: Pixels, digit: int) -> None:
        """Save a drawing. Saving the same one again only corrects its digit."""
        for drawing in self.drawings():
            if np.array_equal(drawing.image, image):
                self.correct(drawing.id, digit)
                return
        if len(self._drawings) >= MAX_DRAWINGS:
            raise DigitLabError(
                f"You have {MAX_DRAWINGS:,} drawings, which is the limit. Delete some first."
            )
        drawing = Drawing(new_id(), checked(digit), image)
        with writing(self.folder / drawing.file_name) as file:
            Image.fromarray(image).save(file, "PNG")
        self._drawings[drawing.id] = drawing

    def correct(self, drawing_id: str, digit: int) -> None:
        if old := self._drawings.get(drawing_id):
            new = Drawing(old.id, checked(digit), old.image)
            with changing(self.folder / old.file_name):
                (self.folder / old.file_name).replace(self.folder / new.file_name)
            self._drawings[drawing_id] = new

    def delete(self, drawing_id: str) -> None:
        if drawing := self._drawings.get(drawing_id):
            with changing(self.folder / drawing.file_name):
                (self.folder / drawing.file_name).unlink(missing_ok=True)
            del self._drawings[drawing_id]

    def examples(self) -> Examples:
        drawings = self.drawings()
        if not drawings:
            raise DigitLabError("There are no saved drawings yet. Draw a digit and save it first.")
        labels = np.array([drawing.digit for drawing in drawings], np.uint8)
        return Examples(np.stack([drawing.image for drawing in drawings]), labels)

    def split(self) -> tuple[Examples, Examples]:
        """Drawings to tune on, and drawings to check with: of each digit, the 2nd, 6th, 10th…"""
        examples = self.examples()
        checking = np.zeros(len(examples), bool)
        for digit in range(DIGITS):
            checking[np.flatnonzero(examples.labels == digit)[1::4]] = True
        return examples[~checking], examples[checking]

    def keep_tuned(self, network: Network, tuning: Tuning) -> None:
        with writing(self.folder / "tuned.npz") as file:
            network.save(file)
        write_json(self.folder / "tuned.json", asdict(tuning))
        self.tuning = tuning

    def tuned_network(self) -> Network:
        try:
            return cached_network(self.folder / "tuned.npz")
        except DAMAGE as error:
            raise DigitLabError("The tuned model is damaged or missing. Tune it again.") from error

    def as_zip(self) -> bytes:
        """The 28×28 PNG files, and labels.csv."""
        table, content = io.StringIO(), io.BytesIO()
        rows = [(drawing.file_name, drawing.digit) for drawing in self.drawings()]
        csv.writer(table).writerows([("file", "digit"), *rows])
        with zipfile.ZipFile(content, "w") as archive:
            archive.writestr("labels.csv", table.getvalue())
            for name, _ in rows:
                archive.write(self.folder / name, name)
        return content.getvalue()


def checked(digit: int) -> int:
    if digit not in range(DIGITS):
        raise DigitLabError(f"The digit must be from 0 to 9, but got {digit}.")
    return int(digit)
