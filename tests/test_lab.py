"""Background training, stored runs, and what happens when things go wrong."""

import errno
import io
import itertools
import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import psutil
import pytest

from harness.driving import is_running, wait_until
from mnist_core import DigitLabError, Lab, Settings
from mnist_core.data.built_in import mnist
from mnist_core.images.framing import to_mnist
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.desk import STARTER, TUNED, Desk, Limits
from mnist_core.runs.store import RunStore
from mnist_core.workers import scheduler
from recipes.strokes import distort, draw
from recipes.styles import STYLES, write

QUICK = Settings(train_images=500, epochs=2, hidden=(16,))
LONG = Settings(epochs=100, hidden=(32,), batch_size=16)
SEEDS = itertools.count(1)
FORMAT_1 = Path(__file__).parent / "stores" / "format-1"


def finished(desk, settings=QUICK):
    """With a seed of its own, or it would share another test's training."""
    return desk.wait(desk.train(settings.changed(seed=next(SEEDS))).id)


def past_first_epoch(desk, settings=LONG):
    run = desk.train(settings)
    wait_until(lambda: desk.run(run.id).record.batches > settings.batches_per_epoch)
    return run


def test_a_run_is_the_same_after_a_restart(desk):
    run = finished(desk)
    assert run.record.status == "finished"
    reopened = RunStore(desk.store.folder)
    assert reopened.runs() == [run]
    assert reopened.network(run).accuracy(mnist().held_out(6000)) == pytest.approx(
        run.record.validation_hits.mean(), abs=1e-3
    )


def test_stop_keeps_the_model_so_far_and_it_trains_more(desk):
    run = past_first_epoch(desk)
    desk.stop(run.id)
    stopped = desk.wait(run.id).record
    assert (stopped.status, stopped.snapshots[-1]) == ("stopped", stopped.batches)
    assert stopped.test_accuracy > 0.9
    desk.train_more(run.id, LONG.changed(epochs=1, learning_rate=0.0001))
    more = desk.wait(run.id).record
    assert (more.status, more.points[: len(stopped.points)]) == ("finished", stopped.points)
    assert len(list((desk.store.folder / run.id).glob("optimizer-*"))) == 1


def test_a_double_click_starts_one_run_and_a_waiting_run_can_be_cancelled(desk):
    assert desk.train(LONG).id == desk.train(LONG).id
    waiting = desk.train(QUICK)
    desk.stop(waiting.id)
    assert desk.run(waiting.id).record.status == "stopped"
    assert waiting.id not in desk.model_names()


def test_deleting_a_training_run_leaves_nothing(desk):
    desk.delete(past_first_epoch(desk).id)
    assert finished(desk).record.status == "finished"
    assert len(list(desk.store.folder.iterdir())) == 1


def test_a_killed_worker_is_reported_and_replaced(desk):
    run = past_first_epoch(desk)
    for child in psutil.Process().children():
        if "mnist_core.workers.worker_main" in child.cmdline():
            child.kill()
    record = desk.wait(run.id).record
    assert record.status == "failed"
    assert "stopped unexpectedly" in record.message
    assert record.history["loss"]
    assert desk.network(run.id).accuracy(mnist().held_out(500)) > 0.85
    desk.train_more(run.id, LONG.changed(epochs=1))
    assert desk.wait(run.id).record.status == "finished"


def test_a_worn_worker_is_replaced_while_runs_go_on(desk, monkeypatch):
    def workers():
        everyone = (each.info for each in psutil.process_iter(["pid", "ppid", "cmdline"]))
        own = (each for each in everyone if each["ppid"] == os.getpid())
        return {each["pid"] for each in own if "-P" in (each["cmdline"] or [])}

    finished(desk)
    before = workers()
    monkeypatch.setattr(scheduler, "USES_PER_WORKER", 1)
    finished(desk)
    monkeypatch.undo()
    wait_until(lambda: finished(desk).record.status == "finished" and not before & workers())
    assert len(workers()) == 1


