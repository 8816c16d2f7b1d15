"""Who is who on a server that others can reach: the codes, and the cookies that they earn."""

import hashlib
import hmac
import secrets
import threading
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mnist_core.files import or_damaged, read_json, write_json
from mnist_core.lab.lab import OWNER

CODE_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None that look alike on a projector.


def new_code(length: int) -> str:
    return "".join(secrets.choice(CODE_LETTERS) for _ in range(length))


@dataclass(frozen=True)
class Entries:
    student_code: str
    teacher_code: str
    secret: str
    nicknames: dict[str, str] = field(default_factory=dict)
    """Of those on the board."""
    class_id: str = ""
    """Part of every student's signature, so that a new class ends the cookies of the last."""
    members: list[str] = field(default_factory=list)
    """In the order that they joined."""
    removed: dict[str, list[str]] = field(default_factory=dict)
    """The nicknames that the teacher took off the board, by person."""
    personal_codes: dict[str, str] = field(default_factory=dict)


class Register:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.lock = threading.RLock()
        if path.exists():
            with or_damaged(f"{path} is damaged. Delete it to start a new class."):
                self.now = Entries(**read_json(path))
        else:
            self._keep(Entries(new_code(10), secrets.token_hex(12), secrets.token_hex(32)))

    def change(self, **changes: Any) -> None:
        with self.lock:
            self._keep(replace(self.now, **changes))

    def start_new_class(self) -> None:
        """The teacher's link and cookie go on working."""
        with self.lock:
            self._keep(
                Entries(new_code(10), self.now.teacher_code, self.now.secret, class_id=new_code(10))
            )

    def is_class_code(self, code: str) -> bool:
        return same(tidy_code(code), self.now.student_code)

    def owner_of(self, code: str) -> str | None:
        """The one person whom a teacher's or a personal code stands for."""
        if same(code, self.now.teacher_code):
            return OWNER
        codes = self.now.personal_codes.items()
        return next((person for person, own in codes if same(tidy_code(code), own)), None)

    def personal_code(self, person: str) -> str:
        with self.lock:
            if person not in self.now.personal_codes:
                self.change(personal_codes=self.now.personal_codes | {person: new_code(12)})
            return self.now.personal_codes[person]

    def ticket(self, person: str) -> str:
        """What the person's cookie holds."""
        signed = person if person == OWNER else person + self.now.class_id
        signature = hmac.new(self.now.secret.encode(), signed.encode(), hashlib.sha256)
        return f"{person}.{signature.hexdigest()}"

    def holder(self, ticket: str) -> str | None:
        person = ticket.partition(".")[0]
        return person if same(ticket, self.ticket(person)) else None

    def _keep(self, entries: Entries) -> None:
        write_json(self.path, asdict(entries))
        self.now = entries


def tidy_code(code: str) -> str:
    """A code as people type it: in capitals, or in groups."""
    return "".join(code.lower().replace("-", " ").split())


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode(errors="replace"))
