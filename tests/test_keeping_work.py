"""No click, crash or stray file loses a run or a drawing."""

import errno
import os
import shutil
import subprocess
import sys
import time
import zipfile

import numpy as np
import psutil
import pytest

from harness.driving import is_running, wait_until
from harness.runs import LONG, QUICK, are_equal, finished, reopened, training, under_way, unshared
from mnist_core import DigitLabError, Lab, files
from mnist_core.data.built_in import mnist
from mnist_core.lab.models import STARTER
from mnist_core.runs.store import RunStore
from mnist_core.runs.sweeps import sweep_trials


def files_of(desk, run):
    return {path.name: path.read_bytes() for path in (desk.store.folder / run.id).iterdir()}


def test_a_run_is_the_same_after_a_restart(desk):
    run = finished(desk)
    assert run.record.status == "finished"
    assert reopened(desk).store.runs() == [run]
    accuracy = reopened(desk).network(run.id).accuracy(mnist().held_out(600))
    assert accuracy == pytest.approx(run.record.validation_hits.mean(), abs=2e-3)


def test_stop_keeps_the_model_so_far_and_it_trains_more(desk):
    run = training(desk)
    desk.stop(run.id)
    stopped = desk.wait(run.id).record
    assert (stopped.status, stopped.snapshots[-1]) == ("stopped", stopped.batches)
    assert stopped.test_accuracy > 0.6
    assert "100 epochs" not in desk.run(run.id).title
    more = desk.wait(desk.train_more(run.id, stopped.settings.changed(epochs=1)).id)
    assert more.record.status == "finished"
    assert more.record.points[: len(stopped.points)] == stopped.points
    assert len(list((desk.store.folder / more.id).glob("optimizer-*"))) == 1


def test_training_more_that_diverges_leaves_the_parent_as_it_was(desk):
    parent = finished(desk, QUICK.changed(optimizer="sgd", divide_by_255=False))
    before, reckless = files_of(desk, parent), parent.record.settings.changed(learning_rate=10)
    child = desk.wait(desk.train_more(parent.id, reckless).id)
    assert (child.parent, child.record.status) == (parent.id, "diverged")
    assert np.isfinite(desk.network(child.id).probabilities(mnist().held_out(5).images)).all()
    assert files_of(desk, parent) == before
    assert reopened(desk).store.runs() == [parent, child]


def test_a_killed_worker_is_reported_and_replaced_and_the_parent_stays(desk):
    parent = finished(desk, LONG.changed(epochs=1))
    before, settings = files_of(desk, parent), parent.record.settings
    child = under_way(desk, desk.train_more(parent.id, settings.changed(epochs=100)), 6100)
    for worker in desk.trainings.scheduler._workers:
        worker.process.kill()
    record = desk.wait(child.id).record
    assert (record.status, "stopped unexpectedly" in record.message) == ("failed", True)
    assert len(record.history["loss"]) >= 2
    assert (desk.run(parent.id), files_of(desk, parent)) == (parent, before)
    assert desk.wait(desk.train_more(child.id, settings).id).record.status == "finished"


def test_a_run_outlives_its_parent(desk):
    parent = finished(desk)
    first = desk.network(parent.id, 0)
    child = desk.wait(desk.train_more(parent.id, parent.record.settings).id)
    desk.store.remove(parent.id)
    assert are_equal(desk.network(child.id, 0).weights, first.weights)


def test_deleting_twice_takes_only_the_named_run_and_can_be_undone(desk):
    kept, deleted = finished(desk), finished(desk)
    desk.delete(deleted.id)
    desk.delete(deleted.id)
    restarted = reopened(desk)
    assert desk.store.runs() == restarted.store.runs() == [kept]
    restarted.store.restore(deleted.id)
    assert restarted.store.runs() == [kept, deleted]
    assert restarted.store.checkpoint(deleted).weights


def test_a_deleted_run_leaves_nothing_in_the_end(desk):
    run = training(desk)
    desk.delete(run.id)
    wait_until(lambda: desk.store.purge(older_than=0) or not desk.store.with_deleted())
    kept = finished(desk)
    assert [path.name for path in desk.store.folder.glob("*/")] == [kept.id]
    assert kept.number == run.number + 1
    with pytest.raises(DigitLabError, match="the disk needed its room"):
        desk.store.restore(run.id)


def test_a_title_stays_when_its_twin_is_deleted(desk):
    settings = unshared(QUICK)
    first, twin = (desk.wait(desk.train(settings).id) for _ in range(2))
    desk.delete(first.id)
    assert desk.run(twin.id).title == twin.title != first.title


def test_a_second_sweep_leaves_the_first(desk):
    sweeps = []
    for values in ([0, 0.5], [0.1, 0.3]):
        trials = sweep_trials(unshared(QUICK), "dropout", values)
        sweeps.append(desk.start_experiment("sweep", "dropout", "Sweep", trials))
    runs = [desk.wait(trial.run_id) for sweep in sweeps for trial in sweep.trials]
    assert [run.record.settings.dropout for run in runs] == [0, 0.5, 0.1, 0.3]
    assert reopened(desk).experiments.all() == sweeps


def test_a_run_renamed_while_it_trains_can_go_on_after_a_crash(desk, tmp_path):
    run = training(desk)
    with desk.trainings.scheduler.lock:  # Nothing is written while the folder is copied.
        desk.rename(run.id, "Mine")
        store = RunStore(shutil.copytree(desk.store.folder, tmp_path / "runs"))
    [found] = store.runs()
    assert (found.name, found.record.status) == ("Mine", "failed")
    assert store.checkpoint(found).optimizer


