"""`digit-lab train` and `digit-lab sweep`."""

import argparse
import json
import os
from contextlib import nullcontext
from typing import Any, get_args

from mnist_core import api
from mnist_core.data.choices import Framing
from mnist_core.data.loading import load_data
from mnist_core.data.summary import FEWEST_TO_TRUST
from mnist_core.errors import DigitLabError
from mnist_core.lab.home import default_home
from mnist_core.lab.inbox import delivering
from mnist_core.runs.plan import plan_for
from mnist_core.runs.record import Record, Update
from mnist_core.settings.presets import DEFAULT_PRESET, PRESETS, from_preset
from mnist_core.settings.rules import Rule
from mnist_core.settings.settings import RULES
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.text import counted, percent
from mnist_core.workers.control import Control

RESULT_KEYS = ("parameters", "test_accuracy", "test_loss", "history", "train_seconds", "classes")


def add_commands(commands: Any) -> None:
    training = commands.add_parser("train", help="train a network")
    add_training_flags(training)
    training.add_argument("--out", metavar="FILE.keras", help="save the model")
    training.add_argument("--keep", action="store_true", help="store the run for the page")
    training.set_defaults(command=train)

    sweeping = commands.add_parser(
        "sweep",
        help="train once for each value of one setting",
        description="Train once for each value of one setting, and compare validation accuracy.",
    )
    sweeping.add_argument("setting", metavar="SETTING", help="such as dropout")
    sweeping.add_argument("values", nargs="+", metavar="VALUE", help="such as 0 0.2 0.5")
    sweeping.add_argument(
        "--seeds", type=int, default=1, metavar="N", help="runs for each value (default: 1)"
    )
    add_training_flags(sweeping)
    sweeping.set_defaults(command=sweep)


def add_training_flags(command: argparse.ArgumentParser) -> None:
    command.add_argument(
        "--preset",
        help=f"one of {', '.join(PRESETS)} (default: {DEFAULT_PRESET}, or what suits a small set)",
    )
    for name, rule in RULES.items():
        metavar = "NAME_OR_PATH" if name == "data" else metavar_for(rule)
        command.add_argument(f"--{name.replace('_', '-')}", metavar=metavar, help=rule.help)
    command.add_argument("--json", action="store_true", help="print the result as JSON")
    importing = command.add_argument_group("importing --data (what is not given is guessed)")
    importing.add_argument(
        "--labels", metavar="PLACE", help="where the classes come from, such as folder or name"
    )
    importing.add_argument("--classes", metavar="NAME,NAME", help="a name for each class, in order")
    importing.add_argument("--framing", choices=get_args(Framing), help="how images become 28×28")
    for flag, effect in (("--invert", "swap dark and light"), ("--turn", "swap rows and columns")):
        importing.add_argument(flag, nargs="?", const="on", choices=("on", "off"), help=effect)


def metavar_for(rule: Rule) -> str:
    by_type = {bool: "on|off", tuple: "N,N", str: "NAME"}
    return "|".join(rule.choices) or by_type.get(type(rule.default), "N")


def changed_settings(arguments: argparse.Namespace) -> dict[str, Any]:
    """With the data set itself in place of its name or path."""
    changes = {name: value for name in RULES if (value := getattr(arguments, name)) is not None}
    if arguments.preset is not None:
        from_preset(arguments.preset)  # A mistyped name is refused before any data is read.
    switches = {"on": True, "off": False}
    changes["data"] = load_data(
        changes.get("data", "mnist"),
        labels=arguments.labels,
        classes=arguments.classes,
        framing=arguments.framing,
        invert=switches.get(arguments.invert),
        turn=switches.get(arguments.turn),
    )
    return changes


def train(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    if arguments.out:  # Find out before training, not after.
        folder = api.keras_path(arguments.out).absolute().parent
        if not os.access(folder, os.W_OK):
            raise DigitLabError(f"The folder {folder} does not exist, or is read-only.")
    changes = changed_settings(arguments)
    settings, data = api.settings_and_data(arguments.preset, changes.pop("data"), changes)
    record = Record((plan_for(settings, data),))
    keeping = delivering(default_home(), record, data) if arguments.keep else nullcontext()
    with keeping as delivery, tqdm(total=record.plan.end, desc="Training", unit=" batches") as bar:

        def show(update: Update) -> None:
            if delivery:
                delivery.take_in(update)
            for last in update.record.points[-1:]:
                figures = f"loss {last.loss:.3f}, accuracy {last.accuracy:.1%}"
                bar.set_postfix_str(figures, refresh=False)
            bar.update(update.record.batches - bar.n)

        result = api.unless_diverged(api.train_record(record, data, Control(show)))
        if delivery:
            delivery.finish(result.record)
    if arguments.out:
        result.save(arguments.out)
    print(json.dumps(result_as_json(result)) if arguments.json else result_in_words(result))
    return 0


def result_as_json(result: api.Result) -> dict[str, object]:
    return {name: getattr(result, name) for name in RESULT_KEYS}


def result_in_words(result: api.Result) -> str:
    count = result.record.data.test_count
    score = "There are too few images to keep any for a test."
    if count:
        doubt = f" That is on {counted(count, 'image')}, too few to trust." * (
            count < FEWEST_TO_TRUST
        )
        score = (
            f"Test accuracy {result.test_accuracy:.2%}, test loss {result.test_loss:.4f}.{doubt}"
        )
    trained = f"Trained {result.parameters:,} parameters in {result.train_seconds:.1f} s."
    return f"{trained}\n{score}\n{diagnose(result.record).sentence}"


def sweep(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    name, total = arguments.setting.replace("-", "_"), len(arguments.values) * arguments.seeds
    changes = changed_settings(arguments)
    with tqdm(total=total, desc="Training", unit=" runs", delay=1) as bar:
        done = api.sweep(
            name,
            arguments.values,
            arguments.preset,
            seeds=arguments.seeds,
            on_result=lambda result: bar.update(),
            **changes,
        )
    status = int(all(result.record.status == "diverged" for result in done.runs))
    if arguments.json:
        runs = [sweep_run_as_json(result, name) for result in done.runs]
        print(json.dumps({"setting": name, "runs": runs, "seconds": done.seconds}))
        return status
    for spread in done.spreads:
        figures = [
            *(percent(each, 2) for each in spread.accuracies),
            *["diverged"] * spread.diverged,
        ]
        print(f"{spread.label}: {', '.join(figures)}")
    print(f"Validation accuracy of {len(done.runs)} runs, in {done.seconds:.1f} s.\n{done.verdict}")
    return status


def sweep_run_as_json(result: api.Result, name: str) -> dict[str, object]:
    hits = result.record.validation_hits
    return {
        "value": getattr(result.settings, name),
        "seed": result.settings.seed,
        "status": result.record.status,
        "val_accuracy": float(hits.mean()) if len(hits) else None,
    } | result_as_json(result)
