"""A run's training and validation curves. They look the same on every page."""

from collections.abc import Sequence

import numpy as np
from markupsafe import Markup

from mnist_core.runs.curves import MEASURES, Curve, Range, axis_range, best_curve, curve
from mnist_core.runs.record import Record
from mnist_core.ui.html import join, tag
from mnist_core.ui.parts import charts
from mnist_core.ui.parts.charts import Axis, line_chart, shape


def measure_axis(measure: str, limits: Range) -> Axis:
    return charts.number_axis(limits) if measure == "loss" else charts.percent_axis(limits)


def epoch_axis(epochs: float) -> Axis:
    ticks = dict(charts.number_axis((0, epochs or 1), most=5).ticks)
    ticks[0] = "epoch 0"
    return Axis((0, epochs or 1), ticks)


def both_curves(record: Record, measure: str) -> dict[str, Curve]:
    return {
        "training": best_curve(record, measure),
        "validation": best_curve(record, f"val_{measure}"),
    }


def lines(curves: dict[str, Curve], across: Axis, up: Axis) -> list[Markup]:
    return [shape(f"polyline.{kind}", points, across, up) for kind, points in curves.items()]


def run_curves(record: Record | None, previous: Record | None, epochs: int) -> Markup:
    """Loss and accuracy by epoch, with the validation of the run before as a faint line."""
    figures = []
    for measure, title in MEASURES.items():
        own = both_curves(record, measure) if record else {}
        earlier = {"previous": best_curve(previous, f"val_{measure}")} if previous else {}
        across = epoch_axis(record.epochs if record else epochs)
        up = measure_axis(measure, axis_range(list(own.values()), measure))
        kept = record and record.best not in (None, record.batches)
        marks = record and kept and charts.marker(across, record.epoch_at(record.kept), "kept")
        figures.append(line_chart(title, across, up, lines(earlier | own, across, up), marks))
    return join(figures)


def replay_curves(record: Record, batch: int) -> Markup:
    """The whole climb from chance, with the snapshots evenly spaced."""
    snapshots, places = record.snapshots, range(len(record.snapshots))

    def place(epoch: float) -> float:
        return float(np.interp(epoch * record.plan.batches_per_epoch, snapshots, places))

    marked = {round(share * places[-1]) for share in (0, 0.35, 0.7, 1)}
    across = Axis(
        (0, places[-1]), {each: moment_name(record, snapshots[each]) for each in sorted(marked)}
    )
    now, figures = snapshots.index(batch), []
    for measure, title in MEASURES.items():
        whole = {
            kind: [(place(epoch), value) for epoch, value in curve(record, name)]
            for kind, name in (("training", measure), ("validation", f"val_{measure}"))
        }
        limits = (
            axis_range(list(whole.values()), measure, skipped=0) if measure == "loss" else (0, 1)
        )
        up = measure_axis(measure, limits)
        so_far = {kind: [p for p in points if p[0] <= now + 1e-6] for kind, points in whole.items()}
        shapes = [tag("g.ahead", lines(whole, across, up)), *lines(so_far, across, up)]
        figures.append(line_chart(title, across, up, shapes, charts.marker(across, now)))
    return join(figures)


def small_multiples(records: Sequence[tuple[str, Record]], measure: str) -> Markup:
    """A chart for each run, all on the same axes."""
    curves = [both_curves(record, measure) for _, record in records]
    across = epoch_axis(max((record.epochs for _, record in records), default=10))
    up = measure_axis(
        measure, axis_range([line for own in curves for line in own.values()], measure)
    )
    figures = (
        line_chart(title, across, up, lines(own, across, up))
        for (title, _), own in zip(records, curves, strict=True)
    )
    return tag("div.multiples", figures)


def gap_chart(own: Curve, checked: Curve, best_epoch: int) -> Markup:
    """Accuracy, shaded where training is ahead of validation."""
    across = epoch_axis(own[-1][0])
    up = charts.percent_axis(axis_range([own, checked], "accuracy", 0), 6)
    ceiling = [(x, max(y, floor)) for (x, y), (_, floor) in zip(own, checked, strict=True)]
    area = shape("polygon.gap", ceiling + checked[::-1], across, up)
    shapes = [area, *lines({"training": own, "validation": checked}, across, up)]
    title = join("Accuracy", charts.legend("training", "validation"))
    return line_chart(
        title, across, up, shapes, charts.marker(across, best_epoch, f"best: epoch {best_epoch}")
    )


def moment_name(record: Record, batch: int) -> str:
    epoch = record.epoch_at(batch)
    return (
        "start" if not batch else f"batch {batch:,}" if epoch < 1 else f"epoch {round(epoch, 1):g}"
    )
