"""The class: the board and your desk for a student, and the controls for the teacher."""

import segno
from markupsafe import Markup

from mnist_core.classroom.board import ALL_DRAWINGS, LATEST_RUNS, TEST_DRAWINGS, Board
from mnist_core.classroom.nicknames import KEPT_OFF, MAX_NICKNAME_LENGTH
from mnist_core.text import counted, percent
from mnist_core.ui.html import join, note, notice, row, table, tag
from mnist_core.ui.live.actions import FIELD, call, change
from mnist_core.ui.live.page import Page, View
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.classroom import actions, teacher
from mnist_core.ui.pages.classroom.own_desk import own_desk
from mnist_core.ui.pages.classroom.state import State
from mnist_core.ui.parts import layout as parts
from mnist_core.ui.parts.controls import button, form, labelled, select, tabs, text_box
from mnist_core.ui.parts.header import header

TEACHER_TABS = {"join": "Join and board", "students": "Students", "collection": "Class drawings"}
DRAWINGS = {
    ALL_DRAWINGS: "Reading all of the class's drawings",
    TEST_DRAWINGS: "Reading the class's test drawings",
}


def layout() -> None:
    parts.slots("heading", "body")


def view(visit: Visit, state: State) -> View:
    if visit.is_teacher:
        here = note(f"{counted(len(visit.site.students_present()), 'student')} connected")
        heading = row(tag("h1", "Class"), tabs("tab", TEACHER_TABS, state.tab), here)
        body = join(teacher.disk_warning(visit), teachers_tab(visit, state))
    elif visit.is_owner:
        heading, body = tag("h1", "Visitors"), teacher.students(visit, state)
    elif visit.site.is_class:
        board_panel = tag(
            "div.panel", tag("h2", "Class board"), membership(visit), board(visit, state)
        )
        heading, body = tag("h1", "Class"), tag("div.columns", own_desk(visit, state), board_panel)
    else:
        heading, body = tag("h1", "Your desk"), own_desk(visit, state)
    follows_class = visit.site.is_class or visit.is_owner
    return View(header(visit) | {"heading": heading, "body": body}, follows_class=follows_class)


def teachers_tab(visit: Visit, state: State) -> Markup:
    if state.tab == "join":
        return tag(
            "div.columns.joining", join_code(visit, state), tag("div.stack", board(visit, state))
        )
    return (teacher.students if state.tab == "students" else teacher.collection)(visit, state)


def join_code(visit: Visit, state: State) -> Markup:
    links = {link: link for link in visit.site.student_links()}
    link = state.link if state.link in links else next(iter(links))
    others = len(links) > 1 and labelled(
        "This computer is on several networks",
        select("Link", change(State, link=FIELD), links, link),
    )
    code = Markup(segno.make_qr(link).svg_inline(omitsize=True, light="#fff", border=3))
    return tag("div.stack", tag("div.join", code, tag("p", link)), others)


def board(visit: Visit, state: State) -> Markup:
    boards = visit.site.boards
    bases = {name: DRAWINGS.get(name, f"Validation accuracy on {name}") for name in boards.bases()}
    basis = state.basis if state.basis in bases else next(iter(bases))
    choosing = row(select("Ranked by", change(State, basis=FIELD), bases, basis))
    if not (latest := boards.latest(basis)):
        return join(choosing, note("Marking…"))
    if not latest.entries:
        return join(
            choosing, note("Nobody is on the board yet. Students join it on their Class page.")
        )
    rows = (
        (
            entry.rank or "–",
            tag("b" if entry.person == visit.person else "span", entry.nickname),
            percent(entry.accuracy, 2) if entry.run else "",
            tag("small", entry.run.description if entry.run else entry.note),
        )
        for entry in latest.entries
    )
    headings = "Rank", "Nickname", "Accuracy", "Run"
    return join(
        choosing, table(headings, rows, ".board"), latest.images > 0 and method(basis, latest)
    )


def method(basis: str, latest: Board) -> Markup:
    if basis in DRAWINGS:
        return note(
            f"Everyone is marked on the same {counted(latest.images, 'drawing')}, with the best of "
            f"their last {LATEST_RUNS} runs that learned from none of them."
        )
    return note(
        f"Each member's best run, on the same {counted(latest.images, 'validation image')}. A run "
        "that held out more than those has another figure on its own page."
    )


def membership(visit: Visit) -> Markup:
    member = visit.site.classroom.members()[visit.person]
    if member.is_kept_off_the_board:
        return notice(KEPT_OFF)
    if member.nickname:
        leave = button("Leave the board", call(actions.leave_board))
        return row(tag("p", f"You are on the board as {member.nickname}."), leave)
    box = text_box("Nickname", "nickname", maxlength=MAX_NICKNAME_LENGTH)
    return join(
        form(call(actions.join_board, nickname=FIELD), box, submit="Join the board"),
        note("The class then sees your nickname, with your best run's settings and score."),
    )


PAGE = Page(
    path="class", title="Class", state=State, layout=layout, view=view, lasting=("tab", "basis")
)
