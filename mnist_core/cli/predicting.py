"""`digit-lab predict`."""

import argparse
import json
import os
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

from mnist_core import api
from mnist_core.data.from_pictures import is_picture
from mnist_core.errors import DigitLabError
from mnist_core.images.scales import pixel_scales
from mnist_core.keras_io.matching import what_was_found
from mnist_core.reading.reader import Digit, Reading, Sign


def add_commands(commands: Any) -> None:
    predicting = commands.add_parser("predict", help="read pictures")
    predicting.add_argument("files", nargs="+", metavar="FILE_OR_FOLDER")
    predicting.add_argument(
        "--model", metavar="FILE", help=".keras or .h5 (default: the starter model)"
    )
    predicting.add_argument("--data", metavar="NAME_OR_PATH", help="what the model was trained on")
    predicting.add_argument(
        "--pixels",
        default="",
        metavar="SCALE",
        help=f"one of: {'; '.join(pixel_scales())} (default: found)",
    )
    predicting.add_argument(
        "--json", action="store_true", help="print a line of JSON for each file"
    )
    predicting.set_defaults(command=predict)


def predict(arguments: argparse.Namespace) -> int:
    model, is_known = api.as_model(arguments.model)
    model, status = api.prepared(model, is_known, arguments.data, arguments.pixels), 0
    if not is_known:
        print(
            f"{arguments.model}: {what_was_found(model)} --data and --pixels change that.",
            file=sys.stderr,
        )
    for file in pictures_among(arguments.files):
        try:
            if os.path.isdir(file):
                raise DigitLabError("There are no pictures in this folder.")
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


def pictures_among(paths: Sequence[str]) -> Iterator[str]:
    """Each file, and the pictures in each folder. A folder that has none stands for itself."""
    for path in paths:
        inside = sorted(Path(path).rglob("*")) if os.path.isdir(path) else []
        pictures = (each for each in inside if is_picture(each.name))
        yield from [str(each) for each in pictures if not each.name.startswith(".")] or [path]


def as_json(file: str, reading: Reading) -> str:
    names = ("digit", "label", "sure", "probabilities", "row", "box")
    digits = [{name: getattr(digit, name) for name in names} for digit in reading.digits]
    return json.dumps(
        {
            "file": file,
            "text": reading.text,
            "numbers": reading.numbers,
            "digits": digits,
            "signs": [asdict(sign) for sign in reading.signs],
            "has_unread_writing": reading.has_unread_writing,
        }
    )


def in_words(reading: Reading) -> str:
    plain, marked = spelled(reading, doubt="{}"), spelled(reading, doubt="[{}]")
    parts = [plain or "no digit found"]
    if marked != plain:
        parts.append(f"(not sure: {marked})")
    if reading.has_unread_writing:
        parts.append("(some small or pale writing was left unread)")
    return " ".join(parts)


def spelled(reading: Reading, doubt: str) -> str:
    """The rows on one line, with each doubted digit or sign put into the format `doubt`."""
    rows: dict[int, str] = defaultdict(str)
    for index, digit in enumerate(reading.digits):
        if digit.prefix.startswith(" "):
            rows[digit.row] += " "
        symbols: list[Sign | Digit] = [sign for sign in reading.signs if sign.before == index]
        for each in [*symbols, digit]:
            rows[digit.row] += each.label if each.sure else doubt.format(each.label)
    return " / ".join(rows.values())
