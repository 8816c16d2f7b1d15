"""A class: who may come in, and the board."""

import hashlib
import hmac
import json
import secrets
import threading
from collections import Counter
from dataclasses import asdict, dataclass, field, replace
from typing import Self

from mnist_core.errors import DigitLabError
from mnist_core.files import write_json
from mnist_core.lab.addresses import EVERY_NETWORK, local_addresses, origin
from mnist_core.lab.desk import tidy_name
from mnist_core.lab.lab import OWNER, Lab
from mnist_core.runs.comparison import shared_accuracy
from mnist_core.runs.store import DAMAGE, Run

MAX_VISITORS = 60
MAX_NICKNAME_LENGTH = 24
FEWEST_BOARD_IMAGES = 3_000  # Or one run with a tiny split would shrink everyone's yardstick.
CODE_LETTERS = "abcdefghjkmnpqrstuvwxyz23456789"  # None that look alike on a projector.


@dataclass(frozen=True)
class Register:
    """What is stored about a class."""

    student_code: str
    teacher_code: str
    secret: str
    nicknames: dict[str, str] = field(default_factory=dict)

    @classmethod
    def fresh(cls) -> Self:
        student_code = "".join(secrets.choice(CODE_LETTERS) for _ in range(10))
        return cls(student_code, secrets.token_hex(12), secrets.token_hex(32))


@dataclass(frozen=True)
class Entry:
    person: str
    nickname: str
    run: Run | None = None
    accuracy: float = 0


class Classroom:
    def __init__(self, lab: Lab, address: str, port: int, max_visitors: int = MAX_VISITORS) -> None:
        self.lab, self.address, self.port, self.max_visitors = lab, address, port, max_visitors
        self.connections: Counter[str] = Counter()
        """How many tabs each person has open."""
        # Cookies ignore the port, so two classes on one computer need different names.
        self.cookie = f"digit_lab_{hashlib.sha256(bytes(lab.home.resolve())).hexdigest()[:8]}"
        self._path = lab.home / "classroom.json"
        self._lock = threading.Lock()
        try:
            self.register = Register(**json.loads(self._path.read_bytes()))
        except FileNotFoundError:
            self._keep(Register.fresh())
        except DAMAGE as error:
            raise DigitLabError(
                f"{self._path} is damaged. Delete it to start a new class."
            ) from error

    def student_links(self) -> list[str]:
        """One for each network that the laptop is on right now, the likeliest first."""
        hosts = local_addresses() if self.address in EVERY_NETWORK else [self.address]
        return [f"{origin(host, self.port)}/?code={self.register.student_code}" for host in hosts]

    def teacher_link(self) -> str:
        return f"{origin(self.address, self.port)}/class?code={self.register.teacher_code}"

    def invitation(self) -> str:
        return f"Students: {self.student_links()[0]}\nTeacher: {self.teacher_link()}"

    def ticket_for(self, code: str, ticket: str = "") -> str | None:
        """The cookie that a link's code earns. A browser that is already in keeps its place."""
        if same(code, self.register.teacher_code):
            return self._signed(OWNER)
        if same(code.lower(), self.register.student_code):
            return ticket if self.holder(ticket) else self._signed(secrets.token_hex(8))
        return None

    def holder(self, ticket: str) -> str | None:
        person = ticket.partition(".")[0]
        return person if same(ticket, self._signed(person)) else None

    def has_room_for(self, person: str | None) -> bool:
        students = self.students_present()
        return person == OWNER or person in students or len(students) < self.max_visitors

    def students_present(self) -> set[str]:
        return {person for person, tabs in list(self.connections.items()) if tabs} - {OWNER}

    def join_board(self, person: str, nickname: str) -> None:
        nickname = tidy_name(nickname, MAX_NICKNAME_LENGTH)
        if not nickname:
            raise DigitLabError("Type a nickname first.")
        with self._lock:
            others = {key: name for key, name in self.register.nicknames.items() if key != person}
            if nickname.casefold() in map(str.casefold, others.values()):
                raise DigitLabError("Someone on the board already has that nickname.")
            self._keep(replace(self.register, nicknames=others | {person: nickname}))

    def leave_board(self, person: str) -> None:
        with self._lock:
            others = {key: name for key, name in self.register.nicknames.items() if key != person}
            self._keep(replace(self.register, nicknames=others))

    def board(self) -> list[Entry]:
        """Each member's best run, best first."""
        nicknames = self.register.nicknames
        owners = {
            run.id: (person, run)
            for person in nicknames
            for run in self.lab.desk(person).store.runs()
            if len(run.record.validation_hits) >= FEWEST_BOARD_IMAGES
        }
        entries = {person: Entry(person, nickname) for person, nickname in nicknames.items()}
        for run_id, accuracy in shared_accuracy([run for _, run in owners.values()])[0].items():
            person, run = owners[run_id]
            if accuracy > entries[person].accuracy:
                entries[person] = replace(entries[person], run=run, accuracy=accuracy)
        return sorted(entries.values(), key=lambda entry: -entry.accuracy)

    def clear(self) -> None:
        """Delete every student's runs and drawings. All links and cookies stop working."""
        with self._lock:
            self._keep(Register.fresh())
        self.lab.clear_students()

    def _signed(self, person: str) -> str:
        signature = hmac.new(self.register.secret.encode(), person.encode(), hashlib.sha256)
        return f"{person}.{signature.hexdigest()}"

    def _keep(self, register: Register) -> None:
        write_json(self._path, asdict(register))
        self.register = register


def same(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(), expected.encode())
