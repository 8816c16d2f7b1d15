"""The sentences under the curves and the lessons are true of real runs."""

import re

import numpy as np
import pytest

from harness.runs import reopened
from mnist_core import DigitLabError, Settings
from mnist_core.lab.studying import attempt_at, record_guess, run_lesson, set_up_next_step
from mnist_core.teaching.course import LESSONS
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.teaching.glossary import GLOSSARY
from mnist_core.teaching.lesson import Bars
from mnist_core.ui.pages.lessons.report import lesson_section


def record_of(desk, **changes):
    return desk.wait(desk.train(Settings(**changes)).id).record


def studied(desk, key, seed):
    for trial in run_lesson(desk, key, seed).trials:
        desk.wait(trial.run_id)
    return attempt_at(desk, key)


@pytest.mark.parametrize(
    ("kind", "changes"),
    [
        ("still improving", {"train_images": 5000, "epochs": 3, "dropout": 0}),
        ("still improving", {"train_images": 1000, "epochs": 1}),
        ("rate too high", {"train_images": 20000, "epochs": 4, "learning_rate": 0.1}),
        ("rate too high", {"train_images": 500, "epochs": 1, "hidden": 32, "learning_rate": 10}),
        ("rate too high", {"train_images": 10000, "epochs": 3, "learning_rate": 0.05}),
        ("validation ahead", {"train_images": 5000, "wrong_labels": 0.3, "schedule": "cosine"}),
        ("barely learning", {"train_images": 2000, "epochs": 1, "learning_rate": 1e-6}),
        ("unchecked", {"train_images": 500, "epochs": 40, "validation_split": 0, "dropout": 0}),
    ],
    ids=str,
)
def test_the_sentence_under_a_run_fits_a_real_run_of_that_kind(desk, kind, changes):
    assert diagnose(record_of(desk, **changes)).kind == kind


def test_overfitting_is_dated_from_about_the_best_epoch(desk):
    record = record_of(desk, train_images=1000, epochs=40, dropout=0, learning_rate=0.003)
    epoch = re.search(r"overfitting: since about epoch (\d+)", diagnose(record).sentence)[1]
    assert int(epoch) == pytest.approx(np.argmin(record.history["val_loss"]) + 1, abs=3)


def test_one_lucky_dip_is_not_called_overfitting(desk):
    assert diagnose(record_of(desk, seed=2)).kind != "overfitting"


@pytest.mark.parametrize("key", LESSONS)
def test_each_lessons_effect_appears_and_its_chart_has_the_figures_quoted(desk, key):
    attempt = studied(desk, key, seed=0)
    finding = desk.results.finding(attempt.completed)
    assert finding.as_expected, finding.figures
    runs = desk.results.runs(attempt.completed)
    assert all(map(str.startswith, (run.description for run in runs), attempt.lesson.trials))
    for run in runs:
        desk.delete(run.id)
    before = lesson_section(desk, key)
    desk.store.purge(older_than=0)
    desk.tidy()
    assert not list(desk.folder.rglob("*.npz"))
    assert "Validation" in before == lesson_section(reopened(desk), key)
    if isinstance(finding.chart, Bars):
        shown = {f"{share:.1%}" for share in finding.chart.shares.values() if share is not None}
        assert set(re.findall(r"[\d.]+%", finding.figures)) <= shown


@pytest.mark.parametrize(("key", "seed"), [("learning-rate", 3), ("filters", 2)])
def test_a_lesson_holds_on_its_most_awkward_seed(desk, key, seed):
    attempt = studied(desk, key, seed)
    assert desk.results.finding(attempt.completed).as_expected


def test_training_a_lessons_run_more_changes_neither_the_lesson_nor_its_guess(desk):
    record_guess(desk, "one-step", "Nothing changes")
    before = studied(desk, "one-step", seed=1)
    [run] = desk.results.runs(before.completed)
    desk.wait(desk.train_more(run.id, run.record.settings).id)
    with pytest.raises(DigitLabError, match="stays as it was"):
        record_guess(desk, "one-step", "It gets a little likelier")
    assert attempt_at(desk, "one-step") == before


def test_a_second_attempt_that_is_stopped_leaves_the_first_result(desk):
    first = studied(desk, "one-step", seed=5).completed
    with desk.trainings.scheduler.lock:
        desk.stop(run_lesson(desk, "one-step", 6).trials[0].run_id)
    assert attempt_at(desk, "one-step").completed == first


def test_attempts_keep_their_order_when_the_clock_goes_back(desk, monkeypatch):
    studied(desk, "one-step", seed=7)
    monkeypatch.setattr("time.time_ns", lambda: 10**15)
    second = studied(desk, "one-step", seed=8).completed
    assert (second.number, attempt_at(reopened(desk), "one-step").completed) == (2, second)


def test_the_glossary_explains_the_basic_terms_and_those_of_every_lesson():
    basics = {"Tensor", "Layer", "Weight", "Epoch", "Batch", "Loss", "Logit", "Seed"}
    assert basics.union(*(lesson.terms for lesson in LESSONS.values())) - set(GLOSSARY) == set()


def test_a_next_step_knows_when_the_lessons_run_is_gone(desk):
    [trial] = run_lesson(desk, "one-step", 0).trials
    desk.wait(trial.run_id)
    assert set_up_next_step(desk, "one-step")
    desk.delete(trial.run_id)
    assert not set_up_next_step(desk, "one-step")