def test_a_diverged_run_keeps_usable_weights(desk):
    run = finished(desk, Settings(optimizer="sgd", learning_rate=10, divide_by_255=False))
    assert run.record.status == "diverged"
    assert np.isfinite(desk.network(run.id).probabilities(mnist().held_out(5).images)).all()
    assert RunStore(desk.store.folder).runs() == [run]


def test_a_long_run_takes_turns_with_someone_else(lab, desk, monkeypatch):
    monkeypatch.setattr(scheduler, "TURN_SECONDS", 0.2)
    long = past_first_epoch(desk)
    assert finished(lab.desk("latecomer"), QUICK).record.status == "finished"
    wait_until(lambda: desk.run(long.id).record.status == "training")
    assert desk.queue_place(long.id).seconds == 0
    paused_at = desk.run(long.id).record.batches
    wait_until(lambda: desk.run(long.id).record.batches > paused_at)
    assert desk.run(long.id).record.active


def test_identical_requests_share_a_training_but_not_a_stop_or_a_delete(lab):
    first, second, third = (lab.desk(name) for name in ("first", "second", "third"))
    settings = LONG.changed(epochs=5)
    mine, theirs = past_first_epoch(first, settings), second.train(settings)
    first.delete(mine.id)
    run = second.wait(theirs.id)
    assert (run.shared, run.record.status) == (True, "finished")
    assert second.network(run.id, 0).weights[0].shape == (784, 32)
    late = third.run(third.train(settings).id)
    assert (late.shared, late.record) == (True, run.record)
    assert third.store.checkpoint(late).optimizer


def test_limits_refuse_clearly_and_queue_nothing(lab, tmp_path):
    desk = Desk(tmp_path, lab.scheduler, Limits(200_000, 20, 2, 15))
    for settings, message in [
        ([Settings(hidden=(512,))], "407,050 parameters"),
        ([QUICK.changed(epochs=21)], "21 epochs"),
        ([QUICK] * 3, "3 of your runs"),
        ([Settings()] * 2, "MB of disk"),
    ]:
        with pytest.raises(DigitLabError, match=message):
            desk.train_group("sweep", settings)
    assert desk.store.runs() == []


