"""Building HTML. Any text that is not already `Markup` is escaped, so users' text stays text."""

import json
from collections.abc import Iterable, Mapping, Sequence
from html import escape
from typing import Any

from markupsafe import Markup

from mnist_core.teaching.glossary import GLOSSARY
from mnist_core.ui.visit import Call, Reply, Visit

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


def does(call: Call) -> dict[str, Any]:
    """The attributes that make an element call an action."""
    return {"data_call": json.dumps(vars(call))}


def sets(**state: object) -> dict[str, Any]:
    """The attributes that make an element change what the tab has open."""
    return {"data_set": json.dumps({name: str(value) for name, value in state.items()})}


def button(label: object, style: str = "", **attributes: Any) -> Markup:
    return tag(f"button.control{style}", label, **{"type": "button"} | attributes)


def chip(label: object, chosen: bool, **attributes: Any) -> Markup:
    return button(label, ".chip", aria_pressed=str(chosen).lower(), **attributes)


def tabs(name: str, titles: Mapping[str, str], chosen: str) -> Markup:
    chips = (chip(title, key == chosen, **sets(**{name: key})) for key, title in titles.items())
    return tag("div.row.tabs", chips, role="group", aria_label="Views")


def select(label: str, options: Mapping[Any, str], chosen: object, **attributes: Any) -> Markup:
    listed = (
        tag("option", text, value=key, selected=key == chosen) for key, text in options.items()
    )
    return tag("select.control", listed, aria_label=label, data_value=chosen, **attributes)


def labelled(label: str, *control: object) -> Markup:
    return tag("label.field", tag("span", label), *control)


def slider(label: str, name: str, low: int, high: int, value: int, **attributes: Any) -> Markup:
    return tag(
        "input",
        type="range",
        name=name,
        min=low,
        max=high,
        value=value,
        aria_label=label,
        **attributes,
    )


def checkbox(label: object, name: str, checked: bool, **attributes: Any) -> Markup:
    return tag(
        "label.check",
        tag("input", type="checkbox", name=name, checked=checked, **attributes),
        label,
    )


def form(call: Call, *fields: object, submit: str) -> Markup:
    """Its named fields are added to the call's arguments."""
    return tag("form.row", *fields, button(submit, ".primary", type="submit"), **does(call))


def text_box(label: str, name: str, value: str = "", **attributes: Any) -> Markup:
    box = tag(
        "input.control", type="text", name=name, value=value, autocomplete="off", **attributes
    )
    return labelled(label, box)


def writing_box(label: str, name: str, text: str, saving: Call, longest: int) -> Markup:
    """It saves as the person types."""
    identity = "-".join([name, *saving.arguments.values()])
    # A browser drops one newline at the start of a text area.
    box = tag(
        "textarea.control",
        "\n",
        text,
        name=name,
        id=identity,
        rows=3,
        maxlength=longest,
        **does(saving),
    )
    return labelled(label, box)


def download(label: object, path: str, style: str = ".control") -> Markup:
    return tag(f"a{style}", label, data_file=f"files/{path}", download=True)


def upload(label: str, kind: str, megabytes: int, **attributes: Any) -> Markup:
    """The browser refuses what is too large itself, so that nobody waits for it to be sent."""
    refusal = message(Reply(too_large(megabytes), is_problem=True))
    chooser = tag(
        "input.unseen",
        type="file",
        name=f"{kind} {label}",
        data_upload=kind,
        data_limit=megabytes * 1_000_000,
        data_refusal=str(refusal),
        **attributes,
    )
    return tag("label.control.upload", chooser, label)


def too_large(megabytes: int) -> str:
    return f"That is over {megabytes} MB, which is the limit for an upload. Use something smaller."


def menu(label: str, *items: object) -> Markup:
    return tag("details.menu", tag("summary.control", label), tag("div.sheet", *items))


def confirmation(visit: Visit, label: str, question: str, call: Call) -> Markup:
    """For what cannot be undone. The second button is never where the first one was."""
    asked = json.dumps(vars(call))
    if visit.text("_sure") != asked:
        return button(label, **sets(_sure=asked))
    yes = button(f"Yes, {label.lower()}", ".danger", **does(call))
    return join(button("Cancel", **sets(_sure="")), tag("span", question), yes)


def table(headings: Sequence[object], rows: Iterable[Sequence[object]], style: str = "") -> Markup:
    head = tag("tr", (tag("th", heading, scope="col") for heading in headings))
    body = (tag("tr", (tag("td", cell) for cell in cells)) for cells in rows)
    return tag(
        "div.wide",
        tag(f"table.table{style}", tag("thead", head) if headings else None, tag("tbody", body)),
    )


def terms(*names: str) -> Markup:
    """Words from the glossary, each of which opens its meaning."""
    return row(
        tag("details.menu.term", tag("summary", name), tag("p.sheet", GLOSSARY[name]))
        for name in names
    )


def message(reply: Reply) -> Markup:
    offer = reply.offer and button(reply.offer[0], **does(reply.offer[1]))
    return tag(
        "div.message" + ".problem" * reply.is_problem + ".task" * reply.is_task,
        tag("span", reply.message),
        offer,
        button("✕", ".plain", data_dismiss=True, aria_label="Close this message"),
        role="alert" if reply.is_problem else "status",
    )
