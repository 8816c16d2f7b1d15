"""How well digits are found in numbers and pictures, and how fast. Never tune on held-out rows."""

import argparse
import csv
import io
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np
from PIL import Image
from threadpoolctl import threadpool_limits

from benchmarks.report import heading, milliseconds, row
from harness.photos import (
    CLUTTER,
    RETAKES,
    SCENES,
    clutter,
    page_of_points,
    photograph,
    retaken,
    two_rows,
    written,
)
from harness.samples import any_sum, drawn, not_a_digit, number, numbers_in, on_canvas, with_marks
from mnist_core.data.built_in import mnist
from mnist_core.errors import DigitLabError
from mnist_core.images.pictures import Source
from mnist_core.images.pixels import Pixels
from mnist_core.images.symbols import open_grey
from mnist_core.network.finder import FINDER_FILE
from mnist_core.network.network import STARTER_FILE, starter_network
from mnist_core.reading.reader import SURE, Reading, every_digit, in_picture, one_digit, read
from recipes.strokes import PenDigit, distort, draw, read_pendigits
from recipes.styles import SLASHED_ZEROS, write

STARTER = starter_network()
PARTS = ("Tuning", "Held out", "Tuning, retaken")
KINDS = ("One digit", "One number", "Pages of several rows", "Cheque amounts")
SECTIONS = ("pictures", "numbers", "sums", "unread", "starter", "speed")


@dataclass(frozen=True)
class Marked:
    """One picture's label and its reading."""

    kind: str
    source: str
    label: str
    reading: Reading

    @property
    def is_right(self) -> bool:
        return self.reading.text == self.label

    @property
    def is_sure(self) -> bool:
        return bool(self.reading.digits) and all(digit.sure for digit in self.reading.digits)


def predict(source: Source) -> Reading:
    """A refusal counts as reading nothing."""
    try:
        return read(in_picture(source)[1], STARTER)
    except DigitLabError:
        return Reading(())


def share(hits: list[bool]) -> str:
    return f"{sum(hits):,} of {len(hits):,} ({np.mean(hits):.1%})" if hits else "none"


def cpu_seconds(work: Callable[[], object]) -> float:
    began = time.process_time()
    work()
    return time.process_time() - began


def held_out_files(entries: list[dict[str, str]]) -> set[str]:
    """Every third source by name, or every third file of the kinds that have only one source."""
    held = set()
    for kind in ("amount", "no-digit"):
        held |= set(sorted(entry["file"] for entry in entries if entry["kind"] == kind)[1::3])
    others = [entry for entry in entries if entry["kind"] not in ("amount", "no-digit")]
    sources = sorted({entry["source_repo"] for entry in others}, key=str.casefold)[1::3]
    return held | {entry["file"] for entry in others if entry["source_repo"] in sources}


def kind_of(entry: dict[str, str]) -> str:
    if "/" in entry["label"]:
        return "Pages of several rows"
    kinds = {"single": "One digit", "multi": "One number", "amount": "Cheque amounts"}
    return kinds.get(entry["kind"].split("-")[-1], "No digit")


def edit_distance(one: str, other: str) -> int:
    costs = list(range(len(other) + 1))
    for index, letter in enumerate(one, start=1):
        above, costs = costs, [index]
        for place, theirs in enumerate(other):
            costs.append(
                min(above[place] + (letter != theirs), above[place + 1] + 1, costs[-1] + 1)
            )
    return costs[-1]


def page_digits(marked: list[Marked]) -> list[bool]:
    """One entry for each digit on the pages, and a miss for each wrong, lost or extra digit."""
    hits = []
    for each in marked:
        if each.kind == "Pages of several rows":
            label = each.label.replace("\n", "")
            errors = edit_distance(label, each.reading.text.replace("\n", ""))
            hits += [index >= errors for index in range(len(label))]
    return hits


