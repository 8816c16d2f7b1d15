"""The class board and the gradebook are fair."""

import csv
import io

import pytest

from harness.runs import QUICK, finished, unshared
from mnist_core import DigitLabError
from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.lab.board import handwriting_board, validation_board
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.collection import Collection
from mnist_core.lab.coursework import NOTES
from mnist_core.lab.marking import gradebook, hand_in, hand_ins, handed_in_report
from mnist_core.lab.register import Register


@pytest.fixture
def classroom(lab, tmp_path):
    return Classroom(lab, Register(tmp_path / "classroom.json"))


@pytest.fixture
def member(classroom, tmp_path):
    def join(nickname):
        person = f"{tmp_path.name} {nickname}"
        classroom.enrol(person)
        classroom.join_board(person, nickname)
        return classroom.lab.desk(person)

    return join


def test_equal_scores_share_a_place_and_the_unranked_are_told_why(classroom, member):
    good = unshared(QUICK.changed(validation_split=0.05, epochs=5))
    for desk in (member("Ada"), member("Bo")):
        desk.wait(desk.train(good).id)
    finished(member("Cy"), good.changed(learning_rate=1e-6))
    finished(member("Di"), good.changed(validation_split=0))
    member("Ed")
    assert [(e.nickname, e.rank, e.note) for e in validation_board(classroom, mnist())] == [
        ("Ada", 1, ""),
        ("Bo", 1, ""),
        ("Cy", 3, ""),
        ("Di", 0, "no run on mnist with 3,000 validation images"),
        ("Ed", 0, "no run yet"),
    ]


def test_the_board_never_counts_drawings_that_a_run_learned_from(classroom, member, tmp_path):
    drawings, examples = Collection(tmp_path, "Our class", DIGIT_NAMES), mnist().test[:26]
    copier, other = member("Copier"), member("Other")
    for image, label in zip(examples.images[:20], examples.labels.tolist(), strict=False):
        drawings.add(image, label)
        copier.datasets.handwriting.add(image, label)
    finished(copier, QUICK.changed(data="My handwriting", validation_split=0))
    finished(other)

    def images_marked():
        return {entry.nickname: entry.images for entry in handwriting_board(classroom, drawings)}

    assert images_marked() == {"Other": 20, "Copier": 0}
    for image, label in zip(examples.images[20:], examples.labels[20:].tolist(), strict=True):
        drawings.add(image, label)
    assert images_marked() == {"Other": 26, "Copier": 6}


def test_a_nickname_that_the_teacher_removed_cannot_come_back(classroom, member):
    person = member("Rude").folder.name
    classroom.remove_from_board(person, "Rude")
    with pytest.raises(DigitLabError, match="took that nickname off"):
        classroom.join_board(person, "r.u.d.e")
    assert validation_board(classroom, mnist()) == []


def test_the_gradebook_has_what_was_handed_in_and_no_formula(classroom, member):
    desk = member("Ada")
    desk.coursework.sign("=1+1")
    desk.coursework.answer("guessing", " @SUM(A1)")
    desk.coursework.answer(NOTES, "Dropout won.\nBy a lot, too.")
    hand_in(desk, "<p>Report</p>", ["guessing"])
    desk.coursework.answer("guessing", "A later thought.")
    *_, (name, _, answered, _, answer, *_, notes) = csv.reader(io.StringIO(gradebook(classroom)))
    assert (name, answered, answer) == ("'=1+1", "1", "' @SUM(A1)")
    assert notes == "Dropout won.\nBy a lot, too."


def test_the_homework_does_not_replace_what_was_handed_in_during_class(classroom, member):
    desk = member("Ada")
    desk.coursework.sign("Ada")
    desk.coursework.answer("guessing", "By luck.")
    desk.coursework.answer(NOTES, "From class.")
    hand_in(desk, "<p>Class</p>", ["guessing"])
    desk.coursework.answer(NOTES, "From home.")
    for _ in range(2):
        hand_in(desk, "<p>Homework</p>", [])
    reports = [handed_in_report(desk, each.number) for each in hand_ins(desk)]
    assert reports == [b"<p>Class</p>", b"<p>Homework</p>"]
    *_, (_, _, answered, _, answer, *_, notes) = csv.reader(io.StringIO(gradebook(classroom)))
    assert (answered, answer, notes) == ("1", "By luck.", "From class.\n\nFrom home.")
