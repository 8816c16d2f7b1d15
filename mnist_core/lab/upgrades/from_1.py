"""From stored format 1 to 2."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mnist_core.data.built_in import mnist
from mnist_core.errors import DigitLabError
from mnist_core.files import discard, hard_link, or_damaged, read_each, read_json, write_json
from mnist_core.lab.models import TUNED
from mnist_core.lab.upgrades.from_2 import run_ids_in
from mnist_core.runs.comparison import label_for
from mnist_core.runs.plan import plan_for
from mnist_core.runs.store import Run, parse_run, write_run
from mnist_core.settings.settings import RULES, Settings


def upgrade(home: Path) -> None:
    """Weights, drawings and the class's register need no change. A damaged file is left alone."""
    for desk in home.glob("people/*"):
        migrate_runs(desk)
        migrate_tuned_model(desk)


def migrate_runs(desk: Path) -> None:
    runs, groups = {}, defaultdict(list)
    for number, path in enumerate(sorted(desk.glob("runs/*/run.json")), start=1):
        with suppress(DigitLabError), or_damaged("It is damaged, or is in format 2 already."):
            content = read_json(path)
            runs[path] = converted_run(path.parent.name, number, content)
            if content["group"]:
                groups[content["group"]].append(runs[path])
    stored, _ = read_each(desk.glob("experiments/*.json"), run_ids_in)
    grouped = set().union(*stored.values())
    for group, members in groups.items():
        # Experiments go first, so after a crash that left only some runs to do, theirs is there.
        if not any(run.id in grouped for run in members):
            write_json(
                desk / "experiments" / f"{members[0].id}.json", converted_group(group, members)
            )
    for path, run in runs.items():
        write_run(path, run)


def converted_run(run_id: str, number: int, content: dict[str, Any]) -> Run:
    record = dict(content["record"])
    stages = record.pop("stages")
    plan = plan_for(Settings(**stages[-1]["settings"]), mnist())
    record["data"] = asdict(plan.data)
    record["plans"] = [stage | {"train_size": plan.train_size} for stage in stages]
    about = {"number": number, "label": label_for(plan.settings, mnist())}
    return parse_run(
        run_id, about | {"name": content["name"], "shared": content["shared"], "record": record}
    )


def converted_group(group: str, runs: list[Run]) -> dict[str, Any]:
    """A group was named "sweep SETTING/ID" or "lesson KEY/ID"."""
    kind, _, subject = group.rpartition("/")[0].partition(" ")
    if kind == "sweep" and subject in RULES:
        title = f"Sweep of {RULES[subject].label.lower()}"
        labels = [run.record.plans[0].settings.describe(subject) for run in runs]
    else:  # Today's lessons train other networks, so these runs do not count as answers to them.
        kind, subject, title = "lesson", "", f"Earlier lesson: {subject.replace('-', ' ')}"
        labels = [run.description for run in runs]
    trials = [{"label": label, "run_id": run.id} for label, run in zip(labels, runs, strict=True)]
    return {"id": runs[0].id, "kind": kind, "subject": subject, "title": title, "trials": trials}


def migrate_tuned_model(desk: Path) -> None:
    old, new = desk / "handwriting", desk / "models"
    try:
        with or_damaged("It is damaged, or there is none."):
            was = read_json(old / "tuned.json")
            tuning = {name: was[name] for name in ("tuned_on", "checked_on", "drawings", "mnist")}
            tuning |= {"learned": [], "mnist_images": 10_000}
            model = {"id": TUNED, "title": f"{was['model_name']}, tuned", "tuning": tuning}
            (old / "tuned.npz").stat()
    except DigitLabError:
        return
    hard_link(old / "tuned.npz", new / f"{TUNED}.npz")
    write_json(new / f"{TUNED}.json", model)
    discard(old / "tuned.json")
    discard(old / "tuned.npz")