def pictures(folder: Path) -> None:
    with (folder / "labels.csv").open(encoding="utf-8") as file:
        entries = list(csv.DictReader(file))
    held, random = held_out_files(entries), np.random.default_rng(0)
    parts: dict[str, list[Marked]] = {part: [] for part in PARTS}
    on_the_canvas: dict[str, list[bool]] = {part: [] for part in PARTS}
    for entry in entries:
        path, part = folder / entry["file"], PARTS[entry["file"] in held]
        label = entry["label"].replace("/", "\n")
        parts[part].append(Marked(kind_of(entry), entry["source_repo"], label, predict(path)))
        if label and part == "Tuning":
            again = predict(retaken(open_grey(path), random.choice(RETAKES), random))
            parts[PARTS[2]].append(Marked(kind_of(entry), entry["source_repo"], label, again))
        if not label:
            ink = np.asarray(Image.open(path).convert("L").resize((280, 280)))
            on_the_canvas[part].append(any(d.sure for d in read(one_digit(ink), STARTER).digits))

    def both(name: str, hits: Callable[[list[Marked]], list[bool]]) -> None:
        row(name, *(share(hits(parts[part])) for part in PARTS))

    heading("Pictures", "Exactly right", *PARTS)
    for kind in KINDS:
        both(kind, lambda marked, kind=kind: [m.is_right for m in marked if m.kind == kind])
    both("Digits on those pages", page_digits)
    heading("Doubt about pictures", "What", *PARTS)
    both(
        "Drawings of no digit that give a sure digit",
        lambda marked: [any(d.sure for d in m.reading.digits) for m in marked if not m.label],
    )
    row("The same, drawn on the one-digit canvas", *map(share, on_the_canvas.values()))
    both(
        "Wrong readings in which every digit is sure",
        lambda marked: [m.is_sure for m in marked if m.label and not m.is_right],
    )
    both(
        "Right readings in which every digit is sure",
        lambda marked: [m.is_sure for m in marked if m.label and m.is_right],
    )
    both(
        "Right readings that warn of unread writing",
        lambda marked: [m.reading.has_unread_writing for m in marked if m.label and m.is_right],
    )

    # The labels hold no signs, so some of these are really there. Amounts often have a point.
    heading("Signs in pictures, without the amounts", "Readings with", *PARTS)
    for name, counts in (("A sign", lambda sign: True), ("A sure sign", lambda sign: sign.sure)):
        both(
            name,
            lambda marked, counts=counts: [
                any(map(counts, m.reading.signs)) for m in marked if m.kind in KINDS[:3]
            ],
        )

    heading("Sources with a miss", "Source", "Part", "Exactly right")
    for part, marked in parts.items():
        by_source = defaultdict(list)
        for each in marked:
            by_source[each.source] += [each.is_right] if each.label else []
        for source, hits in by_source.items():
            if not all(hits):
                row(source, part, share(hits))


def numbers(digits: list[PenDigit]) -> None:
    heading("Numbers of 2 to 5 test digits", "Digits", "Exactly right", "Sure, if wrong", "Median")
    test, random = mnist().test, np.random.default_rng(0)

    def by_pen(count: int) -> tuple[list[Pixels], list[int]]:
        chosen = [digits[index] for index in random.integers(len(digits), size=count)]
        height, pen = random.uniform(90, 140), int(random.integers(6, 13))
        inks = [drawn(digit.strokes, height * random.uniform(0.85, 1.15), pen) for digit in chosen]
        return inks, [digit.label for digit in chosen]

    def scanned(count: int) -> tuple[list[Pixels], list[int]]:
        chosen = test[random.integers(len(test), size=count)]
        inks = [cv2.resize(image, None, fx=5, fy=5) for image in chosen.images]
        return inks, chosen.labels.tolist()

    for name, source, touching, count in (
        ("Pen, not touching", by_pen, False, 1000),
        ("MNIST, not touching", scanned, False, 500),
        ("Pen, each touching the next", by_pen, True, 500),
    ):
        marked, times = [], []
        for _ in range(count):
            inks, labels = source(int(random.integers(2, 6)))
            ink, began = number(inks, random, touching), time.process_time()
            reading = read(every_digit(ink), STARTER)
            times.append(time.process_time() - began)
            marked.append(Marked(name, "", "".join(map(str, labels)), reading))
        sure = [each.is_sure for each in marked if not each.is_right]
        row(name, share([each.is_right for each in marked]), share(sure), milliseconds(times))

    hits, times = [], []
    for _ in range(300):
        forms = random.choice(["00", "-0", "0.00", "-00.0", "0,00"], random.integers(1, 3))
        text = "".join(str(random.integers(10)) if c == "0" else c for c in " ".join(forms))
        shapes = {str(d.label): d.strokes for d in random.choice(digits, 150)}
        ink, began = with_marks(text, shapes.get, random), time.process_time()
        hits.append(read(every_digit(ink), STARTER).numbers == text.split())
        times.append(time.process_time() - began)
    row("Pen, one or two numbers with signs and points", share(hits), "", milliseconds(times))


def sums(digits: list[PenDigit]) -> None:
    heading("Sums with brackets or slashes", "Written", "Every number right", "Sure, if wrong")
    random = np.random.default_rng(0)
    for name, count in (("On the canvas", 300), ("In a generated photo", 100)):
        hits, sure = [], []
        for _ in range(count):
            text, shapes = (
                any_sum(random),
                {str(d.label): d.strokes for d in random.choice(digits, 150)},
            )
            ink = with_marks(text, shapes.get, random)
            if name == "On the canvas":
                reading = read(every_digit(ink), STARTER)
            else:
                reading = predict(photograph(ink, random.choice(SCENES), random))
            hits.append(reading.numbers == numbers_in(text))
            if not hits[-1]:
                sure.append(all(digit.sure for digit in reading.digits))
        row(name, share(hits), share(sure))


