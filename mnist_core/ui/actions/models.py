"""Choosing, tuning and removing models."""

from mnist_core.lab.own_models import start_tuning
from mnist_core.ui.views.diagram_layout import lay_out
from mnist_core.ui.visit import Reply, Visit, action


@action
def choose_model(visit: Visit, model: str) -> Reply:
    if model not in visit.desk.model_titles():
        return Reply("That model is not here any more.", is_problem=True)
    visit.desk.choices.choose_model(model)
    return Reply()


@action
def draw_with(visit: Visit, model: str) -> Reply:
    choose_model(visit, model)
    return Reply(go="draw")


@action
def inspect_unit(visit: Visit, image_share: str, x: str, y: str) -> Reply:
    """A click on the picture of the network opens the unit under it."""
    layers = visit.desk.network(visit.desk.chosen_model()).layers
    layout = lay_out(layers, *visit.diagram_size, float(image_share))
    if not (found := layout.unit_at(float(x), float(y))):
        return Reply()
    column, unit = found
    tab = "convolution" if column.is_maps and visit.text("tab") != "unit" else "unit"
    return Reply(go="inside", state={"tab": tab, "layer": str(column.index), "unit": str(unit + 1)})


@action
def tune(visit: Visit, model: str) -> None:
    start_tuning(visit.desk, model)


@action
def remove_model(visit: Visit, model: str) -> None:
    visit.desk.models.remove(model)
