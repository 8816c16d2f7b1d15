"""Runs that the command trained for the page. It may not write to a desk that a server has open."""

import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from mnist_core.data.built_in import is_built_in
from mnist_core.data.dataset import Dataset
from mnist_core.data.loading import load_data
from mnist_core.data.saving import dataset_bytes
from mnist_core.errors import DigitLabError
from mnist_core.files import new_id, or_not_saved, rename, write_bytes
from mnist_core.lab.desk import Desk
from mnist_core.lab.home import check_format
from mnist_core.runs.comparison import label_for
from mnist_core.runs.record import Record, Update
from mnist_core.runs.saving import Saver
from mnist_core.runs.store import Run, RunRef, RunStore, link_model

SECONDS_UNTIL_ABANDONED = 7 * 24 * 3600  # A command that is killed leaves its draft behind.


class Delivery:
    """One run on its way to the inbox."""

    def __init__(self, folder: Path, record: Record, data: Dataset) -> None:
        self.run, self.saver = RunRef(RunStore(folder), new_id()), Saver(record)
        self.run.store.add(Run(self.run.id, 0, label_for(record.settings, data), record))
        if not is_built_in(data):
            write_bytes(folder / "data.npz", dataset_bytes(data))

    def take_in(self, update: Update) -> None:
        self.saver.take_in(update, [self.run])

    def finish(self, record: Record) -> None:
        self.saver.save(record, [self.run])


@contextmanager
def delivering(home: Path, record: Record, data: Dataset) -> Iterator[Delivery]:
    check_format(home)
    ready = home / "inbox" / f"{new_id()}.ready"
    draft = ready.with_suffix(".training")
    try:
        yield Delivery(draft, record, data)
        with or_not_saved(ready):
            rename(draft, ready)
    finally:
        shutil.rmtree(draft, ignore_errors=True)


def take_deliveries(home: Path, desk: Desk) -> None:
    """What cannot be taken now, as on a full disk, stays for the next time."""
    for draft in home.glob("inbox/*.training"):
        with suppress(OSError):  # The command may have just finished.
            latest = max(path.stat().st_mtime for path in [draft, *draft.rglob("*")])
            if time.time() - latest > SECONDS_UNTIL_ABANDONED:
                shutil.rmtree(draft)
    for folder in sorted(home.glob("inbox/*.ready")):
        with desk.lock, suppress(DigitLabError):
            store = RunStore(folder)
            for run in store.runs():
                adopt(desk, store, run)
            shutil.rmtree(folder, ignore_errors=True)


def adopt(desk: Desk, store: RunStore, run: Run) -> None:
    record = run.record
    if (store.folder / "data.npz").exists():
        name = desk.datasets.keep_import(load_data(store.folder / "data.npz"), record.data.name)
        settings, data = record.settings.changed(data=name), replace(record.data, name=name)
        record = replace(record, plans=(replace(record.plan, settings=settings, data=data),))
    link_model(RunRef(store, run.id), RunRef(desk.store, run.id), record)
    desk.store.add(replace(run, number=desk.store.next_number(), record=record))
