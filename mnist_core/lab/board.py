"""The class board: each member's best run, by validation or by the class's own handwriting."""

from contextlib import suppress
from dataclasses import dataclass, replace

from mnist_core.data.dataset import Dataset
from mnist_core.errors import DigitLabError
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.collection import Collection
from mnist_core.lab.scoring import score_on_drawings
from mnist_core.runs.comparison import ranks, standings
from mnist_core.runs.store import Run

FEWEST_VALIDATION_IMAGES = 3_000  # Or one run with a tiny split would shrink everyone's yardstick.
FEWEST_DRAWINGS = 5


@dataclass(frozen=True)
class Entry:
    person: str
    nickname: str
    run: Run | None = None
    accuracy: float = 0
    images: int = 0
    rank: int = 0
    note: str = ""
    """Why there is no run to show."""


def validation_board(classroom: Classroom, data: Dataset) -> list[Entry]:
    """On the images that all of the ranked runs held out."""
    runs = {
        person: classroom.lab.desk(person).store.runs()
        for person in classroom.register.now.nicknames
    }
    places = standings(
        run
        for own in runs.values()
        for run in own
        if run.record.data.id == data.id
        and len(run.record.validation_hits) >= FEWEST_VALIDATION_IMAGES
    )
    scores = {run_id: (place.accuracy, place.images) for run_id, place in places.items()}
    note = f"no run on {data.name} with {FEWEST_VALIDATION_IMAGES:,} validation images"
    return ranked(classroom, runs, scores, note)


def handwriting_board(classroom: Classroom, drawings: Collection) -> list[Entry]:
    """Each run is marked only on the class's drawings that it did not learn from."""
    runs, scores = {}, {}
    for person in classroom.register.now.nicknames:
        desk = classroom.lab.desk(person)
        runs[person] = desk.store.runs()
        for run in runs[person]:
            is_ended = run.record.status in ("finished", "stopped")
            if is_ended and run.record.data.classes == drawings.classes:
                with suppress(DigitLabError):  # Its files are damaged, which its owner is told.
                    if (
                        score := score_on_drawings(desk, run.id, drawings)
                    ).images >= FEWEST_DRAWINGS:
                        scores[run.id] = score.accuracy, score.images
    return ranked(
        classroom, runs, scores, f"no run with {FEWEST_DRAWINGS} drawings that are new to it"
    )


def ranked(
    classroom: Classroom,
    runs: dict[str, list[Run]],
    scores: dict[str, tuple[float, int]],
    note: str,
) -> list[Entry]:
    entries = []
    for person, own in runs.items():
        entry = Entry(person, classroom.register.now.nicknames.get(person, ""))
        if scored := [run for run in own if run.id in scores]:
            best = max(scored, key=lambda run: scores[run.id])
            accuracy, images = scores[best.id]
            entries.append(replace(entry, run=best, accuracy=accuracy, images=images))
        elif any(run.record.active for run in own):
            entries.append(replace(entry, note="training…"))
        else:
            entries.append(replace(entry, note=note if own else "no run yet"))
    places = ranks({entry.person: entry.accuracy for entry in entries if entry.run})
    entries = [replace(entry, rank=places.get(entry.person, 0)) for entry in entries]
    return sorted(entries, key=lambda entry: (not entry.run, entry.rank))
