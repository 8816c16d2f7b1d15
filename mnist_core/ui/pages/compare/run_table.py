"""Every run in one table, under the curves of those that are ticked."""

from collections.abc import Sequence
from itertools import groupby

from markupsafe import Markup

from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.lab.desk import Desk
from mnist_core.runs.comparison import differing_settings, on_common_images, ranking
from mnist_core.runs.curves import MEASURES
from mnist_core.runs.experiments import Experiment
from mnist_core.runs.store import Run
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.text import counted, percent
from mnist_core.ui.html import NOTHING, join, note, notice, row, table, tag
from mnist_core.ui.live.actions import FIELD, call, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.compare import actions
from mnist_core.ui.pages.compare.state import State
from mnist_core.ui.parts import charts, curves, progress
from mnist_core.ui.parts.controls import button, checkbox, download, form, tabs, text_box

TICKED_AT_FIRST, MOST_CHARTS, ROWS_AT_FIRST = 3, 12, 40
HEADINGS = ("Run", "Validation", "Training", "Gap", "Rank", "Parameters", "Time")
WHY_NOT_TEST = (
    "Not by test accuracy: picking the best of many runs by their test marks would make the "
    "winner's mark too good to be true."
)


def all_runs(visit: Visit, state: State) -> Markup:
    everything, runs = visit.desk.store.with_deleted()[::-1], visit.desk.store.runs()[::-1]
    if not everything:
        first = "There are no runs yet. Press Train, change one setting, and train again."
        return join(notice(first), damage(visit))
    ticked = [
        run for place, run in enumerate(runs) if state.ticks.get(run.id, place < TICKED_AT_FIRST)
    ]
    charted = ticked[:MOST_CHARTS][::-1]
    shown = everything if state.shows_all else everything[:ROWS_AT_FIRST]
    data_ids = dict.fromkeys(run.record.data.id for run in shown)
    return join(
        row(
            tabs("measure", MEASURES, state.measure),
            charts.legend("training", "validation"),
            download("Download the table", "runs"),
        ),
        curves.small_multiples([(run.title, run.record) for run in charted], state.measure),
        len(charted) < len(ticked)
        and notice(f"Of the {len(ticked)} ticked runs, these are the latest {len(charted)}."),
        (on_one_data_set(visit.desk, state, each, shown, ticked) for each in data_ids),
        len(shown) < len(everything)
        and row(button(f"Show all {len(everything)} runs", change(State, shows_all=True))),
        differences(charted),
        damage(visit),
    )


def on_one_data_set(
    desk: Desk, state: State, data_id: str, shown: list[Run], ticked: list[Run]
) -> Markup:
    runs = [run for run in shown if run.record.data.id == data_id]
    images, places = ranking([r for r in desk.store.runs() if r.record.data.id == data_id])
    trials = {t.run_id: (each, t.label) for each in desk.experiments.all() for t in each.trials}
    experiments = {run_id: experiment for run_id, (experiment, _) in trials.items()}
    ticked_ids, rows = {run.id for run in ticked}, []
    for experiment, group in groupby(runs, lambda run: experiments.get(run.id)):
        members = list(group)
        rows.append(experiment_row(experiment) if experiment else NOTHING)
        for run in reversed(members) if experiment else members:
            label = run.name or trial_name(run, trials[run.id]) if experiment else run.title
            if run.deleted_at:
                cells = deleted_row(run, label)
            else:
                name = name_cell(run, label, run.id in ticked_ids, state.open_run == run.id)
                cells = run_row(run, name, places.get(run.id))
            is_open = state.open_run == run.id and not run.deleted_at
            panel = is_open and tag("tr", tag("td", run_panel(desk, run), colspan=len(HEADINGS)))
            rows.append(
                tag("tbody.trial" if experiment else "tbody", cells, panel, data_key=run.id)
            )
    details = {"Validation": f"{images:,} images" if images else "", "Training": "epoch's mean"}
    head = (tag("th", each, tag("small", details.get(each, "")), scope="col") for each in HEADINGS)
    return tag(
        "div.stack",
        tag("table.table.runs", tag("thead", tag("tr", head)), rows),
        images > 0 and how_ranked(runs, images),
        data_key=data_id,
    )


