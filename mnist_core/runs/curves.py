"""A record's points as lines to plot, for the page and for matplotlib alike."""

from mnist_core.runs.record import Record

MEASURES = {"loss": "Loss", "accuracy": "Accuracy"}
TRAINING_COLOUR, VALIDATION_COLOUR = "#d9700f", "#3b7ddd"  # Training is also dashed.

Curve = list[tuple[float, float]]
Range = tuple[float, float]


def curve(record: Record, name: str) -> Curve:
    """Epochs against one of loss, accuracy, val_loss and val_accuracy."""
    values = ((point.batch, getattr(point, name)) for point in record.points)
    return [(record.epoch_at(batch), value) for batch, value in values if value is not None]


def epoch_curve(record: Record, name: str) -> Curve:
    """The same with one point an epoch, which is calmer when epochs are short and many."""
    values = ((point.batch, getattr(point, name)) for point in record.by_epoch)
    return [(record.epoch_at(batch), value) for batch, value in values if value is not None]


def best_curve(record: Record, name: str) -> Curve:
    return (epoch_curve if len(record.by_epoch) >= 15 else curve)(record, name)


def axis_range(curves: list[Curve], measure: str, skipped: float = 1 / 15) -> Range:
    """The range leaves out each curve's first plunge, which would flatten all that follows."""
    values = [y for line in curves for x, y in line if x >= line[-1][0] * skipped]
    if measure == "loss":
        return 0, max(1.1 * max(values, default=2.2), 1e-3)
    lowest = min(values, default=0)
    return max(lowest - max(1 - lowest, 0.05) / 10, 0), 1
