"""The picture of a network: the image, its units or maps, and the strongest connections."""

from collections.abc import Collection, Sequence

import numpy as np
from markupsafe import Markup

from mnist_core.images.pixels import Floats, Pixels
from mnist_core.network.insight import LitLayer, pushes
from mnist_core.text import counted
from mnist_core.ui.html import join, tag
from mnist_core.ui.parts.diagram_layout import Column, Layout, Places
from mnist_core.ui.parts.images import feature_maps_url, image_url

LEVELS = 5
LINES_IN_ALL = 110
GAP_BETWEEN_MAPS = 4

Unit = tuple[int, int]
"""A layer's index, and a place in that layer."""


def diagram(
    layout: Layout,
    lit: Sequence[LitLayer],
    picture: Pixels,
    classes: Sequence[int],
    chosen: Unit | None = None,
    off: Collection[Unit] = (),
) -> Markup:
    """`classes` are those that have a bar, which the last lines run to."""
    side, outputs = layout.image_side, {each.index: each.output for each in lit}
    image = tag(
        "image", href=image_url(picture), y=(layout.height - side) // 2, width=side, height=side
    )
    drawn = tag(
        "svg",
        tag("g.lines", all_lines(layout, lit, classes)),
        image,
        (tag("g", lit_column(column, outputs[column.index])) for column in layout.columns),
        marks(layout, chosen, off),
        viewBox=f"0 0 {layout.width} {layout.height}",
        role="img",
        aria_label="The 28×28 image, and the network's layers as it lights them",
    )
    return join(titles(layout), drawn)


def titles(layout: Layout) -> Markup:
    room = (
        (layout.width - layout.image_side) / (len(layout.columns) + 0.6) / max(layout.height, 230)
    )
    places = [(layout.image_side / 2, "28 × 28")]
    kinds = [column.is_maps for column in layout.columns]
    for place, column in enumerate(layout.columns):
        text = f"{column.total:,}"
        if room > 0.26 or (room > 0.17 and place == kinds.index(column.is_maps)):
            text = counted(column.total, "map" if column.is_maps else "unit")
        if room > 0.42 and column.shown < column.total:
            text = f"{column.shown} of {text}"
        places.append((column.centre[0], text))
    return tag(
        "div.titles", (tag("span.title", text, style=f"left:{x:.0f}px") for x, text in places)
    )


def all_lines(layout: Layout, lit: Sequence[LitLayer], classes: Sequence[int]) -> list[Markup]:
    columns = {column.index: column for column in layout.columns}
    in_all = min(LINES_IN_ALL, layout.width // 5)
    count, paths = min(in_all // (len(columns) + 1), 40), []
    for before, layer in zip([None, *lit], lit, strict=False):
        if (before and before.index not in columns) or not (
            layer.index in columns or layer is lit[-1]
        ):
            continue
        starts = columns[before.index].edge(1) if before else layout.image_rows
        ends = layout.bar_ends(len(classes)) if layer is lit[-1] else columns[layer.index].edge(-1)
        strengths = pushes(
            layer, before, len(starts), layer.units if layer is lit[-1] else len(ends)
        )
        if not before and len(strengths) == 1:  # A convolution sees the whole image at once.
            starts = starts[[len(starts) // 2]]
        if layer is lit[-1] and strengths.shape[1] == layer.units:
            # Each line counts as far as its class is in the running.
            strengths = (strengths * (0.25 + layer.output / layer.output.max()))[:, list(classes)]
        paths += strongest_lines(strengths, starts, ends, count)
    return paths


def strongest_lines(strengths: Floats, starts: Places, ends: Places, count: int) -> list[Markup]:
    sizes = np.abs(strengths).ravel()
    chosen = np.argsort(-sizes)[: min(count, np.count_nonzero(sizes))]
    levels = levels_of(strengths.ravel()[chosen])
    sources, targets = np.divmod(chosen, strengths.shape[1])
    curves = []
    for x, y, end_x, end_y in (
        np.hstack([starts[sources], ends[targets]]).round().astype(int).tolist()
    ):
        middle = (x + end_x) // 2
        curves.append(f"M{x} {y}C{middle} {y} {middle} {end_y} {end_x} {end_y}")
    return paths_by_level(curves, levels)


def lit_column(column: Column, output: Floats) -> object:
    if column.is_maps:
        width, height = (round(each) - GAP_BETWEEN_MAPS for each in column.size)
        side = round(column.pitch[0]) - GAP_BETWEEN_MAPS
        url = feature_maps_url(output[:, :, : column.shown], column.across, side, GAP_BETWEEN_MAPS)
        x, y = round(column.centre[0] - width / 2), round(column.centre[1] - height / 2)
        return tag("image", href=url, x=x, y=y, width=width, height=height)
    # A line of no length with round ends is a dot, so all dots of one shade make one path.
    dots = [f"M{x:.0f} {y:.0f}h0" for x, y in column.places.tolist()]
    levels = levels_of(output.reshape(-1, column.total).max(axis=0)[: column.shown])
    return tag(
        "g.units", paths_by_level(dots, levels), stroke_width=f"{0.74 * min(column.pitch):.1f}"
    )


def levels_of(values: Floats) -> list[int]:
    """From -5 to 5, as a share of the strongest."""
    shares = np.abs(values) / max(np.abs(values).max(initial=0), 1e-12)
    return (np.sign(values) * np.ceil(LEVELS * shares - 0.1)).astype(int).tolist()


def paths_by_level(pieces: Sequence[str], levels: Sequence[int]) -> list[Markup]:
    """The strongest come last, and so lie on top."""
    grouped: dict[int, str] = {}
    for piece, level in zip(pieces, levels, strict=True):
        grouped[level] = grouped.get(level, "") + piece
    return [
        tag(f"path.{'down' if level < 0 else 'up'}.level{abs(level)}", d=grouped[level])
        for level in sorted(grouped, key=abs)
    ]


def marks(layout: Layout, chosen: Unit | None, off: Collection[Unit]) -> Markup:
    drawn = []
    for column in layout.columns:
        reach = round(0.5 * min(column.pitch))
        for index, unit in {*off, *([chosen] if chosen else [])}:
            if index == column.index and unit < column.shown:
                x, y = column.places[unit].round().astype(int).tolist()
                if (index, unit) in off:
                    drawn.append(tag("text.off", "✕", x=x, y=y, font_size=round(1.8 * reach)))
                if (index, unit) == chosen:
                    box = {"x": x - reach, "y": y - reach, "width": 2 * reach, "height": 2 * reach}
                    drawn.append(tag("rect.chosen", rx=3 if column.is_maps else reach, **box))
    return tag("g", drawn)
