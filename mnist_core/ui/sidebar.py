"""The settings, and the buttons that train with them."""

from collections.abc import Callable
from hashlib import sha256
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
from mnist_core.ui.actions import runs
from mnist_core.ui.views.html import note, notice, tag
from mnist_core.ui.visit import Reply, Visit
from mnist_core.words import duration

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


def sidebar_version(desk: Desk) -> str:
    """Changes whenever the sidebar would, also through another tab."""
    chosen, run = desk.choices.now, desk.store.get(desk.chosen_model())
    shown = (
        chosen.settings,
        chosen.refused,
        desk.datasets.names(),
        run and (run.id, run.record.can_continue),
    )
    return sha256(repr(shown).encode()).hexdigest()[:12]


def settings_sidebar(visit: Visit, home_url: str) -> None:
    desk = visit.desk
    plan, problem = None, ""
    try:
        plan = desk.plan(desk.choices.now.settings)
    except DigitLabError as refusal:
        problem = str(refusal)
    with st.sidebar:
        preset_box(visit, plan)
        data_box(desk)
        for name in ALWAYS_SHOWN:
            setting_widget(desk, name, plan)
        train_buttons(visit)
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
    """The desk is the truth. To set a widget that is already right would cut typing off."""
    if (
        st.session_state.is_new_page
        or key not in st.session_state
        or st.session_state[key] != value
    ):
        st.session_state[key] = value
    return key


def preset_box(visit: Visit, plan: Plan | None) -> None:
    """Once a setting is changed, no preset is selected, so choosing the same one resets it."""
    chosen = visit.desk.choices.now
    nearest = nearest_preset(chosen.settings)
    is_unchanged = (
        plan
        and not chosen.refused
        and (chosen.settings == suited_to(visit.desk.datasets.load(plan.data.name), nearest))
    )
    st.selectbox(
        PRESET_RULE.label,
        list(PRESETS),
        index=None,
        format_func=PRESET_RULE.show,
        key=showing("preset", nearest if is_unchanged else None),
        placeholder=f"{nearest}, changed",
        help=PRESET_RULE.help,
        filter_mode=None,
        on_change=lambda: runs.choose_preset(visit, st.session_state.preset or nearest),
    )


def data_box(desk: Desk) -> None:
    def choose() -> None:
        attempt(lambda: desk.choices.choose_data(desk.datasets.load(st.session_state.setting_data)))

    name, rule = desk.choices.now.settings.data, RULES["data"]
    names = list(dict.fromkeys([*desk.datasets.names(), name]))
    st.selectbox(
        rule.label,
        names,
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
            format_func=lambda each: rule.show(each) or "none",
            key=showing(key, value),
            filter_mode=None,
            **common,
        )
    elif isinstance(value, bool):
        st.toggle(rule.label, key=showing(key, value), **common)
    elif rule.step:
        low, high, step = (type(value)(limit) for limit in (rule.low, rule.high, rule.step))
        unused = not chosen.settings.uses(name)
        st.slider(
            rule.label, low, high, step=step, key=showing(key, value), disabled=unused, **common
        )
    else:
        st.text_input(
            rule.label, key=showing(key, refusal.text if refusal else rule.show(value)), **common
        )
    if refusal:
        st.html(notice(refusal.message, problem=True))


def train_buttons(visit: Visit) -> None:
    run = visit.desk.store.get(visit.desk.chosen_model())
    with st.container(horizontal=True, key="sidebar_controls"):
        if st.button("Train", key="train", type="primary", width="stretch"):
            attempt(lambda: runs.train(visit))
            st.rerun()
        # The key names the run, so a press can never reach another one.
        key, can_go_on = f"train_more_{run and run.id}", bool(run and run.record.can_continue)
        if st.button("Train more", key=key, width="stretch", disabled=not can_go_on) and run:
            attempt(lambda: runs.train_more(visit, run.id))
            st.rerun()


def cost(desk: Desk, plan: Plan) -> str:
    megabytes = expected_bytes(plan) / 1e6
    disk = f" · {megabytes:,.0f} MB of disk" * (megabytes >= LARGE_MEGABYTES)
    copies = f" · {plan.settings.copies:,} copies of each image" * (plan.settings.copies > 1)
    seconds = duration(desk.trainings.expected_seconds(plan))
    return f"{plan.parameters:,} parameters · about {seconds}{disk}{copies}"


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
