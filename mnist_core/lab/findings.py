"""What a person's lessons showed. A finding is coursework, so it outlives its runs."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mnist_core.errors import DigitLabError
from mnist_core.files import read_each, write_bytes
from mnist_core.teaching.lesson import Finding


class Findings:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        stored, self.damaged = read_each(folder.glob("*.json"), read_finding)
        self._by_experiment = {path.stem: finding for path, finding in stored.items()}

    def get(self, experiment_id: str) -> Finding | None:
        return self._by_experiment.get(experiment_id)

    def keep(self, experiment_id: str, finding: Finding) -> None:
        """On a full disk it is still shown, and is stored when it is next kept."""
        self._by_experiment[experiment_id] = finding
        if not (path := self.folder / f"{experiment_id}.json").exists():
            with suppress(DigitLabError):
                write_bytes(path, msgspec.json.encode(finding, enc_hook=array_as_json))


def read_finding(path: Path) -> Finding:
    return msgspec.json.decode(path.read_bytes(), type=Finding, dec_hook=array_from_json)


def array_as_json(array: np.ndarray) -> dict[str, Any]:
    return {"type": array.dtype.name, "values": array.tolist()}


def array_from_json(kind: type, stored: dict[str, Any]) -> np.ndarray:
    return np.array(stored["values"], stored["type"])
