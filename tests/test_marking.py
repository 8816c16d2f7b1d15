"""A class is treated fairly: its board, its gradebook, its disk, and what is deleted."""

import csv
import io
from dataclasses import replace

import pytest

from harness.driving import wait_until
from harness.runs import LONG, QUICK, finished, under_way, unshared
from mnist_core import DigitLabError, Lab
from mnist_core.classroom import board
from mnist_core.classroom import classroom as rooms
from mnist_core.classroom.board import ALL_DRAWINGS, Boards, handwriting_board, validation_board
from mnist_core.classroom.classroom import Classroom
from mnist_core.classroom.marking import gradebook
from mnist_core.classroom.nicknames import join_board, keep_off_the_board
from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.lab.coursework import NOTES
from mnist_core.lab.hand_ins import hand_in, hand_ins, handed_in_report
from mnist_core.lab.models import STARTER
from mnist_core.lab.tuning import start_tuning


@pytest.fixture(scope="module")
def school(tmp_path_factory):
    with Lab(tmp_path_factory.mktemp("school")) as lab:
        yield Classroom(lab)


@pytest.fixture
def classroom(school):
    yield school
    school.clear(school.register.now.student_code)


@pytest.fixture
def member(classroom, tmp_path):
    def join(nickname):
        person = f"{tmp_path.name} {nickname}"
        classroom.enrol(person, present=())
        join_board(classroom.register, person, nickname)
        return classroom.desk_of(person)

    return join


@pytest.fixture
def drawings(classroom):
    classroom.open_collection(DIGIT_NAMES)
    for image, label in zip(mnist().test.images[:150], mnist().test.labels.tolist(), strict=False):
        classroom.lab.class_data.add(image, label, "someone")
    return classroom.lab.class_data


def write(desk, key, text):
    desk.coursework.answer(key, text, seen=desk.coursework.now.answers.get(key, ""))


def rows_of(classroom):
    return list(csv.reader(io.StringIO(gradebook(classroom))))[1:]


def test_equal_scores_share_a_place_and_the_unranked_are_told_why(classroom, member):
    good = unshared(QUICK.changed(validation_split=0.05, epochs=5))
    for desk in (member("Ada"), member("Bo")):
        desk.wait(desk.train(good).id)
    finished(member("Cy"), good.changed(learning_rate=1e-6))
    finished(member("Di"), good.changed(validation_split=0))
    member("Ed")
    assert [(e.nickname, e.rank, e.note) for e in validation_board(classroom, mnist()).entries] == [
        ("Ada", 1, ""),
        ("Bo", 1, ""),
        ("Cy", 3, ""),
        ("Di", 0, "no run on mnist with 3,000 validation images"),
        ("Ed", 0, "no run yet"),
    ]


def test_everyone_is_marked_on_the_same_drawings_and_never_on_learned_ones(
    classroom, member, drawings
):
    finished(member("Copier"), QUICK.changed(data="Our class", validation_split=0))
    finished(member("Other"))

    def marked(test_only):
        found = handwriting_board(classroom, drawings, test_only)
        return found.images, {entry.nickname for entry in found.entries if entry.rank}

    assert marked(test_only=False) == (150, {"Other"})
    assert marked(test_only=True) == (len(drawings.dataset().test), {"Copier", "Other"})


def test_a_new_drawing_is_read_once_by_a_few_runs_however_many_watch(
    classroom, member, drawings, monkeypatch
):
    desk, boards = member("Busy"), Boards(classroom)
    run = finished(desk)
    for _ in range(20):
        desk.wait(desk.train(run.record.settings).id)
    wait_until(lambda: boards.latest(ALL_DRAWINGS))
    loaded, network = [], desk.network
    monkeypatch.setattr(desk, "network", lambda model: loaded.append(model) or network(model))
    drawings.add(mnist().test.images[500], 3, "someone")
    wait_until(lambda: {boards.latest(ALL_DRAWINGS).images for _ in range(10)} == {151})
    assert len(loaded) == board.LATEST_RUNS


def test_someone_who_is_kept_off_the_board_stays_off_under_any_name(classroom, member):
    person = member("Rude").folder.name
    keep_off_the_board(classroom.register, person)
    with pytest.raises(DigitLabError, match="taken you off"):
        join_board(classroom.register, person, "Rudee")
    with pytest.raises(DigitLabError, match="took that nickname off"):
        member("r.u.d.e")
    assert validation_board(classroom, mnist()).entries == []


def test_a_withdrawn_drawing_leaves_every_desk_but_breaks_no_run(classroom, member, drawings):
    teacher, student = classroom.lab.desk(), member("Ada")
    ended = finished(teacher, QUICK.changed(data="Our class"))
    going = student.train(unshared(LONG.changed(data="Our class", copies=100)))
    classroom.withdraw_drawing(drawings.drawings()[0].id, can_undo=False)
    for desk, run in ((teacher, ended), (student, going)):
        with pytest.raises(DigitLabError, match="have been deleted since"):
            desk.datasets.as_trained_on(run.record.data)
    student.stop(under_way(student, going, 10).id)
    student.wait(going.id)
    student.tidy()
    assert not list(classroom.lab.home.glob("people/*/data/frozen/*.npz"))


