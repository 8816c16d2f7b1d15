"""Whether the page process or a worker grows, over 100 runs and 5,000 strokes."""

import tempfile
from pathlib import Path

import numpy as np
import psutil

from benchmarks.report import heading, row
from benchmarks.visitor import Visitor, canvas_states
from harness.driving import Server

RUNS, WARM_UP_RUNS, STROKES_PER_RUN = 100, 10, 50


def megabytes(*processes: psutil.Process) -> list[float]:
    return [process.memory_info().rss / 1e6 for process in processes]


def main(home: Path) -> None:
    random, drawings = np.random.default_rng(0), canvas_states(STROKES_PER_RUN)
    sizes = []
    with Server(home) as server:
        visitor = Visitor(server.url, "epochs=1")
        for count in range(WARM_UP_RUNS + RUNS):
            visitor.set(
                hidden=",".join(map(str, random.integers(16, 257, random.integers(1, 4)))),
                optimizer=random.choice(["Adam", "SGD", "RMSprop"]),
                network="convnet" if count % 5 == 0 else "dense",
                seed=count + 1,
            )
            visitor.train()
            assert all(map(visitor.draw, drawings)), "An answer was lost."
            visitor.follow()
            assert "Finished" in visitor.slots["status"], visitor.slots["status"]
            assert f"seed {count + 1}" in visitor.slots["model"], visitor.slots["model"]
            sizes.append(
                [*megabytes(psutil.Process(server.process.pid)), max(megabytes(*server.workers()))]
            )
        visitor.leave()
    warm, later = np.max(sizes[:WARM_UP_RUNS], axis=0), np.max(sizes[WARM_UP_RUNS:], axis=0)
    heading(
        "Memory", "Process", f"Peak in the first {WARM_UP_RUNS} runs", f"Peak in the next {RUNS}"
    )
    for name, before, after in zip(("Page", "Worker"), warm, later, strict=True):
        row(name, f"{before:.0f} MB", f"{after:.0f} MB ({after / before - 1:+.0%})")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary, "home"))
