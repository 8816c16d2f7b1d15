"""What the first page does."""

from mnist_core.lab import opening
from mnist_core.ui.live.actions import Reply, action, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.inside.state import State as InsideState
from mnist_core.ui.parts.diagram_layout import IMAGE_SHARE, lay_out


@action
def train(visit: Visit) -> None:
    visit.desk.train_as_chosen()


@action
def inspect_unit(visit: Visit, model: str, x: float, y: float) -> Reply | None:
    """A click on the picture of the network opens the unit under it."""
    layout = lay_out(visit.desk.network(model).layers, *visit.diagram_size, IMAGE_SHARE)
    if not (found := layout.unit_at(x, y)):
        return None
    column, unit = found
    opened = change(
        InsideState,
        tab="convolution" if column.is_maps else "unit",
        layer=column.index,
        unit=unit + 1,
    )
    return Reply(go="inside", change=opened)


@action
def reassign(visit: Visit, model: str, data: str, scale: str) -> None:
    opening.reassign(visit.desk, model, data, scale)


@action
def remove_model(visit: Visit, model: str) -> None:
    visit.desk.models.remove(model)
