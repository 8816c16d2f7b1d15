"""The settings, and the buttons that train with them."""

from collections.abc import Callable
from typing import Any
from urllib.parse import urlencode

import streamlit as st

from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import Desk
from mnist_core.runs.cost import expected_bytes
from mnist_core.runs.plan import Plan
from mnist_core.settings.links import to_query
from mnist_core.settings.presets import PRESET_RULE, PRESETS, nearest_preset, suited_to
from mnist_core.settings.settings import RULES
from mnist_core.text import duration
from mnist_core.ui.html import note, notice, tag
from mnist_core.ui.live.actions import Reply

ALWAYS_SHOWN = ("hidden", "epochs", "dropout", "learning_rate")
GROUPS = {
    "The network": (
        "network",
        "filters",
        "kernel_size",
        "stride",
        "pooling",
        "activation",
        "divide_by_255",
    ),
    "Learning": (
        "optimizer",
        "schedule",
        "batch_size",
        "weight_decay",
        "early_stopping",
        "label_smoothing",
        "seed",
    ),
    "The images": (
        "validation_split",
        "train_images",
        "copies",
        "shift",
        "rotation",
        "scale",
        "stretch",
    ),
    "Spoil the data": ("wrong_labels", "rare", "rare_images"),
}
LARGE_MEGABYTES = 100


def settings_sidebar(desk: Desk, home_url: str) -> None:
    plan, problem = None, ""
    try:
        plan = desk.plan(desk.choices.now.settings)
    except DigitLabError as refusal:
        problem = str(refusal)
    with st.sidebar:
        preset_box(desk, plan)
        data_box(desk)
        for name in ALWAYS_SHOWN:
            setting_widget(desk, name, plan)
        train_buttons(desk)
        st.html(note(cost(desk, plan)) if plan else notice(problem, problem=True))
        more = st.expander("More settings", key="more", on_change="rerun")
        if more.open:  # Folded, its widgets would slow every change.
            with more:
                more_settings(desk, plan, home_url)


def more_settings(desk: Desk, plan: Plan | None, home_url: str) -> None:
    chosen = desk.choices.now
    for title, names in GROUPS.items():
        st.html(tag("h2", title))
        for name in names:
            if chosen.settings.uses(name) or name in chosen.refused:
                setting_widget(desk, name, plan)
    if plan:
        query = urlencode(to_query(chosen.settings, desk.datasets.load(plan.data.name)), safe=",")
        st.html(tag("h2", "Link to these settings") + tag("p.settings-link", f"{home_url}?{query}"))


def showing(key: str, value: object) -> str:
    """The desk is the truth. To set a widget that is already right would cut typing off.

    Each widget also has this value as its default, for a rerun that comes before it is drawn.
    """
    if (
        st.session_state.is_new_page
        or key not in st.session_state
        or st.session_state[key] != value
    ):
        st.session_state[key] = value
    return key


def preset_box(desk: Desk, plan: Plan | None) -> None:
    """Once a setting is changed, no preset is selected, so choosing the same one resets it."""
    chosen = desk.choices.now
    nearest = nearest_preset(chosen.settings)
    is_unchanged = (
        plan
        and not chosen.refused
        and (chosen.settings == suited_to(desk.datasets.load(plan.data.name), nearest))
    )
    st.selectbox(
        PRESET_RULE.label,
        list(PRESETS),
        index=list(PRESETS).index(nearest) if is_unchanged else None,
        format_func=PRESET_RULE.show,
        key=showing("preset", nearest if is_unchanged else None),
        placeholder=f"{nearest}, changed",
        help=PRESET_RULE.help,
        filter_mode=None,
        on_change=lambda: desk.choose_preset(st.session_state.preset or nearest),
    )


def data_box(desk: Desk) -> None:
    def choose() -> None:
        attempt(lambda: desk.choices.choose_data(desk.datasets.load(st.session_state.setting_data)))

    name, rule = desk.choices.now.settings.data, RULES["data"]
    names = list(dict.fromkeys([*desk.datasets.names(), name]))
    st.selectbox(
        rule.label,
        names,
        names.index(name),
        key=showing("setting_data", name),
        help=rule.help,
        filter_mode=None,
        on_change=choose,
    )


def setting_widget(desk: Desk, name: str, plan: Plan | None) -> None:
    chosen, rule, key = desk.choices.now, RULES[name], f"setting_{name}"
    value, refusal = getattr(chosen.settings, name), chosen.refused.get(name)
    common: dict[str, Any] = {
        "help": rule.help,
        "on_change": lambda: desk.choices.offer(name, st.session_state[key]),
    }
    if name == "rare" or rule.choices:
        options = list(
            rule.choices or dict.fromkeys(["", *(plan.data.classes if plan else ()), value])
        )
        st.selectbox(
            rule.label,
            options,
            options.index(value),
            format_func=lambda each: rule.show(each) or "none",
            key=showing(key, value),
            filter_mode=None,
            **common,
        )
    elif isinstance(value, bool):
        st.toggle(rule.label, value, key=showing(key, value), **common)
    elif rule.step:
        low, high, step = (type(value)(limit) for limit in (rule.low, rule.high, rule.step))
        unused = not chosen.settings.uses(name)
        st.slider(
            rule.label, low, high, value, step, key=showing(key, value), disabled=unused, **common
        )
    else:
        text = refusal.text if refusal else rule.show(value)
        st.text_input(rule.label, text, key=showing(key, text), **common)
    if refusal:
        st.html(notice(refusal.message, problem=True))


def train_buttons(desk: Desk) -> None:
    """Neither changes its key or goes dead when pressed, so the focus stays on it."""
    shown = desk.store.get(desk.chosen_model())

    def train_more() -> None:
        # The second half of a double click finds the new run shown, and still going.
        if shown and not desk.run(shown.id).record.active:
            desk.choices.choose_model(desk.train_more(shown.id, desk.choices.checked_settings()).id)

    with st.container(horizontal=True, key="sidebar_controls"):
        pressable("Train", "train", desk.train_as_chosen, type="primary")
        pressable("Train more", "train_more", train_more, disabled=not shown)


def pressable(label: str, key: str, action: Callable[[], None], **look: Any) -> None:
    is_pressed = st.button(label, key, on_click=attempt, args=(action,), width="stretch", **look)
    if is_pressed and st.session_state.is_new_page:  # Just after a restart, it has no callback.
        attempt(action)


def cost(desk: Desk, plan: Plan) -> str:
    seconds = duration(desk.trainings.expected_seconds(plan))
    parts = [f"{plan.parameters:,} parameters", f"about {seconds}"]
    if (megabytes := expected_bytes(plan) / 1e6) >= LARGE_MEGABYTES:
        parts.append(f"{megabytes:,.0f} MB of disk")
    if plan.settings.copies > 1:
        parts.append(f"{plan.settings.copies:,} copies of each image")
    return " · ".join(parts)


def attempt(change: Callable[[], object]) -> None:
    try:
        change()
        say(Reply())
    except DigitLabError as problem:
        say(Reply(str(problem), is_problem=True))


def say(reply: Reply) -> None:
    """Hand a message to the page. The count lets the same one be said twice."""
    count, _ = st.session_state.get("said", (0, None))
    st.session_state.said = count + 1, reply
