"""The path of lessons, one lesson, the report and the glossary."""

from urllib.parse import urlencode

from markupsafe import Markup

from mnist_core.lab import coursework, marking
from mnist_core.lab.studying import Attempt, attempt_at, finding_of
from mnist_core.teaching.course import LESSONS, NUMBERS, PARTS
from mnist_core.teaching.glossary import GLOSSARY
from mnist_core.ui import widgets
from mnist_core.ui.actions import lessons
from mnist_core.ui.pages.page import Page
from mnist_core.ui.views import charts, progress
from mnist_core.ui.views.findings import explanation, finding_chart
from mnist_core.ui.views.html import (
    button,
    checkbox,
    chip,
    does,
    download,
    join,
    note,
    notice,
    row,
    sets,
    tabs,
    tag,
    terms,
    text_box,
    writing_box,
)
from mnist_core.ui.views.report import parts_on_offer
from mnist_core.ui.visit import View, Visit, call
from mnist_core.words import counted

TABS = {"": "The path", "report": "Your report", "glossary": "Glossary"}


def layout() -> None:
    widgets.slots("heading", "body")


def view(visit: Visit) -> View:
    key = visit.text("lesson")
    if key in LESSONS:
        attempt = attempt_at(visit.desk, key)
        return View({"heading": lesson_heading(key), "body": lesson(visit, attempt)})
    tab = key if key in TABS else ""
    body = {"": path, "report": report_form, "glossary": glossary}[tab](visit)
    return View({"heading": row(tag("h1", "Lessons"), tabs("lesson", TABS, tab)), "body": body})


def path(visit: Visit) -> Markup:
    attempts = {key: attempt_at(visit.desk, key) for key in LESSONS}
    done = sum(attempt.is_done for attempt in attempts.values())

    def stop(key: str) -> Markup:
        attempt = attempts[key]
        state = "done" if attempt.is_done else "begun" if attempt.guess else ""
        words = tag("span", tag("b", attempt.lesson.title), tag("small", attempt.lesson.question))
        badge = tag(
            f"span.badge{f'.{state}' if state else ''}", "✓" if attempt.is_done else NUMBERS[key]
        )
        return tag(
            "button.stop", badge, words, state and tag("span.unseen", state), **sets(lesson=key)
        )

    parts = (
        tag("section", tag("h2", f"Part {number}: {title}"), (stop(each.key) for each in part))
        for number, (title, part) in enumerate(PARTS.items(), start=1)
    )
    return join(
        tag(
            "div.progress",
            tag("span", f"{done} of {len(LESSONS)} done"),
            charts.bar(done / len(LESSONS)),
        ),
        tag("div.path", parts),
    )


def lesson_heading(key: str) -> Markup:
    following = list(LESSONS)[NUMBERS[key] :]
    return row(
        tag("h1", f"{NUMBERS[key]}. {LESSONS[key].title}"),
        button("All lessons", **sets(lesson="")),
        button("Next lesson", **sets(lesson=following[0]))
        if following
        else button("Your report", **sets(lesson="report")),
    )


def lesson(visit: Visit, attempt: Attempt) -> Markup:
    this, key = attempt.lesson, attempt.lesson.key
    is_locked = bool(attempt.guess and attempt.experiment)
    choices = (
        chip(
            choice,
            choice == attempt.guess,
            disabled=is_locked and choice != attempt.guess,
            **does(call(lessons.guess, lesson=key, choice=choice)),
        )
        for choice in this.choices
    )
    steps = [
        tag("section", tag("h2", "Guess"), tag("p.lead", this.question), row(choices)),
        tag("section", tag("h2", "Run"), tag("p", this.method), running(visit, attempt)),
    ]
    if attempt.has_result or attempt.answer:
        answer = writing_box(
            this.prompt,
            "answer",
            attempt.answer,
            call(lessons.explain, lesson=key),
            coursework.MAX_ANSWER_LENGTH,
        )
        setting_up = button("Set it up for me", **does(call(lessons.take_next_step, lesson=key)))
        steps += [
            tag("section", tag("h2", "Explain"), answer),
            tag(
                "section",
                tag("h2", "Now change this yourself"),
                row(tag("p", this.next_step.text), setting_up),
            ),
        ]
    return tag(
        "div.lesson",
        steps[:2],
        tag("section.see", see(visit, attempt), terms(*this.terms)),
        steps[2:],
    )


