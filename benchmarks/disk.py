"""The disk that the default run takes, and all that one student does in the course."""

import tempfile

from benchmarks.report import heading, row
from mnist_core import Lab, Settings
from mnist_core.files import folder_size
from mnist_core.lab.desk import Desk
from mnist_core.runs.cost import expected_bytes
from mnist_core.runs.sweeps import sweep_trials
from mnist_core.teaching.course import LESSONS

HOMEWORK = Settings(hidden=(256,), train_images=2000, wrong_labels=0.3, batch_size=32, epochs=20)


def sweep(base: Settings, name: str, *values: float) -> list[Settings]:
    return [settings for _, settings in sweep_trials(base, name, values, seeds=3)]


def next_steps() -> list[Settings]:
    """Those that train. The others only look at a lesson's run."""
    start = {key: lesson.next_step.settings for key, lesson in LESSONS.items()}
    return [
        *sweep(start["learning-rate"], "learning_rate", 0.001, 0.01, 0.03, 0.1),
        start["activations"].changed(hidden=(64,)),
        start["overfitting"].changed(dropout=0.8),
        *sweep(start["cures"], "weight_decay", 0, 0.3, 3),
        start["more-images"].changed(shift=2, rotation=15),
        start["whose-handwriting"].changed(data="many-hands"),
    ]


def measure(desk: Desk, name: str, trials: list[Settings]) -> int:
    before = folder_size(desk.folder)
    runs = [desk.wait(desk.train(settings).id) for settings in trials]
    used = folder_size(desk.folder) - before
    expected = sum(expected_bytes(run.record.plan) for run in runs)
    row(name, len(runs), f"{used / 1e6:.1f} MB", f"{expected / 1e6:.1f} MB")
    return used


def main(desk: Desk) -> None:
    heading("Disk", "Work", "Runs", "Used", "Expected")
    measure(desk, "The default run", [Settings()])
    course = {
        "Twelve lessons": [each for lesson in LESSONS.values() for each in lesson.trials.values()],
        "Their next steps": next_steps(),
        "The homework": [
            *sweep(HOMEWORK, "dropout", 0, 0.5, 0.9),
            *sweep(HOMEWORK.changed(wrong_labels=0), "dropout", 0, 0.5, 0.9),
        ],
    }
    used = sum(measure(desk, name, trials) for name, trials in course.items())
    row("The course", sum(map(len, course.values())), f"{used / 1e6:.1f} MB", "")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, Lab(temporary) as lab:
        main(lab.desk())
