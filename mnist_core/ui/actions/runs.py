"""Training runs, and looking after them."""

from mnist_core.data.built_in import mnist
from mnist_core.errors import DigitLabError
from mnist_core.runs.sweeps import sweep_trials
from mnist_core.settings.presets import suited_to
from mnist_core.settings.settings import RULES, check_name
from mnist_core.ui.visit import Reply, Visit, action, call


@action
def train(visit: Visit) -> None:
    desk = visit.desk
    desk.choices.choose_model(desk.train(desk.choices.checked_settings()).id)


@action
def train_more(visit: Visit, run: str) -> None:
    desk = visit.desk
    desk.choices.choose_model(desk.train_more(run, desk.choices.checked_settings()).id)


@action
def train_on(visit: Visit, data: str) -> Reply:
    visit.desk.choices.choose_data(visit.desk.datasets.load(data))
    train(visit)
    return Reply(go="draw")


@action
def train_preset(visit: Visit, preset: str) -> None:
    choose_preset(visit, preset)
    train(visit)


def choose_preset(visit: Visit, preset: str) -> None:
    """A preset sets all but the data."""
    desk = visit.desk
    try:
        data = desk.datasets.load(desk.choices.now.settings.data)
    except DigitLabError:
        data = mnist()
    desk.choices.load_settings(suited_to(data, preset))


@action
def stop(visit: Visit, runs: str) -> None:
    visit.desk.stop(*runs.split(","))


@action
def start_sweep(visit: Visit, setting: str, values: str, seeds: str) -> Reply:
    check_name(setting)
    typed = [value for value in values.split(";") if value.strip()]
    trials = sweep_trials(visit.desk.choices.checked_settings(), setting, typed, int(seeds))
    number = 1 + sum(each.kind == "sweep" for each in visit.desk.experiments.all())
    title = f"Sweep {number}: {RULES[setting].label.lower()}"
    return Reply(state={"sweep": visit.desk.start_experiment("sweep", setting, title, trials).id})


@action
def rename(visit: Visit, run: str, name: str) -> Reply:
    visit.desk.rename(run, name)
    return Reply(f"It is now called {visit.desk.run(run).title}.")


@action
def delete(visit: Visit, run: str) -> Reply:
    if not (doomed := visit.desk.store.get(run)):
        return Reply("That run was already deleted.")
    visit.desk.delete(run)
    return Reply(f"Deleted {doomed.title}.", offer=("Undo", call(restore, run=run)))


@action
def restore(visit: Visit, run: str) -> Reply:
    visit.desk.store.restore(run)
    return Reply(f"{visit.desk.run(run).title} is back.")


@action
def open_run(visit: Visit, run: str) -> Reply:
    visit.desk.choices.load_settings(visit.desk.run(run).record.settings)
    visit.desk.choices.choose_model(run)
    return Reply(go="draw")
