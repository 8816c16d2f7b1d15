"""Look inside: a filter's window sliding over its input."""

from markupsafe import Markup

from mnist_core.images.pixels import Floats, Pixels
from mnist_core.lab.models import STARTER
from mnist_core.network.insight import LitLayer, lit_layers, unit_counts
from mnist_core.network.layers import Conv2D
from mnist_core.network.network import Network
from mnist_core.network.sums import window_corner, window_sum
from mnist_core.settings.settings import RULES
from mnist_core.ui.html import card, join, note, row, tag
from mnist_core.ui.live.actions import FIELD, call, change
from mnist_core.ui.live.page import Timer
from mnist_core.ui.live.visit import within
from mnist_core.ui.pages.inside import actions
from mnist_core.ui.pages.inside.layer_table import layer_table
from mnist_core.ui.pages.inside.state import State
from mnist_core.ui.pages.inside.unit import chosen_among, unit_picker
from mnist_core.ui.parts.actions import choose_model
from mnist_core.ui.parts.controls import button, labelled, slider
from mnist_core.ui.parts.diagram import Unit
from mnist_core.ui.parts.images import PALETTE, image_url, shades, signed

SECONDS_AT_A_PLACE = 0.12


def filter_counts(network: Network) -> dict[int, int]:
    return {
        i: count
        for i, count in unit_counts(network).items()
        if isinstance(network.layers[i], Conv2D)
    }


def chosen_filter(state: State, network: Network) -> Unit | None:
    counts = filter_counts(network)
    return chosen_among(state, counts) if counts else None


def body(
    network: Network, state: State, image: Pixels, chosen: Unit | None
) -> tuple[Markup, Timer | None]:
    if not chosen:
        ways = row(
            note("This network has no convolution."),
            button(
                "Train the textbook convnet",
                call(actions.train_preset, preset="textbook"),
                ".primary",
            ),
            button("Use the starter model", call(choose_model, model=STARTER)),
        )
        return join(ways, layer_table(network)), None
    index, unit = chosen
    lit = next(each for each in lit_layers(network, image) if each.index == index)
    feature_map = lit.output[:, :, unit]
    last, place = feature_map.size - 1, int(feature_map.argmax())
    if state.window_place is not None:
        place = within(state.window_place, 0, last)
    moving = change(State, window_place=FIELD, is_sliding=False)
    controls = row(
        unit_picker(filter_counts(network), chosen, "Filter"),
        button(
            "Pause" if state.is_sliding else "Slide",
            change(State, is_sliding=not state.is_sliding),
            ".play",
        ),
        labelled("Window", slider("Place of the window", moving, 0, last, place)),
    )
    sliding = Timer(
        SECONDS_AT_A_PLACE, change(State, window_place=0 if place == last else place + 1)
    )
    shown = cards(lit, unit, *divmod(place, feature_map.shape[1]))
    return join(controls, shown, layer_table(network)), sliding if state.is_sliding else None


def cards(lit: LitLayer, unit: int, down: int, across: int) -> Markup:
    layer, found = lit.layer, window_sum(lit, unit, down, across)
    assert isinstance(layer, Conv2D)
    channel, (height, width, channels) = found.busiest_channel(), lit.input.shape
    top, left = window_corner(layer, height, down), window_corner(layer, width, across)
    own = found.products[:, :, channel].sum()
    others = f" + other maps {found.products.sum() - own:.2f}" if channels > 1 else ""
    activation = RULES["activation"].show(layer.activation)
    words = f"Products add up to {own:.2f}{others} + bias {found.bias:.2f}, and {activation} gives "
    window, weights = numbers(found.inputs[:, :, channel]), numbers(found.weights[:, :, channel])
    return tag(
        "div.cards.convolution",
        card(
            f"Input map {channel + 1} of {channels}" if others else "The image",
            with_window(lit.input[:, :, channel], top, left, layer.kernel_size),
        ),
        card(
            "Window × filter",
            tag("div.flow", window, tag("span", "×"), weights),
            tag("p", words, tag("b", f"{found.output:.2f}")),
        ),
        card("Feature map", with_window(lit.output[:, :, unit], down, across, 1)),
    )


def with_window(values: Floats, top: int, left: int, size: int) -> Markup:
    height, width = values.shape
    picture = tag("image", href=image_url(signed(values)), width=width, height=height)
    frame = tag("rect", x=left, y=top, width=size, height=size)
    return tag("svg.window", picture, frame, viewBox=f"0 0 {width} {height}", aria_hidden="true")


def numbers(values: Floats) -> Markup:
    colours = (PALETTE[shades(values)] * 0.55).astype(int).reshape(-1, 3).tolist()
    decimals = 2 if len(values) <= 5 else 1
    cells = (
        tag(
            "span",
            f"{value:.{decimals}f}".replace("0.", ".", abs(value) < 1),
            style=f"background:rgb{tuple(colour)}",
        )
        for value, colour in zip(values.ravel().tolist(), colours, strict=True)
    )
    return tag("div.numbers", cells, style=f"--side:{len(values)}")
