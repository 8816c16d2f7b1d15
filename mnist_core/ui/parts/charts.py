"""Line charts and bar charts. They stretch to their place, and their text never does."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from markupsafe import Markup

from mnist_core.runs.curves import Curve, Range
from mnist_core.runs.sweeps import Spread
from mnist_core.text import percent
from mnist_core.ui.html import NOTHING, tag


@dataclass(frozen=True)
class Axis:
    range: Range
    ticks: Mapping[float, str]

    def share(self, value: float) -> float:
        """Where a value is along the axis, in per cent."""
        low, high = self.range
        return round(min(100 * (value - low) / (high - low), 1000), 2)


def round_numbers(low: float, high: float, most: int) -> list[float]:
    """Multiples of 1, 2 or 5 times a power of ten."""
    rough = (high - low) / most
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def number_axis(limits: Range, most: int = 4) -> Axis:
    return Axis(limits, {value: f"{value:g}" for value in round_numbers(*limits, most)})


def percent_axis(limits: Range, most: int = 4) -> Axis:
    return Axis(limits, {value: f"{100 * value:g}%" for value in round_numbers(*limits, most)})


def shape(kind: str, points: Curve, across: Axis, up: Axis) -> Markup:
    """A line or an area. `kind` is its tag and its class, such as "polyline.training"."""
    places = [f"{across.share(x)},{round(100 - up.share(y), 2)}" for x, y in points]
    return tag(kind, points=" ".join(places * 2 if len(places) == 1 else places))


def marker(across: Axis, value: float, label: str = "") -> Markup:
    x = f"{across.share(value)}%"
    return tag(
        "g",
        tag("line.marker", x1=x, x2=x, y2="100%"),
        tag("text", label, x=x, dx=6, y="100%", dy=-8),
    )


def line_chart(
    title: object, across: Axis, up: Axis, shapes: Sequence[Markup], marks: object = NOTHING
) -> Markup:
    grid = [
        (
            tag("line", x2="100%", y1=y, y2=y),
            tag("text", label, x=-6, y=y, dy="0.3em", text_anchor="end"),
        )
        for y, label in (
            (f"{100 - up.share(value):.2f}%", label) for value, label in up.ticks.items()
        )
    ]
    lines = tag("svg", shapes, viewBox="0 0 100 100", preserveAspectRatio="none")
    plot = tag("svg.plot", tag("g", grid), ticks_below(across), lines, marks, aria_hidden="true")
    return tag("figure.chart", tag("figcaption", title), tag("div.area", plot))


def ticks_below(across: Axis) -> Markup:
    labels = (
        tag("text", label, x=f"{across.share(value)}%", y="100%", dy="1.3em", text_anchor="middle")
        for value, label in across.ticks.items()
    )
    return tag("g", labels)


def legend(*kinds: str) -> Markup:
    """Each kind is the class of a line, and also its name."""
    keys = (
        tag("span", tag("svg", tag(f"polyline.{kind.split()[0]}", points="1,5 27,5")), kind)
        for kind in kinds
    )
    return tag("span.legend", keys)


def bar(share: float) -> Markup:
    return tag("span.bar", tag("i", style=f"width:{share:.1%}"))


def bar_chart(
    shares: Mapping[str, float | None], figures: Mapping[str, object] | None = None
) -> Markup:
    """Labelled bars from 0 to 100%."""
    rows = (
        (
            tag("span", label),
            bar(share or 0),
            tag("b", figures[label] if figures else percent(share)),
        )
        for label, share in shares.items()
    )
    return tag("div.meters", rows)


def spread_chart(results: Sequence[Spread]) -> Markup:
    """A row for each value, with a dot for each seed's accuracy."""
    values = [accuracy for spread in results for accuracy in spread.accuracies] or [0, 1]
    margin = max((max(values) - min(values)) / 8, 0.001)
    axis = percent_axis((max(min(values) - margin, 0), min(max(values) + margin, 1)), most=5)
    rows = []
    for spread in results:
        dots = [
            tag("circle", cx=f"{axis.share(each)}%", cy="50%", r=7) for each in spread.accuracies
        ]
        figures = [percent(spread.mean, 2)] if dots else []
        figures += [f"{spread.diverged} diverged"] if spread.diverged else []
        track = tag(
            "svg.plot", tag("line", x2="100%", y1="50%", y2="50%"), dots, aria_hidden="true"
        )
        rows.append((tag("span", spread.label), track, tag("b", ", ".join(figures) or "–")))
    scale = (tag("span"), tag("svg.plot.scale", ticks_below(axis), aria_hidden="true"), tag("span"))
    return tag(
        "figure.spread",
        tag("figcaption", "Validation accuracy, one dot a seed"),
        tag("div.meters", rows, scale),
    )
