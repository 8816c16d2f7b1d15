"""The settings, and the buttons that train with them."""

from typing import Any
from urllib.parse import urlencode, urljoin

import streamlit as st

from mnist_core.errors import DigitLabError
from mnist_core.settings.links import to_query
from mnist_core.settings.settings import PRESET_RULE, PRESETS, RULES, Settings, nearest_preset
from mnist_core.ui.views.text import notice
from mnist_core.ui.visit import SERVED, Visit, then_refresh

ALWAYS_SHOWN = ("epochs", "dropout")


def load_settings(visit: Visit, settings: Settings) -> None:
    visit.settings, visit.preset, visit.settings_problem = settings, nearest_preset(settings), None


def settings_sidebar(visit: Visit) -> None:
    with st.sidebar:
        sidebar_body(visit)


@st.fragment
def sidebar_body(visit: Visit) -> None:
    st.session_state.preset = visit.preset
    st.selectbox(
        PRESET_RULE.label, PRESETS, key="preset", help=PRESET_RULE.help, filter_mode=None,
        on_change=lambda: load_settings(visit, PRESETS[st.session_state.preset]),
    )  # fmt: skip
    for name in ALWAYS_SHOWN:
        setting_widget(visit, name)
    settings = visit.settings
    shape = " → ".join(
        map(str, [784 if settings.network == "dense" else "convolutions", *settings.hidden, 10])
    )
    st.caption(f"{shape}  \n**{settings.parameters:,}** parameters")
    train_buttons(visit, "sidebar")
    more = st.expander("More settings", key="more", on_change="rerun")
    if more.open:  # Folded, its widgets would slow every change.
        with more:
            for name in RULES:
                if name not in ALWAYS_SHOWN:
                    setting_widget(visit, name)
    with st.expander("Link to these settings"):
        st.code(link_to(settings), language=None, wrap_lines=True)


def setting_widget(visit: Visit, name: str) -> None:
    """The visit's settings are the truth. A widget shows them, and offers them a change."""
    rule, value, key = RULES[name], getattr(visit.settings, name), f"setting_{name}"

    def offer() -> None:
        try:
            visit.settings, visit.settings_problem = (
                visit.settings.changed(**{name: st.session_state[key]}),
                None,
            )
        except DigitLabError as problem:
            visit.settings_problem = name, f"{problem} It is still {rule.show(value)}."

    typed = not (rule.choices or rule.step or isinstance(value, bool))
    st.session_state[key] = rule.show(value) if typed else value
    common: dict[str, Any] = {"key": key, "help": rule.help, "on_change": offer}
    if rule.choices:
        st.selectbox(
            rule.label, list(rule.choices), format_func=rule.show, filter_mode=None, **common
        )
    elif isinstance(value, bool):
        st.toggle(rule.label, **common)
    elif rule.step:
        low, high, step = (type(value)(limit) for limit in (rule.low, rule.high, rule.step))
        unused = name == "dropout" and not visit.settings.hidden
        st.slider(rule.label, low, high, step=step, disabled=unused, **common)
    else:
        st.text_input(rule.label, max_chars=60, **common)
    if visit.settings_problem and visit.settings_problem[0] == name:
        st.html(notice(visit.settings_problem[1], problem=True))


def train_buttons(visit: Visit, place: str) -> None:
    desk = visit.desk
    run = desk.store.get(visit.own_model)
    can_go_on = bool(run and run.record.can_continue)
    with st.container(horizontal=True, key=f"{place}_controls"):
        if st.button("Train", key=f"{place}_train", type="primary", width="stretch"):
            with then_refresh(visit):
                visit.choose(desk.train(visit.settings).id)
        if desk.active_runs():
            if st.button("Stop", key=f"{place}_stop", width="stretch"):
                with then_refresh(visit):
                    desk.stop_all()
        elif (
            st.button("Train more", key=f"{place}_more", width="stretch", disabled=not can_go_on)
            and run
        ):
            with then_refresh(visit):
                desk.train_more(run.id, visit.settings)
                visit.choose(run.id)


def link_to(settings: Settings) -> str:
    """In a class it uses the address that students can reach, but never a code."""
    classroom = SERVED[-1].classroom
    base = classroom.student_links()[0] if classroom else st.context.url or ""
    return urljoin(base, f"/?{urlencode(to_query(settings), safe=',')}")
