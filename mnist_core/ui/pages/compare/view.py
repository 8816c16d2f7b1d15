"""Compare: all runs in one table, their curves, and sweeps."""

from markupsafe import Markup

from mnist_core.runs.sweeps import USUAL_VALUES, spreads, verdict
from mnist_core.settings.settings import RULES
from mnist_core.text import counted
from mnist_core.ui.html import NOTHING, join, note, row, tag
from mnist_core.ui.live.actions import FIELD, call, change
from mnist_core.ui.live.page import Page, View
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.compare import actions, run_table
from mnist_core.ui.pages.compare.state import State
from mnist_core.ui.parts import charts, progress
from mnist_core.ui.parts import layout as parts
from mnist_core.ui.parts.controls import (
    confirmation,
    download,
    form,
    labelled,
    select,
    tabs,
    text_box,
)
from mnist_core.ui.parts.header import header

TABS = {"runs": "Your runs", "sweep": "Sweep a setting"}
SEEDS = {1: "1 seed", 3: "3 seeds"}


def layout() -> None:
    parts.slots("heading", "body")


def view(visit: Visit, state: State) -> View:
    going = progress.progress(visit.desk, visit.desk.active_runs())
    heading = row(tag("h1", "Compare"), tabs("tab", TABS, state.tab), going)
    if state.tab == "sweep":
        body = join(sweep_form(state), sweep_result(visit, state))
    else:
        body = run_table.all_runs(visit, state)
    return View(header(visit) | {"heading": heading, "body": body})


def sweep_form(state: State) -> Markup:
    settings = {name: RULES[name].label for name in USUAL_VALUES}
    name = state.setting if state.setting in settings else State.setting
    values = state.values.get(name, actions.usual_values(name))
    choosing, typing = change(State, setting=FIELD), change(State, values={name: FIELD})
    fields = (
        labelled("Setting", select("Setting", choosing, settings, name, name="setting")),
        text_box("Values, with ; between them", "values", values, typing, name),
        labelled(
            "Repeat with",
            select("Repeat with", change(State, seeds=FIELD), SEEDS, state.seeds, name="seeds"),
        ),
    )
    starting = call(actions.start_sweep, setting=FIELD, values=FIELD, shown=name, seeds=FIELD)
    return join(
        note("Train once for each value of one setting. The other settings come from the sidebar."),
        form(starting, fields, submit="Start the sweep"),
    )


def sweep_result(visit: Visit, state: State) -> Markup:
    sweeps = {each.id: each for each in reversed(visit.desk.experiments.all("sweep"))}
    if not sweeps:
        return NOTHING
    sweep = sweeps.get(state.sweep) or next(iter(sweeps.values()))
    results = spreads(visit.desk.results.summaries(sweep))
    is_going = any(run.record.active for run in visit.desk.results.runs(sweep))
    titles = {
        key: f"{each.title}, {counted(len(each.trials), 'run')}" for key, each in sweeps.items()
    }
    deleting = call(actions.delete_sweep, sweep=sweep.id)
    return tag(
        "div.panel",
        row(
            select("Sweep", change(State, sweep=FIELD), titles, sweep.id),
            download("Download the chart", f"sweep/{sweep.id}"),
            confirmation("Delete the sweep", "Its runs go with it.", deleting, state.asked),
        ),
        charts.spread_chart(results),
        not is_going and tag("p.lead", verdict(results)),
    )


PAGE = Page(
    path="compare",
    title="Compare",
    state=State,
    layout=layout,
    view=view,
    has_sidebar=True,
    lasting=("tab", "measure", "ticks", "setting", "values", "seeds", "sweep"),
)
