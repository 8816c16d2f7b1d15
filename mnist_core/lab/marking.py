"""Reports that students hand in, and the teacher's gradebook."""

import io
import zipfile
from collections import Counter
from dataclasses import asdict, dataclass
from datetime import datetime
from pathlib import Path

from mnist_core.errors import DigitLabError
from mnist_core.files import or_damaged, read_json, write_bytes, write_json
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.coursework import NOTES, Work
from mnist_core.lab.desk import Desk
from mnist_core.teaching.course import LESSONS, NUMBERS
from mnist_core.teaching.lesson import Lesson
from mnist_core.words import as_csv, file_name


@dataclass(frozen=True)
class HandIn:
    """The work as it was when it was handed in."""

    at: str
    work: Work


def hand_in(desk: Desk, report: str, lessons: list[str]) -> None:
    """It replaces what the student handed in before."""
    now = desk.coursework.now
    if not now.name:
        raise DigitLabError("Type your name first, so that your teacher knows whose report it is.")
    guesses, answers = (
        {k: v for k, v in part.items() if k in (*lessons, NOTES)}
        for part in (now.guesses, now.answers)
    )
    desk.check_room(len(report))
    write_bytes(report_file(desk), report.encode())
    at = datetime.now().astimezone().isoformat(" ", "minutes")
    write_json(desk.folder / "handed-in.json", asdict(HandIn(at, Work(now.name, guesses, answers))))


def report_file(desk: Desk) -> Path:
    return desk.folder / "handed-in.html"


def handed_in(desk: Desk) -> HandIn | None:
    try:
        with or_damaged("Nothing has been handed in."):
            content = read_json(desk.folder / "handed-in.json")
            return HandIn(content["at"], Work(**content["work"]))
    except DigitLabError:
        return None


def handed_in_report(desk: Desk) -> bytes:
    with or_damaged("That student has not handed in a report."):
        return report_file(desk).read_bytes()


def class_guesses(classroom: Classroom, lesson: Lesson) -> dict[str, int]:
    works = (classroom.lab.desk(person).coursework.now for person in classroom.members())
    counts = Counter(work.guesses.get(lesson.key) for work in works)
    return {choice: counts[choice] for choice in lesson.choices}


def gradebook(classroom: Classroom) -> str:
    """A row for each student, with what they handed in."""
    headings = [
        f"{NUMBERS[key]} {each.title}: {part}"
        for key, each in LESSONS.items()
        for part in ("guess", "answer")
    ]
    rows: list[list[object]] = [["name", "handed in", "lessons answered", *headings, "notes"]]
    for person, name in classroom.names().items():
        done = handed_in(classroom.lab.desk(person)) or HandIn("", Work(name))
        cells = [
            part.get(key, "") for key in LESSONS for part in (done.work.guesses, done.work.answers)
        ]
        answered = sum(
            bool(answer.strip()) for key, answer in done.work.answers.items() if key != NOTES
        )
        rows.append([done.work.name, done.at, answered, *cells, done.work.answers.get(NOTES, "")])
    return as_csv(rows)


def all_reports(classroom: Classroom) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("gradebook.csv", gradebook(classroom).encode("utf-8-sig"))
        for number, person in enumerate(classroom.members(), start=1):
            desk = classroom.lab.desk(person)
            if done := handed_in(desk):
                name = file_name(f"{number:02} {done.work.name}", ".html")
                archive.writestr(name, handed_in_report(desk))
    return content.getvalue()
