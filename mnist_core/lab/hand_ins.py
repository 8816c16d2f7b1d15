"""The reports that one person has handed in. No limit on disk ever refuses one."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path

import msgspec

from mnist_core.errors import DigitLabError
from mnist_core.files import or_damaged, read_json, write_bytes, write_json
from mnist_core.lab.coursework import NOTES, Work
from mnist_core.lab.desk import Desk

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
        write_bytes(file_of(desk, last + 1, ".html"), report.encode())
        at = datetime.now().astimezone().isoformat(" ", "minutes")
        content = {"at": at, "work": Work(now.name, guesses, answers)}
        write_json(file_of(desk, last + 1, ".json"), content)


def file_of(desk: Desk, number: int, suffix: str) -> Path:
    return desk.folder / (f"handed-in{suffix}" if number == 1 else f"handed-in-{number}{suffix}")


def last_number(desk: Desk) -> int:
    return next(number for number in count() if not file_of(desk, number + 1, ".json").exists())


def hand_ins(desk: Desk) -> list[HandIn]:
    """Oldest first. One that is damaged does not hide the others."""
    found = []
    for number in range(1, last_number(desk) + 1):
        with suppress(DigitLabError), or_damaged("It is damaged."):
            content = read_json(file_of(desk, number, ".json"))
            at = datetime.fromisoformat(content["at"])
            found.append(HandIn(number, at, msgspec.convert(content["work"], Work)))
    return found


def handed_in_report(desk: Desk, number: int) -> bytes:
    with or_damaged("That student has not handed in such a report."):
        return file_of(desk, number, ".html").read_bytes()
