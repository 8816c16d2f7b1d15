"""A visitor's desk: naming it, taking it to another browser, and leaving it."""

from markupsafe import Markup

from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.ui.html import join, note, row, tag
from mnist_core.ui.live.actions import FIELD, call, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.classroom.state import State
from mnist_core.ui.parts import actions
from mnist_core.ui.parts.controls import button, text_box


def own_desk(visit: Visit, state: State) -> Markup:
    name, signing = visit.desk.coursework.now.name, call(actions.sign, name=FIELD)
    if state.is_leaving:
        choices = row(
            button("Stay", change(State, is_leaving=False)),
            button(
                "I have written it down. Leave", None, ".primary", data_leave=True, data_key="go"
            ),
        )
    else:
        choices = row(
            button("Leave this desk", change(State, is_leaving=True)),
            not state.shows_code
            and button("Show my personal code", change(State, shows_code=True)),
        )
    return tag(
        "div.panel",
        tag("h2", f"This is the desk of {visit.site.classroom.name_of(visit.person)}"),
        note("On a shared computer, leave it when you are done. Your work stays on it."),
        (state.shows_code or state.is_leaving) and personal_code(visit),
        choices,
        row(text_box("Your name", "name", name, signing, maxlength=MAX_NAME_LENGTH)),
        tag(
            "form.row",
            text_box("To open another desk, type its personal code", "code", autocapitalize="off"),
            button("Open it", None, type="submit"),
            data_key="another desk",
        ),
    )


def personal_code(visit: Visit) -> Markup:
    code = visit.site.register.personal_code(visit.person)
    return join(
        tag("p.formula", in_groups(code)),
        tag("p", "This personal code opens your desk on any browser, so keep it to yourself."),
        tag("p.note.breakable", f"So does {visit.site.visitors_urls()[0]}?code={code}"),
    )


def in_groups(code: str) -> str:
    return "-".join(code[start : start + 4] for start in range(0, len(code), 4))
