"""The pages, in the order of the menu."""

from dataclasses import replace

from mnist_core.ui.pages import classroom, compare, data, draw, inside, lessons, numbers
from mnist_core.ui.pages.page import Page
from mnist_core.ui.site import Site

FOR_EVERYONE = (draw.PAGE, numbers.PAGE, data.PAGE, compare.PAGE, inside.PAGE, lessons.PAGE)
PATHS = tuple(page.path for page in (*FOR_EVERYONE[1:], classroom.PAGE))
"""The first page is at the root."""


def pages_of(site: Site) -> dict[str, Page]:
    pages = list(FOR_EVERYONE)
    if not site.is_private:
        pages.append(
            classroom.PAGE if site.is_class else replace(classroom.PAGE, title="Your desk")
        )
    return {page.path: page for page in pages}
