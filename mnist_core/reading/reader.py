"""The one path from a drawing or a picture to an answer."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from PIL import Image

from mnist_core.errors import DigitLabError
from mnist_core.images.framing import is_framed, just_resize, to_mnist
from mnist_core.images.pictures import Source, flattened, grey, open_picture
from mnist_core.images.pieces import INK_LEVEL, Box
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.model import Model
from mnist_core.reading.brackets import reconsidered
from mnist_core.reading.cutout import cut_out
from mnist_core.reading.search import MOST_DIGITS, Search, search_canvas, search_picture
from mnist_core.reading.signs import likely_marks, prefixes
from mnist_core.reading.unread import has_unread_writing
from mnist_core.reading.voting import Symbol

SURE = 0.7  # The probability below which the starter model says "not sure".

Shares = tuple[float, float, float, float]
"""Left, top, right and bottom, as shares of the upright picture's width and height."""


@dataclass(frozen=True, eq=False, repr=False)
class Found:
    """One digit's place, and the 28×28 image that a network is given for it."""

    image: Pixels
    box: Shares = (0, 0, 1, 1)
    row: int = 0
    prefix: str = ""
    """What comes just before it: a space for a wide gap, then a minus sign, a point or a comma."""
    opinion: tuple[float, ...] = ()
    """The finder's own probability for each digit. What is missing from 1 is for "no digit"."""
    is_whole: bool = False
    """Whether the image shows exactly what was drawn, with nothing cut away."""

    def __repr__(self) -> str:
        return f"Found(row={self.row}, box={tuple(round(edge, 2) for edge in self.box)})"


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Digit(Found):
    probabilities: tuple[float, ...]
    label: str
    """The name of the likeliest class."""
    sure: bool
    """Only the starter model ever doubts. Other models' probabilities are raw softmax."""

    @property
    def digit(self) -> int:
        """The index of the likeliest class."""
        return int(np.argmax(self.probabilities))

    def __repr__(self) -> str:
        doubt = "" if self.sure else ", not sure"
        return f"Digit({self.label!r}, {max(self.probabilities):.0%}{doubt})"


@dataclass(frozen=True)
class Sign:
    """A point, a comma or a minus sign that is part of a number."""

    label: str
    box: Shares
    sure: bool
    """The finder judges signs, so one can be doubted whichever model names the digits."""
    row: int
    before: int
    """The index of the digit whose prefix holds it."""


class Writing(list[Found]):
    """The digits that were found, in reading order, with what else was seen."""

    def __init__(
        self,
        digits: Iterable[Found] = (),
        signs: Iterable[Sign] = (),
        has_unread_writing: bool = False,
    ) -> None:
        super().__init__(digits)
        self.signs = tuple(signs)
        self.has_unread_writing = has_unread_writing


@dataclass(frozen=True, repr=False)
class Reading:
    digits: tuple[Digit, ...]
    signs: tuple[Sign, ...] = ()
    has_unread_writing: bool = False
    """Whether something that looks like digits was too small or too pale to be read."""

    @property
    def rows(self) -> list[list[Digit]]:
        return [list(row) for _, row in groupby(self.digits, lambda digit: digit.row)]

    @property
    def text(self) -> str:
        """The best guess, with a newline between rows. It is empty when there is no ink."""
        return "\n".join("".join(digit.label for digit in row) for row in self.rows)

    @property
    def numbers(self) -> list[str]:
        """Each number with its sign and its point, in reading order, such as ["3.14", "-5"]."""
        rows = ("".join(digit.prefix + digit.label for digit in row) for row in self.rows)
        return [number for row in rows for number in row.split()]

    def __repr__(self) -> str:
        is_sure = all(d.sure for d in self.digits) and all(sign.sure for sign in self.signs)
        doubt = "" if is_sure else ", not sure"
        unread = ", with unread writing" if self.has_unread_writing else ""
        return f"Reading({self.numbers}{doubt}{unread})"


