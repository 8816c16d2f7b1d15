"""Every run in one table, under the curves of those that are ticked."""

from collections.abc import Sequence
from itertools import groupby

from markupsafe import Markup

from mnist_core.lab.desk import MAX_NAME_LENGTH
from mnist_core.runs.comparison import Standing, differing_settings, standings
from mnist_core.runs.curves import MEASURES
from mnist_core.runs.experiments import Experiment
from mnist_core.runs.store import Run
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.ui.actions import runs as actions
from mnist_core.ui.views import charts, curves, progress
from mnist_core.ui.views.html import (
    NOTHING,
    button,
    checkbox,
    does,
    download,
    form,
    join,
    note,
    notice,
    row,
    sets,
    table,
    tabs,
    tag,
    text_box,
)
from mnist_core.ui.visit import Visit, call
from mnist_core.words import counted, percent

TICKED_AT_FIRST, MOST_CHARTS, ROWS_AT_FIRST = 3, 6, 40
HEADINGS = ("Run", "Validation", "Training", "Gap", "Rank", "Parameters", "Time")
WHY_NOT_TEST = (
    "Not by test accuracy: picking the best of many runs by their test marks would make the "
    "winner's mark too good to be true."
)


def all_runs(visit: Visit) -> Markup:
    desk = visit.desk
    everything, runs = desk.store.with_deleted()[::-1], desk.store.runs()[::-1]
    if not everything:
        first = "There are no runs yet. Press Train, change one setting, and train again."
        return join(notice(first), damage(visit))
    ticked = [
        run
        for place, run in enumerate(runs)
        if visit.text(f"tick {run.id}", "1" * (place < TICKED_AT_FIRST))
    ][:MOST_CHARTS]
    shown = everything if visit.text("_all") else everything[:ROWS_AT_FIRST]
    places, data_ids = standings(runs), dict.fromkeys(run.record.data.id for run in shown)
    measure = visit.one_of("measure", dict.fromkeys(("accuracy", "loss")))
    return join(
        row(
            tabs("measure", MEASURES, measure),
            charts.legend("training", "validation"),
            download("Download the table", "runs"),
        ),
        curves.small_multiples([(run.title, run.record) for run in reversed(ticked)], measure),
        (
            on_one_data_set(visit, [r for r in shown if r.record.data.id == each], ticked, places)
            for each in data_ids
        ),
        len(shown) < len(everything)
        and row(button(f"Show all {len(everything)} runs", **sets(_all=1))),
        differences(ticked[::-1]),
        damage(visit),
    )


def on_one_data_set(
    visit: Visit, runs: list[Run], ticked: list[Run], places: dict[str, Standing]
) -> Markup:
    trials = {
        t.run_id: (each, t.label) for each in visit.desk.experiments.all() for t in each.trials
    }
    rows = []
    experiments = {run_id: experiment for run_id, (experiment, _) in trials.items()}
    for experiment, group in groupby(runs, lambda run: experiments.get(run.id)):
        members = list(group)
        rows.append(experiment_row(experiment) if experiment else NOTHING)
        for run in reversed(members) if experiment else members:
            label = run.name or trial_name(run, trials[run.id]) if experiment else run.title
            rows.append(
                run_row(visit, run, label, run in ticked, places.get(run.id), bool(experiment))
            )
    basis = next((places[run.id].images for run in runs if run.id in places), 0)
    details = {"Validation": f"{basis:,} images" * bool(basis), "Training": "epoch's mean"}
    head = tag(
        "tr",
        (tag("th", each, tag("small", details.get(each, "")), scope="col") for each in HEADINGS),
    )
    return join(
        tag("div.wide.open", tag("table.table.runs", tag("thead", head), tag("tbody", rows))),
        basis > 0
        and note(
            f"These runs on {runs[0].record.data.name} are ranked on the "
            f"{counted(basis, 'validation image')} "
            f"that all of them held out. {WHY_NOT_TEST}"
        ),
    )


def trial_name(run: Run, trial: tuple[Experiment, str]) -> str:
    experiment, label = trial
    is_repeated = sum(each.label == label for each in experiment.trials) > 1
    return f"{label} · seed {run.record.settings.seed}" if is_repeated else label


def experiment_row(experiment: Experiment) -> Markup:
    chart = experiment.kind == "sweep" and button(
        "See its chart", ".plain.link", **sets(tab="sweep", sweep=experiment.id)
    )
    return tag("tr.group", tag("th", experiment.title, " ", chart, colspan=len(HEADINGS)))


def run_row(
    visit: Visit, run: Run, label: str, is_ticked: bool, place: Standing | None, is_trial: bool
) -> Markup:
    record, kind = run.record, "tr.trial" if is_trial else "tr"
    if run.deleted_at:  # The row stays, so that the others do not move under the pointer.
        undo = button("Undo", ".plain.link", **does(call(actions.restore, run=run.id)))
        return tag(
            kind,
            tag("td", tag("s", label)),
            tag("td", "Deleted. ", undo, colspan=len(HEADINGS) - 1),
        )
    is_open = visit.text("_open") == run.id
    name = row(
        checkbox("", f"tick {run.id}", is_ticked, aria_label=f"Show the curves of {run.title}"),
        button(
            label,
            ".plain.link",
            aria_expanded=str(is_open).lower(),
            **sets(_open="" if is_open else run.id),
        ),
        record.status != "finished" and tag("small", record.status),
    )
    own = record.result.accuracy if record.result else None
    cells = (
        name,
        tag("b", percent(place.accuracy if place else None, 2)),
        percent(own, 2),
        f"{100 * (own - place.accuracy):+.1f}" if place and own is not None else "–",
        place.rank if place else "–",
        f"{record.plan.parameters:,}",
        f"{record.seconds:.1f} s",
    )
    panel = is_open and tag("tr", tag("td", run_panel(run), colspan=len(HEADINGS)))
    return join(tag(kind, (tag("td", cell) for cell in cells)), panel)


def run_panel(run: Run) -> Markup:
    name = text_box(
        "Name", "name", run.name, maxlength=MAX_NAME_LENGTH, placeholder=run.title, id=run.id
    )
    return tag(
        "div.panel",
        not run.record.active and tag("p", diagnose(run.record).sentence),
        row(
            form(call(actions.rename, run=run.id), name, submit="Rename"),
            button("Open on Draw", **does(call(actions.open_run, run=run.id))),
            progress.export_menu(run),
            button("Delete", **does(call(actions.delete, run=run.id))),
        ),
    )


def differences(runs: Sequence[Run]) -> Markup:
    if not (columns := differing_settings([run.record for run in runs])):
        return NOTHING
    rows = ((label, *values) for label, values in columns.items())
    return join(
        tag("h2", "How the ticked runs differ"),
        table(("Setting", *(run.name or f"Run {run.number}" for run in runs)), rows),
    )


def damage(visit: Visit) -> Markup:
    if not (damaged := visit.desk.damaged()):
        return NOTHING
    return notice(
        f"{counted(len(damaged), 'stored file')} could not be read: {', '.join(damaged[:5])}. "
        "Nothing was deleted, and all the rest is fine.",
        problem=True,
    )
