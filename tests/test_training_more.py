"""Train more goes on from the model that is shown, for at least the epochs asked."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest

from harness.runs import QUICK, are_equal, finished, new_record, reopened
from mnist_core import DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.runs.code import keras_code
from mnist_core.runs.store import parse_run, read_run, write_run
from mnist_core.training.framework import keras

NOISY = Settings(
    hidden=(64,),
    train_images=300,
    validation_split=0.01,
    wrong_labels=0.5,
    learning_rate=0.005,
    early_stopping=2,
    epochs=12,
)


def stopped_after(batches, chosen):
    return replace(new_record(chosen), status="stopped", batches=batches, snapshots=(0, batches))


def trained_more(desk, run, **changes):
    return desk.wait(desk.train_more(run.id, run.record.settings.changed(**changes)).id)


def test_other_data_is_refused():
    with pytest.raises(DigitLabError, match="has data mnist, which cannot change"):
        stopped_after(3, QUICK).continued(QUICK.changed(data="many-hands"))


def test_an_epoch_that_was_broken_off_is_finished_first():
    one = QUICK.changed(epochs=1)
    assert stopped_after(7, QUICK).continued(one).epochs == 2
    assert stopped_after(8, QUICK).continued(one).epochs == 2


def test_stored_plans_keep_their_end(desk, tmp_path):
    run = replace(finished(desk), record=stopped_after(7, QUICK).continued(QUICK))
    write_run(tmp_path / "run.json", run)
    assert read_run(tmp_path / "run.json").record.epochs == 3
    earlier = json.loads((tmp_path / "run.json").read_text())
    del earlier["record"]["plans"][-1]["finishes_epoch_first"]
    assert parse_run(run.id, earlier).record.epochs == 2


def test_after_early_stopping_it_goes_on_exactly_from_the_best_epoch(desk):
    parent = finished(desk, NOISY)
    best = int(parent.record.epoch_at(parent.record.kept))
    assert best < parent.record.epochs
    child = trained_more(desk, parent, epochs=1, early_stopping=0)
    straight = parent.record.settings.changed(epochs=best + 1, early_stopping=0)
    assert child.record.epochs == best + 1
    assert are_equal(
        desk.network(child.id).weights, desk.network(desk.wait(desk.train(straight).id).id).weights
    )


def test_the_best_epoch_stays_until_a_better_one_comes(desk):
    parent = finished(desk, NOISY)
    child = trained_more(desk, parent)
    assert child.record.epochs == parent.record.epochs
    assert child.record.result == parent.record.result
    assert child.record.validation_accuracy == parent.record.result.val_accuracy
    assert are_equal(reopened(desk).network(child.id).weights, desk.network(parent.id).weights)


def test_a_run_with_no_optimiser_state_for_its_best_epoch_goes_on_from_it(desk):
    parent = finished(desk, NOISY)
    record = parent.record
    shutil.move(*(desk.store.optimizer_file(parent.id, n) for n in (record.kept, record.batches)))
    child = trained_more(desk, parent, epochs=1, early_stopping=0, learning_rate=1e-6)
    assert child.record.validation_accuracy == pytest.approx(record.validation_accuracy, abs=0.005)


def test_the_code_goes_on_from_the_best_epoch_and_keeps_it(desk):
    parent = finished(desk, NOISY)
    child = trained_more(desk, parent, learning_rate=0.5, epochs=2)
    code = "\n".join(keras_code(child.record.plans))
    assert f"epochs={parent.record.epoch_at(parent.record.kept):.0f}," in code
    made = {"x": mnist().train.images / np.float32(255), "y": mnist().train.labels.copy()}
    made |= {"np": np, "keras": keras, "layers": keras.layers, "optimizers": keras.optimizers}
    exec(code, made := made | {"EarlyStopping": keras.callbacks.EarlyStopping})
    assert are_equal(made["model"].get_weights(), made["best_weights"])
