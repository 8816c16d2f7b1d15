"""A student's guesses and written answers."""

import threading
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.errors import DigitLabError
from mnist_core.files import hard_link, new_id, read_as, read_each, write_json
from mnist_core.lab.merging import merged
from mnist_core.text import tidy_name

MAX_ANSWER_LENGTH = 4_000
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
        stored, self.damaged = read_each(path.parent.glob(path.name), partial(read_as, Work))
        self.path, self.now = path, stored.get(path, Work())
        self._lock = threading.RLock()

    def sign(self, name: str) -> None:
        self._change(name=tidy_name(name, MAX_NAME_LENGTH))

    def guess(self, lesson: str, choice: str) -> None:
        with self._lock:
            self._change(guesses=self.now.guesses | {lesson: choice})

    def answer(self, lesson: str, text: str, seen: str) -> None:
        """`seen` is the text that was edited. Words written elsewhere since then are kept too."""
        if len(text) > max(MAX_ANSWER_LENGTH, len(seen)) or len(seen) > 3 * MAX_ANSWER_LENGTH:
            raise DigitLabError(f"An answer can have {MAX_ANSWER_LENGTH:,} characters.")
        with self._lock:
            both = merged(seen, self.now.answers.get(lesson, ""), text)
            self._change(answers=self.now.answers | {lesson: both})

    def _change(self, **changes: Any) -> None:
        with self._lock:
            if self.damaged:  # Someone may yet rescue the words in it.
                hard_link(self.path, self.path.with_name(f"coursework-{new_id()}.damaged"))
                self.damaged = []
            changed = replace(self.now, **changes)
            write_json(self.path, changed)
            self.now = changed
