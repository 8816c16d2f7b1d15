"""Why does my model misread my drawing? Its answer after each step of preparing the image."""

from markupsafe import Markup
from PIL import Image

from mnist_core.images.pixels import Pixels
from mnist_core.network.network import Network
from mnist_core.teaching.preparing import preprocess_code, stages, which_step_mattered
from mnist_core.ui.html import join, note, tag
from mnist_core.ui.parts.controls import button
from mnist_core.ui.parts.images import pixels


def preparing(picture: Image.Image, network: Network, image: Pixels | None) -> Markup:
    """`image` is what Digit Lab's own, longer steps made of the picture."""
    found, own = stages(picture, network), None
    if image is not None:
        own = network.classes[network.probabilities(image[None]).argmax()]
    differs = own is not None and own != found[-1].answer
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
        differs and tag("p", f"With Digit Lab's own, longer steps, it answers {own}."),
        note(
            "A model reads only images like those that it learned from. These steps are short "
            "enough to copy, and take one symbol, the first. This model wants pixels as: "
            f"{network.pixel_scale.name}."
        ),
        tag(
            "details.code",
            tag("summary", "The code for these steps"),
            button("Copy", None, data_copy=True),
            tag("pre.wide", preprocess_code(network), tabindex=0),
        ),
    )
