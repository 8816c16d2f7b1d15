"""Runs are named, ranked and swept without claiming more than they show."""

import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnist_core
from harness.runs import QUICK, finished, new_record, reopened, unshared
from mnist_core import PRESETS, DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.runs.comparison import (
    differing_settings,
    label_for,
    on_common_images,
    ranking,
    ranks,
)
from mnist_core.runs.export import runs_csv
from mnist_core.runs.store import Run
from mnist_core.runs.sweeps import Spread, spreads, sweep_trials, verdict


@pytest.mark.parametrize(
    ("settings", "label"),
    [
        (Settings(), ""),
        (Settings(dropout=0.5), "dropout 0.5"),
        (PRESETS["convnet"].changed(seed=2), "convnet · seed 2"),
        (Settings(dropout=0, hidden=(8,)), "dropout 0 · hidden layers 8"),
        (Settings(dropout=0.5, shift=1, seed=2), "dropout 0.5 · 2 more changes"),
    ],
)
def test_a_run_is_named_by_what_differs(settings, label):
    assert label_for(settings, mnist()) == label


def test_only_the_settings_that_differ_are_listed():
    records = [new_record(Settings(dropout=dropout)) for dropout in (0.2, 0.5)]
    assert differing_settings(records) == {"Dropout": ["0.2", "0.5"]}


CHANGES = {"learning_rate": (0.001, 0.01), "dropout": (0.2, 0.5), "shift": (0, 1), "seed": (0, 1)}


@given(st.lists(st.fixed_dictionaries({n: st.sampled_from(v) for n, v in CHANGES.items()})))
def test_runs_with_different_settings_never_share_a_label(changes):
    runs = []
    for settings in dict.fromkeys(Settings(**each) for each in changes):
        runs.append(Run("", 0, label_for(settings, mnist(), runs), new_record(settings)))
    assert len({run.label for run in runs}) == len(runs)


def test_a_run_with_another_split_changes_no_other_runs_figure_or_rank(desk):
    splits = (0.1, 0.1, 0.05, 0)
    *usual, narrow, none = (finished(desk, QUICK.changed(validation_split=s)) for s in splits)
    assert ranking([*usual, narrow, none]) == ranking(usual)
    assert f",{usual[0].record.validation_accuracy},6000," in runs_csv(desk.store.runs())
    images, scores = on_common_images([*usual, narrow, none])
    accuracy = desk.network(usual[0].id).accuracy(mnist().held_out(3000))
    assert (images, scores[usual[0].id]) == (3000, pytest.approx(accuracy, abs=1e-3))


def test_a_sweep_keeps_its_result_and_its_own_name_when_runs_are_deleted(desk):
    def swept():
        desk.choices.load_settings(unshared(QUICK))
        sweep, done = desk.start_sweep("dropout", ["0", "0.5"], 1), [0]
        while desk.active_runs():
            done.append(desk.progress())
            time.sleep(0.005)
        assert done == sorted(done), "The progress bar ran backwards."
        return sweep

    first, second = swept(), swept()
    before = spreads(desk.results.summaries(second))
    desk.delete_experiment(first.id)
    for trial in second.trials:
        desk.delete(trial.run_id)
    desk.store.purge(older_than=0)
    desk.tidy()
    assert swept().title != second.title
    desk = reopened(desk)
    assert spreads(desk.results.summaries(desk.experiments.get(second.id))) == before


def test_equal_scores_share_a_place():
    assert ranks({"a": 0.9, "b": 0.95, "c": 0.95}) == {"a": 3, "b": 1, "c": 1}


def test_a_sweep_finds_a_real_effect_and_keeps_a_value_that_diverged():
    small = {"train_images": 3000, "epochs": 1, "hidden": (32,), "validation_split": 0.02}
    done = mnist_core.sweep("learning_rate", [0.0001, 0.01, 10], seeds=3, **small)
    assert [len(set(each.accuracies)) for each in done.spreads[:2]] == [3, 3]
    assert re.match(r"The best was learning rate 0.01\..*looks real", done.verdict)
    assert done.spreads[2].diverged
    assert done.verdict.endswith("Training diverged with learning rate 10.")


@pytest.mark.parametrize(
    ("first", "words"),
    [
        (Spread("a", [0.95, 0.96, 0.97], images=6000), "looks real"),
        (Spread("a", [0.89, 0.92, 0.97], images=6000), "only noise"),
        (Spread("a", [0.97], images=6000), "so few seeds"),
        (Spread("a", [0.95, 0.96, 0.97], images=10), "only 10 validation images"),
        (Spread("a", [0.88, 0.9, 0.92], images=6000), "tied"),
        (Spread("a", [0.95, 0.96], unfinished=1, images=6000), "5 of its 6 runs are done"),
        (Spread("a", [], diverged=3), "Too few values trained well"),
    ],
)
def test_a_verdict_says_no_more_than_the_runs_show(first, words):
    sentence = verdict([first, Spread("b", [0.89, 0.9, 0.91], images=6000)])
    assert words in sentence
    assert ("looks real" in sentence) == (words == "looks real")


@pytest.mark.parametrize(
    ("name", "values", "message"),
    [
        ("dropout", [0.2, "20%"], "two different values"),
        ("validation_split", [0.1, 0.2], "not checked on the same images"),
        ("hidden", "64", "a list of values"),
        ("seed", range(101), "101 runs"),
        ("stride", [1, 2], "makes no difference"),
    ],
)
def test_a_sweep_that_could_show_nothing_is_refused(name, values, message):
    with pytest.raises(DigitLabError, match=message):
        sweep_trials(Settings(), name, values)
