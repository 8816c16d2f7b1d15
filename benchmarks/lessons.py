"""Every lesson on several seeds: whether its effect shows, and how long it trains."""

import tempfile
import time

from benchmarks.report import heading, row
from mnist_core import Lab
from mnist_core.lab.desk import Desk
from mnist_core.lab.studying import run_lesson
from mnist_core.teaching.course import LESSONS

SEEDS = 5


def study(desk: Desk, key: str, seed: int) -> tuple[bool, float]:
    began = time.perf_counter()
    lesson = run_lesson(desk, key, seed)
    for trial in lesson.trials:
        desk.wait(trial.run_id)
    finding = desk.results.finding(lesson)
    return finding.as_expected, time.perf_counter() - began


def main(desk: Desk) -> None:
    study(desk, "one-step", SEEDS)  # TensorFlow loads while the page is being opened.
    heading("Lessons", "Lesson", "Seeds that show the effect", "Slowest")
    for key, lesson in LESSONS.items():
        shown, seconds = zip(*(study(desk, key, seed) for seed in range(SEEDS)), strict=True)
        row(lesson.title, f"{sum(shown)} of {SEEDS}", f"{max(seconds):.1f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, Lab(temporary) as lab:
        main(lab.desk())