@pytest.mark.parametrize(
    ("code", "cause"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")]
)
def test_a_refusing_disk_is_named_and_loses_nothing(desk, monkeypatch, code, cause):
    def refuse(*_):
        raise OSError(code, os.strerror(code))

    kept, cut = finished(desk), past_first_epoch(desk)
    monkeypatch.setattr(os, "fsync", refuse)
    assert cause in desk.wait(cut.id).record.message
    for attempt in (lambda: desk.train(QUICK), lambda: desk.rename(kept.id, "new")):
        with pytest.raises(DigitLabError, match=cause):
            attempt()
    monkeypatch.undo()
    reopened = RunStore(desk.store.folder)
    assert (reopened.runs()[0], reopened.damaged) == (kept, [])
    assert not list(desk.store.folder.glob("*/*.part"))
    desk.train_more(cut.id, LONG.changed(epochs=1))
    assert desk.wait(cut.id).record.status == "finished"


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
def die_before_the_twentieth_rename(source, target, renames=[], rename=os.replace):
    renames.append(target)
    psutil.Process().kill() if len(renames) == 20 else rename(source, target)
os.replace = die_before_the_twentieth_rename
desk.wait(desk.train(Settings(epochs=100)).id)
"""


def test_a_server_killed_mid_write_loses_no_finished_run_and_leaves_no_process(tmp_path):
    with subprocess.Popen(
        [sys.executable, "-c", KILLED_MID_WRITE, tmp_path], stdout=subprocess.PIPE
    ) as killed:
        worker = psutil.Process(int(killed.stdout.readline()))
    wait_until(lambda: not is_running(worker), 10)
    assert list(tmp_path.rglob("*.part"))
    with Lab(tmp_path) as lab:
        desk = lab.desk()
        done, cut = desk.store.runs()
        assert (done.record.status, cut.record.status) == ("finished", "failed")
        assert all(desk.store.checkpoint(run).weights for run in (done, cut))
    assert not list(tmp_path.rglob("*.part"))


@pytest.mark.parametrize(
    "damage", [b"", b"{", b"[]", b'{"record": {"stages": []}}', b"\xff\x00", b"3"]
)
def test_one_damaged_run_does_not_hide_the_others(tmp_path, damage):
    folder = shutil.copytree(FORMAT_1 / "people/owner/runs", tmp_path / "runs")
    first, *others = sorted(folder.iterdir())
    (first / "run.json").write_bytes(damage)
    store = RunStore(folder)
    assert (store.damaged, len(store.runs())) == ([first.name], len(others))
    assert (first / "run.json").read_bytes() == damage


def test_damaged_weights_get_a_message(desk):
    run = finished(desk)
    desk.store.weights_file(run.id, run.record.batches).write_bytes(b"PK\x03\x04 oops")
    with pytest.raises(DigitLabError, match="damaged"):
        desk.network(run.id)


def test_a_newer_store_is_refused_untouched(tmp_path):
    (tmp_path / "format.json").write_text(json.dumps({"format": 2}))
    with pytest.raises(DigitLabError, match="newer version"):
        Lab(tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["format.json"]


def test_the_committed_store_of_format_1_opens_whole(lab, tmp_path):
    home = shutil.copytree(FORMAT_1, tmp_path / "home")
    with Lab(home) as opened:
        assert opened.desk().store.damaged == []
        assert list(Classroom(opened, "localhost", 1).register.nicknames.values()) == ["Seven"]
    desk = Desk(home / "people/owner", lab.scheduler, Limits())
    dense, convnet = desk.store.runs()
    assert (dense.name, len(dense.record.stages), convnet.record.settings.network) == (
        "Tiny",
        2,
        "convnet",
    )
    for run in (dense, convnet):
        assert all(desk.network(run.id, batch).weights for batch in run.record.snapshots)
        accuracy = desk.network(run.id).accuracy(mnist().held_out(600))
        assert accuracy == pytest.approx(run.record.history["val_accuracy"][-1], abs=0.004)
        desk.train_more(run.id, run.record.settings)
        assert desk.wait(run.id).record.status == "finished"
    assert [drawing.digit for drawing in desk.handwriting.drawings()] == [3, 7]
    assert desk.network(TUNED).weights


def test_drawings_are_saved_corrected_deleted_and_downloaded(lab, desk):
    first, second = mnist().held_out(2).images
    for image, digit in ((first, 1), (second, 2), (first, 6)):
        desk.handwriting.add(image, digit)
    desk.handwriting.delete(desk.handwriting.drawings()[1].id)
    [kept] = Desk(desk.folder, lab.scheduler, Limits()).handwriting.drawings()
    assert (kept.digit, kept.image.tobytes()) == (6, first.tobytes())
    with zipfile.ZipFile(io.BytesIO(desk.handwriting.as_zip())) as archive:
        assert archive.read("labels.csv").decode().split() == ["file,digit", f"{kept.file_name},6"]
        assert archive.read(kept.file_name).startswith(b"\x89PNG")


def test_learning_my_handwriting_helps_on_unseen_drawings_and_keeps_mnist(desk, random):
    for digit, style in [(1, 6), (7, 2), (0, 2), (9, 4), (4, 7)] * 6:
        ink = draw(distort(write(STYLES[digit][style], random), random), 120, 9)
        desk.handwriting.add(to_mnist(ink), digit)
    run = finished(desk, Settings(epochs=2))
    original = desk.network(run.id).weights[0].copy()
    tuning = desk.learn_handwriting(run.id)
    assert (tuning.tuned_on, tuning.checked_on) == (20, 10)
    assert tuning.drawings[1] > tuning.drawings[0]
    assert tuning.mnist[1] > tuning.mnist[0] - 0.005
    assert np.array_equal(desk.network(run.id).weights[0], original)
