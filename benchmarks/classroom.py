"""A class on one laptop, as real websocket sessions on loopback. Every loop is bounded."""

import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil

from benchmarks.memory import megabytes
from benchmarks.report import heading, milliseconds, row
from benchmarks.training import plain_fit
from benchmarks.visitor import TurnedAwayError, Visitor, canvas_states
from harness.driving import Server, wait_until
from mnist_core import Settings

CLASS_SIZE = 30
DRAWING_SECONDS = 25


def train_together(server: Server, queries: list[str]) -> tuple[float, float]:
    """Seconds until everyone's page says that it has finished, and the peak memory."""
    visitors = [Visitor(server.link("Students"), query) for query in queries]

    def train(visitor: Visitor) -> None:
        visitor.train()
        visitor.follow()
        assert "Finished" in visitor.slots["status"], visitor.slots["status"]

    began, peak = time.perf_counter(), 0.0
    with ThreadPoolExecutor(len(visitors)) as pool:
        going = [pool.submit(train, visitor) for visitor in visitors]
        while not all(each.done() for each in going):
            assert time.perf_counter() - began < 600
            peak = max(peak, sum(megabytes(psutil.Process(server.process.pid), *server.workers())))
            time.sleep(0.1)
    seconds = time.perf_counter() - began
    for visitor, each in zip(visitors, going, strict=True):
        each.result()
        visitor.leave()
    return seconds, peak


def draw_together(home: Path, count: int) -> None:
    drawings, done = canvas_states(DRAWING_SECONDS), threading.Event()
    with Server(home, "--classroom", "--max-visitors", str(count)) as server:
        visitors = [Visitor(server.link("Students"), f"seed={seed}") for seed in range(count)]
        for visitor in visitors:
            visitor.train()

        def draw(visitor: Visitor, offset: float) -> list[float | None]:
            times = []
            for second, drawing in enumerate(drawings):
                time.sleep(max(start + offset + second - time.perf_counter(), 0))
                times.append(visitor.draw(drawing))
            return times

        start, refused = time.perf_counter() + 1, 0
        with ThreadPoolExecutor(2 * count) as pool:
            following = [pool.submit(visitor.follow, done) for visitor in visitors]
            drawn = pool.map(draw, visitors, np.random.default_rng(0).random(count))
            for _ in range(10):
                time.sleep(1)
                try:
                    Visitor(server.link("Students")).leave()
                except TurnedAwayError as refusal:
                    refused += "full" in str(refusal)
            times = [each for own in drawn for each in own]
            done.set()
        errors = sum(v.errors for v in visitors) + sum(bool(f.exception()) for f in following)
        answered = [each for each in times if each]
        row(
            count,
            milliseconds(answered),
            milliseconds(answered, 95),
            f"{len(times) - len(answered)} of {len(times):,}",
            errors + server.output.count("Traceback"),
            f"{refused} of 10",
        )
        for visitor in visitors:
            visitor.leave()


def behind_a_long_run(server: Server) -> float:
    hog, other = (
        Visitor(server.link("Students"), q) for q in ("epochs=100&batch_size=8", "seed=99")
    )
    hog.train()
    began, done = time.perf_counter(), threading.Event()
    other.train()
    threading.Thread(target=other.follow, args=(done,), daemon=True).start()
    wait_until(lambda: "Training" in other.slots["status"])
    done.set()
    return time.perf_counter() - began


def main(folder: Path) -> None:
    heading(
        "Everyone draws once a second while runs train",
        "Visitors",
        "Median",
        "p95",
        "Lost",
        "Errors",
        'Extra visitors told "full"',
    )
    for count in (CLASS_SIZE, 2 * CLASS_SIZE):
        draw_together(folder / f"drawing-{count}", count)
    plain = CLASS_SIZE * plain_fit(Settings())
    heading("Everyone trains", "Case", "Result")
    with Server(folder / "training", "--classroom") as server:
        train_together(server, ["epochs=1"])
        one, _ = train_together(server, ["seed=100"])
        same, _ = train_together(server, ["seed=101"] * CLASS_SIZE)
        row(
            f"{CLASS_SIZE} identical runs",
            f"{same:.1f} s, {same / one:.2f}× the {one:.1f} s of one",
        )
        different, peak = train_together(server, [f"seed={seed}" for seed in range(CLASS_SIZE)])
        row(
            f"{CLASS_SIZE} different runs",
            f"{different:.0f} s, {plain / different:.1f}× sooner than {CLASS_SIZE} times one "
            f"plain `fit` ({plain:.0f} s)",
        )
        row("Peak memory of all processes", f"{peak:,.0f} MB")
        row("Wait behind someone's 100-epoch run", f"{behind_a_long_run(server):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
