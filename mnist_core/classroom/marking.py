"""The class's guesses, the teacher's gradebook, and everyone's reports."""

import io
import zipfile
from collections import Counter, defaultdict

from mnist_core.classroom.classroom import Classroom
from mnist_core.classroom.nicknames import letters
from mnist_core.lab.coursework import NOTES, Work
from mnist_core.lab.hand_ins import HandIn, hand_ins, handed_in_report
from mnist_core.teaching.course import LESSONS, NUMBERS
from mnist_core.teaching.lesson import Lesson
from mnist_core.text import as_csv, file_name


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
    for person in classroom.members():
        for done in by_author(hand_ins(classroom.lab.desk(person))) or [[]]:
            work = combined(done) if done else Work(classroom.name_of(person))
            cells = [part.get(key, "") for key in LESSONS for part in (work.guesses, work.answers)]
            answered = sum(key in work.answers for key in LESSONS)
            at = done[-1].at.isoformat(" ", "minutes") if done else ""
            rows.append([work.name, at, answered, *cells, work.answers.get(NOTES, "")])
    return as_csv(rows)


def by_author(done: list[HandIn]) -> list[list[HandIn]]:
    """If two students hand in from one desk, neither replaces the other."""
    groups = defaultdict(list)
    for each in done:
        groups[letters(each.work.name)].append(each)
    return list(groups.values())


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
        for person, member in classroom.members().items():
            desk = classroom.lab.desk(person)
            for done in hand_ins(desk):
                name = file_name(f"{member.number:02} {done.work.name}", f"-{done.number}.html")
                archive.writestr(name, handed_in_report(desk, done.number))
    return content.getvalue()