def test_nothing_of_a_cleared_class_stays_or_comes_back(classroom, member, drawings):
    teacher, student = classroom.lab.desk(), member("Ada")
    finished(teacher, QUICK.changed(data="Our class"))
    student.datasets.handwriting.add(mnist().test.images[0], 7)
    start_tuning(student, STARTER)
    task = wait_until(lambda: student.tuning.task)
    classroom.clear(classroom.register.now.student_code)
    wait_until(task.result.done)
    finished(teacher)
    home = classroom.lab.home
    assert (classroom.members(), classroom.lab.stored_students()) == ({}, [])
    assert [*home.rglob("*.png"), *home.glob("people/*/data/frozen/*.npz")] == []


def test_a_removed_desk_takes_its_drawings_and_changes_nobodys_number(classroom, member, drawings):
    gone, staying = (member(name).folder.name for name in ("Ada", "Bo"))
    ticket = classroom.register.ticket(gone)
    drawings.add(mnist().test.images[500], 3, gone)
    classroom.remove_desk(gone)
    assert (classroom.register.holder(ticket), sum(drawings.counts(gone))) == (None, 0)
    assert [(key, each.number) for key, each in classroom.members().items()] == [(staying, 2)]


def test_a_full_server_gives_up_only_desks_that_are_empty_and_unused(
    classroom, member, monkeypatch
):
    monkeypatch.setattr(rooms, "MAX_DESKS", 3)
    for person in ("empty", "writer", "present"):
        classroom.enrol(person, present=())
    write(classroom.desk_of("writer"), NOTES, "Mine.")
    classroom.make_room(present={"present"})
    assert list(classroom.members()) == ["writer", "present"]
    member("Ada")
    with pytest.raises(DigitLabError, match="3 desks"):
        classroom.make_room(present={"present"})


def test_a_full_disk_refuses_runs_but_never_words_and_the_teacher_can_raise_it(classroom, member):
    desk = member("Ada")
    classroom.register.change(gigabytes=0)
    with pytest.raises(DigitLabError, match="no room"):
        desk.train(QUICK)
    assert classroom.disk.has_refused
    desk.limits = replace(desk.limits, megabytes=0)
    desk.coursework.sign("Ada")
    hand_in(desk, "<p>Report</p>", [])
    assert len(hand_ins(desk)) == 1
    classroom.disk.set_limit(50)
    assert finished(member("Bo")).record.status == "finished"


def test_two_students_who_hand_in_from_one_desk_both_stay_in_the_gradebook(classroom, member):
    desk = member("Ada")
    for name in ("Ada", "Bo"):
        desk.coursework.sign(name)
        write(desk, "guessing", f"By {name}.")
        hand_in(desk, name, ["guessing"])
    assert [(row[0], row[4]) for row in rows_of(classroom)] == [
        ("Ada", "By Ada."),
        ("Bo", "By Bo."),
    ]


def test_the_gradebook_has_what_was_handed_in_and_no_formula(classroom, member):
    desk = member("Ada")
    desk.coursework.sign("=1+1")
    write(desk, "guessing", " @SUM(A1)")
    write(desk, NOTES, "Dropout won.\nBy a lot, too.")
    hand_in(desk, "<p>Report</p>", ["guessing"])
    write(desk, "guessing", "A later thought.")
    *_, (name, _, answered, _, answer, *_, notes) = rows_of(classroom)
    assert (name, answered, answer) == ("'=1+1", "1", "' @SUM(A1)")
    assert notes == "Dropout won.\nBy a lot, too."


def test_the_homework_does_not_replace_what_was_handed_in_during_class(classroom, member):
    desk = member("Ada")
    desk.coursework.sign("Ada")
    write(desk, "guessing", "By luck.")
    write(desk, NOTES, "From class.")
    hand_in(desk, "<p>Class</p>", ["guessing"])
    write(desk, NOTES, "From home.")
    for _ in range(2):
        hand_in(desk, "<p>Homework</p>", [])
    reports = [handed_in_report(desk, each.number) for each in hand_ins(desk)]
    assert reports == [b"<p>Class</p>", b"<p>Homework</p>"]
    *_, (_, _, answered, _, answer, *_, notes) = rows_of(classroom)
    assert (answered, answer, notes) == ("1", "By luck.", "From class.\n\nFrom home.")


def test_nobody_is_left_on_a_collection_that_was_deleted(classroom, member, drawings):
    desk = member("Ada")
    desk.choices.choose_data(desk.datasets.load("Our class"))
    classroom.delete_collection()
    assert desk.choices.now.settings.data == "mnist"
    assert "Our class was deleted" in desk.choices.now.notice
