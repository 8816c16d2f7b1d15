"""Line charts and bar charts. Lines differ by dash as well as colour, and text never scales."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from html import escape

from mnist_core.runs.curves import MEASURES, Curve, curve, telling_range
from mnist_core.runs.record import Record
from mnist_core.ui.views.text import percent

Range = tuple[float, float]


@dataclass(frozen=True)
class Pen:
    colour: str
    dashes: str = "none"
    width: float = 2.6


PENS = (
    Pen("#3b7ddd"),
    Pen("#dd7414", "8 4"),
    Pen("#17a07c", "2 3"),
    Pen("#c259b8", "11 3 2 3"),
    Pen("#d9485b", "4 7"),
    Pen("#8891a0", "17 4"),
)
VALIDATION, TRAINING, PREVIOUS = PENS[0], PENS[1], Pen("#8891a088", width=1.5)


@dataclass(frozen=True)
class Line:
    label: str
    points: Curve
    pen: Pen


def ticks(low: float, high: float, most: int) -> list[float]:
    """Round numbers: multiples of 1, 2 or 5 times a power of ten."""
    rough = (high - low) / most
    power = 10 ** math.floor(math.log10(rough))
    step = next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough * 0.999)
    return [n * step for n in range(math.ceil(low / step), math.floor(high / step + 1e-9) + 1)]


def polyline(points: str, pen: Pen) -> str:
    look = f'stroke="{pen.colour}" stroke-width="{pen.width}" stroke-dasharray="{pen.dashes}"'
    return f'<polyline points="{points}" {look}/>'


def legend(lines: Sequence[Line]) -> str:
    keys = (
        f"<span><svg>{polyline('0,5 30,5', line.pen)}</svg>{escape(line.label)}</span>"
        for line in lines
    )
    return f'<div class="legend">{"".join(keys)}</div>'


def line_chart(
    lines: Sequence[Line],
    labels: tuple[str, str],
    x_range: Range,
    y_range: Range,
    height: int = 220,
    marker: float | None = None,
    keyed: bool = True,
) -> str:
    def across(x: float) -> float:
        return round(100 * (x - x_range[0]) / (x_range[1] - x_range[0]), 2)

    def down(y: float) -> float:
        return round(max(100 * (y_range[1] - y) / (y_range[1] - y_range[0]), -1000), 2)

    parts = [
        f'<line x2="100%" y1="{down(y)}%" y2="{down(y)}%"/>'
        f'<text x="-8" y="{down(y)}%" dy="5" text-anchor="end">{y:g}</text>'
        for y in ticks(*y_range, most=5)
    ]
    parts += [
        f'<text x="{across(x)}%" y="100%" dy="18" text-anchor="middle">{x:g}</text>'
        for x in ticks(*x_range, most=6)
    ]
    parts.append(f'<text x="50%" y="100%" dy="34" text-anchor="middle">{labels[0]}</text>')
    parts.append('<svg viewBox="0 0 100 100" preserveAspectRatio="none">')
    for line in reversed(lines):
        parts.append(polyline(" ".join(f"{across(x)},{down(y)}" for x, y in line.points), line.pen))
    parts.append("</svg>")
    if marker is not None:
        parts.append(
            f'<line class="marker" x1="{across(marker)}%" x2="{across(marker)}%" y2="100%"/>'
        )
    return (
        f'<figure class="chart"><figcaption><b>{labels[1]}</b>{legend(lines) if keyed else ""}'
        f'</figcaption><svg class="plot" height="{height}" role="img" '
        f'aria-label="{labels[1]} against {labels[0]}">{"".join(parts)}</svg></figure>'
    )


def side_by_side(charts: Sequence[str]) -> str:
    return f'<div class="charts">{"".join(charts)}</div>'


def best_curve(record: Record, measure: str) -> Curve:
    """Validation where there is any, else training."""
    return curve(record, f"val_{measure}" if record.settings.validation_size else measure)


def run_curves(record: Record | None, previous: Record | None, batch: int | None = None) -> str:
    """A run's loss and accuracy, with the run before it as a faint line."""
    charts = []
    for measure, title in MEASURES.items():
        lines = []
        if record and record.settings.validation_size:
            lines.append(Line("validation", curve(record, f"val_{measure}"), VALIDATION))
        if record:
            lines.append(Line("training", curve(record, measure), TRAINING))
        if previous:
            lines.append(Line("previous run", best_curve(previous, measure), PREVIOUS))
        x_range = (0, record.planned_epochs if record else 10)
        y_range = telling_range([line.points for line in lines], measure)
        marker = record.epoch_at(batch) if record and batch is not None else None
        charts.append(line_chart(lines, ("Epoch", title), x_range, y_range, 150, marker))
    return side_by_side(charts)


