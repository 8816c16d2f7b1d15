"""Several people train at once: turns, shared runs and limits."""

import sys
import weakref

import pytest

from harness.driving import wait_until
from harness.runs import (
    LONG,
    QUICK,
    are_equal,
    finished,
    new_record,
    reopened,
    training,
    under_way,
    unshared,
)
from mnist_core import DigitLabError, Settings
from mnist_core.lab.desk import Desk
from mnist_core.lab.limits import Limits
from mnist_core.runs.cost import expected_bytes
from mnist_core.runs.store import RunRef
from mnist_core.workers import scheduler, turns
from mnist_core.workers.worker import Task, Worker


@pytest.fixture
def other(lab, desk):
    other = lab.desk(f"beside {desk.folder.name}")
    yield other
    other.stop_all()


@pytest.fixture
def one_lane(lab, monkeypatch):
    monkeypatch.setattr(lab.trainings.scheduler._turns, "lanes", 1)
    monkeypatch.setattr(turns, "SHORT_SECONDS", -1)  # Or short runs would get a second.


def test_a_double_click_starts_one_run_and_a_waiting_run_can_be_cancelled(desk, one_lane):
    settings = unshared(LONG)
    going = desk.train(settings)
    assert desk.train(settings).id == going.id
    waiting = desk.train(unshared(QUICK))
    assert desk.queue_place(waiting.id).place == 1
    desk.choices.choose_model(waiting.id)
    desk.stop(waiting.id)
    assert [run.id for run in desk.store.runs()] == [going.id] == [desk.chosen_model()]


def test_a_watched_run_leaves_no_old_weights_in_memory(lab, desk):
    run = training(desk)
    going = lab.trainings._training_of(RunRef(desk.store, run.id))
    watched = weakref.ref(desk.network(run.id))
    snapshots = len(desk.run(run.id).record.snapshots)
    wait_until(lambda: len(desk.run(run.id).record.snapshots) > snapshots)
    assert watched() is None
    desk.stop(run.id)
    wait_until(lambda: not going.runs)
    assert not going.saver.checkpoints


def test_a_long_run_takes_turns_with_someone_else(desk, other, one_lane, monkeypatch):
    monkeypatch.setattr(turns, "TURN_SECONDS", 0.2)
    long = training(desk)
    assert finished(other).record.status == "finished"
    paused_at = desk.run(long.id).record.batches
    assert under_way(desk, long, paused_at + 1000).record.active


def test_pausing_changes_nothing_about_a_run(desk, other, one_lane, monkeypatch):
    settings = unshared(LONG.changed(epochs=3, shift=1))
    alone = desk.wait(desk.train(settings).id)
    signals, send = [], Task.signal
    monkeypatch.setattr(Task, "signal", lambda *call: (signals.append(call[1]), send(*call)))
    monkeypatch.setattr(turns, "TURN_SECONDS", 0)
    training(other)
    in_company = desk.wait(desk.train(settings).id)
    assert "pause" in signals
    assert in_company.record.snapshots == alone.record.snapshots
    assert in_company.record.history == {
        name: pytest.approx(values, abs=1e-5) for name, values in alone.record.history.items()
    }
    assert are_equal(desk.network(in_company.id).weights, desk.network(alone.id).weights)


def test_a_run_takes_about_the_disk_that_was_expected(desk):
    run = finished(desk, QUICK.changed(hidden=(64,), epochs=5))
    desk.rename(run.id, "Done")  # This waits until the store has tidied the run's folder.
    used = sum(path.stat().st_size for path in (desk.store.folder / run.id).iterdir())
    assert used == pytest.approx(expected_bytes(run.record.plan), rel=0.05)


def test_stopping_a_shared_run_stops_it_for_one_person(desk, other):
    mine = training(desk)
    theirs = other.run(other.train(mine.record.settings).id)
    assert theirs.shared
    desk.stop(mine.id)
    stopped = desk.wait(mine.id)
    assert (stopped.record.status, stopped.record.test_accuracy > 0.5) == ("stopped", True)
    assert desk.store.checkpoint(stopped).optimizer
    assert under_way(other, theirs, stopped.record.batches + 3000).record.active
    assert desk.run(mine.id) == stopped


def test_a_shared_run_outlives_the_copy_of_whoever_began_it(lab, desk, other):
    settings = unshared(LONG.changed(epochs=1))
    with lab.trainings.scheduler.lock:  # Both ask before any of it is trained.
        mine, theirs = desk.train(settings), other.train(settings)
        desk.delete(mine.id)
    run = other.wait(theirs.id)
    assert (run.shared, run.record.status) == (True, "finished")
    assert other.network(run.id, 0).weights[0].shape == (784, 16)
    late = desk.run(desk.train(settings).id)
    assert (late.shared, late.record) == (True, run.record)
    assert desk.store.checkpoint(late).optimizer


def test_a_download_does_not_wait_for_a_turn(desk, other, one_lane):
    run, long = finished(desk), training(other)
    assert desk.keras_file(run.id).startswith(b"PK")
    assert other.run(long.id).record.active


