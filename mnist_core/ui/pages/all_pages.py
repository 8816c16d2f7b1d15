"""The pages, in the order of the menu."""

from dataclasses import replace
from typing import Any

from mnist_core.ui.live.page import Page
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.classroom.view import PAGE as CLASS
from mnist_core.ui.pages.compare.view import PAGE as COMPARE
from mnist_core.ui.pages.data.view import PAGE as DATA
from mnist_core.ui.pages.draw.view import PAGE as DRAW
from mnist_core.ui.pages.inside.view import PAGE as INSIDE
from mnist_core.ui.pages.lessons.view import PAGE as LESSONS
from mnist_core.ui.pages.numbers.view import PAGE as NUMBERS

FOR_EVERYONE: tuple[Page[Any], ...] = (DRAW, NUMBERS, DATA, COMPARE, INSIDE, LESSONS)
PATHS = tuple(page.path for page in (*FOR_EVERYONE[1:], CLASS))
"""The first page is at the root."""


def pages_for(visit: Visit) -> dict[str, Page[Any]]:
    pages = list(FOR_EVERYONE)
    if visit.site.is_class:
        pages.append(CLASS)
    elif not (visit.site.is_private and visit.is_owner):
        pages.append(replace(CLASS, title="Visitors" if visit.is_owner else "Your desk"))
    return {page.path: page for page in pages}
