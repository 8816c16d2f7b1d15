"""One person's runs on disk. docs/storage.md gives the format."""

import re
import shutil
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from mnist_core.data.summary import DataSummary
from mnist_core.errors import DigitLabError
from mnist_core.files import (
    UNFINISHED,
    discard,
    hard_link,
    or_damaged,
    or_not_saved,
    read_json,
    write_json,
)
from mnist_core.network.network import Network, cached_network, load_network
from mnist_core.runs.plan import Plan
from mnist_core.runs.record import Checkpoint, Point, Record
from mnist_core.settings.settings import Settings

INTERRUPTED = "Digit Lab was closed during this run. What it had finished is kept."
DAMAGED_WEIGHTS = "This run's saved weights are damaged or missing. Train it again."
SECONDS_TO_UNDO = 600
SNAPSHOT_FILE = re.compile(r"(frame|weights|optimizer)-(\d+)\.npz")


@dataclass(frozen=True, repr=False)
class Run:
    id: str
    number: int
    label: str
    """What sets its settings apart, in a few words."""
    record: Record
    name: str = ""
    """The name that its owner gave it, if any."""
    parent: str = ""
    """The run that it carries on from, if any."""
    shared: bool = False
    """Whether someone else asked for the same run, so that one training served both."""
    deleted_at: float | None = None

    @property
    def description(self) -> str:
        epochs = self.record.epochs_shown
        length = "1 epoch" if epochs == "1" else f"{epochs} epochs"
        return f"{self.label} · {length}" if self.label else length

    @property
    def title(self) -> str:
        return self.name or f"Run {self.number} · {self.description}"

    def __repr__(self) -> str:
        return f"Run({self.title!r}, {self.record.status})"


