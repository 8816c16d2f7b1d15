"""A class on one laptop, as real sessions on loopback. Every loop is bounded."""

import argparse
import io
import re
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.memory import megabytes
from benchmarks.report import heading, milliseconds, row
from benchmarks.training import against, plain_fit
from benchmarks.visitor import Visitor, drawing
from harness.driving import Server
from harness.photos import photograph, written
from mnist_core import Settings
from mnist_core.classroom.classroom import MAX_VISITORS

CLASS_SIZE, STROKES, SECONDS_BETWEEN_STROKES = 30, 10, 2
DEMANDING = (
    "copies=5000",
    "copies=40",
    "network=convnet&filters=32&kernel_size=3&stride=1&hidden=32",
    "network=convnet&filters=127&kernel_size=1&stride=1&hidden=none",
    "network=convnet&filters=128,64,32&kernel_size=1,9,9&stride=1&hidden=none&batch_size=700",
)


def peak_memory_until(going: list[Future[object]], server: Server) -> float:
    peak = 0.0
    while not all(each.done() for each in going):
        peak = max(peak, sum(megabytes(server)))
        time.sleep(0.2)
    return peak


def timed_again_and_again(work: Callable[[], object]) -> list[float]:
    times = []
    for _ in range(STROKES // 2):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
        time.sleep(SECONDS_BETWEEN_STROKES)
    return times


def demanding_students(link: str) -> list[Visitor]:
    """Each presses Train for something very large, and then opens its mistakes."""
    visitors = [Visitor(link, query) for query in DEMANDING]
    for visitor in visitors:
        visitor.do("Call", action="draw.train", arguments={})  # It may be refused.
        visitor.open("inside", tab="mistakes")
    return visitors


def draw_in_a_mix(home: Path, count: int, has_demanding: bool) -> None:
    """Meanwhile four people train, and one each looks inside, uploads and downloads."""
    random = np.random.default_rng(0)
    picture = Image.fromarray(photograph(written("2027", random), "shadow", random))
    picture.resize((4000, 3000)).save(photo := io.BytesIO(), "JPEG")
    with Server(home, "--classroom", "--max-visitors", "140") as server:
        link = server.link("Students")
        inspector, uploader, downloader = others = [Visitor(link, "epochs=1") for _ in range(3)]
        for visitor in others:
            visitor.train()
            visitor.follow()
        [model] = re.findall(r"files/run/\w+/model", downloader.slots["export"])
        drawers = [Visitor(link) for _ in range(count)]
        for seed in range(4):
            others.append(Visitor(link, f"epochs=100&seed={seed}"))
            others[-1].train()
        others += demanding_students(link) if has_demanding else []

        def draw(visitor: Visitor, seed: int) -> list[float]:
            own, times = np.random.default_rng(seed), []
            start = time.perf_counter() + own.random() * SECONDS_BETWEEN_STROKES
            for index in range(STROKES):
                time.sleep(max(start + index * SECONDS_BETWEEN_STROKES - time.perf_counter(), 0))
                times.append(visitor.draw(drawing(index % 10, own)))
            return times

        with ThreadPoolExecutor(count + 3) as pool:
            drawn = [pool.submit(draw, visitor, seed) for seed, visitor in enumerate(drawers)]
            tasks = [
                pool.submit(timed_again_and_again, work)
                for work in (
                    lambda: inspector.open("inside", tab="mistakes", turn=int(random.integers(90))),
                    lambda: uploader.upload(photo.getvalue()),
                    lambda: downloader.request("GET", f"/{model}"),
                )
            ]
            peak = peak_memory_until([*drawn, *tasks], server)
        times = [each for own in drawn for each in own.result()]
        slowest = (milliseconds(task.result(), 100) for task in tasks[1:])
        pictures = f"{sum(visitor.pictures for visitor in drawers) / len(times):.1f}"
        answers = milliseconds(times), milliseconds(times, 95)
        who = f"{count}, and {len(DEMANDING)} who ask too much" if has_demanding else count
        row(who, *answers, pictures, *slowest, f"{peak:,.0f} MB")
        for visitor in drawers + others:
            visitor.leave()


def train_together(home: Path) -> None:
    plain = plain_fit(Settings(), repeats=3)
    with Server(home, "--classroom") as server, ThreadPoolExecutor(CLASS_SIZE) as pool:
        first = Visitor(server.link("Students"), "epochs=1")
        first.train()
        first.follow()
        visitors = [Visitor(server.link("Students"), f"seed={n}") for n in range(CLASS_SIZE)]
        began = time.perf_counter()
        going = [pool.submit(lambda v: (v.train(), v.follow()), visitor) for visitor in visitors]
        peak = peak_memory_until(going, server)
        seconds = time.perf_counter() - began
        for visitor, each in zip(visitors, going, strict=True):
            each.result()
            visitor.leave()
        first.leave()
    heading("Everyone trains", "Runs", "Digit Lab", "As many plain `fit`s", "Peak memory")
    row(CLASS_SIZE, f"{seconds:.0f} s", against(CLASS_SIZE * plain, seconds), f"{peak:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=("drawing", "training"))
    only = parser.parse_args().only
    with tempfile.TemporaryDirectory() as temporary:
        if only != "training":
            columns = "Pictures in a stroke", "Slowest upload", "Slowest download", "Peak memory"
            heading("Pen-up to answer in a class", "Drawing", "Median", "p95", *columns)
            for size, has_demanding in (
                (CLASS_SIZE, False),
                (MAX_VISITORS, False),
                (CLASS_SIZE, True),
            ):
                draw_in_a_mix(Path(temporary, f"{size}-{has_demanding}"), size, has_demanding)
        if only != "drawing":
            train_together(Path(temporary, "training"))
