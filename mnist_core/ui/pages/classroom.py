"""The class: the board for everyone, and the join code and controls for the teacher."""

import segno
from markupsafe import Markup

from mnist_core.data.built_in import BUILT_IN
from mnist_core.lab import board as boards
from mnist_core.lab.classroom import MAX_NICKNAME_LENGTH
from mnist_core.lab.datasets import CLASS_DATA
from mnist_core.ui import widgets
from mnist_core.ui.actions import classroom as actions
from mnist_core.ui.pages.page import Page
from mnist_core.ui.views import teacher
from mnist_core.ui.views.html import (
    button,
    does,
    form,
    join,
    labelled,
    note,
    notice,
    row,
    select,
    sets,
    table,
    tabs,
    tag,
    text_box,
)
from mnist_core.ui.visit import View, Visit, call
from mnist_core.words import counted, percent

TEACHER_TABS = {"join": "Join and board", "students": "Students", "collection": "Class drawings"}


def layout() -> None:
    widgets.slots("heading", "body")


def view(visit: Visit) -> View:
    if not visit.site.is_class:
        return View({"heading": tag("h1", "Your desk"), "body": personal_link(visit)})
    if not visit.is_teacher:
        body = join(membership(visit), board(visit), personal_link(visit))
        return View({"heading": tag("h1", "Class board"), "body": body})
    tab = visit.one_of("tab", TEACHER_TABS)
    here = note(f"{counted(len(visit.site.students_present()), 'student')} connected")
    if tab == "join":
        body = tag("div.columns.joining", join_code(visit), tag("div.stack", board(visit)))
    else:
        body = teacher.students(visit) if tab == "students" else teacher.collection(visit)
    return View(
        {"heading": row(tag("h1", "Class"), tabs("tab", TEACHER_TABS, tab), here), "body": body}
    )


def qr_code(link: str) -> Markup:
    return Markup(segno.make_qr(link).svg_inline(omitsize=True, light="#fff", border=3))


def join_code(visit: Visit) -> Markup:
    links = {link: link for link in visit.site.student_links()}
    link = visit.one_of("_link", links)
    others = len(links) > 1 and labelled(
        "This computer is on several networks", select("Link", links, link, name="_link")
    )
    return tag("div.stack", tag("div.join", qr_code(link), tag("p", link)), others)


def board(visit: Visit) -> Markup:
    classroom, drawings = visit.classroom, visit.site.lab.class_data
    bases = {name: f"Validation accuracy on {name}" for name in BUILT_IN}
    bases |= {CLASS_DATA: "Reading the class's handwriting"} if drawings else {}
    basis = visit.one_of("basis", bases)
    if drawings and basis == CLASS_DATA:
        entries = boards.handwriting_board(classroom, drawings)
        how = "Each member's best run, on the class's drawings that it did not learn from."
    else:
        entries = boards.validation_board(classroom, BUILT_IN[basis]())
        how = "Each member's best run, on the images that all of them held out."
    rows = (
        (
            entry.rank or "–",
            tag("b" if entry.person == visit.person else "span", entry.nickname),
            join(
                percent(entry.accuracy, 2),
                basis == CLASS_DATA and tag("small", f" of {entry.images}"),
            )
            if entry.run
            else "",
            tag("small", entry.run.description if entry.run else entry.note),
        )
        for entry in entries
    )
    return join(
        row(select("Ranked by", bases, basis, name="basis")),
        table(("Rank", "Nickname", "Accuracy", "Run"), rows, ".board") if entries else None,
        note(
            how if entries else "Nobody is on the board yet. Students join it on their Class page."
        ),
    )


def membership(visit: Visit) -> Markup:
    entries = visit.site.register.now
    if nickname := entries.nicknames.get(visit.person):
        leave = button("Leave the board", **does(call(actions.leave_board)))
        return row(tag("p", f"You are on the board as {nickname}."), leave)
    box = text_box("Nickname", "nickname", maxlength=MAX_NICKNAME_LENGTH)
    return join(
        visit.person in entries.removed
        and notice("Your teacher took your nickname off the board."),
        form(call(actions.join_board), box, submit="Join the board"),
        note("The class then sees your nickname, with your best run's settings and score."),
    )


def personal_link(visit: Visit) -> Markup:
    heading = tag("h2", "Carry on from another device")
    if not visit.text("_code"):
        return tag("div.panel", heading, row(button("Show my personal code", **sets(_code=1))))
    code = visit.site.register.personal_code(visit.person)
    link = f"{visit.site.visitors_urls()[0]}?code={code}"
    return tag(
        "div.panel",
        heading,
        tag("p.formula", "-".join(code[start : start + 4] for start in range(0, len(code), 4))),
        tag(
            "p.breakable",
            "Write it down, and type it where Digit Lab asks for a code. Or open ",
            link,
        ),
        note("Keep it to yourself: whoever has it can open your work."),
    )


PAGE = Page(path="class", title="Class", layout=layout, view=view)