class RunStore:
    """Only one server uses a data folder, so the runs are read once and then kept in memory."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: list[str] = []
        self.on_change: Callable[[], None] = lambda: None
        """Called after every change to the runs, on any thread and with locks held. Be quick."""
        self._runs: dict[str, Run] = {}
        self._saved: dict[str, Record] = {}
        """Each run's record as it is on the disk. Every file that it names is there too."""
        self._in_training: dict[str, Network] = {}
        self._undo_began: dict[str, float] = {}
        """By the monotonic clock, which nobody can set."""
        self._removed_for_room: set[str] = set()
        self._last_number = 0
        """The highest that a run had before it was purged."""
        with suppress(OSError, ValueError, TypeError):
            self._last_number = int(read_json(folder / "last-number.json"))
        self._lock = threading.RLock()
        for path in sorted(folder.glob("*/run.json")):
            try:
                self._open(read_run(path))
            except DigitLabError:
                self.damaged.append(path.parent.name)
        self.purge()

    def runs(self) -> list[Run]:
        """Oldest first."""
        return [run for run in self.with_deleted() if not run.deleted_at]

    def with_deleted(self) -> list[Run]:
        return sorted(self._runs.copy().values(), key=lambda run: run.number)

    def get(self, run_id: str) -> Run | None:
        run = self._runs.get(run_id)
        return run if run and not run.deleted_at else None

    def next_number(self) -> int:
        return max([self._last_number, *(run.number for run in self.with_deleted())]) + 1

    def add(self, run: Run) -> None:
        with self._lock:
            write_run(self.folder / run.id / "run.json", run)
            self._runs[run.id], self._saved[run.id] = run, run.record
            self._in_training.pop(run.id, None)
            self._discard_overtaken_files(run)
        self.on_change()

    def show(self, run_id: str, **changes: Any) -> None:
        """Change a run in memory only."""
        with self._lock:
            if run_id in self._runs:
                self._runs[run_id] = replace(self._runs[run_id], **changes)
                self.on_change()

    def show_training(self, run_id: str, record: Record, network: Network | None) -> None:
        """The network is that of the latest snapshot, unless that is on the disk."""
        with self._lock:
            if network and run_id in self._runs:
                self._in_training[run_id] = network
            self.show(run_id, record=record)

    def save(self, run_id: str, record: Record) -> None:
        """Store a record, whose weights and optimiser state must be on the disk already."""
        with self._lock:
            if run_id in self._runs:
                self.add(replace(self._runs[run_id], record=record))

    def fail(self, run_id: str, message: str) -> None:
        """End a run at what was last saved, and say why."""
        with self._lock:
            if run_id in self._runs:
                record = self._saved[run_id].cut_short(message)
                self._in_training.pop(run_id, None)
                self.show(run_id, record=record)
                with suppress(DigitLabError):  # The disk itself may be the reason.
                    self.save(run_id, record)

    def rename(self, run_id: str, name: str) -> None:
        self._amend(run_id, name=name)

    def delete(self, run_id: str) -> None:
        """The run's files stay for a while, so that this can be undone."""
        self._undo_began[run_id] = time.monotonic()
        try:
            self._amend(run_id, deleted_at=time.time())
        except DigitLabError:  # A full disk cannot take even that, and needs the room.
            if run := self._runs.get(run_id):
                self._retire(run, for_room=True)

    def restore(self, run_id: str) -> None:
        if run_id in self._removed_for_room:
            raise DigitLabError("That run cannot be brought back: the disk needed its room.")
        if run_id not in self._runs:
            raise DigitLabError("That run was deleted too long ago to bring back.")
        self._amend(run_id, deleted_at=None)

    def purge(self, older_than: float = SECONDS_TO_UNDO) -> None:
        """A run that is still stopping is left for next time, as it has more files to write."""
        for run in self.with_deleted():
            if run.deleted_at and not run.record.active:
                age = time.monotonic() - self._undo_began[run.id]
                if age >= older_than:
                    with suppress(DigitLabError):
                        self._retire(run, for_room=age < SECONDS_TO_UNDO)

    def remove(self, run_id: str) -> None:
        """Delete a run for good."""
        with self._lock:
            if run_id in self._runs or run_id in self.damaged:
                with or_not_saved(self.folder / run_id / "run.json"):
                    (self.folder / run_id / "run.json").unlink(missing_ok=True)
                shutil.rmtree(self.folder / run_id, ignore_errors=True)
                self._runs.pop(run_id, None)
                self._saved.pop(run_id, None)
                self._in_training.pop(run_id, None)
                self.damaged = [other for other in self.damaged if other != run_id]
                self.on_change()

    def frame_file(self, run_id: str, batch: int) -> Path:
        return self.folder / run_id / f"frame-{batch}.npz"

    def weights_file(self, run_id: str, batch: int) -> Path:
        return self.folder / run_id / f"weights-{batch}.npz"

    def optimizer_file(self, run_id: str, batch: int) -> Path:
        return self.folder / run_id / f"optimizer-{batch}.npz"

    def network(self, run: Run, batch: int | None = None) -> Network:
        """The run's model, or its network as it was after a snapshot's batch."""
        with self._lock, or_damaged(DAMAGED_WEIGHTS):
            kept = self._runs.get(run.id, run).record.kept  # A run in training may have moved on.
            batch = kept if batch is None else batch
            if batch == kept and run.id in self._in_training:
                return self._in_training[run.id]
            exact = self.weights_file(run.id, batch)
            is_exact = batch == kept or exact.exists()
            return cached_network(exact if is_exact else self.frame_file(run.id, batch))

    def checkpoint(self, run: Run) -> Checkpoint:
        """That of the run's model."""
        return RunRef(self, run.id).checkpoint(run.record, run.record.kept)

    def _retire(self, run: Run, for_room: bool) -> None:
        """Remove a run that people have seen, so that no other gets its number."""
        with self._lock:
            self.remove(run.id)
            if for_room:
                self._removed_for_room.add(run.id)
            if run.number >= self.next_number():
                self._last_number = run.number
                with suppress(DigitLabError):
                    write_json(self.folder / "last-number.json", run.number)

    def _discard_overtaken_files(self, run: Run) -> None:
        """Where there is no frame, as in a run from an older version, the weights stay."""
        exact, snapshots = run.record.exact_snapshots, run.record.snapshots
        for path in (self.folder / run.id).glob("*.npz"):
            if (name := SNAPSHOT_FILE.fullmatch(path.name)) and int(name[2]) not in exact:
                kind, batch = name[1], int(name[2])
                replayed = "frame" if self.frame_file(run.id, batch).exists() else "weights"
                if kind != replayed or batch not in snapshots:
                    discard(path)

    def _open(self, run: Run) -> None:
        self._saved[run.id] = run.record
        if run.deleted_at:
            self._undo_began[run.id] = time.monotonic() - max(time.time() - run.deleted_at, 0)
        if run.record.active:
            run = replace(run, record=run.record.cut_short(INTERRUPTED))
            for path in (self.folder / run.id).glob(f"*{UNFINISHED}"):
                discard(path)
        self._runs[run.id] = run

    def _amend(self, run_id: str, **changes: Any) -> None:
        with self._lock:
            if run_id in self._runs:
                run = replace(self._runs[run_id], **changes)
                write_run(
                    self.folder / run_id / "run.json", replace(run, record=self._saved[run_id])
                )
                self._runs[run_id] = run
                self.on_change()