def unread() -> None:
    heading("Warnings of unread writing", "Generated photos", "If digits were lost", "If none was")
    random = np.random.default_rng(0)
    for kind in ("small", "pale", "equal"):
        lost: list[bool] = []
        whole: list[bool] = []
        for _ in range(100):
            ink, text = two_rows(kind, random)
            reading = predict(photograph(ink, random.choice(SCENES), random))
            (lost if len(reading.text) < len(text) else whole).append(reading.has_unread_writing)
        row(f"The second row is {kind}", share(lost), share(whole))


def starter(digits: list[PenDigit]) -> None:
    heading("The starter model's doubt", "Drawings", "Right", '"Not sure"')
    test, random = mnist().test, np.random.default_rng(0)
    pen = [one_digit(on_canvas(digit, random))[0].image for digit in digits]
    zeros = [distort(write(style, random), random) for style in SLASHED_ZEROS * 50]
    for name, images, labels in (
        ("MNIST's test set", test.images, test.labels),
        ("The pen test set", pen, [digit.label for digit in digits]),
        ("200 generated slashed zeros", [one_digit(draw(z, 150, 9))[0].image for z in zeros], 0),
    ):
        table = STARTER.probabilities(np.stack(images))
        right, doubted = table.argmax(axis=1) == labels, table.max(axis=1) <= SURE
        row(name, f"{right.mean():.2%}", f"{doubted.mean():.2%}")
    for kind in ("scribble", "blob", "grid"):
        found = [each for _ in range(300) for each in one_digit(not_a_digit(kind, random))]
        row(f"300 {kind}s", "", f"{np.mean([not d.sure for d in read(found, STARTER).digits]):.1%}")
    heading("The models' files", "Model", "Size")
    for file in (STARTER_FILE, FINDER_FILE):
        row(file.name, f"{file.stat().st_size / 1e6:.2f} MB")


def timed_pictures() -> Iterator[tuple[str, Image.Image, str]]:
    random = np.random.default_rng(0)
    photo = Image.fromarray(photograph(written("2027", random), "shadow", random))
    sheet = Image.fromarray(255 - written("/".join(["01234567890123456789"] * 10), random, 60, 4))
    for kind in ("JPEG", "HEIF", "PNG"):
        yield f"12-megapixel {kind}", photo.resize((4000, 3000)), kind
    yield "50-megapixel JPEG", photo.resize((8200, 6100)), "JPEG"
    yield "108-megapixel JPEG", photo.resize((12_000, 9000), Image.Resampling.BILINEAR), "JPEG"
    for kind in ("PNG", "TIFF"):
        yield f"A4 at 600 dpi, as a colour {kind}", photo.resize((7016, 4960)), kind
    yield "A page of 200 digits", sheet, "PNG"
    yield "The same as a 12-megapixel JPEG", sheet.resize((4000, 3000)), "JPEG"
    yield (
        "288 digits and as many points",
        Image.fromarray(255 - page_of_points(np.random.default_rng(0))),
        "PNG",
    )
    for kind in CLUTTER:
        yield f"3 megapixels of {kind}", Image.fromarray(clutter(kind, (1500, 2000), random)), "PNG"
    yield "4,000,000×1", Image.new("L", (4_000_000, 1)), "PNG"
    yield "48×65,000 of blots", Image.fromarray(clutter("blots", (65_000, 48), random)), "PNG"


def speed(formats: Path) -> None:
    heading("CPU time to read or refuse a picture", "Picture", "Median")
    for name, picture, kind in timed_pictures():
        picture.save(content := io.BytesIO(), kind)
        file = content.getvalue()
        row(name, milliseconds(cpu_seconds(lambda f=file: predict(f)) for _ in range(3)))
    suite = sorted(formats.rglob("*.png"))
    slowest = max(cpu_seconds(lambda path=path: in_picture(path)) for path in suite)
    row(f"The slowest of the {len(suite)} files in formats/, all opened", milliseconds([slowest]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pendigits/, pictures/ and formats/")
    parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
    arguments = parser.parse_args()
    data = arguments.data
    digits = read_pendigits(data / "pendigits/pendigits-orig.tes")
    sections = {
        "pictures": lambda: pictures(data / "pictures"),
        "numbers": lambda: numbers(digits),
        "sums": lambda: sums(digits),
        "unread": unread,
        "starter": lambda: starter(digits),
        "speed": lambda: speed(data / "formats"),
    }
    # One thread, or idle threads would count as CPU time.
    cv2.setNumThreads(1)
    with threadpool_limits(1):
        for name in arguments.only:
            sections[name]()


if __name__ == "__main__":
    main()
