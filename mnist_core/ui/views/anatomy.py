"""Pictures of a network's insides, and of the data."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from mnist_core.images.pixels import IMAGE_SHAPE, Floats, Pixels
from mnist_core.network.forward import ACTIVATIONS
from mnist_core.network.insight import lit_layers, parameter_sum
from mnist_core.network.layers import (
    Conv2D,
    Dense,
    Layer,
    Layers,
    count_parameters,
    summarise,
)
from mnist_core.network.network import Network
from mnist_core.settings.settings import RULES
from mnist_core.ui.views.charts import PENS, Line, line_chart, meters
from mnist_core.ui.views.images import mosaic, pickable, pixels, signed
from mnist_core.ui.views.text import paragraph, table

MOST_UNITS, MOST_MAPS = 256, 32


def layer_name(layer: Layer) -> str:
    if isinstance(layer, Conv2D):
        return f"{layer.filters} filters"
    return f"{layer.units} units" if isinstance(layer, Dense) else type(layer).__name__


def diagram(network: Network, image: Pixels) -> str:
    """The layers in order, lit by what this image makes them put out."""
    *hidden, (_, probabilities) = lit_layers(network, image)
    stages = [("Image", pixels(image, 112))]
    for layer, output in hidden:
        is_dense = isinstance(layer, Dense)
        most, body = (MOST_UNITS, units(output)) if is_dense else (MOST_MAPS, feature_maps(output))
        shown = f" (first {most})" if output.shape[-1] > most else ""
        stages.append((layer_name(layer) + shown, body))
    stages.append(("Answer", meters({str(d): p for d, p in enumerate(probabilities.tolist())}, 0)))
    columns = (f"<div>{paragraph(title, 'label')}{body}</div>" for title, body in stages)
    arrow = '<span class="arrow">→</span>'
    return f'<div class="wide"><div class="diagram">{arrow.join(columns)}</div></div>'


def units(output: Floats, off: Iterable[bool] = (), columns: int = 0) -> str:
    """A dot a unit, stronger the more it fires. Units that are off are crossed out."""
    shares = (output / (np.abs(output).max() or 1))[:MOST_UNITS].tolist()
    crossed = {index for index, is_off in enumerate(off) if is_off}
    tints = (f"#{'3b7ddd' if s > 0 else 'dd7414'}{round(255 * abs(s)):02x}" for s in shares)
    dots = (
        "<i>✕</i>" if index in crossed else f'<i style="background:{tint}"></i>'
        for index, tint in enumerate(tints)
    )
    layout = f"grid-template-columns:repeat({columns or math.ceil(len(shares) / 16)},auto)"
    return f'<div class="units" style="{layout}">{"".join(dots)}</div>'


def feature_maps(output: Floats) -> str:
    maps = [signed(each) for each in output.transpose(2, 0, 1)[:MOST_MAPS]]
    return pixels(mosaic(np.stack(maps), columns=4), 128)


def layer_table(layers: Layers) -> str:
    rows: list[tuple[object, ...]] = [("Input", "×".join(map(str, IMAGE_SHAPE)), "", 0, "")]
    for row in summarise(layers):
        activation = RULES["activation"].show(getattr(row.layer, "activation", ""))
        shape = "×".join(map(str, row.output_shape))
        rows.append(
            (type(row.layer).__name__, shape, activation, f"{row.parameters:,}", parameter_sum(row))
        )
    rows.append(("Total", "", "", f"{count_parameters(layers):,}", ""))
    return table(
        ("Layer", "Output shape", "Activation", "Parameters", "How they are counted"), rows
    )


def confusion_matrix(counts: NDArray[np.intp], chosen: tuple[int, int]) -> str:
    most_mistakes = max(int((counts - np.diag(counts.diagonal())).max()), 1)
    rows = [f"<tr><th></th>{''.join(f'<th>{answer}</th>' for answer in range(len(counts)))}</tr>"]
    for truth, row in enumerate(counts.tolist()):
        cells = []
        for answer, count in enumerate(row):
            tint = (
                "#3b7ddd55"
                if truth == answer
                else f"#dd7414{12 + 170 * count // most_mistakes:02x}"
            )
            label, is_chosen = f"{truth} read as {answer}: {count}", (truth, answer) == chosen
            button = pickable(
                str(count or ""), f"{truth}{answer}", label, is_chosen, f"background:{tint}"
            )
            cells.append(f"<td>{button}</td>")
        rows.append(f"<tr><th>{truth}</th>{''.join(cells)}</tr>")
    caption = "<caption>Rows: the true digit. Columns: the network's answer.</caption>"
    return f'<table class="matrix">{caption}{"".join(rows)}</table>'


def pixel_values(image: Pixels, divided: bool) -> str:
    cells = []
    for value in image.ravel().tolist():
        colour = "#000" if value > 127 else "#fff" if value else "#889"
        text = f"{value / 255:.2f}".removeprefix("0") if divided and value else value
        cells.append(f'<span style="background:rgb{(value,) * 3};color:{colour}">{text}</span>')
    return f'<div class="wide"><div class="values">{"".join(cells)}</div></div>'


def activation_chart() -> str:
    xs = np.linspace(-4, 4, 81, dtype=np.float32)
    lines = [
        Line(label, list(zip(xs.tolist(), ACTIVATIONS[name](xs).tolist(), strict=True)), pen)
        for (name, label), pen in zip(RULES["activation"].choices.items(), PENS, strict=False)
    ]
    return line_chart(
        lines, ("The unit's sum", "What the unit puts out"), (-4, 4), (-1.2, 2.2), 300
    )
