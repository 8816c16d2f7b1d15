"""Compare: runs side by side, the list of all runs, and sweeps."""

import streamlit as st

from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import MAX_NAME_LENGTH
from mnist_core.reading.reader import read
from mnist_core.runs import comparison
from mnist_core.runs.store import Run
from mnist_core.settings.settings import RULES
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.ui import widgets
from mnist_core.ui.sidebar import load_settings, settings_sidebar
from mnist_core.ui.views import charts, images
from mnist_core.ui.views.text import counted, notice, percent, table
from mnist_core.ui.visit import Visit, then_refresh

WHY_NOT_TEST = (
    "Not by test accuracy: picking the best of many runs by their test marks would make the "
    "winner's mark too good to be true."
)


def page(visit: Visit) -> None:
    settings_sidebar(visit)
    with st.container(horizontal=True, vertical_alignment="center", key="heading"):
        st.title("Compare runs")
        section = widgets.sections("Side by side", "All runs", "Sweep a setting", key="comparing")
    damaged_runs(visit)
    runs = visit.desk.store.runs()
    names = comparison.run_names(runs)
    if section == "Sweep a setting":
        sweeping(visit)
        return
    widgets.follow_queue(visit)
    if not runs:
        st.html(
            notice(
                "There are no runs yet. Press Train, change one setting, and train again. Or "
                "sweep a setting, which does that for you."
            )
        )
    elif section == "All runs":
        manage(visit, names)
        ranking(runs, names, with_settings=False)
    else:
        side_by_side(visit, runs, names)


def damaged_runs(visit: Visit) -> None:
    if damaged := visit.desk.store.damaged:
        st.html(
            notice(
                f"{counted(len(damaged), 'stored run')} could not be opened, because of damage. "
                "The others are fine.",
                problem=True,
            )
        )
        if st.button("Delete what is damaged"):
            with then_refresh(visit):
                for run_id in damaged:
                    visit.desk.delete(run_id)


def side_by_side(visit: Visit, runs: list[Run], names: dict[str, str]) -> None:
    # A new run starts a new selection, so that it always shows up.
    recent = list(dict.fromkeys([*filter(names.get, [visit.own_model]), *reversed(names)]))[:3]
    ids = st.multiselect(
        "Runs to compare", list(reversed(names)), sorted(recent), format_func=names.__getitem__,
        max_selections=len(charts.PENS), persist_state="session",
        key=f"compared_{len(runs)}_{runs[-1].id}",
    )  # fmt: skip
    if not (chosen := [visit.desk.run(run_id) for run_id in ids]):
        return
    unvalidated = not any(run.record.settings.validation_size for run in chosen)
    training = st.toggle("Show training curves instead", value=unvalidated)
    widgets.markup(
        charts.overlaid_curves({names[r.id]: r.record for r in chosen}, training, 170), "overlay"
    )
    ranking(chosen, names, with_settings=True)
    st.header("What the curves show")
    ended = [run for run in chosen if not run.record.active]
    st.html(
        table(("Run", "Reading"), [(names[run.id], diagnose(run.record).sentence) for run in ended])
    )
    st.header("Your drawing, read by each")
    if visit.drawing:
        st.html(
            images.cards(
                drawing_card(visit, run, names[run.id]) for run in chosen if run.record.snapshots
            )
        )
    else:
        widgets.say(
            "Draw a digit on the first page, and every chosen run reads it here.", "note quiet"
        )


def drawing_card(visit: Visit, run: Run, name: str) -> str:
    try:
        return images.digit_card(read(visit.drawing, visit.desk.network(run.id)).digits[0], name)
    except DigitLabError as problem:
        return notice(f"{name}: {problem}", problem=True)


