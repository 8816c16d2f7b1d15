"""The names of classes and files: tidying them, sorting them, and what they say."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from mnist_core.data.dataset import MAX_CLASSES, MIN_CLASSES
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.errors import DigitLabError
from mnist_core.text import counted, tidy_name

LABEL_HEADINGS = {"label", "labels", "class", "target", "y", "digit", "category"}
PARTS = {
    part: re.compile(f"[xy]?({words})(set|data|images|labels)?")
    for part, words in {
        "train": "train|training|tra",
        "validation": "val|valid|validation",
        "test": "test|testing|t10k|tes",
    }.items()
}


def tidy(name: str) -> str:
    """macOS writes é as two characters, and spreadsheets leave stray spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def natural_order(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sorting key that puts "2" before "10", and "a" before "B"."""
    pieces = re.split(r"0*([0-9]+)", name.casefold())
    numbered = enumerate(pieces)
    return [(len(piece), piece) if place % 2 else piece for place, piece in numbered], name


def part_named(name: str) -> str:
    """It is "test" for mnist_test.csv and testSet, but nothing for latest.csv or train_test/."""
    words = [word.lower() for word in re.findall(r"t10k|[A-Z]?[a-z]+|[A-Z]+", name)]
    parts = [part for part, pattern in PARTS.items() if any(map(pattern.fullmatch, words))]
    return parts[0] if len(parts) == 1 else ""


def part_in(path: str) -> str:
    """The file's own name counts for more than its folder's."""
    return next(filter(None, map(part_named, reversed(path.split("/")))), "")


def set_name(file_name: str) -> str:
    """What a set's files all start with, such as "emnist-letters". MNIST's have nothing."""
    roles = "train|test|t10k|images|imgs|labels|mapping|classmap|(?<![a-z])[xy](?![a-z])"
    return re.split(roles, re.sub("^[xy][-_]", "", file_name.lower()))[0].strip("-_. ")


def shared_start(names: Sequence[str], separator: str) -> str:
    """What they all begin with, up to and with a separator."""
    start, last = min(names, default=""), max(names, default="")
    while not (last.startswith(start) and start[-1:] in ("", separator)):
        start = start[: start.rfind(separator, 0, -1) + 1]
    return start


def as_typed(names: Sequence[str]) -> str:
    """Names on one line, which `new_names` reads back."""
    return ("; " if any("," in name for name in names) else ", ").join(names)


def new_names(given: Sequence[str] | None, old: tuple[str, ...]) -> tuple[str, ...]:
    """One for each old name. They may be typed on one line."""
    if given is None or (isinstance(given, str) and tidy(given) in ("", as_typed(old))):
        return old
    if not isinstance(given, Iterable):
        raise DigitLabError(f"classes must be a list of names, but got {given!r}.")
    if isinstance(given, str):
        separator = next((each for each in ";,，、" if each in given), None)
        given = [name for name in given.split(separator) if name.strip()]
    names = tuple(tidy_name(tidy(str(name)), MAX_NAME_LENGTH) for name in given)
    if len(names) != len(old):
        raise DigitLabError(
            f"There are {len(old)} classes, but you gave {counted(len(names), 'name')}. Give one "
            "for each, with commas between them."
        )
    check_classes(tuple(dict.fromkeys(names)), "The list of names")
    return names


def check_classes(classes: Sequence[str], origin: str) -> None:
    if not MIN_CLASSES <= len(classes) <= MAX_CLASSES:
        found = "1 class" if len(classes) == 1 else f"{len(classes):,} classes"
        raise DigitLabError(
            f"{origin} has {found} ({listed(classes)}), but a data set needs {MIN_CLASSES} to "
            f"{MAX_CLASSES}. Check its labels, and add or remove classes."
        )
    for name in classes:
        if not 0 < len(name) <= MAX_NAME_LENGTH:
            raise DigitLabError(
                f"{origin} has a class named {listed([name])}, but a name needs 1 to "
                f"{MAX_NAME_LENGTH} characters. Rename it."
            )
        if classes.count(name) > 1:
            raise DigitLabError(f"{origin} has two classes named {name!r}. Rename one.")


def listed(names: Sequence[str]) -> str:
    """The first few, short enough for a message."""
    shown = [repr(name if len(name) <= 40 else f"{name[:40]}…") for name in names[:3]]
    return ", ".join(shown + ["…"] * (len(names) > 3))
