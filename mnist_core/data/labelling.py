"""The places where each image's class may be written, and a guess at the right one."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from mnist_core.data.dataset import MAX_CLASSES, MIN_CLASSES
from mnist_core.data.found import GIVEN, Stack
from mnist_core.data.from_pictures import is_picture, stem_of
from mnist_core.data.names import part_named, shared_start, tidy

Labels = list[str]
"""One for each image, or for each file. It is empty where there is none."""

Value = TypeVar("Value")

NEARLY_ALL, MOSTLY, SOME = 0.9, 0.7, 0.2
MOST_PLACES = 6
"""Of folders within folders, or of words in a name."""
UNLABELLED = re.compile(
    r"(test(ing)?|(\w+_)?pred(ict|ictions?)?|unlabell?ed)[\W_]*(set|data|images?|imgs?)?\d*", re.I
)
BATCH = re.compile(r"(set|batch|part|fold|session|writer|user|person|subject)[\W_]*\d+", re.I)
COUNTER = re.compile(r"-!-.*|[ ._-]*\(?\d+\)?$")  # Teachable Machine writes cat-!-3.
NUMBERED = re.compile(r"\D+\d+")
WORD = re.compile(r"[^\W\d_]+|\d+")


@dataclass(frozen=True)
class Labelling:
    sources: dict[str, Labels]
    """The likeliest first."""
    is_test: list[bool]
    is_ambiguous: bool


def labelling_of(stacks: Sequence[Stack]) -> Labelling:
    folders, parts = without_parts([stack.path.split("/")[:-1] for stack in stacks])
    is_test = [(stack.part or part) == "test" for stack, part in zip(stacks, parts, strict=True)]
    in_folders, are_folders_in_doubt = folder_sources(folders)
    in_names = name_sources(stacks, is_test)
    by_path = {
        source: for_each_image(stacks, without_strange_test(labels, is_test))
        for source, labels in (in_folders | in_names).items()
    }
    in_tables = table_sources(stacks)
    tested = for_each_image(stacks, is_test)
    if GIVEN in in_tables:
        in_tables[GIVEN] = with_test_labels(in_tables[GIVEN], by_path.values(), tested)
    sources = by_path | in_tables

    outer = next(iter(in_folders), "")
    are_classes = outer and not are_batches(in_folders[outer]) and could_be_classes(by_path[outer])
    ranked = [GIVEN, *(in_folders if are_classes else []), *in_tables, "name", *sources]
    order = [source for source in dict.fromkeys(ranked) if source in sources]
    best = next(iter(order), "")
    if best in in_names:
        is_ambiguous = has_rivals(stacks, in_names) or bool(
            outer and not are_batches(in_folders[outer])
        )
    elif best in in_folders:
        is_ambiguous = are_folders_in_doubt or (are_batches(in_folders[best]) and len(order) > 1)
    else:
        is_ambiguous = best != GIVEN and len(in_tables) > 1
    in_order = {source: sources[source] for source in order}
    return Labelling(in_order, tested, is_ambiguous)


def for_each_image(stacks: Sequence[Stack], values: Sequence[Value]) -> list[Value]:
    return [value for stack, value in zip(stacks, values, strict=True) for _ in range(stack.count)]


def table_sources(stacks: Sequence[Stack]) -> dict[str, Labels]:
    sources = {}
    for source in dict.fromkeys(source for stack in stacks for source in stack.labels):
        labels = [each for stack in stacks for each in stack.labels.get(source, [""] * stack.count)]
        if source == GIVEN or could_be_classes(labels):
            sources[source] = labels
    return sources


def with_test_labels(given: Labels, others: Iterable[Labels], is_test: list[bool]) -> Labels:
    """A table may list only training pictures. Folders or names that agree label the test."""
    for other in others:
        pairs = {(own, label) for own, label in zip(other, given, strict=True) if label}
        if len(label_of := dict(pairs)) == len(pairs) == len(set(label_of.values())):
            return [
                label or (label_of.get(own, "") if own and is_for_test else "")
                for label, own, is_for_test in zip(given, other, is_test, strict=True)
            ]
    return given


def without_parts(paths: list[list[str]]) -> tuple[list[list[str]], list[str]]:
    """Each path without folders such as train/, and the part that those name."""
    inside = defaultdict(set)
    for path in paths:
        for depth, folder in enumerate(path):
            inside[tuple(path[:depth])].add(folder)
    # With only pictures in it, train/ may be a class beside car/.
    parts_by_folder = {
        (*above, folder): part_named(folder) or "test"
        for above, folders in inside.items()
        for has_only_parts in [all(map(part_named, folders))]
        for folder in folders
        if UNLABELLED.fullmatch(folder)
        or (part_named(folder) and (has_only_parts or (*above, folder) in inside))
    }
    rests, parts = [], []
    for path in paths:
        named = [parts_by_folder.get(tuple(path[: depth + 1])) for depth in range(len(path))]
        rests.append(
            [
                tidy(folder)
                for folder, part in zip(path, named, strict=True)
                if tidy(folder) and not part
            ]
        )
        parts.append(next(filter(None, reversed(named)), ""))
    if parts.count("train") > parts.count(""):  # Beside train/ and test/, examples/ is no class.
        rests = [rest if part else [] for rest, part in zip(rests, parts, strict=True)]
    return rests, parts


def folder_sources(paths: list[list[str]]) -> tuple[dict[str, Labels], bool]:
    """The likeliest first, and whether that is in doubt.

    Deeper folders belong to the class above them, unless that only wraps or groups them.
    """
    levels: list[Labels] = []
    wrappings: list[bool] = []
    while any(paths) and len(levels) < MOST_PLACES:
        outer = [path[0] if path else "" for path in paths]
        counts = Counter(filter(None, outer))
        [(largest, size)] = counts.most_common(1)
        has_folders = any(path[0] == largest for path in paths if len(path) > 1)
        is_wrapping = has_folders and size > NEARLY_ALL * counts.total()
        if len(counts) >= MIN_CLASSES:
            levels.append(outer)
            wrappings.append(is_wrapping)
        paths = [[] if is_wrapping and path[:1] != [largest] else path[1:] for path in paths]
    best, is_in_doubt = 0, False
    for outer, is_wrapping in zip(levels[:-1], wrappings, strict=False):
        inner = next((each for each in levels[best + 1 :] if not are_batches(each)), None)
        shared = share_in_common(outer, inner) if inner else 0
        if not (is_wrapping or shared >= MOSTLY or (inner and are_batches(outer))):
            is_in_doubt = shared >= SOME
            break
        best += 1
    order = sorted(range(len(levels)), key=lambda level: level != best)
    return {numbered("folder", level): levels[level] for level in order}, is_in_doubt


def share_in_common(outer: Labels, inner: Labels) -> float:
    """How far the outer folders hold the same classes. It is 1 if ada/ and bo/ hold 0/ to 9/."""
    pairs = {pair for pair in zip(outer, inner, strict=True) if all(pair)}
    groups, classes = set(outer) - {""}, set(inner) - {""}
    if max(map(len, groups)) == 1 < max(map(len, classes)):  # It is 0/ to 9/ that hold ada/.
        return 0
    share = (len(pairs) - len(classes)) / (len(groups) - 1) / len(classes)
    # Greek/character01 and Latin/character01 are alike only because each alphabet counts from 1.
    is_counting = all(map(NUMBERED.fullmatch, classes))
    return 0 if is_counting and share < NEARLY_ALL else share


def are_batches(folders: Labels) -> bool:
    return all(map(BATCH.fullmatch, set(folders) - {""}))


def name_sources(stacks: Sequence[Stack], is_test: list[bool]) -> dict[str, Labels]:
    """Each way of reading the files' names that sorts them differently."""
    sources: dict[str, Labels] = {}
    sortings, is_all_test = [], all(is_test)
    for source, labels in readings_of_names(stacks):
        counts = Counter[str]()
        for stack, label, is_for_test in zip(stacks, labels, is_test, strict=True):
            counts[label] += stack.count * (not is_for_test or is_all_test)
        # A name that only one picture has, such as logo.png, is no class.
        classes = {label for label, count in counts.items() if label and count > 1}
        covered = sum(counts[label] for label in classes) / max(counts.total(), 1)
        labels = [label if label in classes else "" for label in labels]
        numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
        sorting = [numbers[label] for label in labels]
        if MIN_CLASSES <= len(classes) <= MAX_CLASSES and covered > 0.8 and sorting not in sortings:
            sources[source] = labels
            sortings.append(sorting)
    return sources


