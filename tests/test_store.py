"""What a run takes on the disk, and the order and undo period of stored runs."""

import errno
import os
import time
from dataclasses import replace

import pytest

from harness.runs import QUICK, finished, new_record, reopened
from mnist_core import DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.files import folder_size
from mnist_core.runs import saving
from mnist_core.runs.cost import bytes_to_come, expected_bytes
from mnist_core.runs.saving import Saver
from mnist_core.runs.store import SECONDS_TO_UNDO, Run, RunRef, RunStore
from mnist_core.training.trainer import train_run


@pytest.fixture
def store(tmp_path):
    """Its ids sort against its numbers, as after a clock was set back."""
    store = RunStore(tmp_path)
    for run_id in "cba":
        record = replace(new_record(QUICK), status="failed")
        store.add(Run(run_id, store.next_number(), "", record))
    return store


def test_the_default_run_takes_under_4_mb():
    assert expected_bytes(new_record(Settings()).plan) < 4e6


@pytest.mark.parametrize("network", ["dense", "convnet"])
def test_the_replay_agrees_with_the_curve_and_the_model_is_exact(desk, network):
    chosen = Settings(network=network, train_images=500, epochs=12, validation_split=0.02)
    run, held_out = finished(desk, chosen), mnist().held_out(1200)
    record, desk = run.record, reopened(desk)
    assert record.snapshots == (0, 1, 2, 4, 8, 16, 32, 64, 96)
    for batch in record.snapshots[1:]:
        accuracy = desk.network(run.id, batch).accuracy(held_out)
        assert accuracy == pytest.approx(record.validation_accuracy_at(batch), abs=0.008)
    assert record.validation_accuracy == record.result.val_accuracy == round(accuracy, 6)


def test_what_is_written_and_what_is_to_come_add_up_throughout_a_run(tmp_path, monkeypatch):
    monkeypatch.setattr(saving, "SECONDS_BETWEEN_SAVES", 0)
    record, store = new_record(QUICK.changed(hidden=(64,), epochs=12)), RunStore(tmp_path)
    store.add(Run("a", 1, "", record))
    saver, runs, totals = Saver(record), [RunRef(store, "a")], [bytes_to_come(record)]

    def report(update):
        saver.take_in(update, runs)
        totals.append(folder_size(tmp_path) + bytes_to_come(update.record))

    saver.save(train_run(record, mnist(), report=report).record, runs)
    assert totals == [pytest.approx(folder_size(tmp_path), rel=0.03)] * len(totals)
    assert bytes_to_come(store.get("a").record) == 0


def test_runs_are_in_the_order_of_their_numbers(store):
    assert [run.id for run in RunStore(store.folder).runs()] == ["c", "b", "a"]


def test_a_purged_runs_number_is_not_used_again(store):
    store.delete("a")
    store.purge(older_than=0)
    assert store.next_number() == RunStore(store.folder).next_number() == 4


@pytest.mark.parametrize("jump", [-86_400, 86_400])
def test_the_undo_period_does_not_follow_the_clock(store, monkeypatch, jump):
    store.delete("a")
    now, ticks = time.time(), time.monotonic()
    monkeypatch.setattr(time, "time", lambda: now + jump)
    store.purge()
    assert len(store.with_deleted()) == 3
    monkeypatch.setattr(time, "monotonic", lambda: ticks + SECONDS_TO_UNDO)
    store.purge()
    with pytest.raises(DigitLabError, match="too long ago"):
        store.restore("a")


def test_a_run_deleted_on_a_full_disk_says_why_it_cannot_come_back(store, monkeypatch):
    def refuse(_):
        raise OSError(errno.ENOSPC, "full")

    monkeypatch.setattr(os, "fsync", refuse)
    store.delete("a")
    with pytest.raises(DigitLabError, match="the disk needed its room"):
        store.restore("a")


def test_every_change_is_announced_after_it_is_made(store):
    seen = []
    store.on_change = lambda: seen.append(store.runs())
    for change in (
        lambda: store.add(replace(store.get("a"), id="d", number=4)),
        lambda: store.show("a", shared=True),
        lambda: store.rename("a", "Mine"),
        lambda: store.fail("a", "It broke."),
        lambda: store.delete("a"),
        lambda: store.restore("a"),
        lambda: store.remove("a"),
    ):
        change()
        assert seen[-1] == store.runs()
