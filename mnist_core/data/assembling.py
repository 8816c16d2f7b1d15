"""A scan and a person's choices become a data set. What they did not choose is guessed."""

from collections import defaultdict
from dataclasses import dataclass, replace

import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.data.choices import Framing, ImportChoices
from mnist_core.data.dataset import DIGIT_NAMES, Dataset, Examples
from mnist_core.data.found import GIVEN
from mnist_core.data.from_csv import is_table
from mnist_core.data.from_pictures import is_picture
from mnist_core.data.labelling import Labels
from mnist_core.data.names import check_classes, listed, natural_order, new_names
from mnist_core.data.scanning import Scan
from mnist_core.data.splitting import fairly_ordered, split
from mnist_core.errors import DigitLabError
from mnist_core.images.symbols import FAINTEST_INK

IMAGES_COMPARED = 2_000
CLEAR_LIKENESS, CLEAR_LEAD = 0.7, 0.15  # As correlations with the mean of MNIST's same digit.


@dataclass(frozen=True)
class Import:
    dataset: Dataset
    choices: ImportChoices
    """With the guesses filled in."""
    left_out: dict[str, str]
    """The reason, by file."""
    may_be_sideways: bool = False
    """Nothing showed which way is up, and nobody has said."""


def assemble(scan: Scan, chosen: ImportChoices) -> Import:
    source = source_of_labels(scan, chosen.labels)
    labels = scan.labelling.sources.get(source, [])
    sideways = is_sideways(scan, labels) if chosen.turn is None else chosen.turn
    turn = bool(sideways)
    framing = chosen.framing or usual_framing(scan, turn)
    has_dark_ink = scan.look.has_dark_ink and not scan.saved
    invert = has_dark_ink if chosen.invert is None or framing == "crop" else chosen.invert
    if scan.saved and (framing, invert, turn) == ("keep", False, False):
        names = new_names(chosen.classes, scan.saved.classes)
        if len(set(names)) == len(names):
            choices = ImportChoices(source, names, framing, invert, turn)
            return Import(replace(scan.saved, classes=names), choices, scan.left_out)

    images = scan.framed_as(framing)
    is_like_mnist = scan.saved.framed if scan.saved else scan.look.is_like_mnist
    framed = framing == "crop" or (framing == "keep" and is_like_mnist and invert == has_dark_ink)
    left_out = dict(scan.left_out)
    is_used = np.array([bool(label) for label in labels], bool)
    left_out |= {scan.paths[index]: "It has no label." for index in np.flatnonzero(~is_used)}
    if framed or scan.look.is_drawn:
        for index in np.flatnonzero(np.ptp(images, axis=(1, 2)) < FAINTEST_INK):
            if is_picture(scan.paths[index]):
                is_used[index] = False
                left_out[scan.paths[index]] = "It is blank, or its ink is too faint."
    is_test = is_used & np.array(scan.labelling.is_test, bool)
    if not np.any(is_used & ~is_test):  # A test part that comes alone is all the data there is.
        is_test[:] = False
    places = np.flatnonzero(is_used & ~is_test), np.flatnonzero(is_test)

    found = classes_in(scan, source, *({labels[i] for i in part.tolist()} for part in places))
    names = new_names(chosen.classes, found)
    classes = tuple(dict.fromkeys(names))
    check_classes(classes, scan.origin)
    number_of = {old: classes.index(new) for old, new in zip(found, names, strict=True)}
    numbers = np.array([number_of.get(label, 0) for label in labels], np.uint8)
    images = ~images if invert and framing != "crop" else images
    images = images.transpose(0, 2, 1) if turn else images
    train, test = (Examples(np.ascontiguousarray(images[part]), numbers[part]) for part in places)
    if test:
        dataset = Dataset(scan.name, classes, fairly_ordered(train), fairly_ordered(test), framed)
    else:
        dataset = split(scan.name, classes, train, framed)
    choices = ImportChoices(source, names, framing, invert, turn)
    return Import(dataset, choices, left_out, may_be_sideways=sideways is None)


def source_of_labels(scan: Scan, chosen: str | None) -> str:
    sources = list(scan.labelling.sources)
    if not sources and not scan.saved:
        hints = (f" {path} was left out. {reason}" for path, reason in scan.left_out.items())
        raise DigitLabError(
            f"{scan.origin} has images, but no labels for two or more classes. Use a subfolder for "
            "each class, names such as circle_1.png, a label column, or a file of labels beside "
            f"the images.{next(hints, '')}"
        )
    if chosen is not None and chosen not in (sources or [GIVEN]):
        raise DigitLabError(
            f"labels must be one of {', '.join(sources)} for {scan.origin}, but got {chosen!r}."
        )
    return chosen or next(iter(sources), GIVEN)


def classes_in(scan: Scan, source: str, taught: set[str], tested: set[str]) -> tuple[str, ...]:
    in_order = tuple(sorted(taught, key=natural_order))
    check_classes(in_order, scan.origin)
    if untaught := sorted(tested - taught):
        raise DigitLabError(
            f"{scan.origin} has test images of {listed(untaught)}, but none to train on. Use the "
            "same class names in both parts."
        )
    return scan.classes if source == GIVEN and taught <= set(scan.classes) else in_order


def usual_framing(scan: Scan, is_turned: bool) -> Framing:
    look = scan.look
    if scan.saved or look.is_like_mnist:
        return "keep"
    # Turned images are no longer as anyone's model learned them, so they may as well suit the pen.
    if look.needs_cropping or (is_turned and look.is_drawn):
        return "crop"
    return "keep" if look.is_ready else "resize"


def is_sideways(scan: Scan, labels: Labels) -> bool | None:
    """EMNIST is stored on its side. Under another name, its digits still give it away.

    It is None for other drawings in a table, whose maker may have written them column by column.
    """
    if scan.saved or not scan.look.is_drawn:
        return False
    if "emnist" in f"{scan.name} {scan.paths[0]}".lower():
        return scan.look.is_wide
    unknown = None if is_table(scan.paths[0]) else False
    if not scan.look.is_wide and unknown is False:
        return False
    places = defaultdict(list)
    for index in range(0, len(labels), len(labels) // IMAGES_COMPARED + 1):
        places[labels[index]].append(index)
    if not (digits := [name for name in places if name in DIGIT_NAMES]):
        return unknown
    known = mnist().test[:IMAGES_COMPARED]
    usual = np.array([known.images[known.labels == int(digit)].mean(axis=0) for digit in digits])
    images = scan.framed_as(usual_framing(scan, is_turned=False))
    own = np.array([images[places[digit]].mean(axis=0) for digit in digits])
    upright, turned = (likeness(each, usual) for each in (own, own.transpose(0, 2, 1)))
    if scan.look.is_wide and turned > max(CLEAR_LIKENESS, upright + CLEAR_LEAD):
        return True
    return False if upright > max(CLEAR_LIKENESS, turned) else unknown


def likeness(first: np.ndarray, second: np.ndarray) -> float:
    return float(np.corrcoef(first.ravel(), second.ravel())[0, 1]) if np.ptp(first) else 0
