"""The names of classes and files: tidying them, sorting them, and what they say."""

import re
import unicodedata
from collections.abc import Sequence

from mnist_core.data.dataset import MAX_CLASSES, MIN_CLASSES
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.errors import DigitLabError


def tidy(name: str) -> str:
    """macOS writes é as two characters, and spreadsheets leave stray spaces."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def natural_order(name: str) -> tuple[list[str | tuple[int, str]], str]:
    """A sorting key that puts "2" before "10", and "a" before "B"."""
    pieces = re.split(r"0*([0-9]+)", name.casefold())
    numbered = enumerate(pieces)
    return [(len(piece), piece) if place % 2 else piece for place, piece in numbered], name


def says_test(file_name: str) -> bool:
    """True for mnist_test.csv and testSet.csv, but not for latest.csv."""
    words = re.findall(r"t10k|[A-Z]?[a-z]+|[A-Z]+", file_name)
    return any(word.lower() in ("test", "testing", "testset", "t10k") for word in words)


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
