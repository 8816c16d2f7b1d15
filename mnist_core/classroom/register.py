"""Who is who on a server that others can reach: the codes, and the cookies that they earn."""

import hashlib
import hmac
import secrets
import threading
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mnist_core.files import or_damaged, read_as, write_json
from mnist_core.lab.lab import OWNER

CODE_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None that look alike on a projector.
CLASS_CODE_LENGTH, PERSONAL_CODE_LENGTH = 10, 12  # Far too many to guess.


def new_code(length: int) -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(length))


@dataclass(frozen=True)
class Member:
    number: int
    """The order of joining. It stays when others are removed."""
    nickname: str = ""
    """Only those on the board have one."""
    code: str = ""
    is_kept_off_the_board: bool = False


@dataclass(frozen=True)
class Entries:
    student_code: str
    teacher_code: str
    secret: str
    class_id: str = ""
    """Part of every student's signature, so that a new class ends the cookies of the last."""
    members: dict[str, Member] = field(default_factory=dict)
    last_number: int = 0
    removed_people: tuple[str, ...] = ()
    """Those whose desk the teacher removed. Their cookies no longer count."""
    removed_nicknames: tuple[str, ...] = ()
    gigabytes: int = 50
    """The disk that all students may take together."""


class Register:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.RLock()
        if path.exists():
            with or_damaged(f"{path} is damaged. Delete it to start a new class."):
                self.now = read_as(Entries, path)
        else:
            class_code = new_code(CLASS_CODE_LENGTH)
            self._keep(Entries(class_code, secrets.token_hex(12), secrets.token_hex(32)))

    def change(self, **changes: Any) -> None:
        with self.lock:
            self._keep(replace(self.now, **changes))

    def change_member(self, person: str, **changes: Any) -> None:
        with self.lock:
            if member := self.now.members.get(person):
                self.change(members=self.now.members | {person: replace(member, **changes)})

    def enrol(self, person: str) -> None:
        with self.lock:
            if person not in self.now.members:
                number = self.now.last_number + 1
                self.change(members=self.now.members | {person: Member(number)}, last_number=number)

    def strike_off(self, people: Collection[str], for_good: bool) -> None:
        with self.lock:
            staying = {key: each for key, each in self.now.members.items() if key not in people}
            removed = (*self.now.removed_people, *(people if for_good else ()))
            self.change(members=staying, removed_people=removed)

    def start_new_class(self) -> None:
        """The teacher's link and cookie go on working."""
        with self.lock:
            code, class_id = new_code(CLASS_CODE_LENGTH), new_code(CLASS_CODE_LENGTH)
            now = self.now
            self._keep(
                Entries(code, now.teacher_code, now.secret, class_id, gigabytes=now.gigabytes)
            )

    def is_class_code(self, code: str) -> bool:
        return same(tidy_code(code), self.now.student_code)

    def owner_of(self, code: str) -> str | None:
        """The one person whom a teacher's or a personal code stands for."""
        if same(code, self.now.teacher_code):
            return OWNER
        members = self.now.members.items()
        return next((key for key, m in members if m.code and same(tidy_code(code), m.code)), None)

    def personal_code(self, person: str) -> str:
        with self.lock:
            if not self.now.members[person].code:
                self.change_member(person, code=new_code(PERSONAL_CODE_LENGTH))
            return self.now.members[person].code

    def ticket(self, person: str) -> str:
        """What the person's cookie holds."""
        signed = person if person == OWNER else person + self.now.class_id
        signature = hmac.new(self.now.secret.encode(), signed.encode(), hashlib.sha256)
        return f"{person}.{signature.hexdigest()}"

    def holder(self, ticket: str) -> str | None:
        person = ticket.partition(".")[0]
        is_valid = same(ticket, self.ticket(person)) and person not in self.now.removed_people
        return person if is_valid else None

    def _keep(self, entries: Entries) -> None:
        write_json(self.path, entries)
        self.now = entries


def tidy_code(code: str) -> str:
    """A code as people type it: in capitals, or in groups."""
    return "".join(code.lower().replace("-", " ").split())


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
