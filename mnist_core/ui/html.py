"""Building HTML. Any text that is not already `Markup` is escaped, so users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape

from markupsafe import Markup

NOTHING = Markup()
WITHOUT_END_TAG = ("img", "input", "meta")


def tag(name: str, /, *children: object, **attributes: object) -> Markup:
    """`tag("p.note", "Hello", aria_live="polite")`. An attribute of None or False is left out."""
    element, *classes = name.split(".")
    written = f' class="{" ".join(classes)}"' if classes else ""
    for attribute, value in attributes.items():
        if value is not None and value is not False:
            written += (
                f' {attribute.replace("_", "-")}="{"" if value is True else escape(str(value))}"'
            )
    rest = "" if element in WITHOUT_END_TAG else f"{as_html(children)}</{element}>"
    return Markup(f"<{element}{written}>{rest}")


def join(*children: object) -> Markup:
    return Markup(as_html(children))


def as_html(content: object) -> str:
    """Lists are flattened, and None and False are left out."""
    if isinstance(content, Markup):
        return content
    if isinstance(content, str | int | float) and content is not False:
        return escape(str(content))
    if isinstance(content, Iterable):
        return "".join(map(as_html, content))
    return "" if content is None or content is False else escape(str(content))


def note(*text: object) -> Markup:
    return tag("p.note", *text)


def notice(text: str, problem: bool = False) -> Markup:
    return tag("p.notice.problem", text, role="alert") if problem else tag("p.notice", text)


def row(*children: object) -> Markup:
    return tag("div.row", *children)


def card(title: str, *children: object) -> Markup:
    return tag("section.card", tag("h2", title), *children)


def table(headings: Sequence[object], rows: Iterable[Sequence[object]], style: str = "") -> Markup:
    head = tag("tr", (tag("th", heading, scope="col") for heading in headings))
    body = (tag("tr", (tag("td", cell) for cell in cells)) for cells in rows)
    return tag(
        "div.wide",
        tag(f"table.table{style}", tag("thead", head) if headings else None, tag("tbody", body)),
    )
