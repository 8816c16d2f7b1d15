"""The path of lessons, one lesson, the report and the glossary."""

from markupsafe import Markup

from mnist_core.classroom.marking import class_guesses
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.lab.coursework import MAX_ANSWER_LENGTH, NOTES
from mnist_core.lab.hand_ins import hand_ins
from mnist_core.lab.studying import Attempt, attempt_at, next_seed
from mnist_core.teaching.course import LESSONS, NUMBERS, PARTS
from mnist_core.teaching.glossary import GLOSSARY
from mnist_core.text import counted
from mnist_core.ui.html import join, note, notice, row, tag
from mnist_core.ui.live.actions import FIELD, as_json, call, change
from mnist_core.ui.live.page import Page, View
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.lessons import actions
from mnist_core.ui.pages.lessons.findings import explanation, finding_chart
from mnist_core.ui.pages.lessons.report import parts_on_offer
from mnist_core.ui.pages.lessons.state import State
from mnist_core.ui.parts import charts, progress
from mnist_core.ui.parts import layout as parts
from mnist_core.ui.parts.actions import sign
from mnist_core.ui.parts.controls import (
    button,
    checkbox,
    chip,
    download,
    tabs,
    terms,
    text_box,
    writing_box,
)
from mnist_core.ui.parts.header import header

TABS = {"": "The path", "report": "Your report", "glossary": "Glossary"}


def layout() -> None:
    parts.slots("heading", "body")


def view(visit: Visit, state: State) -> View:
    if (key := state.lesson) in LESSONS:
        slots = {
            "heading": lesson_heading(key),
            "body": lesson(visit, state, attempt_at(visit.desk, key)),
        }
        return View(header(visit) | slots, follows_class=visit.is_teacher)
    tab = key if key in TABS else ""
    body = report_form(visit, state) if tab == "report" else glossary() if tab else path(visit)
    heading = row(tag("h1", "Lessons"), tabs("lesson", TABS, tab))
    return View(header(visit) | {"heading": heading, "body": body})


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
        opening = as_json(change(State, lesson=key))
        return tag(
            "button.stop", badge, words, state and tag("span.unseen", state), data_do=opening
        )

    sections = (
        tag("section", tag("h2", f"Part {number}: {title}"), (stop(each.key) for each in part))
        for number, (title, part) in enumerate(PARTS.items(), start=1)
    )
    return join(
        tag(
            "div.progress",
            tag("span", f"{done} of {len(LESSONS)} done"),
            charts.bar(done / len(LESSONS)),
        ),
        tag("div.path", sections),
    )


def lesson_heading(key: str) -> Markup:
    following = list(LESSONS)[NUMBERS[key] :]
    return row(
        tag("h1", f"{NUMBERS[key]}. {LESSONS[key].title}"),
        button("All lessons", change(State, lesson="")),
        button("Next lesson", change(State, lesson=following[0]))
        if following
        else button("Your report", change(State, lesson="report")),
    )


def lesson(visit: Visit, state: State, attempt: Attempt) -> Markup:
    this, key = attempt.lesson, attempt.lesson.key
    choices = (
        chip(
            choice,
            call(actions.guess, lesson=key, choice=choice),
            choice == attempt.guess,
            disabled=attempt.is_guess_final and choice != attempt.guess,
        )
        for choice in this.choices
    )
    steps = [
        tag("section", tag("h2", "Guess"), tag("p.lead", this.question), row(choices)),
        tag("section", tag("h2", "Run"), tag("p", this.method), running(visit, attempt)),
    ]
    if attempt.completed or attempt.answer:
        writing = call(actions.write, lesson=key, text=FIELD, seen=FIELD)
        answer = writing_box(this.prompt, writing, attempt.answer, MAX_ANSWER_LENGTH)
        setting_up = button("Set it up for me", call(actions.take_next_step, lesson=key))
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
        tag("section.see", see(visit, state, attempt), terms(*this.terms)),
        steps[2:],
    )


def running(visit: Visit, attempt: Attempt) -> Markup:
    start = button(
        "Run again with another seed" if attempt.completed else "Run the experiment",
        call(actions.run_lesson, lesson=attempt.lesson.key, seed=next_seed(visit.desk, attempt)),
        "" if attempt.completed else ".primary",
        disabled=bool(attempt.active_runs) or not (attempt.guess or visit.is_teacher),
    )
    return row(start, progress.progress(visit.desk, attempt.active_runs))


def see(visit: Visit, state: State, attempt: Attempt) -> Markup:
    if attempt.completed and not state.shows_guesses:
        finding, guesses = (
            visit.desk.results.finding(attempt.completed),
            change(State, shows_guesses=True),
        )
        return join(
            tag("h2", "See"),
            finding_chart(finding),
            explanation(finding, attempt.lesson.reason),
            visit.is_teacher and row(button("The class's guesses", guesses)),
        )
    if visit.is_teacher:
        counts = class_guesses(visit.own_classroom, attempt.lesson)
        total = sum(counts.values())
        chart = charts.bar_chart(
            {choice: n / max(total, 1) for choice, n in counts.items()}, counts
        )
        back = attempt.completed and row(button("The result", change(State, shows_guesses=False)))
        return join(tag("h2", f"The class's guesses: {total}"), tag("div.finding", chart), back)
    if attempt.latest and not attempt.active_runs:
        return join(tag("h2", "See"), notice("This experiment did not finish. Run it again."))
    waiting = (
        "The networks are training."
        if attempt.active_runs
        else "Make your guess, then run the experiment."
    )
    return join(
        tag("h2", "See"), tag("div.finding.empty", note(waiting, " The result shows here."))
    )


def report_form(visit: Visit, state: State) -> Markup:
    desk, work = visit.desk, visit.desk.coursework.now
    offered, notes = parts_on_offer(desk), work.answers.get(NOTES, "")
    if not (offered or notes):
        return notice("There is nothing to report yet. Do a lesson, or train a network.")
    chosen = [key for key in offered if state.ticks.get(key, not desk.store.get(key))]
    ticks = (
        checkbox(title, change(State, ticks={key: FIELD}), key in chosen, name="parts", value=key)
        for key, title in offered.items()
    )
    status = f"It has {counted(len(chosen), 'part')}."
    if done := hand_ins(desk):
        status = f"Last handed in on {done[-1].when}."
    name = text_box(
        "Your name", "name", work.name, call(sign, name=FIELD), maxlength=MAX_NAME_LENGTH
    )
    writing = call(actions.write, lesson=NOTES, text=FIELD, seen=FIELD)
    can_hand_in = visit.site.is_class and not visit.is_teacher
    return tag(
        "div.panel",
        row(name),
        tag(
            "form.stack",
            tag("div.ticks", ticks),
            writing_box("Notes on your own experiments", writing, notes, MAX_ANSWER_LENGTH),
            row(
                can_hand_in and button("Hand it in", None, ".primary", type="submit"),
                download("Download the report", "report"),
                note(status),
            ),
            data_do=as_json(call(actions.hand_in, parts=FIELD if offered else [])),
        ),
    )


def glossary() -> Markup:
    return tag(
        "div.glossary",
        (tag("p", tag("b", f"{term}. "), meaning) for term, meaning in GLOSSARY.items()),
    )


PAGE = Page(
    path="lessons",
    title="Lessons",
    state=State,
    layout=layout,
    view=view,
    lasting=("ticks",),
    in_address=("lesson",),
)
