"""A class: its members, their nicknames, and the drawings that they collect together."""

from collections.abc import Sequence

from mnist_core.errors import DigitLabError
from mnist_core.files import new_id
from mnist_core.lab.collection import create_collection
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.lab.lab import OWNER, Lab
from mnist_core.lab.register import Register
from mnist_core.words import tidy_name

MAX_VISITORS = 60
MAX_NICKNAME_LENGTH = 24
MAX_DRAWINGS_FOR_THE_CLASS = 200
"""By one student."""


class Classroom:
    def __init__(self, lab: Lab, register: Register) -> None:
        self.lab, self.register = lab, register
        lab.open_class_data()

    def enrol(self, person: str) -> None:
        with self.register.lock:
            self.register.change(members=[*self.register.now.members, person])

    def members(self) -> list[str]:
        """In an order that never changes, so that no button moves under the teacher's pointer."""
        entries = self.register.now
        from_before = [each for each in self.lab.students() if each not in entries.members]
        return [*from_before, *entries.members]

    def names(self) -> dict[str, str]:
        """What the teacher calls each member: the name on their report, or their nickname."""
        return {
            person: self.lab.desk(person).coursework.now.name
            or self.register.now.nicknames.get(person, f"Student {number}")
            for number, person in enumerate(self.members(), start=1)
        }

    def join_board(self, person: str, nickname: str) -> None:
        if not (nickname := tidy_name(nickname, MAX_NICKNAME_LENGTH)):
            raise DigitLabError("Type a nickname first.")
        with self.register.lock:
            entries = self.register.now
            others = {key: name for key, name in entries.nicknames.items() if key != person}
            if letters(nickname) in (
                letters(n) for names in entries.removed.values() for n in names
            ):
                raise DigitLabError(
                    "Your teacher took that nickname off the board. Choose another."
                )
            if nickname.casefold() in map(str.casefold, others.values()):
                raise DigitLabError("Someone on the board already has that nickname.")
            self.register.change(nicknames=others | {person: nickname})

    def leave_board(self, person: str) -> None:
        with self.register.lock:
            others = {
                key: name for key, name in self.register.now.nicknames.items() if key != person
            }
            self.register.change(nicknames=others)

    def remove_from_board(self, person: str, nickname: str) -> None:
        """Nobody can use that nickname again."""
        with self.register.lock:
            entries = self.register.now
            if entries.nicknames.get(person) == nickname:
                banned = [*entries.removed.get(person, []), nickname]
                self.register.change(removed=entries.removed | {person: banned})
                self.leave_board(person)

    def open_collection(self, classes: Sequence[str]) -> None:
        with self.register.lock:
            if not self.lab.class_data:
                folder = self.lab.home / "class-data" / new_id()
                self.lab.class_data = create_collection(folder, CLASS_DATA, classes)

    def clear(self, student_code: str) -> None:
        """Delete every student's work, if the class with this code is still the current one."""
        with self.register.lock:
            if not self.register.is_class_code(student_code):
                return
            self.register.start_new_class()
        self.lab.clear_students()


def may_change(person: str, author: str) -> bool:
    """Whether a person may correct or withdraw a drawing. In their own sets it has no author."""
    return person == OWNER or author in ("", person)


def letters(nickname: str) -> str:
    """A nickname without what could disguise it."""
    return "".join(filter(str.isalnum, nickname.casefold())) or nickname
