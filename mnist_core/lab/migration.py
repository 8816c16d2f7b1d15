"""From stored format 1 to 2. Each step can be repeated, so a crash half way loses nothing."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mnist_core.data.built_in import mnist
from mnist_core.errors import DigitLabError
from mnist_core.files import discard, or_damaged, read_json, share_file, write_json
from mnist_core.lab.models import TUNED, SavedModel, Tuning
from mnist_core.runs.comparison import label_for
from mnist_core.runs.experiments import Experiment, ExperimentStore, Trial
from mnist_core.runs.plan import plan_for
from mnist_core.runs.store import Run, parse_run, write_run
from mnist_core.settings.settings import RULES, Settings


def migrate_from_1(home: Path) -> None:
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
    experiments = ExperimentStore(desk / "experiments")
    known = {experiment.id for experiment in experiments.all()}
    for group, members in groups.items():
        if (experiment := converted_group(group, members)).id not in known:
            experiments.add(experiment)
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


def converted_group(group: str, runs: list[Run]) -> Experiment:
    """A group was named "sweep SETTING/ID" or "lesson KEY/ID"."""
    kind, _, subject = group.rpartition("/")[0].partition(" ")
    experiment_id = runs[0].id
    if kind == "sweep" and subject in RULES:
        trials = tuple(
            Trial(run.record.plans[0].settings.describe(subject), run.id) for run in runs
        )
        return Experiment(
            experiment_id, "sweep", subject, f"Sweep of {RULES[subject].label.lower()}", trials
        )
    # Today's lessons train other networks, so these runs do not count as answers to them.
    trials = tuple(Trial(run.description, run.id) for run in runs)
    return Experiment(
        experiment_id, "lesson", "", f"Earlier lesson: {subject.replace('-', ' ')}", trials
    )


def migrate_tuned_model(desk: Path) -> None:
    old, new = desk / "handwriting", desk / "models"
    try:
        with or_damaged("It is damaged, or there is none."):
            was = read_json(old / "tuned.json")
            tuning = Tuning(
                (), was["tuned_on"], was["checked_on"], was["drawings"], 10_000, was["mnist"]
            )
            model = SavedModel(TUNED, f"{was['model_name']}, tuned", tuning=tuning)
            (old / "tuned.npz").stat()
    except DigitLabError:
        return
    share_file(old / "tuned.npz", new / f"{TUNED}.npz")
    write_json(new / f"{TUNED}.json", asdict(model))
    discard(old / "tuned.json")
    discard(old / "tuned.npz")
