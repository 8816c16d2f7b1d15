"""The `digit-lab` command."""

import argparse
import json
import os
import sys
from collections.abc import Sequence
from importlib.metadata import version

from mnist_core import api
from mnist_core.errors import DigitLabError
from mnist_core.lab.classroom import MAX_VISITORS
from mnist_core.reading.reader import Reading
from mnist_core.runs.record import Record
from mnist_core.settings.settings import DEFAULT_PRESET, PRESETS, RULES, Rule
from mnist_core.teaching.diagnosis import diagnose


def main(words: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args((sys.argv[1:] if words is None else words) or ["serve"])
    try:
        status: int = arguments.command(arguments)
    except DigitLabError as problem:
        print(f"digit-lab: {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # Whoever was reading, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="digit-lab",
        description="Watch a neural network learn to read handwriting. With no command, it serves.",
    )
    top.add_argument("--version", action="version", version=version("digit-lab"))
    commands = top.add_subparsers(title="commands", required=True, metavar="COMMAND")

    serving = commands.add_parser("serve", help="start the app")
    serving.add_argument("--port", type=int, help="default: 8501, or the next free one")
    serving.add_argument("--address", help="default: localhost, or every network for a class")
    serving.add_argument("--classroom", action="store_true", help="let a class join by a link")
    serving.add_argument(
        "--max-visitors", type=int, default=MAX_VISITORS, metavar="N",
        help="the most students connected at once (default: %(default)s)",
    )  # fmt: skip
    serving.set_defaults(command=serve)

    training = commands.add_parser("train", help="train a network on MNIST")
    training.add_argument(
        "--preset",
        default=DEFAULT_PRESET,
        help=f"one of {', '.join(PRESETS)} (default: %(default)s)",
    )
    for name, rule in RULES.items():
        training.add_argument(f"--{name.replace('_', '-')}", metavar=metavar(rule), help=rule.help)
    training.add_argument("--out", metavar="FILE.keras", help="save the model")
    training.add_argument("--json", action="store_true", help="print the result as JSON")
    training.set_defaults(command=train)

    predicting = commands.add_parser("predict", help="read the digits in pictures")
    predicting.add_argument("files", nargs="+", metavar="FILE")
    predicting.add_argument("--model", metavar="FILE.keras", help="default: the starter model")
    predicting.add_argument(
        "--json", action="store_true", help="print a line of JSON for each file"
    )
    predicting.set_defaults(command=predict)
    return top


def metavar(rule: Rule) -> str:
    return "|".join(rule.choices) or {bool: "on|off", tuple: "N,N"}.get(type(rule.default), "N")


def serve(arguments: argparse.Namespace) -> int:
    from mnist_core.ui.server import launch  # Streamlit takes a while to import.

    launch.serve(arguments.address, arguments.port, arguments.classroom, arguments.max_visitors)
    return 0


def train(arguments: argparse.Namespace) -> int:
    from tqdm import tqdm

    changes = {name: value for name in RULES if (value := getattr(arguments, name)) is not None}
    if arguments.out:  # Find out before training, not after.
        folder = api.keras_path(arguments.out).absolute().parent
        if not os.access(folder, os.W_OK):
            raise DigitLabError(f"The folder {folder} does not exist, or is read-only.")
    bar = None

    def show(record: Record) -> None:
        nonlocal bar
        if bar is None:
            bar = tqdm(total=record.stages[-1].end, desc="Training", unit=" batches")
        if record.points:
            last = record.points[-1]
            bar.set_postfix_str(
                f"loss {last.loss:.3f}, accuracy {last.accuracy:.1%}", refresh=False
            )
        bar.update(record.batches - bar.n)

    try:
        result = api.train(arguments.preset, progress=show, **changes)
    finally:
        if bar is not None:
            bar.close()
    if arguments.json:
        names = ("parameters", "test_accuracy", "test_loss", "history", "train_seconds")
        print(json.dumps({name: getattr(result, name) for name in names}))
    else:
        print(f"Trained {result.parameters:,} parameters in {result.train_seconds:.1f} s.")
        print(f"Test accuracy {result.test_accuracy:.2%}, test loss {result.test_loss:.4f}.")
        print(diagnose(result.record).sentence)
    if arguments.out:
        result.save(arguments.out)
    return 0


def predict(arguments: argparse.Namespace) -> int:
    model, status = api.load_model(arguments.model), 0
    for file in arguments.files:
        try:
            reading = api.predict(file, model)
        except DigitLabError as problem:
            status = 1
            if arguments.json:
                print(json.dumps({"file": file, "error": str(problem)}))
            else:
                print(f"{file}: {problem}", file=sys.stderr)
        else:
            print(as_json(file, reading) if arguments.json else f"{file}: {in_words(reading)}")
    return status


def as_json(file: str, reading: Reading) -> str:
    names = ("digit", "sure", "probabilities", "row", "box")
    digits = [{name: getattr(digit, name) for name in names} for digit in reading.digits]
    return json.dumps({"file": file, "text": reading.text, "digits": digits})


def in_words(reading: Reading) -> str:
    doubt = "" if all(digit.sure for digit in reading.digits) else " (not sure)"
    return reading.text.replace("\n", " / ") + doubt or "no digit found"
