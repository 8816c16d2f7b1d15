"""Every feature through the page, the command and the API, at a usual size and ten times it."""

import argparse
import re
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import mnist_core
from benchmarks.report import heading, row
from benchmarks.visitor import Visitor, drawing
from harness.driving import Server
from harness.photos import photograph, written
from harness.samples import as_png
from mnist_core.data.built_in import mnist
from mnist_core.lab.datasets import HANDWRITING

RANDOM = np.random.default_rng(7)
Work = Callable[[], object]


@dataclass(frozen=True)
class Case:
    feature: str
    size: str
    page: Work | None = None
    command: tuple[object, ...] = ()
    api: Work | None = None


def photos(visitor: Visitor, folder: Path, scale: int) -> Iterator[Case]:
    for number in range(scale):
        ink = written("/".join(map(str, RANDOM.integers(100, 99_999, 3))), RANDOM)
        picture = Image.fromarray(photograph(ink, "ruled", RANDOM))
        picture.resize((4000, 3000)).save(folder / f"{number}.jpg")
    paths = sorted(folder.glob("*.jpg"))

    def upload_each() -> None:
        for path in paths:
            visitor.upload(path.read_bytes())
            visitor.open("numbers", tab="upload")

    yield Case(
        "Read 12-megapixel photos",
        str(scale),
        upload_each,
        ("predict", *paths),
        lambda: list(map(mnist_core.predict, paths)),
    )


def drawings(visitor: Visitor, folder: Path, scale: int) -> Iterator[Case]:
    count, path = 200 * scale, folder / "drawings.zip"
    pictures = [as_png(written(str(number % 10), RANDOM)) for number in range(count)]
    with zipfile.ZipFile(path, "w") as archive:
        for number, picture in enumerate(pictures):
            archive.writestr(f"{number % 10}/{number}.png", picture)
        archive.extractall(folder)
    some = sorted(folder.glob("7/*.png"))
    yield Case(
        "Read drawings",
        str(len(some)),
        command=("predict", folder / "7"),
        api=lambda: list(map(mnist_core.predict, some)),
    )
    yield importing("Import a zip of drawings", count, visitor, path)


def table(visitor: Visitor, folder: Path, scale: int) -> Iterator[Case]:
    some = mnist().train[: 6_000 * scale]
    rows = np.column_stack([some.labels, some.images.reshape(len(some), -1)])
    np.savetxt(folder / "digits.csv", rows, "%d", ",")
    yield importing("Import CSV rows", len(some), visitor, folder / "digits.csv")


def importing(feature: str, count: int, visitor: Visitor, path: Path) -> Case:
    """The command imports only to train, so it also takes one step."""

    def preview() -> None:
        visitor.upload(path.read_bytes(), "data", path.name)
        visitor.open("data", tab="import")

    one_step = "--epochs", 1, "--train-images", 10, "--copies", 1
    command = "train", "--data", path, *one_step
    return Case(feature, f"{count:,}", preview, command, lambda: mnist_core.load_data(path))


def models(visitor: Visitor, folder: Path, scale: int) -> Iterator[Case]:
    units, path, results = 128 * scale, folder / "model.keras", []
    visitor.follow_link(f"epochs=1&hidden={units}")
    yield Case(
        "Train for an epoch, with units",
        f"{units:,}",
        lambda: (visitor.train(), visitor.follow()),
        ("train", "--epochs", 1, "--hidden", units),
        lambda: results.append(mnist_core.train(epochs=1, hidden=units)),
    )
    [model] = re.findall(r"files/run/\w+/model", visitor.slots["export"])
    yield Case(
        "Save that model",
        f"{units:,}",
        lambda: visitor.request("GET", f"/{model}"),
        api=lambda: results[0].save(path),
    )
    for tab, what in {"unit": "a unit", "step": "a step", "mistakes": "the map"}.items():
        opening = lambda tab=tab: visitor.open("inside", tab=tab)  # noqa: E731
        yield Case(f"Look at {what}", f"{units:,}", opening)
    (picture := folder / "7.png").write_bytes(as_png(written("7", RANDOM)))
    yield Case(
        "Open that model, and read a drawing",
        f"{units:,}",
        lambda: (visitor.upload(path.read_bytes(), "model", path.name), visitor.open()),
        ("predict", picture, "--model", path),
        lambda: mnist_core.predict(picture, path),
    )