def test_a_worn_worker_is_replaced_and_runs_go_on(desk, monkeypatch):
    finished(desk)
    pool = desk.trainings.scheduler
    wait_until(lambda: len(pool._workers) == 1, 120)
    [worn], long = pool._workers, training(desk)
    monkeypatch.setattr(scheduler, "WORN_MEGABYTES", 0)
    wait_until(lambda: len(pool._workers) == 2)
    monkeypatch.undo()
    assert finished(desk).record.status == "finished"
    wait_until(lambda: not worn.alive, 120)
    assert under_way(desk, long, desk.run(long.id).record.batches).record.active
    assert finished(desk).record.status == "finished"


@pytest.mark.parametrize(
    ("trials", "message"),
    [
        ([Settings(hidden=(512,))], "407,050 parameters"),
        ([QUICK.changed(epochs=21)], "21 epochs"),
        ([QUICK] * 3, "3 of your runs"),
        ([Settings()] * 2, "MB of disk"),
    ],
)
def test_limits_refuse_clearly_and_queue_nothing(lab, tmp_path, trials, message):
    desk = Desk(tmp_path, lab.trainings, Limits(200_000, 20, 2, 6))
    with pytest.raises(DigitLabError, match=message):
        desk.start_experiment("sweep", "seed", "Sweep", [("run", each) for each in trials])
    assert desk.store.runs() == desk.experiments.all() == []


@pytest.fixture
def no_room_to_pause(one_lane, monkeypatch):
    monkeypatch.setattr(scheduler, "MEGABYTES_FOR_JOBS", 0)


def test_setting_a_run_aside_changes_nothing_about_it(desk, monkeypatch):
    noisy = Settings(train_images=300, wrong_labels=0.5, learning_rate=0.005, early_stopping=2)
    settings = unshared(noisy.changed(validation_split=0.01, batch_size=32, epochs=30))
    alone = desk.wait(desk.train(settings).id)
    pool, begun, start = desk.trainings.scheduler, [], Worker.start

    def start_and_set_aside(worker, name, arguments, on_update):
        task = start(worker, name, arguments, on_update)
        begun.append(arguments[0].batches)
        if len(begun) < 7:
            task.signal("make room")
        else:
            task.on_update = lambda update: (on_update(update), leave_after_the_best(task, update))
        return task

    def leave_after_the_best(task, update):
        if update.record.batches > alone.record.best >= begun[-1]:
            task.signal("make room")

    monkeypatch.setattr(Worker, "start", start_and_set_aside)
    in_parts = desk.wait(desk.train(settings).id)
    assert begun[:7] == list(range(7))
    assert (in_parts.record.best, pool._begun) == (alone.record.best, [])
    assert in_parts.record.snapshots == alone.record.snapshots
    for ours, theirs in zip(in_parts.record.points, alone.record.points, strict=True):
        assert ours == pytest.approx(theirs, abs=1e-5)
    assert are_equal(desk.network(in_parts.id).weights, desk.network(alone.id).weights)


def test_a_paused_run_that_does_not_fit_frees_its_memory_and_can_be_stopped(
    lab, desk, other, no_room_to_pause
):
    run = training(desk)
    going, pool = lab.trainings._training_of(RunRef(desk.store, run.id)), lab.trainings.scheduler
    with pool.lock:
        other.train(unshared(LONG))
        pool._turns._to_the_back(desk.store)
    wait_until(lambda: not going.job.task and not going.saver.checkpoints)
    assert desk.network(run.id).weights
    desk.stop(run.id)
    record = desk.wait(run.id).record
    assert (record.status, record.batches >= run.record.batches) == ("stopped", True)
    assert record.validation_accuracy == record.result.val_accuracy > 0.5


@pytest.mark.parametrize("has_begun", [True, False])
def test_a_cancelled_job_ends_unheard(lab, desk, one_lane, has_begun):
    pool, calls, ends = lab.trainings.scheduler, [], []
    if not has_begun:
        training(desk)
    job = scheduler.Job(
        call=lambda: calls.append(1) or ("train", (new_record(LONG), "mnist", {})),
        on_end=ends.append,
        seconds_left=lambda: 1000,
    )
    with pool.lock:
        pool.submit(desk.store, job)
        pool.cancel(desk.store, job)
    wait_until(lambda: job not in pool._begun, 60)
    assert (bool(calls), ends, job in pool.waits) == (has_begun, [], False)


def test_a_worker_outlasts_the_signal_that_stops_the_server(desk):
    run = training(desk)
    for worker in desk.trainings.scheduler._workers:
        if worker.warm and sys.platform != "win32":
            worker.process.terminate()
    desk.trainings.stop_all(60)
    record = desk.run(run.id).record
    assert (record.status, record.test_accuracy > 0.5) == ("stopped", True)


def test_a_run_that_cannot_be_scored_before_closing_is_kept_as_stopped(desk):
    run = training(desk)
    with desk.trainings.scheduler.lock:
        desk.trainings.stop_all(0)
    record = reopened(desk).run(run.id).record
    assert (record.status, "was closed" in record.message) == ("stopped", True)
    assert desk.store.checkpoint(desk.run(run.id)).optimizer
