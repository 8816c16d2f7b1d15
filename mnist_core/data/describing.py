"""What an import did, in words."""

from collections import defaultdict

from mnist_core.data.assembling import Import
from mnist_core.data.found import GIVEN
from mnist_core.data.names import listed, natural_order
from mnist_core.data.scanning import Scan
from mnist_core.text import counted

MOST_REASONS, MOST_FILES_PRINTED = 20, 5
USUAL_REPEATS = 0.1  # The share of test images that may match a training image by chance.
FRAMINGS = {"keep": "Kept as they are", "crop": "Cropped and centred", "resize": "Only resized"}
PLACES = {GIVEN: "The labels", "folder": "Folders", "name": "File names", "word": "File names"}


def sources_in_words(scan: Scan) -> dict[str, str]:
    """Each place that the classes could come from, with the first few that it would give."""
    return {
        source: f"{PLACES.get(source.partition('-')[0], 'A column')}: "
        + listed(sorted(set(labels) - {""}, key=natural_order))
        for source, labels in scan.labelling.sources.items()
    }


def warnings_about(done: Import) -> list[str]:
    warnings, groups = [], defaultdict(list)
    for name in done.dataset.classes:
        groups[name.casefold().rstrip(".")].append(name)
    if alike := [" and ".join(map(repr, names)) for names in groups.values() if len(names) > 1]:
        warnings.append(
            f"Some classes differ only in case or a full stop: {'; '.join(alike[:5])}"
            f"{' and others' if alike[5:] else ''}. To join two, give them the same name."
        )
    test = {image.tobytes() for image in done.dataset.test.images}
    repeats = len(test.intersection(image.tobytes() for image in done.dataset.train.images))
    if repeats > USUAL_REPEATS * len(test):
        warnings.append(
            f"{repeats / len(test):.0%} of the test images are also training images, so the test "
            "score will be too high. Remove the copies."
        )
    if done.may_be_sideways:
        warnings.append(
            "A table does not say which way is up. Look at the images, and turn them if they lie "
            "on their side."
        )
    if done.choices.invert and not done.dataset.framed:
        warnings.append(
            "Dark and light are swapped in these images, but will not be in pictures that you "
            "give their model later. For drawings or shapes, crop them instead."
        )
    return warnings


def by_reason(left_out: dict[str, str]) -> list[tuple[str, list[str]]]:
    """The commonest reasons, each with its files."""
    paths = defaultdict(list)
    for path, reason in left_out.items():
        paths[reason].append(path)
    return sorted(paths.items(), key=lambda group: -len(group[1]))[:MOST_REASONS]


def some_of(paths: list[str], most: int) -> str:
    more = len(paths) - most
    return ", ".join(paths[:most]) + (f" and {more:,} more" if more > 0 else "")


def report(scan: Scan, done: Import) -> str:
    """For a terminal. It names each choice as `load_data` and the command do."""
    data, choices, sources = done.dataset, done.choices, sources_in_words(scan)
    lines = [
        f"Imported {data.name}: {len(data.train):,} training and {len(data.test):,} test images.",
        f"  labels: {choices.labels}",
        *(f"    or {name} ({words})" for name, words in sources.items() if name != choices.labels),
        f"  classes: {', '.join(choices.classes or ())}",
        f"  framing: {choices.framing} ({FRAMINGS[choices.framing or 'keep'].lower()})",
        f"  invert: {'on' if choices.invert else 'off'}",
        f"  turn: {'on' if choices.turn else 'off'}",
        *warnings_about(done),
    ]
    if done.left_out:
        lines.append(f"Left out {counted(len(done.left_out), 'file')}:")
        for reason, paths in by_reason(done.left_out):
            lines.append(f"  {some_of(paths, MOST_FILES_PRINTED)}: {reason}")
    # A file's name could hold a terminal's control codes.
    return "\n".join("".join(c if c.isprintable() else "?" for c in line) for line in lines)