def sweeps(visitor: Visitor, folder: Path, scale: int) -> Iterator[Case]:
    rates = np.geomspace(0.0001, 0.01, 3 * scale).round(6).tolist()
    visitor.follow_link("epochs=1&train_images=6000")

    def sweep() -> None:
        values = "; ".join(f"{rate:f}" for rate in rates)
        visitor.open("compare", tab="sweep")
        name = "learning_rate"
        visitor.call("compare.start_sweep", setting=name, values=values, shown=name, seeds=1)
        visitor.wait_for(">Stop<", is_there=False)

    yield Case(
        "Sweep runs of 6,000 images",
        str(len(rates)),
        sweep,
        ("sweep", "learning_rate", *rates, "--epochs", 1, "--train-images", 6000),
        lambda: mnist_core.sweep("learning_rate", rates, epochs=1, train_images=6000),
    )
    [sweep_id] = re.findall(r"files/sweep/(\w+)", visitor.slots["body"])
    for feature, path in {
        "Download their chart": f"sweep/{sweep_id}",
        "Download their report": f"report?parts={sweep_id}",
    }.items():
        yield Case(feature, str(len(rates)), lambda p=path: visitor.request("GET", f"/files/{p}"))


def stored_runs(visitor: Visitor, folder: Path, scale: int) -> Iterator[Case]:
    visitor.follow_link("hidden=16&train_images=500&validation_split=0.01")
    for first in range(0, 20 * scale, 20):
        seeds = "; ".join(map(str, range(first, first + 20)))
        visitor.open("compare", tab="sweep")
        visitor.call("compare.start_sweep", setting="seed", values=seeds, shown="seed", seeds=1)
        visitor.wait_for(">Stop<", is_there=False)
    yield Case("Open Compare, with runs", str(20 * scale), lambda: visitor.open("compare"))
    yield Case("Open Draw, with runs", str(20 * scale), visitor.open)


def handwriting(visitor: Visitor, folder: Path, scale: int) -> Iterator[Case]:
    count = 30 * scale
    visitor.follow_link("epochs=1")
    visitor.train()
    visitor.follow()
    [run] = re.findall(r"files/run/(\w+)/model", visitor.slots["export"])
    visitor.open("lessons")
    for number in range(count):
        strokes = [drawing(number % 10, RANDOM)]
        visitor.call("data.collect", data=HANDWRITING, label=number % 10, strokes=strokes)
    yield Case(
        "Score a model on drawings", str(count), lambda: visitor.open("data", data=HANDWRITING)
    )

    def tune(model: str) -> None:
        visitor.call("data.tune", model=model)
        visitor.wait_for("Accuracy on")

    yield Case("Tune the default network to them", str(count), lambda: tune(run))
    yield Case("Tune the starter model to them", str(count), lambda: tune("starter"))


FEATURES = (photos, drawings, table, models, sweeps, stored_runs, handwriting)


def seconds(work: Work | None) -> str:
    if not work:
        return ""
    began = time.perf_counter()
    work()
    return f"{time.perf_counter() - began:.2f}"


def timings(case: Case) -> list[str]:
    words = [sys.executable, "-m", "mnist_core", *map(str, case.command)]
    command = case.command and (lambda: subprocess.run(words, capture_output=True, check=True))
    return [case.size, seconds(case.page), seconds(command or None), seconds(case.api)]


def measure(
    feature: Callable[[Visitor, Path, int], Iterator[Case]], scale: int
) -> dict[str, list[str]]:
    """On a new server that has warmed up."""
    with tempfile.TemporaryDirectory() as temporary, Server(Path(temporary, "home")) as server:
        visitor = Visitor(server.url, "epochs=1&train_images=100")
        visitor.train()
        visitor.follow()
        found = {case.feature: timings(case) for case in feature(visitor, Path(temporary), scale)}
        visitor.leave()
    return found


if __name__ == "__main__":
    names = {feature.__name__: feature for feature in FEATURES}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=names, nargs="+", default=names)
    chosen = parser.parse_args().only
    mnist_core.train(epochs=1, train_images=100)
    heading("Seconds, usual / ten times", "Feature", "Size", "Page", "Command", "API")
    for name in chosen:
        usual, large = (measure(names[name], scale) for scale in (1, 10))
        for feature in usual:
            pairs = zip(usual[feature], large[feature], strict=True)
            row(feature, *(" / ".join(pair) if pair[0] else "" for pair in pairs))
