"""One person's runs on disk. docs/reference.md gives the format."""

import json
import os
import shutil
import threading
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from mnist_core.errors import DigitLabError
from mnist_core.files import UNFINISHED, changing, write_json, writing
from mnist_core.network.network import Network, load_network
from mnist_core.runs.record import Checkpoint, Point, Record, Stage
from mnist_core.settings.settings import Settings

INTERRUPTED = "Digit Lab was closed during this run. What it had finished is kept."
DAMAGE = (
    OSError,
    ValueError,
    LookupError,
    TypeError,
    AttributeError,
    EOFError,
    ArithmeticError,
    zipfile.BadZipFile,
)


@dataclass(frozen=True)
class Run:
    id: str
    record: Record
    name: str = ""
    """The name that its owner gave it, if any."""
    group: str = ""
    """The lesson or sweep that it belongs to, if any."""
    shared: bool = False
    """Whether someone else asked for the same run, so that one training served both."""


class RunStore:
    """Only one server uses a data folder, so the runs are read once and then kept in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: list[str] = []
        self._runs: dict[str, Run] = {}
        self._lock = threading.RLock()
        for path in sorted(folder.glob("*/run.json")):
            try:
                run = parse_run(path)
                if run.record.active:
                    run = replace(run, record=run.record.cut_short(INTERRUPTED))
                    self._sweep(run)
                self._runs[run.id] = run
            except DAMAGE:
                self.damaged.append(path.parent.name)

    def runs(self) -> list[Run]:
        """Oldest first."""
        return list(self._runs.values())

    def get(self, run_id: str | None) -> Run | None:
        return self._runs.get(run_id or "")

    def add(self, run: Run) -> None:
        with self._lock:
            self._write(run)
            self._runs[run.id] = run

    def change(self, run_id: str, save: bool = True, **changes: Any) -> None:
        """Without `save`, the change shows at once and reaches the disk with a later one."""
        with self._lock:
            if run := self.get(run_id):
                run = replace(run, **changes)
                if save:
                    self._write(run)
                    self._sweep(run)
                self._runs[run_id] = run

    def fall_back(self, run_id: str, message: str) -> None:
        """When the disk refuses a change, show the run as it was last saved, and say why."""
        with suppress(*DAMAGE):
            self.change(run_id, save=False, record=self._runs[run_id].record.cut_short(message))
            saved = parse_run(self.folder / run_id / "run.json").record
            self.change(run_id, save=False, record=saved.cut_short(message))

    def delete(self, run_id: str) -> None:
        with self._lock:
            if run_id in self._runs or run_id in self.damaged:
                with changing(self.folder / run_id / "run.json"):
                    (self.folder / run_id / "run.json").unlink(missing_ok=True)
                shutil.rmtree(self.folder / run_id, ignore_errors=True)
                self._runs.pop(run_id, None)
                self.damaged = [other for other in self.damaged if other != run_id]

    def weights_file(self, run_id: str, batch: int) -> Path:
        return self.folder / run_id / f"weights-{batch}.npz"

    def optimizer_file(self, run_id: str, batch: int) -> Path:
        return self.folder / run_id / f"optimizer-{batch}.npz"

    def network(self, run: Run, batch: int | None = None) -> Network:
        """The run's network as it was after a snapshot's batch, or as it is now."""
        with reading_run():
            batch = run.record.snapshots[-1] if batch is None else batch
            return cached_network(self.weights_file(run.id, batch))

    def checkpoint(self, run: Run) -> Checkpoint:
        path = self.optimizer_file(run.id, run.record.snapshots[-1])
        with reading_run(), path.open("rb") as file, np.load(file) as archive:
            return Checkpoint(self.network(run).weights, tuple(archive.values()))

    def size(self) -> int:
        total = 0
        for path in self.folder.glob("*/*"):
            with suppress(OSError):  # A run that is training replaces its files.
                total += path.stat().st_size
        return total

    def _write(self, run: Run) -> None:
        record = {each.name: getattr(run.record, each.name) for each in fields(Record)}
        record["stages"] = [
            {"settings": vars(s.settings), "start": s.start} for s in record["stages"]
        ]
        content = {"name": run.name, "group": run.group, "shared": run.shared, "record": record}
        write_json(self.folder / run.id / "run.json", content)

    def _sweep(self, run: Run) -> None:
        """Remove optimiser states that the record has moved past, and what a crash half wrote."""
        folder, latest = self.folder / run.id, max(run.record.snapshots, default=0)
        stale = [p for p in folder.glob("optimizer-*.npz") if int(p.stem.split("-")[1]) < latest]
        for path in stale + ([] if run.record.active else list(folder.glob(f"*{UNFINISHED}"))):
            with suppress(OSError):
                path.unlink()


def parse_run(path: Path) -> Run:
    content = json.loads(path.read_bytes())
    stored = dict(content.pop("record"))
    stored["stages"] = tuple(Stage(Settings(**s["settings"]), s["start"]) for s in stored["stages"])
    stored["points"] = tuple(Point(*point) for point in stored["points"])
    stored["snapshots"] = tuple(stored["snapshots"])
    record = Record(**stored)
    _ = record.history, record.validation_hits  # Fail here, not later on a page.
    return Run(path.parent.name, record, **content)


@contextmanager
def reading_run() -> Iterator[None]:
    try:
        yield
    except DAMAGE as error:
        raise DigitLabError(
            "This run's saved weights are damaged or missing. Train it again."
        ) from error


def cached_network(path: Path) -> Network:
    """Large networks are read afresh, which keeps the cache under 16 MB."""
    status = path.stat()
    return remembered(path, status.st_mtime_ns) if status.st_size < 2e6 else load_network(path)


@lru_cache(maxsize=8)
def remembered(path: Path, written: int) -> Network:
    return load_network(path)


def save_optimizer(path: Path, checkpoint: Checkpoint) -> None:
    with writing(path) as file:
        np.savez(file, *checkpoint.optimizer)


def share_file(source: Path, target: Path) -> None:
    """A hard link costs no space and outlives the original. Some disks can only copy."""
    with changing(target):
        target.unlink(missing_ok=True)
        try:
            os.link(source, target)
        except OSError:
            with source.open("rb") as original, writing(target) as copy:
                shutil.copyfileobj(original, copy)
