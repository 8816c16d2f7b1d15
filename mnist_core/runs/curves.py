"""A record's points as lines to plot, for the page and for matplotlib alike."""

from mnist_core.runs.record import Record

MEASURES = {"loss": "Loss", "accuracy": "Accuracy (%)"}

Curve = list[tuple[float, float]]


def curve(record: Record, name: str) -> Curve:
    """Epochs against one of loss, accuracy, val_loss and val_accuracy. Accuracy is in per cent."""
    unit = 100 if name.endswith("accuracy") else 1
    values = ((point.batch, getattr(point, name)) for point in record.points)
    return [(record.epoch_at(batch), unit * value) for batch, value in values if value is not None]


def telling_range(curves: list[Curve], measure: str) -> tuple[float, float]:
    """The axis leaves out each curve's first plunge, which would flatten all that follows."""
    values = [y for line in curves for x, y in line if x >= line[-1][0] / 20]
    if measure == "loss":
        return 0, max(1.1 * max(values, default=2.2), 1e-3)
    lowest = min(values, default=0)
    return max(lowest - max(100 - lowest, 5) / 10, 0), 100