def how_ranked(runs: list[Run], images: int) -> Markup:
    sentences = [
        f"These runs on {runs[0].record.data.name} are ranked on the same "
        f"{counted(images, 'validation image')}. {WHY_NOT_TEST}"
    ]
    if any(run.record.plan.validation_size not in (0, images) for run in runs):
        sentences.append("A run that was checked on other images has no rank: tick it to compare.")
    return note(" ".join(sentences))


def trial_name(run: Run, trial: tuple[Experiment, str]) -> str:
    experiment, label = trial
    is_repeated = sum(each.label == label for each in experiment.trials) > 1
    return f"{label} · seed {run.record.settings.seed}" if is_repeated else label


def experiment_row(experiment: Experiment) -> Markup:
    opening = change(State, tab="sweep", sweep=experiment.id)
    chart = experiment.kind == "sweep" and button("See its chart", opening, ".plain.link")
    title = tag("th", experiment.title, " ", chart, colspan=len(HEADINGS))
    return tag("tbody.group", tag("tr", title), data_key=experiment.id)


def deleted_row(run: Run, label: str) -> Markup:
    """It stays, so that the others do not move under the pointer."""
    undo = button("Undo", call(actions.restore, run=run.id), ".plain.link")
    cells = tag("td", tag("s", label)), tag("td", "Deleted. ", undo, colspan=len(HEADINGS) - 1)
    return tag("tr.deleted", cells)


def name_cell(run: Run, label: str, is_ticked: bool, is_open: bool) -> Markup:
    ticking = change(State, ticks={run.id: FIELD})
    opening = change(State, open_run="" if is_open else run.id)
    return row(
        checkbox("", ticking, is_ticked, aria_label=f"Show the curves of {run.title}"),
        button(label, opening, ".plain.link", aria_expanded=str(is_open).lower()),
        run.record.status != "finished" and tag("small", run.record.status),
    )


def run_row(run: Run, name: Markup, rank: int | None) -> Markup:
    record, checked = run.record, run.record.validation_accuracy
    own = record.result.accuracy if record.result else None
    on_others = checked is not None and not rank
    cells = (
        name,
        join(
            tag("b", percent(checked, 2)),
            on_others and tag("small", f"of {record.plan.validation_size:,}"),
        ),
        percent(own, 2),
        "–" if checked is None or own is None else f"{100 * (own - checked):+.1f}",
        rank or "–",
        f"{record.plan.parameters:,}",
        f"{record.seconds:.1f} s",
    )
    return tag("tr", (tag("td", cell) for cell in cells))


def run_panel(desk: Desk, run: Run) -> Markup:
    name = text_box("Name", "name", run.name, maxlength=MAX_NAME_LENGTH, placeholder=run.title)
    return tag(
        "div.panel",
        not run.record.active and tag("p", diagnose(run.record).sentence),
        form(call(actions.rename, run=run.id, name=FIELD), name, submit="Rename"),
        row(
            button("Open on Draw", call(actions.open_run, run=run.id)),
            progress.export_menu(desk, run),
            button("Delete", call(actions.delete, run=run.id), data_key="delete"),
        ),
    )


def differences(runs: Sequence[Run]) -> Markup:
    if not (columns := differing_settings([run.record for run in runs])):
        return NOTHING
    rows = [(label, *values) for label, values in columns.items()]
    images, scores = on_common_images(runs)
    is_one_data_set = len({run.record.data.id for run in runs}) == 1
    if is_one_data_set and any(run.record.plan.validation_size > images > 0 for run in runs):
        label = f"Accuracy on just the {counted(images, 'image')} that all held out"
        rows.append((label, *(percent(scores.get(run.id), 2) for run in runs)))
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
