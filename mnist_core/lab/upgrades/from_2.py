"""From stored format 2 to 3. A damaged file is left alone, and so is one that is done."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.errors import DigitLabError
from mnist_core.files import discard, or_damaged, read_each, read_json, write_json
from mnist_core.lab.collection import Collection
from mnist_core.lab.models import TUNED, Check, SavedModel, Tuning, save_learned

SWEEP_NUMBER = re.compile(r"^Sweep (\d+):")


def upgrade(home: Path) -> None:
    for desk in home.glob("people/*"):
        number_experiments(desk)
        upgrade_tuned_model(desk)
    upgrade_register(home / "classroom.json")


def number_experiments(desk: Path) -> None:
    """In the order of their runs' numbers, because their ids came from a clock."""
    numbers, _ = read_each(
        desk.glob("runs/*/run.json"), lambda path: int(read_json(path)["number"])
    )
    by_run = {path.parent.name: number for path, number in numbers.items()}
    runs_in, _ = read_each(desk.glob("experiments/*.json"), run_ids_in)
    latest: dict[str, int] = {}
    for path in sorted(runs_in, key=lambda path: max(by_run.get(run, 0) for run in runs_in[path])):
        content = read_json(path)
        if any(runs_in[path] < others for others in runs_in.values()):
            discard(path)  # An upgrade from format 1 that was killed left this part of another.
            continue
        if "number" not in content:
            titled = SWEEP_NUMBER.match(content["title"])
            number = max(latest.get(content["kind"], 0) + 1, int(titled[1]) if titled else 0)
            title = SWEEP_NUMBER.sub(f"Sweep {number}:", content["title"])
            write_json(path, content := content | {"number": number, "title": title})
        latest[content["kind"]] = content["number"]


def run_ids_in(path: Path) -> set[str]:
    match read_json(path):
        case {"kind": str(), "title": str(), "trials": [_, *_] as trials}:
            return {trial["run_id"] for trial in trials}
    raise ValueError(path)


def upgrade_tuned_model(desk: Path) -> None:
    """What the original model learned from was not noted, so its history is unknown."""
    path = desk / "models" / f"{TUNED}.json"
    try:
        with or_damaged("It is damaged, or is done, or there is none."):
            content = read_json(path)
            was = content["tuning"]
            drawings = Collection(desk / "handwriting", "", DIGIT_NAMES).drawings()
            # Format 1 did not note its drawings either, so it may have learned from any.
            taught = [each for each in drawings if each.id in was["learned"] or not was["learned"]]
            tuning = Tuning(
                was["tuned_on"],
                Check(was["mnist_images"], *was["mnist"]),
                earlier_check=was["drawings"] and Check(was["checked_on"], *was["drawings"]),
            )
    except DigitLabError:
        return
    save_learned(path.parent, TUNED, np.array([each.fingerprint for each in taught], np.int64))
    write_json(path, SavedModel(TUNED, content["title"], tuning))


def upgrade_register(path: Path) -> None:
    upgraded = None
    with suppress(DigitLabError), or_damaged("It is damaged, or is done, or there is none."):
        upgraded = with_members(read_json(path))
    if upgraded:
        write_json(path, upgraded)


def with_members(old: dict[str, Any]) -> dict[str, Any]:
    nicknames, codes = old["nicknames"], old.get("personal_codes", {})
    people = dict.fromkeys([*old.get("members", []), *nicknames, *codes])
    members = {
        person: {"number": n, "nickname": nicknames.get(person, ""), "code": codes.get(person, "")}
        for n, person in enumerate(people, start=1)
    }
    return {
        **{name: old[name] for name in ("student_code", "teacher_code", "secret")},
        "class_id": old.get("class_id", ""),
        "members": members,
        "last_number": len(members),
        "removed_nicknames": [name for names in old.get("removed", {}).values() for name in names],
    }
