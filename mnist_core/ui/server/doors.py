"""The small pages that stand in for the app: a refusal, or a question before joining."""

from markupsafe import Markup
from starlette.responses import HTMLResponse, Response

from mnist_core.ui.assets import asset
from mnist_core.ui.html import tag

REFUSAL_HEADER = "Digit-Lab-Refusal"  # connection.js tells our refusal from a proxy's by this.


def door(message: str, *more: object, status: int = 200) -> Response:
    head = tag(
        "head",
        tag("meta", name="viewport", content="width=device-width"),
        tag("title", "Digit Lab"),
        tag("style", Markup(asset("server/doors.css"))),
    )
    page = tag(
        "html", head, tag("body", tag("h1", "Digit Lab"), tag("p", message), more), lang="en"
    )
    headers = {"Cache-Control": "no-store", REFUSAL_HEADER: "1"}
    return HTMLResponse(f"<!doctype html>{page}", status, headers)


def code_form(label: str) -> Markup:
    box = tag("input", name="code", autocomplete="off", autocapitalize="off")
    return tag("form", tag("label", label, box), tag("button", "Go"))
