"""An opened model has no curves. Their place shows what was found about it, to be put right."""

from markupsafe import Markup

from mnist_core.images.scales import pixel_scales
from mnist_core.keras_io.matching import what_was_found
from mnist_core.ui.html import note, row, tag
from mnist_core.ui.live.actions import FIELD, call
from mnist_core.ui.pages.draw import actions
from mnist_core.ui.parts.controls import confirmation, labelled, select
from mnist_core.ui.parts.scene import Scene


def opened_panel(scene: Scene) -> Markup:
    network, model, data = scene.network, scene.model, scene.data.name if scene.data else ""
    sets = ({} if data else {"": "Not known"}) | {n: n for n in scene.visit.desk.datasets.names()}
    is_gone = bool(network.data) and not data
    scales = {name: name for name in pixel_scales()}
    choosing_data = call(actions.reassign, model=model, data=FIELD, scale="")
    choosing_scale = call(actions.reassign, model=model, data=data, scale=FIELD)
    removing = call(actions.remove_model, model=model)
    return tag(
        "div.panel",
        tag("p", what_was_found(network), is_gone and " That data set is not here."),
        row(
            labelled("Its data", select("Its data", choosing_data, sets, data)),
            labelled(
                "Its pixels", select("Its pixels", choosing_scale, scales, network.pixel_scale.name)
            ),
            confirmation("Remove it", "Your own file is not touched.", removing, scene.state.asked),
        ),
        note(
            "Unless a file says these, they are found by trying. If its data is not listed, "
            "import that on the Data page."
        ),
    )
