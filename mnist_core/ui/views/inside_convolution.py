"""Look inside: a filter's window sliding over its input, and how each layer's shape arises."""

import numpy as np
from markupsafe import Markup

from mnist_core.images.pixels import Floats, Pixels
from mnist_core.lab.models import STARTER
from mnist_core.network import layers as described
from mnist_core.network.forward import margins, windows
from mnist_core.network.insight import lit_layers
from mnist_core.network.layers import Conv2D, LayerSummary, count_parameters, summarise
from mnist_core.network.network import Network
from mnist_core.settings.settings import RULES
from mnist_core.ui.actions import models, runs
from mnist_core.ui.views.diagram import Unit
from mnist_core.ui.views.html import (
    button,
    card,
    does,
    join,
    labelled,
    note,
    row,
    sets,
    slider,
    table,
    tag,
)
from mnist_core.ui.views.images import PALETTE, image_url, shades, signed
from mnist_core.ui.views.inside_unit import sizes, unit_among, unit_picker
from mnist_core.ui.views.scene import Scene
from mnist_core.ui.visit import Then, Visit, call

SLIDING_MILLISECONDS = 120


def filter_counts(network: Network) -> dict[int, int]:
    return {
        i: count for i, count in sizes(network).items() if isinstance(network.layers[i], Conv2D)
    }


def chosen_filter(visit: Visit, network: Network) -> Unit | None:
    counts = filter_counts(network)
    return unit_among(visit, counts) if counts else None


def body(scene: Scene, image: Pixels, chosen: Unit | None) -> tuple[Markup, Then | None]:
    network, visit = scene.network, scene.visit
    if not chosen:
        ways = row(
            note("This network has no convolution."),
            button(
                "Train the textbook convnet",
                ".primary",
                **does(call(runs.train_preset, preset="textbook")),
            ),
            button("Use the starter model", **does(call(models.choose_model, model=STARTER))),
        )
        return join(ways, layer_table(network)), None
    index, unit = chosen
    lit = next(each for each in lit_layers(network, image) if each.index == index)
    layer, feature_map = lit.layer, lit.output[:, :, unit]
    assert isinstance(layer, Conv2D)
    place = visit.number("_place", 0, feature_map.size - 1, default=int(feature_map.argmax()))
    down, across = divmod(place, feature_map.shape[1])
    patch = windows(lit.input[None], layer.kernel_size, layer.strides, layer.padding)[
        0, down, across
    ]
    products = patch * lit.kernel[..., unit]
    channel = int(np.abs(products).sum(axis=(0, 1)).argmax())
    top, left = (
        at * layer.strides
        - (margins(side, layer.kernel_size, layer.strides)[0] if layer.padding == "same" else 0)
        for at, side in zip((down, across), lit.input.shape, strict=False)
    )
    own = products[:, :, channel].sum()
    others = f" + other maps {products.sum() - own:.2f}" if patch.shape[2] > 1 else ""
    arithmetic = (
        f"Products add up to {own:.2f}{others} + bias {lit.bias[unit]:.2f}, "
        f"and {RULES['activation'].show(layer.activation)} gives "
    )
    is_sliding = bool(visit.text("_sliding"))
    controls = row(
        unit_picker(filter_counts(network), chosen, "Filter"),
        button(
            "Pause" if is_sliding else "Slide", ".play", **sets(_sliding="" if is_sliding else 1)
        ),
        labelled(
            "Window",
            slider(
                "Place of the window", "_place", 0, feature_map.size - 1, place, **sets(_sliding="")
            ),
        ),
    )
    cards = tag(
        "div.cards.convolution",
        card(
            f"Input map {channel + 1} of {patch.shape[2]}" if others else "The image",
            with_window(lit.input[:, :, channel], top, left, layer.kernel_size),
        ),
        card(
            "Window × filter",
            tag(
                "div.flow",
                numbers(patch[:, :, channel]),
                tag("span", "×"),
                numbers(lit.kernel[:, :, channel, unit]),
            ),
            tag("p", arithmetic, tag("b", f"{feature_map[down, across]:.2f}")),
        ),
        card("Feature map", with_window(feature_map, down, across, 1)),
    )
    then = (
        Then(SLIDING_MILLISECONDS, {"_place": str((place + 1) % feature_map.size)})
        if is_sliding
        else None
    )
    return join(controls, cards, layer_table(network)), then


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


def layer_table(network: Network) -> Markup:
    rows = [
        (
            type(each.layer).__name__,
            "×".join(map(str, each.output_shape)),
            shape_sum(each),
            f"{each.parameters:,}",
            parameter_sum(each),
        )
        for each in summarise(network.layers)
    ]
    rows = [
        ("Input", "28×28", "", "", ""),
        *rows,
        ("Total", "", "", f"{count_parameters(network.layers):,}", ""),
    ]
    return table(
        ("Layer", "Output shape", "How it arises", "Parameters", "How they are counted"), rows
    )


def shape_sum(summary: LayerSummary) -> str:
    side, out = summary.input_shape[0], summary.output_shape[0]
    match summary.layer:
        case (
            Conv2D(_, size, strides, _, padding)
            | described.MaxPooling2D(size, strides, padding)
            | described.AveragePooling2D(size, strides, padding)
        ):
            reach = f"{side}, padded," if padding == "same" else f"({side} − {size} + 1)"
            rounded = ", rounded up" * (strides > 1)
            return f"{reach}{f' ÷ {strides}' * (strides > 1)}{rounded} = {out}"
        case described.Flatten():
            return f"{' × '.join(map(str, summary.input_shape))} = {out:,}"
        case described.Dense():
            return "one number a unit"
        case _:
            return ""


def parameter_sum(summary: LayerSummary) -> str:
    count = summary.output_shape[-1]
    match summary.layer:
        case Conv2D(_, size):
            return (
                f"{size}×{size}×{summary.input_shape[-1]} window × {count} filters + {count} biases"
            )
        case described.Dense():
            return f"{summary.inputs_per_unit:,} inputs × {count} units + {count} biases"
        case described.BatchNormalization():
            return f"4 numbers × {count}"
        case _:
            return ""
