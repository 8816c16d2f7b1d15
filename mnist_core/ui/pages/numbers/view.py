"""Numbers: written on a wide canvas, or found in a picture."""

import json
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from markupsafe import Markup

from mnist_core.images.pictures import MAX_MEGABYTES
from mnist_core.lab.models import STARTER
from mnist_core.reading.canvas import WIDE
from mnist_core.reading.reader import Digit, Found, Reading, every_digit, read
from mnist_core.ui.html import NOTHING, join, note, notice, row, tag
from mnist_core.ui.live.actions import action, call, change
from mnist_core.ui.live.page import Page, View
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.parts import images
from mnist_core.ui.parts import layout as parts
from mnist_core.ui.parts.controls import button, tabs, upload
from mnist_core.ui.parts.header import header
from mnist_core.ui.parts.preparing import preparing
from mnist_core.ui.parts.stage import pad_tools
from mnist_core.ui.site import Picture

SOURCES = {"write": "Write it", "upload": "Upload a picture", "camera": "Use the camera"}
MOST_CARDS = 60
UNREAD = (
    "Some writing seems to have been left unread, because it is too small or too pale. Check the "
    "boxes, and try a closer picture of that part."
)


@dataclass(frozen=True)
class State:
    tab: Literal["write", "upload", "camera"] = "write"
    shows_steps: bool = False


@action
def remove_picture(visit: Visit, picture: str) -> None:
    if (held := visit.site.pictures.get(visit.person)) and held.id == picture:
        visit.site.pictures.drop(visit.person)


def layout() -> None:
    parts.slots("heading")
    parts.drawing_pad(WIDE)
    parts.slots("source", "picture")
    parts.keyed_slot("answer")
    parts.slots("digits")


def view(visit: Visit, state: State) -> View:
    source = state.tab
    picture = picture_from(visit, source)
    strokes = visit.strokes if source == "write" else []
    found = picture.found if picture else written(json.dumps(strokes))
    network, aside = visit.desk.network(visit.desk.chosen_model()), NOTHING
    if not network.reads_digits:
        network = visit.desk.network(STARTER)
        aside = note("Your chosen model does not read digits, so the starter model answers here.")
    reading = read(found, network)
    if picture and state.shows_steps:
        chosen = visit.desk.network(visit.desk.chosen_model())
        steps = preparing(picture.symbol, chosen, found[0].image if found and not aside else None)
    else:
        asking = button(
            "Why might my own program misread it?", change(State, shows_steps=True), ".plain.link"
        )
        steps = row(asking) if picture else NOTHING
    boxes = images.boxes([*reading.digits, *reading.signs])
    if found:
        details = cards(reading, network.calibrated)
    else:
        details = notice(nothing_found(source)) if picture or strokes else NOTHING
    return View(
        {
            **header(visit, has_picker=True),
            "heading": row(tag("h1", "Read a number"), tabs("tab", SOURCES, source)),
            "pad": join(pad_tools("Write a number here, such as 3.14"), tag("div.boxes", boxes)),
            "source": source_controls(visit, source, picture),
            "picture": join(
                picture
                and tag("div.boxed", tag("img", src=picture.preview, alt="Your picture"), boxes)
            ),
            "answer": number(reading),
            "digits": join(
                reading.has_unread_writing and notice(UNREAD, problem=True), aside, details, steps
            ),
        }
    )


def picture_from(visit: Visit, source: str) -> Picture | None:
    picture = visit.site.pictures.get(visit.person)
    is_shown = source == "upload" or (source == "camera" and picture and picture.is_from_camera)
    return picture if is_shown else None


@lru_cache(maxsize=64)
def written(strokes: str) -> list[Found]:
    return every_digit(WIDE.ink(json.loads(strokes))) if strokes != "[]" else []


def source_controls(visit: Visit, source: str, picture: Picture | None) -> Markup:
    if source == "write":
        return tag("span.needs-pad")
    if source == "upload":
        limit = min(MAX_MEGABYTES, visit.desk.limits.upload_megabytes)
        return row(
            upload("Choose a picture", "picture", limit),
            picture and button("Remove it", call(remove_picture, picture=picture.id)),
            note("A photo, scan or drawing of handwritten digits. It is never saved."),
        )
    if picture:
        return button("Take another", call(remove_picture, picture=picture.id))
    return tag(
        "div.camera",
        tag(
            "video", autoplay=True, muted=True, playsinline=True, aria_label="What the camera sees"
        ),
        button("Take a photo", None, ".primary", data_shutter=True),
        notice(
            "There is no camera here. Browsers allow one only on secure addresses, and with your "
            "permission. Choose Upload a picture: on a phone, that can take a photo too."
        ),
    )


def nothing_found(source: str) -> str:
    advice = " Try dark ink, from close up and straight above, or crop the picture."
    return "No digit found." + ("" if source == "write" else advice)


def number(reading: Reading) -> Markup:
    doubted = {(reading.digits[sign.before], sign.label) for sign in reading.signs if not sign.sure}

    def written_as(digit: Digit) -> Markup:
        signs = (shown(sign, (digit, sign) not in doubted) for sign in digit.prefix)
        return join(signs, shown(digit.label, digit.sure))

    def shown(symbol: str, is_sure: bool) -> object:
        return symbol if is_sure else tag("span.unsure", symbol)

    widest = max((sum(1 + len(digit.prefix) for digit in each) for each in reading.rows), default=1)
    return tag(
        "div.number",
        (tag("div", map(written_as, digits)) for digits in reading.rows),
        style=f"--across:{widest};--down:{max(len(reading.rows), 1)}",
    )


def cards(reading: Reading, can_doubt: bool) -> Markup:
    def caption(digit: Digit) -> Markup:
        return join(
            tag("b", digit.label), f" {max(digit.probabilities):.0%}" if digit.sure else " not sure"
        )

    count = len(reading.digits)
    return join(
        note(
            "A second network finds the digits, and helps the starter model to name these cut-outs."
            if can_doubt
            else "A second network finds the digits, and your model names these cut-outs. "
            "It cannot say “not sure”, so it may look certain of a smudge."
        ),
        images.gallery(
            images.pixels(each.image, caption(each), ".medium")
            for each in reading.digits[:MOST_CARDS]
        ),
        count > MOST_CARDS and note(f"These are the first {MOST_CARDS} of {count} digits."),
    )


PAGE = Page(
    path="numbers",
    title="Numbers",
    state=State,
    layout=layout,
    view=view,
    canvas=WIDE,
    lasting=("tab",),
)
