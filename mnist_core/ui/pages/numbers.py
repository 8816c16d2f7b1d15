"""Numbers: written on a wide canvas, or found in a picture."""

import json
from functools import lru_cache

from markupsafe import Markup

from mnist_core.data.dataset import DIGIT_NAMES
from mnist_core.images.pictures import MAX_MEGABYTES
from mnist_core.lab.models import STARTER
from mnist_core.reading.canvas import WIDE
from mnist_core.reading.reader import Digit, Found, Reading, every_digit, read
from mnist_core.ui import widgets
from mnist_core.ui.actions.drawings import remove_picture
from mnist_core.ui.pages.page import Page
from mnist_core.ui.site import Picture
from mnist_core.ui.views import images
from mnist_core.ui.views.html import (
    NOTHING,
    button,
    does,
    join,
    note,
    notice,
    row,
    tabs,
    tag,
    upload,
)
from mnist_core.ui.views.stage import model_picker, pad_tools
from mnist_core.ui.visit import View, Visit, call

SOURCES = {"write": "Write it", "upload": "Upload a picture", "camera": "Use the camera"}
MOST_CARDS = 60


def layout() -> None:
    widgets.slots("model", "heading")
    widgets.drawing_pad(WIDE)
    widgets.slots("source", "picture")
    widgets.keyed_slot("answer")
    widgets.slots("digits")


def view(visit: Visit) -> View:
    if visit.pen_is_down:
        return View({})
    source = visit.one_of("tab", SOURCES)
    picture = picture_from(visit, source)
    strokes = visit.strokes if source == "write" else []
    found = picture.found if picture else written(json.dumps(strokes))
    network, aside = visit.desk.network(visit.desk.chosen_model()), NOTHING
    if network.classes != DIGIT_NAMES or not network.framed:
        network = visit.desk.network(STARTER)
        aside = note("Your chosen model does not read digits, so the starter model answers here.")
    reading = read(found, network)
    boxes = images.boxes(reading.digits)
    if found:
        details = cards(reading, network.calibrated)
    else:
        details = notice(nothing_found(source)) if picture or strokes else NOTHING
    return View(
        {
            "model": model_picker(visit),
            "heading": row(tag("h1", "Read a number"), tabs("tab", SOURCES, source)),
            "pad": join(pad_tools("Write a number here, such as 3.14"), tag("div.boxes", boxes)),
            "source": source_controls(visit, source, picture),
            "picture": join(
                picture
                and tag("div.boxed", tag("img", src=picture.preview, alt="Your picture"), boxes)
            ),
            "answer": number(reading),
            "digits": join(aside, details),
        }
    )


def picture_from(visit: Visit, source: str) -> Picture | None:
    with visit.site.held_lock:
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
            picture and button("Remove it", **does(call(remove_picture, picture=picture.id))),
            note("A photo, scan or drawing of handwritten digits. It is never saved."),
        )
    if picture:
        return button("Take another", **does(call(remove_picture, picture=picture.id)))
    return tag(
        "div.camera",
        tag(
            "video", autoplay=True, muted=True, playsinline=True, aria_label="What the camera sees"
        ),
        button("Take a photo", ".primary", data_shutter=True),
        notice(
            "There is no camera here. Browsers allow one only on secure addresses, and with your "
            "permission. Choose Upload a picture: on a phone, that can take a photo too."
        ),
    )


def nothing_found(source: str) -> str:
    advice = " Try dark ink, from close up and straight above, or crop the picture."
    return "No digit found." + ("" if source == "write" else advice)


def number(reading: Reading) -> Markup:
    def written_as(digit: Digit) -> Markup:
        return join(digit.prefix, digit.label if digit.sure else tag("span.unsure", digit.label))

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


PAGE = Page(path="numbers", title="Numbers", layout=layout, view=view, canvas=WIDE)
