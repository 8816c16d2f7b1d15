"""Looking after runs and sweeps."""

from mnist_core.runs.sweeps import USUAL_VALUES
from mnist_core.settings.settings import RULES
from mnist_core.ui.live.actions import Reply, action, call, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.compare.state import State


def usual_values(setting: str) -> str:
    return "; ".join(RULES[setting].show(value) for value in USUAL_VALUES.get(setting, ()))


@action
def start_sweep(visit: Visit, setting: str, values: str, shown: str, seeds: int) -> Reply:
    """Far away, the box may still hold the values of the setting that was `shown` before."""
    values = values if setting == shown else usual_values(setting)
    typed = [value for value in values.split(";") if value.strip()]
    return Reply(change=change(State, sweep=visit.desk.start_sweep(setting, typed, seeds).id))


@action
def delete_sweep(visit: Visit, sweep: str) -> Reply:
    visit.desk.delete_experiment(sweep)
    return Reply("The sweep is deleted.", change=change(State, asked=""))


@action
def rename(visit: Visit, run: str, name: str) -> Reply:
    visit.desk.rename(run, name)
    return Reply(f"It is now called {visit.desk.run(run).title}.")


@action
def delete(visit: Visit, run: str) -> Reply:
    if not (doomed := visit.desk.store.get(run)):
        return Reply("That run was already deleted.")
    visit.desk.delete(run)
    can_undo = any(each.id == run for each in visit.desk.store.with_deleted())
    offer = ("Undo", call(restore, run=run)) if can_undo else None
    return Reply(f"Deleted {doomed.title}.", offer=offer)


@action
def restore(visit: Visit, run: str) -> Reply:
    visit.desk.store.restore(run)
    return Reply(f"{visit.desk.run(run).title} is back.")


@action
def open_run(visit: Visit, run: str) -> Reply:
    visit.desk.choices.load_settings(visit.desk.run(run).record.settings)
    visit.desk.choices.choose_model(run)
    return Reply(go="draw")
