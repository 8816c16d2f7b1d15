"""What a run's curves show, in a plain sentence. Where they do not settle it, it says less."""

from collections.abc import Callable
from dataclasses import dataclass
from statistics import mean, median
from typing import Literal

from mnist_core.data.summary import FEWEST_TO_TRUST
from mnist_core.runs.divergence import usual_rate
from mnist_core.runs.record import Record
from mnist_core.settings.settings import RULES
from mnist_core.text import counted, percent

Kind = Literal[
    "ended badly",
    "too soon",
    "stopped early",
    "rate too high",
    "barely learning",
    "unchecked",
    "overfitting",
    "memorised",
    "still improving",
    "validation ahead",
    "levelled off",
    "unclear",
]


@dataclass(frozen=True)
class Diagnosis:
    kind: Kind
    sentence: str


def diagnose(record: Record) -> Diagnosis:
    """The first rule that fits, from the most pressing to the least."""
    for rule in RULES_IN_ORDER:
        if found := rule(record):
            return found
    first, last = record.points[0].loss, record.history["val_loss"][-1]
    return Diagnosis(
        "unclear", f"The loss began at {first:.2f}. Validation loss ended at {last:.2f}."
    )


def ended_badly(record: Record) -> Diagnosis | None:
    if record.status in ("diverged", "failed"):
        return Diagnosis("ended badly", record.message)
    if len(record.points) < 4 or not record.by_epoch:
        return Diagnosis("too soon", "There is too little training here to read the curves.")
    return None


def stopped_early(record: Record) -> Diagnosis | None:
    if record.best is None or record.best == record.batches:
        return None
    return Diagnosis(
        "stopped early",
        f"Early stopping kept epoch {record.epoch_at(record.best):.0f}. Validation loss was no "
        "lower after that.",
    )


def has_high_rate(record: Record) -> bool:
    return record.settings.learning_rate > 8 * usual_rate(record.settings)


def rate_advice(record: Record) -> str:
    lower = RULES["learning_rate"].show(float(f"{usual_rate(record.settings) / 3:.1g}"))
    return f"The learning rate may be too high: try {lower}."


def overshot(record: Record) -> Diagnosis | None:
    first, last = record.points[0].loss, record.points[-1].loss
    if not has_high_rate(record) or last < 2 * first:
        return None
    return Diagnosis(
        "rate too high", f"The loss rose from {first:.2f} to {last:,.2f}. {rate_advice(record)}"
    )


def rate_too_high(record: Record) -> Diagnosis | None:
    """With a rate far above the usual one, the training loss stays high and stops falling."""
    settings = record.settings
    late = [point.loss for point in record.points if point.batch >= record.batches / 2]
    is_plain = not (settings.wrong_labels or settings.augmented) and settings.schedule == "constant"
    if not has_high_rate(record) or len(late) < 4 or not is_plain:
        return None
    earlier, later = median(late[: len(late) // 2]), median(late[len(late) // 2 :])
    if later < 0.9 * earlier or later < 0.4 + settings.dropout + settings.label_smoothing:
        return None
    return Diagnosis(
        "rate too high", f"The loss is high and no longer falling. {rate_advice(record)}"
    )


def barely_learning(record: Record) -> Diagnosis | None:
    """One point is noisy, so the end of the training curve is the mean of its last quarter."""
    quarter = max(len(record.points) // 4, 1)
    losses = [point.loss for point in record.points]
    checked = [point.val_loss for point in record.points if point.val_loss is not None]
    moves = [(losses[0], mean(losses[-quarter:]))]
    if checked:
        moves.append((checked[0], checked[-1]))
    if any(abs(last - first) > 0.1 * first for first, last in moves):
        return None
    first, last = moves[0]
    return Diagnosis(
        "barely learning", f"The loss has hardly moved: from {first:.2f} to {last:.2f}."
    )


def unchecked(record: Record) -> Diagnosis | None:
    count = record.plan.validation_size
    if count >= FEWEST_TO_TRUST:
        return None
    own = f"It gets {percent(record.by_epoch[-1].accuracy)} of its training images right."
    checks = f"only {counted(count, 'validation image')}" if count else "no validation images"
    return Diagnosis(
        "unchecked", f"{own} With {checks}, the curves cannot show how it does on new ones."
    )


def overfitting(record: Record) -> Diagnosis | None:
    """Means of three epochs are compared, so that one lucky dip is not taken for the best."""
    checked, own = record.history["val_loss"], record.history["loss"]
    smooth = [mean(checked[start : start + 3]) for start in range(len(checked) - 2)]
    best = smooth.index(min(smooth)) if smooth else 0
    if len(smooth) - best <= 3:
        return None
    has_risen = smooth[-1] > 1.12 * smooth[best] and min(checked[-3:]) > 1.04 * smooth[best]
    if not has_risen or own[-1] > 0.8 * own[best + 1]:
        return None
    return Diagnosis(
        "overfitting",
        f"It is overfitting: since about epoch {best + 2}, validation loss has risen while "
        "training loss has fallen. Try dropout, early stopping or more images.",
    )


def memorised(record: Record) -> Diagnosis | None:
    last = record.by_epoch[-1]
    if last.accuracy < 0.97 or last.accuracy - (last.val_accuracy or 0) < 0.03:
        return None
    return Diagnosis(
        "memorised",
        f"It gets {percent(last.accuracy)} of its own images right, but "
        f"{percent(last.val_accuracy)} of new ones. That gap is overfitting.",
    )


def unusual_rate(record: Record) -> Diagnosis | None:
    """The curves show nothing plainly wrong, but a lower rate would probably end lower."""
    if not has_high_rate(record) or record.settings.schedule != "constant":
        return None
    last = record.history["val_loss"][-1]
    return Diagnosis("rate too high", f"Validation loss ended at {last:.2f}. {rate_advice(record)}")


def still_improving(record: Record) -> Diagnosis | None:
    checked = [point.val_loss for point in record.points if point.val_loss is not None][-3:]
    is_falling = len(checked) == 3 and checked[2] < 0.99 * checked[1] < 0.98 * checked[0]
    if not is_falling or record.settings.schedule != "constant":
        return None
    return Diagnosis(
        "still improving", "Validation loss was still falling at the end, so more epochs may help."
    )


def validation_ahead(record: Record) -> Diagnosis | None:
    last, settings = record.points[-1], record.settings
    if last.val_loss is None or last.val_loss > 0.85 * last.loss:
        return None
    handicaps = {
        "wrong labels": settings.wrong_labels,
        "dropout": settings.dropout and settings.hidden,
        "distorted images": settings.augmented,
    }
    if not (present := [name for name, amount in handicaps.items() if amount]):
        return None
    return Diagnosis(
        "validation ahead",
        f"Validation loss is below training loss. Only training has {' and '.join(present)}.",
    )


def levelled_off(record: Record) -> Diagnosis | None:
    checked = record.history["val_accuracy"]
    if len(checked) < 5 or max(checked[-3:]) - min(checked[-3:]) > 0.005:
        return None
    return Diagnosis(
        "levelled off",
        "Validation accuracy has moved by half a point or less in the last 3 epochs.",
    )


RULES_IN_ORDER: tuple[Callable[[Record], Diagnosis | None], ...] = (
    ended_badly,
    stopped_early,
    overshot,
    rate_too_high,
    barely_learning,
    unchecked,
    overfitting,
    memorised,
    unusual_rate,
    still_improving,
    validation_ahead,
    levelled_off,
)
