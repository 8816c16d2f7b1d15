"""One person's runs on disk. docs/storage.md gives the format."""

import shutil
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from mnist_core.data.summary import DataSummary
from mnist_core.errors import DigitLabError
from mnist_core.files import (
    UNFINISHED,
    changing,
    discard,
    or_damaged,
    read_json,
    share_file,
    write_json,
    writing,
)
from mnist_core.network.network import Network, cached_network
from mnist_core.runs.plan import Plan
from mnist_core.runs.record import Checkpoint, Point, Record
from mnist_core.settings.settings import Settings

INTERRUPTED = "Digit Lab was closed during this run. What it had finished is kept."
DAMAGED_WEIGHTS = "This run's saved weights are damaged or missing. Train it again."
SECONDS_TO_UNDO = 600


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
        return " · ".join(filter(None, [self.label, f"{epochs} epoch{'s' * (epochs != '1')}"]))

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
        self._runs: dict[str, Run] = {}
        self._saved: dict[str, Record] = {}
        """Each run's record as it is on the disk. Every file that it names is there too."""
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
        return list(self._runs.values())

    def get(self, run_id: str) -> Run | None:
        run = self._runs.get(run_id)
        return run if run and not run.deleted_at else None

    def next_number(self) -> int:
        return max((run.number for run in self.with_deleted()), default=0) + 1

    def add(self, run: Run) -> None:
        with self._lock:
            write_run(self.folder / run.id / "run.json", run)
            self._runs[run.id], self._saved[run.id] = run, run.record

    def show(self, run_id: str, **changes: Any) -> None:
        """Change a run in memory only."""
        with self._lock:
            if run_id in self._runs:
                self._runs[run_id] = replace(self._runs[run_id], **changes)

    def save(self, run_id: str, record: Record) -> None:
        """Store a record, whose weights and optimiser state must be on the disk already."""
        with self._lock:
            if run_id in self._runs:
                before = self._saved[run_id]
                self.add(replace(self._runs[run_id], record=record))
                if before.snapshots and before.snapshots[-1:] != record.snapshots[-1:]:
                    discard(self.optimizer_file(run_id, before.snapshots[-1]))

    def fail(self, run_id: str, message: str) -> None:
        """End a run at what was last saved, and say why."""
        with self._lock:
            if run_id in self._runs:
                record = self._saved[run_id].cut_short(message)
                self.show(run_id, record=record)
                with suppress(DigitLabError):  # The disk itself may be the reason.
                    self.save(run_id, record)

    def rename(self, run_id: str, name: str) -> None:
        self._amend(run_id, name=name)

    def delete(self, run_id: str) -> None:
        """The run's files stay for a while, so that this can be undone."""
        try:
            self._amend(run_id, deleted_at=time.time())
        except DigitLabError:  # A full disk cannot take even that, and needs the room.
            self.remove(run_id)

    def restore(self, run_id: str) -> None:
        if run_id not in self._runs:
            raise DigitLabError("That run was deleted too long ago to bring back.")
        self._amend(run_id, deleted_at=None)

    def purge(self, older_than: float = SECONDS_TO_UNDO) -> None:
        """A run that is still stopping is left for next time, as it has more files to write."""
        for run in self.with_deleted():
            is_due = run.deleted_at and time.time() - run.deleted_at >= older_than
            if is_due and not run.record.active:
                with suppress(DigitLabError):
                    self.remove(run.id)

    def remove(self, run_id: str) -> None:
        """Delete a run for good."""
        with self._lock:
            if run_id in self._runs or run_id in self.damaged:
                with changing(self.folder / run_id / "run.json"):
                    (self.folder / run_id / "run.json").unlink(missing_ok=True)
                shutil.rmtree(self.folder / run_id, ignore_errors=True)
                self._runs.pop(run_id, None)
                self._saved.pop(run_id, None)
                self.damaged = [other for other in self.damaged if other != run_id]

    def weights_file(self, run_id: str, batch: int) -> Path:
        return self.folder / run_id / f"weights-{batch}.npz"

    def optimizer_file(self, run_id: str, batch: int) -> Path:
        return self.folder / run_id / f"optimizer-{batch}.npz"

    def network(self, run: Run, batch: int | None = None) -> Network:
        """The run's model, or its network as it was after a snapshot's batch."""
        with or_damaged(DAMAGED_WEIGHTS):
            batch = run.record.kept if batch is None else batch
            return cached_network(self.weights_file(run.id, batch))

    def checkpoint(self, run: Run) -> Checkpoint:
        batch = run.record.snapshots[-1]
        path = self.optimizer_file(run.id, batch)
        with or_damaged(DAMAGED_WEIGHTS), path.open("rb") as file, np.load(file) as archive:
            return Checkpoint(self.network(run, batch).weights, tuple(archive.values()))

    def _open(self, run: Run) -> None:
        self._saved[run.id] = run.record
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


@dataclass(frozen=True)
class RunRef:
    """One person's run, wherever it is stored."""

    store: RunStore
    id: str

    def weights_file(self, batch: int) -> Path:
        return self.store.weights_file(self.id, batch)

    def optimizer_file(self, batch: int) -> Path:
        return self.store.optimizer_file(self.id, batch)


def share_weights(source: RunRef, target: RunRef, record: Record) -> None:
    for batch in record.snapshots:
        share_file(source.weights_file(batch), target.weights_file(batch))


def share_model(source: RunRef, target: RunRef, record: Record) -> None:
    """Give a run all the files of one that has ended."""
    share_weights(source, target, record)
    share_file(*(run.optimizer_file(record.snapshots[-1]) for run in (source, target)))


def save_optimizer(path: Path, checkpoint: Checkpoint) -> None:
    with writing(path) as file:
        np.savez(file, *checkpoint.optimizer)


def write_run(path: Path, run: Run) -> None:
    record = {each.name: getattr(run.record, each.name) for each in fields(Record)}
    record["data"] = asdict(run.record.data)
    record["plans"] = [
        {"settings": vars(plan.settings), "train_size": plan.train_size, "start": plan.start}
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
        Plan(Settings(**plan["settings"]), data, plan["train_size"], plan["start"])
        for plan in stored["plans"]
    )
    stored["points"] = tuple(Point(*point) for point in stored["points"])
    stored["snapshots"] = tuple(stored["snapshots"])
    about = {name: value for name, value in content.items() if name != "record"}
    run = Run(run_id, record=Record(**stored), **about)
    _ = run.title, run.record.history, run.record.validation_hits  # Fail here, not on a page.
    return run
