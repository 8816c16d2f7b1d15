"""The pages, in the order of the menu."""

from dataclasses import replace

from mnist_core.ui.pages import classroom, compare, data, draw, inside, lessons, numbers
from mnist_core.ui.pages.page import Page
from mnist_core.ui.site import Site


def pages_of(site: Site) -> dict[str, Page]:
    pages = [draw.PAGE, numbers.PAGE, data.PAGE, compare.PAGE, inside.PAGE, lessons.PAGE]
    if not site.is_private:
        pages.append(
            classroom.PAGE if site.is_class else replace(classroom.PAGE, title="Your desk")
        )
    return {page.path: page for page in pages}
