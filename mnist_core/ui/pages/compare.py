"""Compare: all runs in one table, their curves, and sweeps."""

from markupsafe import Markup

from mnist_core.runs.sweeps import USUAL_VALUES, spreads, verdict
from mnist_core.settings.settings import RULES
from mnist_core.ui import widgets
from mnist_core.ui.actions import runs
from mnist_core.ui.pages.page import Page
from mnist_core.ui.views import charts, progress, run_table
from mnist_core.ui.views.html import (
    NOTHING,
    download,
    form,
    join,
    labelled,
    note,
    row,
    select,
    tabs,
    tag,
    text_box,
)
from mnist_core.ui.visit import View, Visit, call
from mnist_core.words import counted

TABS = {"runs": "Your runs", "sweep": "Sweep a setting"}
SEEDS = {"1": "1 seed", "3": "3 seeds"}


def layout() -> None:
    widgets.slots("heading", "body")


def view(visit: Visit) -> View:
    desk, tab = visit.desk, visit.one_of("tab", TABS)
    heading = row(
        tag("h1", "Compare"), tabs("tab", TABS, tab), progress.progress(desk, desk.active_runs())
    )
    body = sweeping(visit) if tab == "sweep" else run_table.all_runs(visit)
    return View({"heading": heading, "body": body})


def sweeping(visit: Visit) -> Markup:
    settings = {name: RULES[name].label for name in USUAL_VALUES}
    name = visit.one_of("setting", settings)
    usual = "; ".join(RULES[name].show(value) for value in USUAL_VALUES[name])
    values = text_box(
        "Values, with ; between them", "values", visit.text(f"_values {name}", usual), id=name
    )
    seeds = labelled(
        "Repeat with", select("Repeat with", SEEDS, visit.one_of("_seeds", SEEDS), name="seeds")
    )
    return join(
        note(
            "Train once for each value of one setting. All the other settings come from the "
            "sidebar."
        ),
        row(
            labelled("Setting", select("Setting", settings, name, name="setting")),
            form(call(runs.start_sweep, setting=name), values, seeds, submit="Start the sweep"),
        ),
        sweep_result(visit),
    )


def sweep_result(visit: Visit) -> Markup:
    sweeps = {
        each.id: each for each in reversed(visit.desk.experiments.all()) if each.kind == "sweep"
    }
    if not sweeps:
        return NOTHING
    sweep = sweeps[visit.one_of("sweep", sweeps)]
    trials = visit.desk.trial_records(sweep)
    results = spreads(trials)
    is_going = any(record and record.active for _, record in trials)
    titles = {
        key: f"{each.title}, {counted(len(each.trials), 'run')}" for key, each in sweeps.items()
    }
    return tag(
        "div.panel",
        row(
            select("Sweep", titles, sweep.id, name="sweep"),
            download("Download the chart", f"sweep/{sweep.id}"),
        ),
        charts.spread_chart(results),
        not is_going and tag("p.lead", verdict(results)),
    )


PAGE = Page(path="compare", title="Compare", layout=layout, view=view, has_sidebar=True)
