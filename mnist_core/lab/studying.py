"""Where one person is with each lesson."""

from dataclasses import dataclass
from functools import lru_cache, partial

from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import Desk
from mnist_core.runs.experiments import Experiment
from mnist_core.runs.store import Run
from mnist_core.teaching.course import LESSONS
from mnist_core.teaching.lesson import Finding, Lesson, Outcome


@dataclass(frozen=True)
class Attempt:
    lesson: Lesson
    guess: str
    answer: str
    experiment: Experiment | None
    runs: dict[str, Run]
    """By label, without those that were deleted or never began."""

    @property
    def active_runs(self) -> list[Run]:
        return [run for run in self.runs.values() if run.record.active]

    @property
    def has_result(self) -> bool:
        """To diverge is a result too."""
        ended = [r for r in self.runs.values() if r.record.status in ("finished", "diverged")]
        return len(ended) == len(self.lesson.trials)

    @property
    def is_done(self) -> bool:
        return bool(self.guess and self.experiment and self.answer.strip())


def lesson_named(key: str) -> Lesson:
    if key not in LESSONS:
        raise DigitLabError(f"There is no lesson called {key[:40]}.")
    return LESSONS[key]


def attempt_at(desk: Desk, key: str) -> Attempt:
    work, experiment = desk.coursework.now, desk.experiments.latest("lesson", key)
    trials = experiment.trials if experiment else ()
    runs = {trial.label: run for trial in trials if (run := desk.store.get(trial.run_id))}
    return Attempt(
        lesson_named(key), work.guesses.get(key, ""), work.answers.get(key, ""), experiment, runs
    )


def record_guess(desk: Desk, key: str, choice: str) -> None:
    attempt = attempt_at(desk, key)
    if choice not in attempt.lesson.choices:
        raise DigitLabError("That is not one of the choices.")
    if attempt.guess and attempt.experiment and choice != attempt.guess:
        raise DigitLabError("A guess stays as it was once the experiment has begun.")
    desk.coursework.guess(key, choice)


def run_lesson(desk: Desk, key: str, seed: int) -> Experiment:
    lesson = lesson_named(key)
    return desk.start_experiment("lesson", key, f"Lesson: {lesson.title}", lesson.with_seed(seed))


def finding_of(desk: Desk, attempt: Attempt) -> Finding:
    run_ids = tuple(attempt.runs[label].id for label in attempt.lesson.trials)
    return remembered_finding(desk, attempt.lesson.key, run_ids)


@lru_cache(maxsize=256)
def remembered_finding(desk: Desk, key: str, run_ids: tuple[str, ...]) -> Finding:
    """Runs that have ended never change, so neither does what they show."""
    outcomes = (Outcome(desk.run(each).record, partial(desk.network, each)) for each in run_ids)
    return LESSONS[key].find(*outcomes)


def set_up_next_step(desk: Desk, key: str) -> None:
    attempt = attempt_at(desk, key)
    step = attempt.lesson.next_step
    desk.choices.load_settings(step.settings)
    if run := attempt.runs.get(step.trial or next(iter(attempt.lesson.trials))):
        desk.choices.choose_model(run.id)