def ranking(runs: list[Run], names: dict[str, str], with_settings: bool) -> None:
    accuracies, images_shared = comparison.shared_accuracy(runs)
    runs = sorted(runs, key=lambda run: -accuracies.get(run.id, -1))
    settings = comparison.differing_settings(runs) if with_settings else {}
    rows = []
    for index, run in enumerate(runs):
        record, gap, accuracy = run.record, comparison.gap(run), accuracies.get(run.id)
        rank = (
            "–" if accuracy is None else 1 + sum(other > accuracy for other in accuracies.values())
        )
        rows.append((
            rank,
            names[run.id] + ("" if record.status == "finished" else f" [{record.status}]"),
            *(values[index] for values in settings.values()),
            "not ranked" if accuracy is None else percent(accuracy),
            "–" if gap is None else f"{100 * gap:+.1f} points",
            f"{record.settings.parameters:,}",
            f"{record.seconds:.1f} s",
        ))  # fmt: skip
    st.html(
        table(
            (
                "Rank",
                "Run",
                *settings,
                "Validation accuracy",
                "Train–validation gap",
                "Parameters",
                "Time",
            ),
            rows,
        )
    )
    basis = (
        f"Ranked on the {images_shared:,} images that all of the ranked runs held out."
        if accuracies
        else ""
    )
    unranked = (
        "A run with no validation result is not ranked." if len(accuracies) < len(runs) else ""
    )
    widgets.say(f"{basis} {WHY_NOT_TEST if accuracies else ''} {unranked}", "note quiet")


def manage(visit: Visit, names: dict[str, str]) -> None:
    desk, ids = visit.desk, list(reversed(names))
    with st.container(border=True):
        left, right = st.columns(2)
        st.session_state.managed = visit.own_model if visit.own_model in names else ids[0]
        run = desk.run(left.selectbox(
            "Run", ids, format_func=names.__getitem__, key="managed",
            on_change=lambda: visit.choose(st.session_state.managed),
        ))  # fmt: skip
        key = f"name_{run.id}_{run.name}"  # Or a stale box would undo another tab's rename.
        name = right.text_input(
            "Rename it", run.name, MAX_NAME_LENGTH, key, placeholder="Type a name, and press Enter"
        )
        if name.split() != run.name.split():
            with then_refresh(visit):
                del st.session_state[key]
                desk.rename(run.id, name)
        if not run.record.active:
            widgets.say(diagnose(run.record).sentence)
        with st.container(horizontal=True):
            if st.button("Draw against it"):
                visit.choose(run.id)
                st.switch_page(visit.pages["draw"])
            if st.button("Load into the sidebar"):
                with then_refresh(visit, "Its settings are now in the sidebar."):
                    load_settings(visit, run.record.settings)
            with st.popover("Delete", key=f"delete_{run.id}"):
                if st.button("Delete this run for good", type="primary"):
                    with then_refresh(visit, f"Deleted {names[run.id]}."):
                        desk.delete(run.id)
        if run.record.snapshots and not run.record.active:
            widgets.downloads(visit, run)


def sweeping(visit: Visit) -> None:
    def values(name: str) -> str:
        rule = RULES[name]
        return f"{rule.label}: {' · '.join(rule.show(value) for value in comparison.SWEEPS[name])}"

    widgets.say(
        "Train once for each value of one setting. All the other settings come from the sidebar."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Setting",
            comparison.SWEEPS,
            format_func=values,
            key="swept",
            persist_state="session",
            width=420,
        )
        thrice = st.toggle(
            "Repeat with 3 seeds",
            key="thrice",
            persist_state="session",
            help="Luck alone changes a result a little. Three seeds show by how much.",
        )
        if st.button("Start the sweep", type="primary", disabled=bool(visit.phase)):
            with then_refresh(visit):
                visit.desk.train_group(
                    f"sweep {name}", comparison.sweep(visit.settings, name, 3 if thrice else 1)
                )
    widgets.follow_queue(visit, f"sweep {name}")
    runs = visit.desk.latest_group(f"sweep {name}")
    if results := comparison.spreads(runs, name):
        widgets.markup(
            charts.spread_chart({each.label: each.accuracies for each in results}), "spread"
        )
    if runs and not any(run.record.active for run in runs):
        widgets.say(comparison.sweep_verdict(results), "lead")
    widgets.slot("group")
