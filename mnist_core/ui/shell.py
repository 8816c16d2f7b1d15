"""The frame around every page."""

from collections.abc import Callable

import streamlit as st

from mnist_core.errors import DigitLabError
from mnist_core.settings.links import from_query
from mnist_core.ui import widgets
from mnist_core.ui.pages import classroom, compare, handwriting, home, inside, lessons, numbers
from mnist_core.ui.sidebar import load_settings
from mnist_core.ui.views.live import phase
from mnist_core.ui.views.text import notice
from mnist_core.ui.visit import SERVED, Visit, current_visit

PAGES: dict[str, tuple[str, Callable[[Visit], None]]] = {
    "draw": ("Draw", home.page),
    "numbers": ("Numbers", numbers.page),
    "handwriting": ("My handwriting", handwriting.page),
    "compare": ("Compare", compare.page),
    "inside": ("Look inside", inside.page),
    "lessons": ("Lessons", lessons.page),
    "class": ("Class", classroom.page),
}


def show_app() -> None:
    st.set_page_config("Digit Lab", widgets.asset("icon.svg"), "wide", initial_sidebar_state=280)
    is_new = "visit" not in st.session_state
    visit = current_visit()
    if is_new:
        welcome(visit)
    visit.forget_what_is_gone()
    visit.phase = phase(visit.desk)
    visit.pages = {
        path: st.Page(lambda show=show: show(visit), title=title, url_path=path)  # type: ignore[misc]
        for path, (title, show) in PAGES.items()
        if path != "class" or SERVED[-1].classroom
    }
    chosen = st.navigation(list(visit.pages.values()), position="top")
    st.logo(widgets.asset("logo.svg"), size="large")
    st.html(f"<style>{widgets.asset('style.css')}</style>")
    with st.container(key="notices"):  # Always there, so that a notice does not remount the page.
        widgets.component("menu")(key="menu")
        for text, is_problem in visit.notices:
            st.html(notice(text, is_problem))
    chosen.run()
    visit.notices.clear()


def welcome(visit: Visit) -> None:
    """Start from the link's settings or, after a reload, from those of the latest run."""
    visit.forget_what_is_gone()
    settings, problems = from_query(st.query_params)
    run = visit.desk.store.get(visit.model)
    load_settings(
        visit, run.record.stages[-1].settings if run and not st.query_params else settings
    )
    visit.notices += [(problem, True) for problem in problems]


def explain_error(error: Exception) -> bool:
    """Streamlit has already logged the details in the terminal."""
    unexpected = "Something went wrong on this page. Your runs are safe. Reload to go on."
    st.html(notice(str(error) if isinstance(error, DigitLabError) else unexpected, problem=True))
    return True
