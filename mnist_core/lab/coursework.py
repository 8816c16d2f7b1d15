"""A student's guesses and written answers."""

import threading
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from mnist_core.errors import DigitLabError
from mnist_core.files import new_id, or_damaged, read_json, share_file, write_json
from mnist_core.words import tidy_name

MAX_ANSWER_LENGTH = 4_000
MAX_NAME_LENGTH = 60
NOTES = "notes"
"""Among the answers, the key of what belongs to no lesson."""


@dataclass(frozen=True)
class Work:
    name: str = ""
    guesses: dict[str, str] = field(default_factory=dict)
    """By lesson: the words of the choice."""
    answers: dict[str, str] = field(default_factory=dict)


class Coursework:
    def __init__(self, path: Path) -> None:
        self.path, self.now = path, Work()
        self.damaged: list[str] = []
        self._lock = threading.RLock()
        try:
            if path.exists():
                with or_damaged(f"{path} is damaged."):
                    self.now = Work(**read_json(path))
        except DigitLabError:
            self.damaged.append(path.name)

    def sign(self, name: str) -> None:
        self._change(name=tidy_name(name, MAX_NAME_LENGTH))

    def guess(self, lesson: str, choice: str) -> None:
        with self._lock:
            self._change(guesses=self.now.guesses | {lesson: choice})

    def answer(self, lesson: str, text: str) -> None:
        if len(text) > MAX_ANSWER_LENGTH:
            raise DigitLabError(f"An answer can have {MAX_ANSWER_LENGTH:,} characters.")
        with self._lock:
            whole = text.encode(errors="replace").decode()  # A browser can send half an emoji.
            self._change(answers=self.now.answers | {lesson: whole})

    def _change(self, **changes: Any) -> None:
        with self._lock:
            if self.damaged:  # Someone may yet rescue the words in it.
                share_file(self.path, self.path.with_name(f"coursework-{new_id()}.damaged"))
                self.damaged = []
            changed = replace(self.now, **changes)
            write_json(self.path, asdict(changed))
            self.now = changed