def readings_of_names(stacks: Sequence[Stack]) -> Iterator[tuple[str, Labels]]:
    names = [os.path.splitext(stack.path.rpartition("/")[2])[0] for stack in stacks]
    if not all(is_picture(stack.path) for stack in stacks):
        # A file for each class, such as full_numpy_bitmap_cat.npy.
        start = len(shared_start(names, "_"))
        if not any(GIVEN in stack.labels for stack in stacks):
            yield "name", [without_part(name[start:], names) for name in names]
        return
    yield "name", [tidy(COUNTER.sub("", name)) for name in names]
    if not any("-!-" in name for name in names):
        words = [WORD.findall(tidy(name)) for name in names]
        for place in range(MOST_PLACES):
            yield f"word-{place + 1}", [own[place] if place < len(own) else "" for own in words]


def without_part(name: str, names: Sequence[str]) -> str:
    """cat_train.npy holds cats. Alone, train.npy holds trains, unless test.npy is beside it."""
    rest = " ".join(word for word in re.split("[_ ]", name) if not part_named(word))
    return tidy(rest or ("" if all(map(part_named, names)) else name))


def has_rivals(stacks: Sequence[Stack], sources: dict[str, Labels]) -> bool:
    """In 3_17.png, 17 only counts the pictures. In ada_3_17.png, the class may be ada or 3."""
    best, *others = ({label for label in labels if label} for labels in sources.values())
    if not any(character.isdigit() for character in "".join(best)):
        return False
    if all(
        is_picture(each.path) and stem_of(each.path.rpartition("/")[2]) in best for each in stacks
    ):
        return True  # A bare number may only count the pictures.
    is_one_word = all(len(WORD.findall(label)) == 1 for label in best)
    has_fewest = all(len(other) > len(best) for other in others)
    return bool(others) and not (is_one_word and (has_fewest or best == set("0123456789")))


def without_strange_test(labels: Labels, is_test: list[bool]) -> Labels:
    """A folder such as test/images/ is no class."""
    pairs = list(zip(labels, is_test, strict=True))
    taught = {label for label, is_for_test in pairs if label and not is_for_test}
    if not taught or any(label in taught for label, is_for_test in pairs if is_for_test):
        return labels
    return ["" if is_for_test else label for label, is_for_test in pairs]


def could_be_classes(labels: Labels) -> bool:
    return MIN_CLASSES <= len(set(labels) - {""}) <= MAX_CLASSES


def numbered(source: str, place: int) -> str:
    return f"{source}-{place + 1}" if place else source
