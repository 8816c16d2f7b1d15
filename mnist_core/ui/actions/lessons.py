"""Working through a lesson, and handing in."""

from mnist_core.lab import marking, studying
from mnist_core.lab.coursework import NOTES
from mnist_core.ui.views.report import report
from mnist_core.ui.visit import Reply, Visit, action


@action
def guess(visit: Visit, lesson: str, choice: str) -> None:
    studying.record_guess(visit.desk, lesson, choice)


@action
def run_lesson(visit: Visit, lesson: str, seed: str) -> None:
    studying.run_lesson(visit.desk, lesson, int(seed))


@action
def explain(visit: Visit, lesson: str, answer: str) -> None:
    visit.desk.coursework.answer(studying.lesson_named(lesson).key, answer)


@action
def take_next_step(visit: Visit, lesson: str) -> Reply:
    step = studying.lesson_named(lesson).next_step
    studying.set_up_next_step(visit.desk, lesson)
    return Reply(step.text, is_task=True, go=step.page, state=step.view)


@action
def write_notes(visit: Visit, notes: str) -> None:
    visit.desk.coursework.answer(NOTES, notes)


@action
def sign(visit: Visit, name: str) -> None:
    visit.desk.coursework.sign(name)


@action
def hand_in(visit: Visit, parts: str) -> Reply:
    chosen = parts.split(",")
    marking.hand_in(visit.desk, report(visit.desk, chosen), chosen)
    return Reply("Your report is handed in. Your teacher also keeps any earlier ones.")
