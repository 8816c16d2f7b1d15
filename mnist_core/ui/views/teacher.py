"""What only the teacher sees: who has done what, and the class's drawings."""

from markupsafe import Markup

from mnist_core.lab.marking import hand_ins
from mnist_core.lab.studying import attempt_at
from mnist_core.teaching.course import LESSONS, NUMBERS
from mnist_core.ui.actions import classroom as actions
from mnist_core.ui.views.html import (
    button,
    confirmation,
    does,
    download,
    form,
    join,
    note,
    row,
    table,
    tag,
    text_box,
)
from mnist_core.ui.visit import Visit, call
from mnist_core.words import counted


def students(visit: Visit) -> Markup:
    classroom = visit.own_classroom
    clearing = confirmation(
        visit,
        "Clear the class",
        "This deletes every student's work and ends their links. Yours is kept.",
        call(actions.clear_class, code=classroom.register.now.student_code),
    )
    rows = [student_row(visit, person, name) for person, name in classroom.names().items()]
    return join(
        row(
            download("Gradebook as CSV", "gradebook"),
            download("All reports as a zip", "reports"),
            clearing,
        ),
        table(("Student", "Lessons done", "Reports", "Training", "Board"), rows, ".students")
        if rows
        else note("Nobody has joined yet."),
    )


def student_row(visit: Visit, person: str, name: str) -> tuple[object, ...]:
    """Every row has every button, so that none moves when a run ends or a name is removed."""
    desk, entries = visit.site.lab.desk(person), visit.site.register.now
    done = [str(NUMBERS[key]) for key in LESSONS if attempt_at(desk, key).is_done]
    active, nickname = desk.active_runs(), entries.nicknames.get(person, "")
    reports = [
        tag("a", each.when, data_file=f"files/handed-in/{person}/{each.number}", target="_blank")
        for each in reversed(hand_ins(desk))
    ]
    stopping = call(actions.stop_student, person=person, runs=",".join(run.id for run in active))
    removing = call(actions.remove_from_board, person=person, nickname=nickname)
    return (
        name,
        join(
            f"{len(done)} of {len(LESSONS)} ", bool(done) and tag("small", f"({', '.join(done)})")
        ),
        tag("div.reports", reports) if reports else "–",
        join(
            button("Stop", disabled=not active, **does(stopping)),
            " ",
            active[0].description if active else "",
        ),
        join(button("Remove", disabled=not nickname, **does(removing)), " ", nickname),
    )


def collection(visit: Visit) -> Markup:
    if not (drawings := visit.own_classroom.lab.class_data):
        names = text_box(
            "Symbols, or leave this empty for digits", "names", placeholder="star, heart, moon"
        )
        return tag(
            "div.panel",
            tag(
                "p.lead",
                "Collect the class's own handwriting, as a data set that everyone can train on.",
            ),
            form(call(actions.open_collection), names, submit="Open the collection"),
        )
    authors = {drawing.author for drawing in drawings.drawings()}
    deleting = call(actions.delete_collection, collection=drawings.id)
    return tag(
        "div.panel",
        tag(
            "p.lead",
            f"{counted(len(drawings.drawings()), 'drawing')} by {counted(len(authors), 'writer')}.",
        ),
        note(
            f"Students add theirs on the Data page, under {drawings.name}. There you can remove "
            "any."
        ),
        row(
            button("See the drawings", ".primary", **does(call(actions.show_collection))),
            confirmation(visit, "Delete the collection", "Delete all of its drawings?", deleting),
        ),
    )
