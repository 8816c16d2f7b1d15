"""What Look inside does."""

from mnist_core.ui.live.actions import Reply, action, change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.pages.inside.state import State
from mnist_core.ui.parts.diagram_layout import lay_out

IMAGE_SHARE = 0.24  # Larger than on the first page, because the sliders act on the image.


@action
def inspect_unit(visit: Visit, model: str, tab: str, x: float, y: float) -> Reply | None:
    layout = lay_out(visit.desk.network(model).layers, *visit.diagram_size, IMAGE_SHARE)
    if not (found := layout.unit_at(x, y)):
        return None
    column, unit = found
    is_filter = column.is_maps and tab != "unit"
    return Reply(
        change=change(
            State, tab="convolution" if is_filter else "unit", layer=column.index, unit=unit + 1
        )
    )


@action
def train_preset(visit: Visit, preset: str) -> None:
    visit.desk.choose_preset(preset)
    visit.desk.train_as_chosen()
