"""Whether the page process or the workers grow, over 100 runs in 100 tabs."""

import tempfile
from pathlib import Path

import numpy as np
import psutil

from benchmarks.report import heading, row
from benchmarks.visitor import Visitor, drawing
from harness.driving import Server

RUNS, WARM_UP_RUNS = 100, 10


def megabytes(server: Server) -> tuple[float, float]:
    """The page process, and all workers together."""
    sizes = [
        p.memory_info().rss / 1e6 for p in (psutil.Process(server.process.pid), *server.workers())
    ]
    return sizes[0], sum(sizes[1:])


def main(home: Path) -> None:
    random, sizes = np.random.default_rng(0), []
    with Server(home) as server:
        for count in range(WARM_UP_RUNS + RUNS):
            hidden = ",".join(map(str, random.integers(16, 257, random.integers(1, 4))))
            network = "convnet" if count % 5 == 0 else "dense"
            visitor = Visitor(
                server.url, f"epochs=1&hidden={hidden}&network={network}&seed={count}"
            )
            visitor.train()
            visitor.draw(drawing(count % 10, random))
            visitor.follow()
            visitor.leave()
            sizes.append(megabytes(server))
    warm, later = np.max(sizes[:WARM_UP_RUNS], axis=0), np.max(sizes[WARM_UP_RUNS:], axis=0)
    heading(
        "Memory", "Process", f"Peak in the first {WARM_UP_RUNS} runs", f"Peak in the next {RUNS}"
    )
    for name, before, after in zip(("Page", "Workers"), warm, later, strict=True):
        row(name, f"{before:.0f} MB", f"{after:.0f} MB ({after / before - 1:+.0%})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary, "home"))
