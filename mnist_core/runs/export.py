"""Runs to take away, as tables for a spreadsheet and pictures for a slide."""

import io
import threading
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING

from mnist_core.runs.comparison import setting_history
from mnist_core.runs.curves import (
    MEASURES,
    TRAINING_COLOUR,
    VALIDATION_COLOUR,
    axis_range,
    best_curve,
)
from mnist_core.runs.record import Record
from mnist_core.runs.store import Run
from mnist_core.runs.sweeps import Spread
from mnist_core.settings.settings import RULES
from mnist_core.text import as_csv

if TYPE_CHECKING:
    from matplotlib.figure import Figure

ONE_DRAWING_AT_A_TIME = threading.Lock()  # matplotlib shares its fonts between threads.


def history_csv(record: Record) -> str:
    """A row an epoch. The test figures stand beside the epoch that the model comes from."""
    names = list(record.history)
    rows: list[Sequence[object]] = [("epoch", *names, "test_loss", "test_accuracy")]
    for point in record.by_epoch:
        test = (record.test_loss, record.test_accuracy) if point is record.result else (None, None)
        epoch = f"{round(record.epoch_at(point.batch), 3):g}"
        rows.append((epoch, *(getattr(point, name) for name in names), *test))
    return as_csv(rows)


def runs_csv(runs: Sequence[Run]) -> str:
    figures = ("validation_accuracy", "validation_images", "training_accuracy", "test_accuracy")
    rows: list[Sequence[object]] = [("run", *figures, "status", "parameters", "seconds", *RULES)]
    for run in runs:
        record = run.record
        rows.append(
            (
                run.title,
                record.validation_accuracy,
                record.plan.validation_size,
                record.result.accuracy if record.result else None,
                record.test_accuracy,
                record.status,
                record.plan.parameters,
                round(record.seconds, 2),
                *(setting_history(record, name) for name in RULES),
            )
        )
    return as_csv(rows)


def new_figure(title: str) -> "Figure":
    """1920×1080 when saved."""
    from matplotlib.figure import Figure  # Slow to import, and only pictures need it.

    figure = Figure(figsize=(9.6, 5.4), dpi=200, layout="constrained")
    figure.suptitle(title, fontsize=16, parse_math=False)
    return figure


def plot_curves(record: Record, figure: "Figure") -> "Figure":
    from matplotlib.ticker import PercentFormatter

    for axes, measure in zip(figure.subplots(1, 2), MEASURES, strict=True):
        training, validation = best_curve(record, measure), best_curve(record, f"val_{measure}")
        for points, label, style, colour in (
            (training, "training", "--", TRAINING_COLOUR),
            (validation, "validation", "-", VALIDATION_COLOUR),
        ):
            if points:
                axes.plot(*zip(*points, strict=True), style, color=colour, label=label, linewidth=2)
                axes.legend(fontsize=13, frameon=False)
        axes.set_xlabel("Epoch", fontsize=13)
        axes.set_title(MEASURES[measure], fontsize=14)
        axes.set_ylim(axis_range([training, validation], measure))
        if measure == "accuracy":
            axes.yaxis.set_major_formatter(PercentFormatter(1))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
    return figure


def plot_sweep(results: Sequence[Spread], figure: "Figure") -> "Figure":
    from matplotlib.ticker import PercentFormatter

    axes = figure.subplots()
    for row, spread in enumerate(results):
        rows = [row] * len(spread.accuracies)
        axes.plot(spread.accuracies, rows, "o-", color=VALIDATION_COLOUR, markersize=11, alpha=0.8)
    labels = [f"{each.label} (diverged)" if each.diverged else each.label for each in results]
    axes.set_yticks(range(len(results)), labels, fontsize=13, parse_math=False)
    axes.set_ylim(len(results) - 0.5, -0.5)
    axes.set_xlabel("Validation accuracy, one dot a seed", fontsize=13)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.3)
    return figure


def curves_png(record: Record, title: str) -> bytes:
    with ONE_DRAWING_AT_A_TIME:
        return as_png(plot_curves(record, new_figure(title)))


def sweep_png(results: Sequence[Spread], title: str) -> bytes:
    with ONE_DRAWING_AT_A_TIME:
        return as_png(plot_sweep(results, new_figure(title)))


def as_png(figure: "Figure") -> bytes:
    content = io.BytesIO()
    # A name may have letters that the font lacks, which is no reason for noise in the terminal.
    with warnings.catch_warnings(action="ignore"):
        figure.savefig(content, format="png")
    return content.getvalue()