def overlaid_curves(
    records: Mapping[str, Record], training: bool = False, height: int = 200
) -> str:
    charts, lines = [], []
    epochs = max(record.planned_epochs for record in records.values())
    for measure, title in MEASURES.items():
        prefix = "" if training else "val_"
        lines = [
            Line(name, curve(record, prefix + measure), pen)
            for (name, record), pen in zip(records.items(), PENS, strict=False)
        ]
        labels = ("Epoch", f"{'Training' if training else 'Validation'} {title.lower()}")
        y_range = telling_range([line.points for line in lines], measure)
        charts.append(line_chart(lines, labels, (0, epochs), y_range, height, keyed=False))
    return legend(lines) + side_by_side(charts)


def probability_bars(probabilities: Sequence[float] = ()) -> str:
    """With no probabilities, the empty chart."""
    columns = []
    for digit, share in enumerate(probabilities if len(probabilities) else [0.0] * 10):
        best = " best" if share and share == max(probabilities) else ""
        figure = f"<span>{share:.0%}</span>" if share >= 0.005 else ""
        columns.append(
            f'<div class="column{best}"><div class="track">'
            f'<i style="height:{share:.1%}">{figure}</i></div>{digit}</div>'
        )
    title = '<p class="label">Probability of each digit</p>'
    return f'<div class="bars">{title}<div class="columns">{"".join(columns)}</div></div>'


def progress(share: float) -> str:
    return f'<div class="progress"><i style="width:{share:.1%}"></i></div>'


def meters(shares: Mapping[str, float], decimals: int = 1) -> str:
    """Labelled bars from 0 to 100%."""
    rows = (
        f"<span>{escape(label)}</span>{progress(share)}<span>{percent(share, decimals)}</span>"
        for label, share in shares.items()
    )
    return f'<div class="meters">{"".join(rows)}</div>'


def spread_chart(groups: Mapping[str, Sequence[float]]) -> str:
    """A row for each group, with a dot for each seed's accuracy."""
    values = [100 * value for group in groups.values() for value in group]
    margin = max((max(values) - min(values)) / 8, 0.1)
    low, high = min(values) - margin, min(max(values) + margin, 100)

    def across(value: float) -> str:
        return f"{(value - low) / (high - low):.2%}"

    parts = [
        f'<line x1="{across(x)}" x2="{across(x)}" y2="100%"/>'
        f'<text x="{across(x)}" y="100%" dy="18" text-anchor="middle">{x:g}</text>'
        for x in ticks(low, high, most=6)
    ]
    for row, (label, group) in enumerate(groups.items()):
        y, ends = 52 * row + 36, (across(100 * min(group)), across(100 * max(group)))
        parts.append(f'<text y="{y - 16}">{escape(label)}: {sum(group) / len(group):.2%}</text>')
        parts.append(f'<line x2="100%" y1="{y}" y2="{y}"/>')
        parts.append(f'<line class="marker" x1="{ends[0]}" x2="{ends[1]}" y1="{y}" y2="{y}"/>')
        parts += [
            f'<circle cx="{across(100 * v)}" cy="{y}" r="7" fill="#3b7dddcc"/>' for v in group
        ]
    parts.append(
        '<text x="50%" y="100%" dy="34" text-anchor="middle">'
        "Validation accuracy (%), one dot a seed</text>"
    )
    return f'<svg class="plot spread" height="{52 * len(groups)}">{"".join(parts)}</svg>'
