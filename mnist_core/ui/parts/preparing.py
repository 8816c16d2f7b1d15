"""Why does my model misread my drawing? Its answer after each step of preparing the image."""

from markupsafe import Markup
from PIL import Image

from mnist_core.network.network import Network
from mnist_core.teaching.preparing import preprocess_code, stages, which_step_mattered
from mnist_core.ui.html import join, note, tag
from mnist_core.ui.parts.controls import button
from mnist_core.ui.parts.images import pixels


def preparing(picture: Image.Image, network: Network) -> Markup:
    found = stages(picture, network)
    steps = (
        pixels(
            each.image, join(each.name, tag("b", each.answer), f"{each.probability:.0%}"), ".medium"
        )
        for each in found
    )
    return tag(
        "div.panel",
        tag("h2", "Why might this model misread it in your own program?"),
        tag("div.steps", steps),
        tag("p.lead", which_step_mattered(found)),
        note(
            "A model reads only images like those that it learned from, so Digit Lab prepares "
            f"yours. This one wants pixels as: {network.pixel_scale.name}."
        ),
        tag(
            "details.code",
            tag("summary", "The code for these steps"),
            button("Copy", None, data_copy=True),
            tag("pre.wide", preprocess_code(network), tabindex=0),
        ),
    )
