"""What the shared parts do. Each action names its target, so it is safe from a stale tab."""

from mnist_core.classroom import collecting
from mnist_core.errors import DigitLabError
from mnist_core.lab.choices import Strokes
from mnist_core.ui.live.actions import Reply, action, call, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.parts.scene import StageState

WHY_MANY_HANDS = (
    "MNIST has few ways to write each digit. The many-hands data adds more, so a network trained "
    "on it misreads far fewer real drawings."
)


@action
def choose_model(visit: Visit, model: str) -> None:
    if model not in visit.desk.model_titles():
        raise DigitLabError("That model is not here any more.")
    visit.desk.choices.choose_model(model)


@action
def draw_with(visit: Visit, model: str) -> Reply:
    choose_model(visit, model)
    return Reply(go="draw")


@action
def train_on(visit: Visit, data: str) -> Reply:
    visit.desk.choices.choose_data(visit.desk.datasets.load(data))
    visit.desk.train_as_chosen()
    return Reply(go="draw")


@action
def stop(visit: Visit, runs: list[str]) -> None:
    visit.desk.stop(*runs)


@action
def dismiss_notice(visit: Visit) -> None:
    visit.desk.choices.set_notice("")


@action
def save_correction(visit: Visit, model: str, label: int, strokes: Strokes) -> Reply:
    if not (collection := collecting.collection_for_corrections(visit.desk, model)):
        raise DigitLabError("This model's data set is not one that you can add drawings to.")
    collecting.add_drawing(collection, visit.person, strokes, label)
    saved = f"Saved to {collection.name} as {collection.classes[label]}."
    closed = change(StageState, is_correcting=False)
    if (run := visit.desk.store.get(model)) and run.record.data.name == "mnist":
        offer = "Train on many hands", call(train_on, data="many-hands")
        return Reply(f"{saved} {WHY_MANY_HANDS}", offer=offer, change=closed)
    return Reply(saved, change=closed)


@action
def sign(visit: Visit, name: str) -> None:
    visit.desk.coursework.sign(name)