def running(visit: Visit, attempt: Attempt) -> Markup:
    seeds = [run.record.settings.seed for run in attempt.runs.values()]
    seed = (seeds[0] + 1) % 2**32 if attempt.has_result else 0
    start = button(
        "Run again with another seed" if attempt.has_result else "Run the experiment",
        "" if attempt.has_result else ".primary",
        disabled=bool(attempt.active_runs) or not (attempt.guess or visit.is_teacher),
        **does(call(lessons.run_lesson, lesson=attempt.lesson.key, seed=seed)),
    )
    return row(
        start, progress.progress(visit.desk, attempt.active_runs, len(attempt.lesson.trials))
    )


def see(visit: Visit, attempt: Attempt) -> Markup:
    if attempt.has_result and not visit.text("_guesses"):
        finding = finding_of(visit.desk, attempt)
        guesses = visit.is_teacher and row(button("The class's guesses", **sets(_guesses=1)))
        return join(
            tag("h2", "See"),
            finding_chart(finding),
            explanation(finding, attempt.lesson.reason),
            guesses,
        )
    if visit.is_teacher:
        counts = marking.class_guesses(visit.classroom, attempt.lesson)
        total = sum(counts.values())
        chart = charts.bar_chart(
            {choice: n / max(total, 1) for choice, n in counts.items()}, counts
        )
        back = attempt.has_result and row(button("The result", **sets(_guesses="")))
        return join(tag("h2", f"The class's guesses: {total}"), tag("div.finding", chart), back)
    if attempt.runs and not attempt.active_runs:
        return join(tag("h2", "See"), notice("This experiment did not finish. Run it again."))
    waiting = (
        "The networks are training."
        if attempt.active_runs
        else "Make your guess, then run the experiment."
    )
    return join(
        tag("h2", "See"), tag("div.finding.empty", note(waiting, " The result shows here."))
    )


def report_form(visit: Visit) -> Markup:
    desk, work = visit.desk, visit.desk.coursework.now
    if not (offered := parts_on_offer(desk)):
        return notice("There is nothing to report yet. Do a lesson, or train a network.")
    chosen = [
        key for key in offered if visit.text(f"part {key}", "" if desk.store.get(key) else "1")
    ]
    parts, done = ",".join(chosen), marking.hand_ins(desk)
    can_hand_in = visit.site.is_class and not visit.is_teacher
    return tag(
        "div.panel",
        row(
            text_box(
                "Your name",
                "name",
                work.name,
                maxlength=coursework.MAX_NAME_LENGTH,
                **does(call(lessons.sign)),
            )
        ),
        tag(
            "div.ticks",
            (checkbox(title, f"part {key}", key in chosen) for key, title in offered.items()),
        ),
        writing_box(
            "Notes on your own experiments",
            "notes",
            work.answers.get(coursework.NOTES, ""),
            call(lessons.write_notes),
            coursework.MAX_ANSWER_LENGTH,
        ),
        row(
            can_hand_in
            and button("Hand it in", ".primary", **does(call(lessons.hand_in, parts=parts))),
            download("Download the report", f"report?{urlencode({'parts': parts})}"),
            note(
                f"Last handed in on {done[-1].when}."
                if done
                else f"It has {counted(len(chosen), 'part')}."
            ),
        ),
    )


def glossary(visit: Visit) -> Markup:
    return tag(
        "div.glossary",
        (tag("p", tag("b", f"{term}. "), meaning) for term, meaning in GLOSSARY.items()),
    )


PAGE = Page(path="lessons", title="Lessons", layout=layout, view=view, in_address=("lesson",))
