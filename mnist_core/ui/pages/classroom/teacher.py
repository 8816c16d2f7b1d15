"""What only the teacher sees: who has done what, the disk, and the class's drawings."""

from markupsafe import Markup

from mnist_core.lab.hand_ins import hand_ins
from mnist_core.lab.studying import attempt_at
from mnist_core.teaching.course import LESSONS, NUMBERS
from mnist_core.text import counted
from mnist_core.ui.html import NOTHING, join, note, notice, row, tag
from mnist_core.ui.live.actions import FIELD, call, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.classroom import actions
from mnist_core.ui.pages.classroom.own_desk import in_groups
from mnist_core.ui.pages.classroom.state import State
from mnist_core.ui.parts.controls import button, confirmation, download, form, text_box

HEADINGS = ("Student", "Lessons done", "Reports", "Training")


def students(visit: Visit, state: State) -> Markup:
    classroom = visit.own_classroom
    clearing = confirmation(
        "Clear the class",
        "This deletes every student's work and ends their links. Yours is kept.",
        call(actions.clear_class, code=classroom.register.now.student_code),
        state.asked,
    )
    files = download("Gradebook as CSV", "gradebook"), download("All reports as a zip", "reports")
    head = tag("thead", tag("tr", (tag("th", each, scope="col") for each in HEADINGS)))
    rows = [student_rows(visit, state, person) for person in classroom.members()]
    return join(
        visit.is_teacher and row(files, clearing),
        tag("table.table.students", head, rows) if rows else note("Nobody has joined yet."),
        disk_panel(visit),
    )


def student_rows(visit: Visit, state: State, person: str) -> Markup:
    """Every row has its button, so that none moves when a run ends."""
    desk, is_open = visit.own_classroom.desk_of(person), state.open_student == person
    done = [str(NUMBERS[key]) for key in LESSONS if attempt_at(desk, key).is_done]
    reports = [
        tag("a", each.when, data_file=f"files/handed-in/{person}/{each.number}", target="_blank")
        for each in reversed(hand_ins(desk))
    ]
    active = desk.active_runs()
    stopping = call(actions.stop_student, person=person, runs=[run.id for run in active])
    opening = change(State, open_student="" if is_open else person)
    name = visit.own_classroom.name_of(person)
    cells = (
        button(name, opening, ".plain.link", aria_expanded=str(is_open).lower()),
        join(
            f"{len(done)} of {len(LESSONS)} ", bool(done) and tag("small", f"({', '.join(done)})")
        ),
        tag("div.reports", reports) if reports else "–",
        row(
            button("Stop", stopping, disabled=not active),
            [tag("small", r.description) for r in active[:1]],
        ),
    )
    panel = is_open and tag("td", student_panel(visit, state, person), colspan=len(HEADINGS))
    rows = tag("tr", (tag("td", cell) for cell in cells)), panel and tag("tr", panel)
    return tag("tbody", rows, data_key=person)


def student_panel(visit: Visit, state: State, person: str) -> Markup:
    register = visit.own_classroom.register
    member = register.now.members[person]
    if member.is_kept_off_the_board:
        board = button("Allow on the board", call(actions.allow_on_the_board, person=person))
    else:
        board = button("Keep off the board", call(actions.keep_off_the_board, person=person))
    removing = call(actions.remove_desk, person=person)
    code = in_groups(register.personal_code(person))
    return tag(
        "div.panel",
        member.nickname and tag("p", f"On the board as {member.nickname}."),
        tag(
            "details",
            tag("summary", "Their personal code, if they have lost it"),
            tag("p.formula", code),
        ),
        row(
            visit.is_teacher and board,
            confirmation(
                "Remove the desk", "This deletes all of their work.", removing, state.asked
            ),
        ),
    )


def disk_panel(visit: Visit) -> Markup:
    disk, limit = visit.own_classroom.disk, visit.own_classroom.register.now.gigabytes
    box = text_box(
        "The most that they may use, in GB", "gigabytes", str(limit), inputmode="numeric"
    )
    return tag(
        "div.panel",
        tag("h2", "Disk"),
        tag(
            "p",
            f"Their work takes {disk.used() / 1e9:,.1f} GB. {disk.free() / 1e9:,.0f} GB is free.",
        ),
        form(call(actions.limit_disk, gigabytes=FIELD), box, submit="Set the limit"),
    )


def disk_warning(visit: Visit) -> Markup:
    if not visit.own_classroom.disk.has_refused:
        return NOTHING
    text = "A run was refused for lack of disk. Under Students, raise the limit or remove desks."
    return notice(text, problem=True)


def collection(visit: Visit, state: State) -> Markup:
    if not (drawings := visit.own_classroom.lab.class_data):
        label = "Symbols, or leave this empty for digits"
        names = text_box(label, "names", placeholder="star, heart, moon")
        return tag(
            "div.panel",
            tag("p.lead", "Collect the class's own handwriting, as a data set for everyone."),
            form(call(actions.open_collection, names=FIELD), names, submit="Open the collection"),
        )
    authors = {drawing.author for drawing in drawings.drawings()}
    count = f"{counted(len(drawings.drawings()), 'drawing')} by {counted(len(authors), 'writer')}."
    deleting = call(actions.delete_collection, collection=drawings.id)
    return tag(
        "div.panel",
        tag("p.lead", count),
        note(f"Students add theirs on the Data page, under {drawings.name}."),
        row(
            button("See the drawings", call(actions.show_collection), ".primary"),
            confirmation(
                "Delete the collection", "Delete all of its drawings?", deleting, state.asked
            ),
        ),
    )
