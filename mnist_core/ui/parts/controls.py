"""Buttons, fields and menus. `does` is what using one asks of the server."""

from collections.abc import Mapping
from typing import Any

from markupsafe import Markup

from mnist_core.teaching.glossary import GLOSSARY
from mnist_core.ui.html import join, row, tag
from mnist_core.ui.live.actions import Reply, as_json
from mnist_core.ui.live.messages import Call, Change

Does = Call | Change | None


def button(label: object, does: Does, style: str = "", **attributes: Any) -> Markup:
    attributes = {"type": "button"} | attributes
    return tag(f"button.control{style}", label, data_do=as_json(does), **attributes)


def chip(label: object, does: Does, is_chosen: bool, **attributes: Any) -> Markup:
    return button(label, does, ".chip", aria_pressed=str(is_chosen).lower(), **attributes)


def tabs(field: str, titles: Mapping[Any, str], chosen: str) -> Markup:
    """Each sets this field of the state."""
    chips = (chip(title, Change({field: key}), key == chosen) for key, title in titles.items())
    return tag("div.row.tabs", chips, role="group", aria_label="Views")


def select(
    label: str, does: Does, options: Mapping[Any, str], chosen: object, **attributes: Any
) -> Markup:
    listed = (
        tag("option", text, value=key, selected=key == chosen, data_key=key)
        for key, text in options.items()
    )
    attributes |= {"aria_label": label, "data_value": chosen, "data_do": as_json(does)}
    return tag("select.control", listed, **attributes)


def labelled(label: str, *control: object, key: str | None = None) -> Markup:
    return tag("label.field", tag("span", label), *control, data_key=key)


def slider(label: str, does: Does, low: int, high: int, value: int, **attributes: Any) -> Markup:
    attributes |= {"min": low, "max": high, "value": value, "aria_label": label}
    return tag("input", type="range", data_do=as_json(does), **attributes)


def checkbox(label: object, does: Does, is_ticked: bool, **attributes: Any) -> Markup:
    box = tag("input", type="checkbox", checked=is_ticked, data_do=as_json(does), **attributes)
    return tag("label.check", box, label, data_key=attributes.get("value"))


def text_box(
    label: str, name: str, value: str = "", does: Does = None, key: str = "", **attributes: Any
) -> Markup:
    """What was typed stays until the key changes."""
    attributes |= {"name": name, "value": value, "autocomplete": "off", "data_do": as_json(does)}
    return labelled(label, tag("input.control", type="text", **attributes), key=key or name)


def writing_box(label: str, saving: Call, text: str, longest: int) -> Markup:
    """It saves as the person types."""
    # A browser drops one newline at the start of a text area.
    box = tag("textarea.control", "\n", text, rows=3, maxlength=longest, data_do=as_json(saving))
    return labelled(label, box, key=label)


def form(does: Call, *fields: object, submit: str) -> Markup:
    sending = button(submit, None, ".primary", type="submit")
    return tag("form.row", *fields, sending, data_do=as_json(does), data_key=does.action)


def download(label: object, path: str, style: str = ".control") -> Markup:
    """In a form, the boxes that are ticked are added to the path."""
    return tag(f"a{style}", label, data_file=f"files/{path}", download=True)


def upload(label: object, kind: str, megabytes: int, **attributes: Any) -> Markup:
    """The browser refuses what is too large itself, so that nobody waits for it to be sent."""
    chooser = tag(
        "input.unseen",
        type="file",
        data_upload=kind,
        data_limit=megabytes * 1_000_000,
        data_refusal=str(Reply(too_large(megabytes), is_problem=True).html()),
        **attributes,
    )
    return tag("label.control.upload", chooser, label, data_key=str(label))


def too_large(megabytes: int) -> str:
    return f"That is over {megabytes} MB, which is the limit for an upload. Use something smaller."


def menu(label: str, *items: object) -> Markup:
    return tag("details.menu", tag("summary.control", label), tag("div.sheet", *items))


def confirmation(label: str, question: str, does: Call, asked: str) -> Markup:
    """For what cannot be undone. `asked` is the state's field of that name.

    The second button is never where the first one was.
    """
    if asked != (target := as_json(does)):
        return button(label, Change({"asked": target}))
    yes = button(f"Yes, {label.lower()}", does, ".danger", data_key="yes")
    return join(button("Cancel", Change({"asked": ""})), tag("span", question), yes)


def terms(*names: str) -> Markup:
    """Words from the glossary, each of which opens its meaning."""
    return row(
        tag("details.menu.term", tag("summary", name), tag("p.sheet", GLOSSARY[name]))
        for name in names
    )
