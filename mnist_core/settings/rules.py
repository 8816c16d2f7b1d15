"""What a setting is called, which values it takes, and how they are read from text."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from mnist_core.errors import DigitLabError

SWITCH_WORDS = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}
THOUSANDS = re.compile(r"[1-9]\d{0,2}([,\s']\d{3})+")  # 10,000
DOT_OR_THOUSANDS = re.compile(r"[1-9]\d{0,2}\.000")  # 10.000 is ten, or ten thousand.
DECIMAL_COMMA = re.compile(r"0?,\d+|\d+,\d{1,2}")  # 0,01
LIST_OR_THOUSANDS = re.compile(r"(?<!\d)1,[1-9]\d\d(?!\d)")  # 1,200 is two sizes, or one.


@dataclass(frozen=True, kw_only=True)
class Rule:
    """The type of the default says what kind of value the setting takes."""

    default: Any
    label: str
    help: str
    low: float = 0
    high: float = 0
    step: float | None = None
    """Settings with a step get a slider."""
    choices: Mapping[str, str] = field(default_factory=dict)
    lengths: range = range(0)
    """How many numbers a list may have."""
    hint: str = ""

    def read(self, given: object) -> Any:
        """Turn a Python value, or text from a box, a flag or a link, into a valid value."""
        text = str(given).strip()
        if self.choices:
            if text.lower() not in self.choices:
                raise self._refusal(f"one of {', '.join(self.choices)}", given)
            return text.lower()
        match self.default:
            case bool():
                if text.lower() not in SWITCH_WORDS:
                    raise self._refusal("on or off", given)
                return SWITCH_WORDS[text.lower()]
            case tuple():
                return self._sizes(text)
            case int():
                return self._whole_number(text)
            case float():
                return self._decimal_number(text)
            case _:
                return "" if given is None else text

    def write(self, value: Any) -> str:
        """The text that `read` turns back into this value."""
        match value:
            case bool():
                return "on" if value else "off"
            case tuple():
                return (", " if 1 in value else ",").join(map(str, value)) or "none"
            case int() | float():
                return format(Decimal(str(value)).normalize(), "f")
            case _:
                return str(value)

    def show(self, value: Any) -> str:
        """The value as people write it."""
        if isinstance(value, tuple) and value:
            return ", ".join(map(str, value))
        if type(value) is int and self.high < 1e6:
            return f"{value:,}"
        return self.choices.get(value) or self.write(value)

    def _sizes(self, text: str) -> tuple[int, ...]:
        if unclear := LIST_OR_THOUSANDS.search(text):
            one, two = unclear[0].replace(",", ""), unclear[0].replace(",", ", ")
            raise DigitLabError(
                f"{self.label}: {unclear[0]} could be one size or two. Write {one}, or {two}."
            )
        text = re.sub(r"(?<=\d),(?=0\d\d(?!\d))", "", text)  # No size starts with 0, as in 1,024.
        words = re.split(r"[\s,;()\[\]]+", text.lower())
        sizes = [word for word in words if word not in ("", "none")]
        if len(sizes) not in self.lengths:
            raise self._refusal(f"{self.lengths[0]} to {self.lengths[-1]} sizes", text)
        return tuple(map(self._whole_number, sizes))

    def _whole_number(self, text: str) -> int:
        if DOT_OR_THOUSANDS.fullmatch(text):
            raise self._refusal("a whole number without a dot", text)
        number = as_number(re.sub(r"\D", "", text) if THOUSANDS.fullmatch(text) else text)
        if not (self.low <= number <= self.high and number.is_integer()):
            raise self._refusal(f"a whole number between {self.low:,} and {self.high:,}", text)
        return int(number)

    def _decimal_number(self, text: str) -> float:
        digits = text.removesuffix("%").strip()
        number = as_number(digits.replace(",", ".") if DECIMAL_COMMA.fullmatch(digits) else digits)
        if text.endswith("%"):
            number = round(number / 100, 12)
        if not self.low <= number <= self.high:
            raise self._refusal(f"between {self.write(self.low)} and {self.high:,}", text)
        return number

    def _refusal(self, expected: str, given: object) -> DigitLabError:
        got = str(given).strip()[:40] or "nothing"
        return DigitLabError(f"{self.label} must be {expected}, but got {got}. {self.hint}".strip())


def as_number(text: str) -> float:
    """Text that is no number becomes NaN, which is in no range."""
    try:
        return float(text)
    except ValueError:
        return math.nan
