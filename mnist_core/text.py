"""Numbers and names as people write them."""

import csv
import io
import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence

from mnist_core.errors import DigitLabError


def percent(share: float | None, decimals: int = 1) -> str:
    return "–" if share is None else f"{share:.{decimals}%}"


def counted(count: int, noun: str) -> str:
    plural = f"{noun}es" if noun.endswith(("class", "batch", "guess")) else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"


def duration(seconds: float) -> str:
    if seconds < 90:
        return f"{max(seconds, 1):.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 5400 else f"{seconds / 3600:,.0f} hours"


def tidy_name(name: str, longest: int) -> str:
    """A name on one line, without control characters."""
    words = "".join(c for c in name if c.isspace() or unicodedata.category(c) not in ("Cc", "Cs"))
    name = " ".join(words.split())
    if len(name) > longest:
        raise DigitLabError(f"A name can have {longest} characters, but that one has {len(name)}.")
    return name


def unused_name(wanted: str, taken: Iterable[str]) -> str:
    """The name, or else the first of "name (2)", "name (3)"… that is free."""
    used = {name.casefold() for name in taken}
    numbered = (f"{wanted} ({number})" for number in itertools.count(2))
    return next(name for name in itertools.chain([wanted], numbered) if name.casefold() not in used)


def file_name(title: str, suffix: str) -> str:
    """A name that is safe on every system: "Run 3 · dropout 0.5" gives run-3-dropout-0-5."""
    return "-".join(re.findall(r"\w+", title.lower()) or ["untitled"])[:80] + suffix


def as_csv(rows: Iterable[Sequence[object]]) -> str:
    """A table for a spreadsheet, which would run any text that starts like a formula."""

    def as_text(cell: object) -> object:
        is_formula = isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@"))
        return f"'{cell}" if is_formula else cell

    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) for cell in row] for row in rows)
    return text.getvalue()
