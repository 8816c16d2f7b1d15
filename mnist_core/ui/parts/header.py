"""The top of every page: whose desk this is, which model answers, and any notice."""

from markupsafe import Markup

from mnist_core.ui.html import NOTHING, join, tag
from mnist_core.ui.live.actions import FIELD, Reply, action, call
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.parts import actions
from mnist_core.ui.parts.controls import button, select, upload


def header(visit: Visit, has_picker: bool = False) -> dict[str, Markup]:
    text = visit.desk.choices.now.notice
    dismissing = button("OK", call(actions.dismiss_notice), ".plain")
    return {
        "header": join(whose_desk(visit), has_picker and model_picker(visit)),
        "notice": tag("div.notice", tag("span", text), dismissing, role="status")
        if text
        else NOTHING,
    }


@action
def show_desk(visit: Visit) -> Reply:
    return Reply(go="class")


def whose_desk(visit: Visit) -> Markup:
    if visit.is_owner:
        return NOTHING
    site = visit.site
    name = button(f"Desk of {site.classroom.name_of(visit.person)}", call(show_desk), ".plain")
    # The class's link asks who is there, and offers a newcomer a desk of their own.
    door = tag("a.control.plain.link", "Not you?", href=f"./?code={site.register.now.student_code}")
    leaving = button("Not you?", call(show_desk), ".plain.link")
    return tag("div.whose", name, door if site.is_class else leaving)


def model_picker(visit: Visit) -> Markup:
    desk, choosing = visit.desk, call(actions.choose_model, model=FIELD)
    picker = select("Answering", choosing, desk.model_titles(), desk.chosen_model())
    label = join(tag("span", "Open a model"), tag("b", "+", aria_hidden="true"))
    opening = upload(
        label,
        "model",
        desk.limits.upload_megabytes,
        aria_label="Open a model",
        title="Open a .keras or .h5 model",
    )
    return tag("div.picker", tag("label", tag("span", "Answering"), picker), opening)
