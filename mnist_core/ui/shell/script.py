"""The Streamlit script: the menu, a page's layout, and the component that connects the tab."""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import streamlit as st

from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import Desk
from mnist_core.settings.links import from_query, settings_in
from mnist_core.ui.assets import asset
from mnist_core.ui.html import notice
from mnist_core.ui.live.actions import Reply
from mnist_core.ui.live.page import Page
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.all_pages import pages_for
from mnist_core.ui.parts.layout import slots
from mnist_core.ui.shell.sidebar import say, settings_sidebar
from mnist_core.ui.site import PERSON_HEADER, Site

STYLE_SHEETS = ("shell/*.css", "parts/*.css", "pages/*/style.css")
SCRIPTS = ("shell/*.js", "pages/*/*.js", "live/*.js")


def show_app(site: Site) -> None:
    st.set_page_config("Digit Lab", asset("shell/icon.svg"), "wide", initial_sidebar_state=272)
    visit = Visit(site, st.context.headers[PERSON_HEADER])
    pages = pages_for(visit)
    entries = {
        path: st.Page(partial(show_page, visit, page), title=page.title, url_path=path)
        for path, page in pages.items()
    }
    chosen = st.navigation(list(entries.values()), position="top")
    st.logo(asset("shell/logo.svg"), size="large")
    st.html(f"<style>{asset(*STYLE_SHEETS)}</style>")
    page = pages[chosen.url_path or next(iter(pages))]
    st.session_state.is_new_page = st.session_state.get("page") != page.path
    take_link(visit.desk)
    version = visit.desk.choices_version() if page.has_sidebar else ""
    chosen.run()
    st.session_state.page = page.path
    if (going_to := connect(visit, page, version)) in entries:
        st.switch_page(entries[going_to])


def show_page(visit: Visit, page: Page[Any]) -> None:
    if page.has_sidebar:
        here = (st.context.url or "").removesuffix(page.path).rstrip("/")
        home_url = f"{here}/" if visit.site.is_private else visit.site.visitors_urls()[0]
        settings_sidebar(visit.desk, home_url)
    with st.container(key="header"):
        slots("header", "notice")
    with st.container(key="page"), st.container(key=f"page_{page.path}"):
        page.layout()


def take_link(desk: Desk) -> None:
    """A link's settings go to the desk, once. The browser then takes them out of the address."""
    link, taken = settings_in(st.query_params.to_dict()), st.session_state.get("link")
    st.session_state.link = link
    if link and link != taken:
        settings, problems = from_query(link, desk.datasets.load)
        desk.choices.load_settings(settings)
        loaded = ["The link's settings are loaded."] if len(problems) < len(link) else []
        say(Reply(" ".join(loaded + problems), is_problem=bool(problems)))


@cache
def live_component() -> Callable[..., Any]:
    html = '<div data-slot="message"></div>'
    return st.components.v2.component("live", html=html, js=asset(*SCRIPTS), isolate_styles=False)


def connect(visit: Visit, page: Page[Any], sidebar_version: str) -> str:
    """Tell live.js which page this is. Returns the page that it asks to go to, if any."""
    count, reply = st.session_state.get("said", (0, Reply()))
    data = {
        "person": visit.person,
        "page": page.path,
        "canvas": page.canvas and page.canvas.name,
        "followsPen": page.follows_pen,
        "lasting": page.lasting,
        "inAddress": page.in_address,
        "hasLink": bool(st.session_state.link),
        "sidebar": sidebar_version,
        "said": [count, str(reply.html())],
    }
    asked = live_component()(
        data=data, key="live", on_rerun_change=lambda: None, on_go_change=lambda: None
    )
    return asked.go or ""


def explain_error(error: Exception) -> bool:
    """Streamlit has already logged the details in the terminal."""
    unexpected = "Something went wrong on this page. Your runs are safe. Reload to go on."
    st.html(notice(str(error) if isinstance(error, DigitLabError) else unexpected, problem=True))
    return True
