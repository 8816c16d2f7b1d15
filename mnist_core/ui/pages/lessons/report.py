"""A report to hand in: one HTML file that needs nothing else, and prints well."""

from collections.abc import Collection, Sequence
from datetime import date

from markupsafe import Markup

from mnist_core.lab.coursework import NOTES
from mnist_core.lab.desk import Desk
from mnist_core.lab.studying import attempt_at
from mnist_core.runs.experiments import Experiment
from mnist_core.runs.summary import RunSummary, summary_of
from mnist_core.runs.sweeps import spreads, verdict
from mnist_core.settings.presets import PRESETS, nearest_preset
from mnist_core.teaching.course import LESSONS, NUMBERS
from mnist_core.text import percent
from mnist_core.ui.assets import asset
from mnist_core.ui.html import NOTHING, join, note, table, tag
from mnist_core.ui.pages.lessons.findings import finding_chart
from mnist_core.ui.parts import charts, curves

MOST_RUNS_OFFERED = 12


def parts_on_offer(desk: Desk) -> dict[str, str]:
    """The lessons that were begun, the sweeps, and the latest runs by hand, each by its id."""
    attempts = (attempt_at(desk, key) for key in LESSONS)
    lessons = {
        a.lesson.key: f"{NUMBERS[a.lesson.key]}. {a.lesson.title}"
        for a in attempts
        if a.guess or a.answer or a.latest
    }
    sweeps = {each.id: each.title for each in desk.experiments.all("sweep")}
    runs = [run for run in desk.runs_by_hand() if not run.record.active][-MOST_RUNS_OFFERED:]
    return lessons | sweeps | {run.id: run.title for run in runs}


def report(desk: Desk, parts: Collection[str]) -> str:
    name = desk.coursework.now.name
    title = f"Digit Lab report{f' by {name}' if name else ''}"
    runs = [(run.title, run.record) for run in desk.store.runs() if run.id in parts]
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", title),
        tag("style", Markup(asset("parts/figures.css", "pages/lessons/report.css"))),
    )
    body = tag(
        "body",
        tag("h1", title),
        note(date.today().isoformat()),
        (lesson_section(desk, key) for key in LESSONS if key in parts),
        (sweep_section(desk, each) for each in desk.experiments.all("sweep") if each.id in parts),
        bool(runs)
        and tag(
            "section",
            tag("h2", "Runs"),
            charts.legend("training", "validation"),
            curves.small_multiples(runs, "accuracy"),
            runs_table([(title, summary_of(record)) for title, record in runs]),
        ),
        bool(notes := desk.coursework.now.answers.get(NOTES, ""))
        and tag("section", tag("h2", "Notes"), tag("blockquote", notes)),
    )
    return f"<!doctype html>{tag('html', head, body, lang='en')}"


def lesson_section(desk: Desk, key: str) -> Markup:
    attempt = attempt_at(desk, key)
    lesson, result = attempt.lesson, note("The experiment has not been run to its end.")
    if attempt.completed:
        finding, runs = (
            desk.results.finding(attempt.completed),
            desk.results.summaries(attempt.completed),
        )
        result = join(finding_chart(finding), tag("p", finding.figures), runs_table(runs))
    return tag(
        "section",
        tag("h2", f"{NUMBERS[key]}. {lesson.title}"),
        tag("p", lesson.question, " ", tag("b", f"My guess: {attempt.guess or 'none'}.")),
        result,
        tag("h3", lesson.prompt),
        tag("blockquote", attempt.answer or "No answer."),
    )


def sweep_section(desk: Desk, sweep: Experiment) -> Markup:
    trials = desk.results.summaries(sweep)
    results = spreads(trials)
    return tag(
        "section",
        tag("h2", sweep.title),
        charts.spread_chart(results),
        tag("p", verdict(results)),
        runs_table(trials),
    )


def runs_table(trials: Sequence[tuple[str, RunSummary | None]]) -> Markup:
    """The settings that all runs share are said once, above those that set each apart."""
    if not (runs := [(label, run) for label, run in trials if run]):
        return NOTHING
    preset = nearest_preset(runs[0][1].settings)
    changes = [
        [run.settings.describe(name) for name in run.settings.differences(PRESETS[preset])]
        for _, run in runs
    ]
    shared = [change for change in changes[0] if all(change in own for own in changes)]
    rows = []
    for (label, run), own in zip(runs, changes, strict=True):
        name = label if run.status == "finished" else f"{label} ({run.status})"
        apart = "; ".join(change for change in own if change not in shared and change != label)
        rows.append((name, percent(run.training_accuracy), percent(run.validation_accuracy), apart))
    last_heading = "Other settings" if any(row[-1] for row in rows) else ""
    return join(
        note("Settings: ", "; ".join([f"the {preset} preset", *shared]), "."),
        table(("Run", "Training", "Validation", last_heading), rows),
    )
