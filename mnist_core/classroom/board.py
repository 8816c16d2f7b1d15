"""The class board: each member's best run, and always on the same images for everyone."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace

from mnist_core.classroom.classroom import Classroom
from mnist_core.data.built_in import BUILT_IN
from mnist_core.data.dataset import Dataset
from mnist_core.data.splitting import is_for_the_test
from mnist_core.errors import DigitLabError
from mnist_core.lab.collection import Collection, Drawing, examples_of
from mnist_core.lab.desk import Desk
from mnist_core.lab.lab import OWNER
from mnist_core.lab.scoring import accuracy_on, answers_to, is_new_to
from mnist_core.runs.comparison import on_common_images, ranks
from mnist_core.runs.store import Run

FEWEST_VALIDATION_IMAGES = 3_000  # Or one run with a tiny split would shrink everyone's yardstick.
FEWEST_DRAWINGS, MOST_DRAWINGS = 5, 500
LATEST_RUNS = 3
"""How many of each member's runs read the class's drawings."""
REST_FOR_EACH_SECOND = 4  # So that marking never takes more than a fifth of a core.
SHORTEST_REST = 0.5
ALL_DRAWINGS, TEST_DRAWINGS = "all drawings", "test drawings"


@dataclass(frozen=True)
class Entry:
    person: str
    nickname: str
    run: Run | None = None
    accuracy: float = 0
    rank: int = 0
    note: str = ""
    """Why there is no run to show."""


@dataclass(frozen=True)
class Board:
    entries: list[Entry]
    images: int
    """How many images every one of them was marked on."""


def validation_board(classroom: Classroom, data: Dataset) -> Board:
    runs = runs_on_the_board(classroom, lambda desk: desk.store.runs())
    images, scores = on_common_images(
        [
            run
            for own in runs.values()
            for run in own
            if run.record.data.id == data.id
            and len(run.record.validation_hits) >= FEWEST_VALIDATION_IMAGES
        ]
    )
    note = f"no run on {data.name} with {FEWEST_VALIDATION_IMAGES:,} validation images"
    return Board(ranked(classroom, runs, scores, note), images)


def handwriting_board(classroom: Classroom, collection: Collection, test_only: bool) -> Board:
    """On all of the class's drawings, or on those that training on them keeps for the test."""
    drawings = collection.drawings()
    if test_only:
        is_test = is_for_the_test(examples_of(drawings).labels)
        drawings = [drawing for drawing, kept in zip(drawings, is_test, strict=True) if kept]
    drawings = drawings[-MOST_DRAWINGS:]
    runs, scores = runs_on_the_board(classroom, Desk.runs_by_hand), dict[str, float]()
    if len(drawings) < FEWEST_DRAWINGS:
        return Board(ranked(classroom, runs, {}, f"it takes {FEWEST_DRAWINGS} drawings"), 0)
    for person, own in runs.items():
        with suppress(DigitLabError):  # Their desk has gone, or a file of theirs is damaged.
            scores |= latest_scores(classroom.desk_of(person), own, collection, drawings)
    note = "no run of these classes to which all of the drawings are new"
    return Board(ranked(classroom, runs, scores, note), len(drawings))


def latest_scores(
    desk: Desk, runs: list[Run], collection: Collection, drawings: list[Drawing]
) -> dict[str, float]:
    scores: dict[str, float] = {}
    for run in reversed(runs):
        data = run.record.data
        is_suitable = data.classes == collection.classes and data.framed
        if len(scores) < LATEST_RUNS and run.record.status in ("finished", "stopped"):
            is_built_in = desk.datasets.frozen.is_built_in(data)
            if is_suitable and (is_built_in or is_new_to(desk, run.id, drawings).all()):
                scores[run.id] = accuracy_on(drawings, answers_to(desk, run.id, drawings))
    return scores


def runs_on_the_board(
    classroom: Classroom, runs_of: Callable[[Desk], list[Run]]
) -> dict[str, list[Run]]:
    people = (person for person, member in classroom.members().items() if member.nickname)
    return {person: runs_of(classroom.lab.desk(person)) for person in people}


def ranked(
    classroom: Classroom, runs: dict[str, list[Run]], scores: dict[str, float], note: str
) -> list[Entry]:
    entries = []
    for person, member in classroom.members().items():
        if (own := runs.get(person)) is None:
            continue
        entry = Entry(person, member.nickname)
        if scored := [run for run in own if run.id in scores]:
            best = max(scored, key=lambda run: scores[run.id])
            entries.append(replace(entry, run=best, accuracy=scores[best.id]))
        elif any(run.record.active for run in own):
            entries.append(replace(entry, note="training…"))
        else:
            entries.append(replace(entry, note=note if own else "no run yet"))
    places = ranks({entry.person: entry.accuracy for entry in entries if entry.run})
    entries = [replace(entry, rank=places.get(entry.person, 0)) for entry in entries]
    return sorted(entries, key=lambda entry: (not entry.run, entry.rank))


class Boards:
    """Works the boards out in the background, once for all of their viewers together."""

    def __init__(self, classroom: Classroom) -> None:
        self.classroom = classroom
        self._latest: dict[str, Board] = {}
        self._wanted: set[str] = set()
        self._is_asked = threading.Event()
        threading.Thread(target=self._keep_marking, daemon=True).start()

    def bases(self) -> list[str]:
        """What the class can be ranked on."""
        return [
            *BUILT_IN,
            *([ALL_DRAWINGS, TEST_DRAWINGS] if self.classroom.lab.class_data else []),
        ]

    def latest(self, basis: str) -> Board | None:
        """The board as it last was. If it turns out to have changed, the lab is told."""
        self._wanted.add(basis)
        self._is_asked.set()
        return self._latest.get(basis)

    def _keep_marking(self) -> None:
        while self._is_asked.wait():
            self._is_asked.clear()
            began, before = time.thread_time(), dict(self._latest)
            while self._wanted:
                with suppress(DigitLabError):  # A desk was removed meanwhile.
                    self._mark(self._wanted.pop())
            if self._latest != before:
                self.classroom.lab.on_change(OWNER)
            time.sleep(max(REST_FOR_EACH_SECOND * (time.thread_time() - began), SHORTEST_REST))

    def _mark(self, basis: str) -> None:
        if basis in BUILT_IN:
            self._latest[basis] = validation_board(self.classroom, BUILT_IN[basis]())
        elif drawings := self.classroom.lab.class_data:
            test_only = basis == TEST_DRAWINGS
            self._latest[basis] = handwriting_board(self.classroom, drawings, test_only)
