"""Working through a lesson, and handing in."""

from mnist_core.lab import hand_ins, studying
from mnist_core.lab.coursework import NOTES
from mnist_core.ui.live.actions import Reply, action
from mnist_core.ui.live.messages import Change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.lessons.report import report


@action
def guess(visit: Visit, lesson: str, choice: str) -> None:
    studying.record_guess(visit.desk, lesson, choice)


@action
def run_lesson(visit: Visit, lesson: str, seed: int) -> None:
    studying.run_lesson(visit.desk, lesson, seed)


@action
def write(visit: Visit, lesson: str, text: str, seen: str) -> None:
    key = NOTES if lesson == NOTES else studying.lesson_named(lesson).key
    visit.desk.coursework.answer(key, text, seen)


@action
def take_next_step(visit: Visit, lesson: str) -> Reply:
    step = studying.lesson_named(lesson).next_step
    if not studying.set_up_next_step(visit.desk, lesson) and step.page != "compare":
        text = f"The lesson's run was deleted, so press Train first. {step.text}"
        return Reply(text, is_task=True, go="draw")
    return Reply(step.text, is_task=True, go=step.page, change=Change(dict(step.view)))


@action
def hand_in(visit: Visit, parts: list[str]) -> Reply:
    hand_ins.hand_in(visit.desk, report(visit.desk, parts), parts)
    return Reply("Your report is handed in. Your teacher also keeps any earlier ones.")