def test_a_sync_tools_copies_do_not_harm_a_run(desk):
    run = finished(desk)
    for path in list((desk.store.folder / run.id).iterdir()):
        shutil.copy(path, path.with_stem(f"{path.stem} 2"))
    restarted = reopened(desk)
    assert (restarted.damaged(), restarted.store.runs()) == ([], [run])
    assert restarted.store.checkpoint(run).optimizer


def test_one_damaged_run_does_not_hide_the_others(desk):
    damaged, whole = finished(desk), finished(desk)
    path = desk.store.folder / damaged.id / "run.json"
    for damage in (b"", b"{", b"[]", b'{"record": {"plans": []}}', b"\xff\x00", b"3"):
        path.write_bytes(damage)
        store = RunStore(desk.store.folder)
        assert (store.damaged, store.runs(), path.read_bytes()) == ([damaged.id], [whole], damage)


@pytest.mark.parametrize("kind", ["weights", "optimizer"])
@pytest.mark.parametrize(
    ("good", "bad"), [(b"'descr'", b"('descr"), (b"<f4", b"<?9"), (b"NUMPY\x01", b"NUMPY\x09")]
)
def test_a_damaged_array_header_gets_a_message(desk, kind, good, bad):
    run = finished(desk)
    path = desk.store.folder / run.id / f"{kind}-{run.record.batches}.npz"
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content.replace(good, bad, 1))
    with pytest.raises(DigitLabError, match="damaged"):
        desk.train_more(run.id, run.record.settings)


def test_weights_that_are_no_archive_get_a_message(desk):
    run = finished(desk)
    desk.store.weights_file(run.id, run.record.batches).write_bytes(b"PK\x03\x04 oops")
    with pytest.raises(DigitLabError, match="damaged"):
        desk.network(run.id)


def test_a_broken_drawing_is_reported(desk):
    drawings = desk.datasets.handwriting
    broken, whole = (drawings.add(image, 1) for image in mnist().held_out(2).images)
    (drawings.folder / broken.file_name).write_bytes(b"\x89PNG")
    restarted = reopened(desk)
    assert restarted.damaged() == [f"handwriting/{broken.file_name}"]
    assert [each.id for each in restarted.datasets.handwriting.drawings()] == [whole.id]


@pytest.mark.parametrize(
    ("code", "cause"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")]
)
def test_a_refusing_disk_is_named_and_loses_nothing(desk, monkeypatch, code, cause):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    kept, cut = finished(desk), training(desk)
    monkeypatch.setattr(os, "fsync", refuse)
    assert cause in desk.wait(cut.id).record.message
    for attempt in (lambda: desk.train(QUICK), lambda: desk.rename(kept.id, "new")):
        with pytest.raises(DigitLabError, match=cause):
            attempt()
    monkeypatch.undo()
    restarted = reopened(desk)
    assert (restarted.store.runs()[0], restarted.damaged()) == (kept, [])
    assert not list(desk.store.folder.glob("*/*.part"))
    more = desk.train_more(cut.id, cut.record.settings.changed(epochs=1))
    assert desk.wait(more.id).record.status == "finished"


def test_a_data_folder_that_cannot_be_made_still_lets_you_draw(tmp_path):
    (tmp_path / "file").touch()
    with Lab(tmp_path / "file" / "home") as lab:
        assert lab.desk().network(STARTER).calibrated
        with pytest.raises(DigitLabError, match="could not be saved"):
            lab.desk().train(QUICK)


KILLED_MID_WRITE = """
import os, sys, psutil
from mnist_core import Lab, Settings
desk = Lab(sys.argv[1]).desk()
desk.wait(desk.train(Settings(train_images=500, epochs=1)).id)
print(psutil.Process().children()[0].pid, flush=True)
def die_before_the_twelfth_rename(source, target, renames=[], rename=os.replace):
    renames.append(target)
    psutil.Process().kill() if len(renames) == 12 else rename(source, target)
os.replace = die_before_the_twelfth_rename
desk.wait(desk.train(Settings(epochs=100)).id)
"""


def test_a_server_killed_mid_write_loses_no_finished_run_and_leaves_no_process(tmp_path):
    command = [sys.executable, "-c", KILLED_MID_WRITE, tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as killed:
        worker = psutil.Process(int(killed.stdout.readline()))
    wait_until(lambda: not is_running(worker), 30)
    assert list(tmp_path.rglob("*.part"))
    for name in ("classroom.json.1.part", "people/owner/coursework.json.1.part"):
        (tmp_path / name).touch()
    with Lab(tmp_path) as lab:
        store = lab.desk().store
        done, cut = store.runs()
        assert (done.record.status, cut.record.status) == ("finished", "failed")
        assert all(store.checkpoint(run).weights for run in (done, cut))
    assert not list(tmp_path.rglob("*.part"))


def test_drawings_keep_their_order_when_the_clock_goes_back(desk, monkeypatch):
    for label, image in enumerate(mnist().test.images[:10]):
        monkeypatch.setattr(time, "time_ns", lambda label=label: 10**18 - label // 2 * 10**9)
        reopened(desk).datasets.handwriting.add(image, label)
    assert reopened(desk).datasets.handwriting.examples().labels.tolist() == list(range(10))


def test_a_file_that_is_locked_for_a_moment_is_still_saved(tmp_path, monkeypatch):
    refusals, replace = [PermissionError(errno.EACCES, "in use")] * 2, os.replace

    def locked_at_first(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", locked_at_first)
    files.write_json(tmp_path / "run.json", [1])
    assert (files.read_json(tmp_path / "run.json"), refusals) == ([1], [])