@dataclass(frozen=True)
class RunRef:
    """One person's run, wherever it is stored."""

    store: RunStore
    id: str

    def frame_file(self, batch: int) -> Path:
        return self.store.frame_file(self.id, batch)

    def weights_file(self, batch: int) -> Path:
        return self.store.weights_file(self.id, batch)

    def optimizer_file(self, batch: int) -> Path:
        return self.store.optimizer_file(self.id, batch)

    def stored_optimizer(self, record: Record, batch: int) -> Path:
        """Version 0.2.0 kept only the last epoch's state, which is the nearest to its best's."""
        own = self.optimizer_file(batch)
        return own if own.exists() or record.best is None else self.optimizer_file(record.batches)

    def checkpoint(self, record: Record, batch: int) -> Checkpoint:
        path = self.stored_optimizer(record, batch)
        with or_damaged(DAMAGED_WEIGHTS), path.open("rb") as file, np.load(file) as archive:
            weights = load_network(self.weights_file(batch)).weights
            return Checkpoint(weights, tuple(archive.values()))


def link_snapshots(source: RunRef, target: RunRef, record: Record) -> None:
    """Give a run the files that another has so far, as hard links."""
    for batch in record.snapshots:
        for file_of in (RunRef.frame_file, RunRef.weights_file, RunRef.optimizer_file):
            if file_of(source, batch).exists():
                hard_link(file_of(source, batch), file_of(target, batch))


def link_model(source: RunRef, target: RunRef, record: Record) -> None:
    """Give a run all the files of one that has ended."""
    link_snapshots(source, target, record)
    hard_link(source.stored_optimizer(record, record.kept), target.optimizer_file(record.kept))


def write_run(path: Path, run: Run) -> None:
    record = {each.name: getattr(run.record, each.name) for each in fields(Record)}
    del record["since_point"]  # It matters only until the server closes.
    record["data"] = asdict(run.record.data)
    record["plans"] = [
        {
            "settings": vars(plan.settings),
            "train_size": plan.train_size,
            "start": plan.start,
            "finishes_epoch_first": plan.finishes_epoch_first,
        }
        for plan in run.record.plans
    ]
    write_json(
        path,
        {name: value for name, value in vars(run).items() if name != "id"} | {"record": record},
    )


def read_run(path: Path) -> Run:
    with or_damaged(f"{path} is damaged."):
        return parse_run(path.parent.name, read_json(path))


def parse_run(run_id: str, content: dict[str, Any]) -> Run:
    stored = dict(content["record"])
    data = DataSummary(**stored.pop("data"))
    stored["plans"] = tuple(
        Plan(
            Settings(**plan["settings"]),
            data,
            plan["train_size"],
            plan["start"],
            plan.get("finishes_epoch_first", False),
        )
        for plan in stored["plans"]
    )
    stored["points"] = tuple(Point(*point) for point in stored["points"])
    stored["snapshots"] = tuple(stored["snapshots"])
    about = {name: value for name, value in content.items() if name != "record"}
    run = Run(run_id, record=Record(**stored), **about)
    _ = run.title, run.record.history, run.record.validation_hits  # Fail here, not on a page.
    return run
