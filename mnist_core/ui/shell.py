"""The Streamlit script: the menu, a page's layout, and the script that keeps it alive."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import streamlit as st

from mnist_core.errors import DigitLabError
from mnist_core.settings.links import from_query
from mnist_core.ui.pages.all_pages import pages_of
from mnist_core.ui.pages.page import Page
from mnist_core.ui.server.gate import PERSON_HEADER
from mnist_core.ui.sidebar import say, settings_sidebar, sidebar_version
from mnist_core.ui.site import Site
from mnist_core.ui.views.assets import asset
from mnist_core.ui.views.html import message, notice
from mnist_core.ui.visit import Reply, Visit

STYLE_SHEETS = ("figures.css", "frame.css", "controls.css", "stage.css", "pages.css")
SCRIPTS = ("morph.js", "pen.js", "camera.js", "controls.js", "live.js")


def show_app(site: Site) -> None:
    st.set_page_config("Digit Lab", asset("icon.svg"), "wide", initial_sidebar_state=272)
    visit = Visit(site, st.context.headers[PERSON_HEADER])
    pages = pages_of(site)
    entries = {
        path: st.Page(partial(show_page, visit, page), title=page.title, url_path=path)
        for path, page in pages.items()
    }
    chosen = st.navigation(list(entries.values()), position="top")
    st.logo(asset("logo.svg"), size="large")
    st.html(f"<style>{asset(*STYLE_SHEETS)}</style>")
    page = pages[chosen.url_path or next(iter(pages))]
    st.session_state.is_new_page = st.session_state.get("page") != page.path
    take_link(visit, page)
    chosen.run()
    st.session_state.page = page.path
    if going_to := keep_alive(visit, page):
        st.switch_page(entries[going_to])


def show_page(visit: Visit, page: Page) -> None:
    if page.has_sidebar:
        here = (st.context.url or "").removesuffix(page.path).rstrip("/")
        settings_sidebar(
            visit, f"{here}/" if visit.site.is_private else visit.site.visitors_urls()[0]
        )
    with st.container(key=f"page_{page.path}"):
        page.layout()


def take_link(visit: Visit, page: Page) -> None:
    """A link's settings go to the desk and leave the address, so that a reload keeps later ones."""
    query = {name: text for name, text in st.query_params.items() if name != "lesson"}
    if not query:
        return
    settings, problems = from_query(query, visit.desk.datasets.load)
    loaded = []
    if len(problems) < len(query):
        visit.desk.choices.load_settings(settings)
        loaded = ["The link's settings are loaded."]
    say(Reply(" ".join(loaded + problems), is_problem=bool(problems)))
    for name in query:
        del st.query_params[name]


@cache
def live_component() -> Callable[..., Any]:
    html = '<div data-slot="message"></div>'
    return st.components.v2.component("live", html=html, js=asset(*SCRIPTS), isolate_styles=False)


def keep_alive(visit: Visit, page: Page) -> str | None:
    """Start live.js on this page. Returns the page that it asks to go to, if any."""
    count, reply = st.session_state.get("said", (0, Reply()))
    data = {
        "page": page.path,
        "inAddress": page.in_address,
        "canvas": page.canvas and page.canvas.name,
        "sidebar": sidebar_version(visit.desk) if page.has_sidebar else None,
        "said": [count, str(message(reply)) if reply.message else ""],
    }
    asked = live_component()(
        data=data, key="live", on_rerun_change=lambda: None, on_go_change=lambda: None
    )
    going_to: str | None = asked.go
    return going_to


def explain_error(error: Exception) -> bool:
    """Streamlit has already logged the details in the terminal."""
    unexpected = "Something went wrong on this page. Your runs are safe. Reload to go on."
    st.html(notice(str(error) if isinstance(error, DigitLabError) else unexpected, problem=True))
    return True
