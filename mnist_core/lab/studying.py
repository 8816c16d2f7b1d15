"""Where one person is with each lesson."""

from dataclasses import dataclass

from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import Desk
from mnist_core.runs.experiments import Experiment
from mnist_core.runs.store import Run
from mnist_core.teaching.course import LESSONS
from mnist_core.teaching.lesson import Lesson


@dataclass(frozen=True)
class Attempt:
    lesson: Lesson
    guess: str
    answer: str
    latest: Experiment | None
    completed: Experiment | None
    """The latest experiment that ran to its end. A later one that is stopped changes nothing."""
    active_runs: list[Run]

    @property
    def is_guess_final(self) -> bool:
        return bool(self.guess and self.latest)

    @property
    def is_done(self) -> bool:
        return bool(self.guess and self.completed and self.answer.strip())


def lesson_named(key: str) -> Lesson:
    if key not in LESSONS:
        raise DigitLabError(f"There is no lesson called {key[:40]}.")
    return LESSONS[key]


def attempt_at(desk: Desk, key: str) -> Attempt:
    work, newest_first = desk.coursework.now, desk.experiments.all("lesson", key)[::-1]
    runs = (run for each in newest_first[:1] for run in desk.results.runs(each))
    return Attempt(
        lesson_named(key),
        work.guesses.get(key, ""),
        work.answers.get(key, ""),
        latest=next(iter(newest_first), None),
        completed=next(filter(desk.results.has_finding, newest_first), None),
        active_runs=[run for run in runs if run.record.active],
    )


def record_guess(desk: Desk, key: str, choice: str) -> None:
    attempt = attempt_at(desk, key)
    if choice not in attempt.lesson.choices:
        raise DigitLabError("That is not one of the choices.")
    if attempt.is_guess_final and choice != attempt.guess:
        raise DigitLabError("A guess stays as it was once the experiment has begun.")
    desk.coursework.guess(key, choice)


def next_seed(desk: Desk, attempt: Attempt) -> int:
    summary = attempt.completed and desk.results.summaries(attempt.completed)[0][1]
    return summary.settings.seed + 1 if summary else 0


def run_lesson(desk: Desk, key: str, seed: int) -> Experiment:
    lesson = lesson_named(key)
    return desk.start_experiment("lesson", key, f"Lesson: {lesson.title}", lesson.with_seed(seed))


def set_up_next_step(desk: Desk, key: str) -> bool:
    """Returns whether the lesson's run is still there to be looked at."""
    attempt = attempt_at(desk, key)
    step = attempt.lesson.next_step
    desk.choices.load_settings(step.settings)
    label = step.trial or next(iter(attempt.lesson.trials))
    for trial in attempt.completed.trials if attempt.completed else ():
        if trial.label == label and desk.store.get(trial.run_id):
            desk.choices.choose_model(trial.run_id)
            return True
    return False
