"""Reports that students hand in, and the teacher's gradebook."""

import io
import zipfile
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

from mnist_core.errors import DigitLabError
from mnist_core.files import or_damaged, read_json, write_bytes, write_json
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.coursework import NOTES, Work
from mnist_core.lab.desk import Desk
from mnist_core.teaching.course import LESSONS, NUMBERS
from mnist_core.teaching.lesson import Lesson
from mnist_core.words import as_csv, file_name

MAX_HAND_INS = 50


@dataclass(frozen=True)
class HandIn:
    """The work as it was when it was handed in."""

    number: int
    at: datetime
    work: Work

    @property
    def when(self) -> str:
        return f"{self.at.day} {self.at:%b, %H:%M}"


def hand_in(desk: Desk, report: str, lessons: list[str]) -> None:
    """Earlier ones are kept. The same report twice running, as after a double click, is one."""
    now = desk.coursework.now
    if not now.name:
        raise DigitLabError("Type your name first, so that your teacher knows whose report it is.")
    guesses, answers = (
        {k: v for k, v in part.items() if k in (*lessons, NOTES)}
        for part in (now.guesses, now.answers)
    )
    with desk.lock:
        last = last_number(desk)
        with suppress(DigitLabError):
            if handed_in_report(desk, last) == report.encode():
                return
        if last >= MAX_HAND_INS:
            raise DigitLabError(
                f"You have handed in {MAX_HAND_INS} times, which is the limit. Download the "
                "report, and send it to your teacher."
            )
        desk.check_room(len(report))
        write_bytes(file_of(desk, last + 1, ".html"), report.encode())
        at = datetime.now().astimezone().isoformat(" ", "minutes")
        content = {"at": at, "work": asdict(Work(now.name, guesses, answers))}
        write_json(file_of(desk, last + 1, ".json"), content)


def file_of(desk: Desk, number: int, suffix: str) -> Path:
    return desk.folder / ("handed-in" + f"-{number}" * (number != 1) + suffix)


def last_number(desk: Desk) -> int:
    return next(number for number in count() if not file_of(desk, number + 1, ".json").exists())


def hand_ins(desk: Desk) -> list[HandIn]:
    """Oldest first. One that is damaged does not hide the others."""
    found = []
    for number in range(1, last_number(desk) + 1):
        with suppress(DigitLabError), or_damaged("It is damaged."):
            content = read_json(file_of(desk, number, ".json"))
            at = datetime.fromisoformat(content["at"])
            found.append(HandIn(number, at, Work(**content["work"])))
    return found


def handed_in_report(desk: Desk, number: int) -> bytes:
    with or_damaged("That student has not handed in such a report."):
        return file_of(desk, number, ".html").read_bytes()


def class_guesses(classroom: Classroom, lesson: Lesson) -> dict[str, int]:
    works = (classroom.lab.desk(person).coursework.now for person in classroom.members())
    counts = Counter(work.guesses.get(lesson.key) for work in works)
    return {choice: counts[choice] for choice in lesson.choices}


def gradebook(classroom: Classroom) -> str:
    """A row for each student, with all that they have handed in."""
    headings = [
        f"{NUMBERS[key]} {each.title}: {part}"
        for key, each in LESSONS.items()
        for part in ("guess", "answer")
    ]
    rows: list[list[object]] = [["name", "last handed in", "lessons answered", *headings, "notes"]]
    for person, name in classroom.names().items():
        done = hand_ins(classroom.lab.desk(person))
        work = combined(done) if done else Work(name)
        cells = [part.get(key, "") for key in LESSONS for part in (work.guesses, work.answers)]
        answered = sum(key in work.answers for key in LESSONS)
        at = done[-1].at.isoformat(" ", "minutes") if done else ""
        rows.append([work.name, at, answered, *cells, work.answers.get(NOTES, "")])
    return as_csv(rows)


def combined(done: list[HandIn]) -> Work:
    """Each lesson as it was last handed in, and all the different notes."""
    guesses: dict[str, str] = {}
    answers: dict[str, str] = {}
    notes: list[str] = []
    for each in done:
        guesses |= each.work.guesses
        answers |= {key: text for key, text in each.work.answers.items() if text.strip()}
        if latest := answers.pop(NOTES, ""):  # Notes that were only added to are given once.
            notes = [earlier for earlier in notes if earlier not in latest] + [latest]
    return Work(done[-1].work.name, guesses, answers | {NOTES: "\n\n".join(notes)})


def all_reports(classroom: Classroom) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gradebook.csv", gradebook(classroom).encode("utf-8-sig"))
        for place, person in enumerate(classroom.members(), start=1):
            desk = classroom.lab.desk(person)
            for done in hand_ins(desk):
                name = file_name(f"{place:02} {done.work.name}", f"-{done.number}.html")
                archive.writestr(name, handed_in_report(desk, done.number))
    return content.getvalue()