def read(found: list[Found], model: Model) -> Reading:
    writing = found if isinstance(found, Writing) else Writing(found)
    if not found:
        return Reading((), (), writing.has_unread_writing)
    table = model.probabilities(np.stack([each.image for each in found]))
    if model.calibrated:
        table = np.stack(list(map(pooled, table, found)))
    return Reading(
        tuple(
            Digit(
                **vars(each),
                probabilities=tuple(row.tolist()),
                label=model.classes[row.argmax()],
                sure=not model.calibrated or bool(row.max() > SURE),
            )
            for each, row in zip(found, table, strict=True)
        ),
        writing.signs,
        writing.has_unread_writing,
    )


def one_digit(ink: Pixels, framed: bool = True, keep_dots: bool = False) -> list[Found]:
    """All of the ink as one digit, or nothing if there is none."""
    if ink.max() <= INK_LEVEL:
        return []
    return [
        Found(to_mnist(ink, keep_dots) if framed else just_resize(ink), shares(Box.of(ink), ink))
    ]


def pooled(starter: Floats, found: Found) -> Floats:
    """The starter's probabilities and the finder's, which also saw the digit's surroundings."""
    if not found.opinion:
        return starter
    finder = np.array(found.opinion)
    # The finder is the better at ink that had to be cut out. The floors let neither rule one out.
    both = (starter + 0.01) * (finder + 0.001) ** (0.45 if found.is_whole else 3)
    best = both.argmax()
    confidence = 0.6 * starter[best] + 0.4 * finder[best] if found.is_whole else finder[best]
    if starter[best] < 0.2:  # They disagree.
        confidence = min(confidence, SURE - 0.1)
    return (confidence * both / both.sum() + (1 - confidence) / len(finder)).astype(np.float32)


def every_digit(ink: Pixels) -> Writing:
    """The digits on a canvas, in reading order."""
    return as_writing(search_canvas(ink), ink) if ink.max() > INK_LEVEL else Writing()


def in_picture(source: Source) -> tuple[Image.Image, Writing]:
    """The picture, upright and opaque, and the digits in it."""
    picture = flattened(open_picture(source))
    shades = grey(picture)
    ready = [Found(ink, shares(Box.of(ink), ink)) for ink in (shades, ~shades) if is_framed(ink)]
    return picture, Writing(ready) or as_writing(search_picture(shades), shades)


def as_writing(search: Search, picture: Pixels) -> Writing:
    if sum(map(len, search.rows)) > MOST_DIGITS:
        raise DigitLabError(f"The limit is {MOST_DIGITS} digits at once. Crop the picture.")

    def box_of(symbol: Symbol) -> Shares:
        return shares(symbol.box.moved(search.region.left, search.region.top), picture)

    found: list[Found] = []
    signs: list[Sign] = []
    marks = likely_marks(search.symbols)
    for number, row in enumerate(search.rows):
        cut = {digit: cut_out(search, digit, row) for digit in row}
        inks = {digit: ink for digit, ink in cut.items() if ink.max(initial=0) > INK_LEVEL}
        inks = dict(zip(reconsidered(inks, marks), inks.values(), strict=True))
        digits = [each for each in inks if each.name.isdigit()]
        dividers = [each for each in inks if not each.name.isdigit()]
        before_each = prefixes(digits, marks, dividers, search.shades)
        for digit, prefix in zip(digits, before_each, strict=True):
            for mark in prefix.marks:
                label, box = mark.symbol.name, box_of(mark.symbol)
                signs.append(Sign(label, box, mark.sure, number, before=len(found)))
            odds = digit.probabilities[:10]
            opinion = tuple((digit.confidence * odds / odds.sum()).tolist())
            image = to_mnist(inks[digit])
            found.append(Found(image, box_of(digit), number, prefix.text, opinion, digit.is_whole))
    return Writing(found, signs, has_unread_writing(search))


def shares(box: Box, ink: Pixels) -> Shares:
    height, width = ink.shape
    box = box.within(ink)
    return box.left / width, box.top / height, box.right / width, box.bottom / height
