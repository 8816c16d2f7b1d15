"""What a run's curves show, in a plain sentence."""

from dataclasses import dataclass
from statistics import mean
from typing import Literal

from mnist_core.runs.record import Record

Kind = Literal[
    "ended badly", "too soon", "rate too high", "barely learning", "overfitting",
    "validation ahead", "still improving", "levelled off",
]  # fmt: skip


@dataclass(frozen=True)
class Diagnosis:
    kind: Kind
    sentence: str


def diagnose(record: Record) -> Diagnosis:
    """The first rule that fits, from the most pressing to the least."""
    if record.status in ("diverged", "failed"):
        return Diagnosis("ended badly", record.message)
    losses = record.history["loss"]
    if len(record.points) < 4 or not losses:
        return Diagnosis(
            "too soon", "There is too little training here to say what the curves show."
        )
    settings, accuracy = record.settings, record.history["accuracy"][-1]
    watched = record.history.get("val_loss") or losses
    which = "Validation" if settings.validation_size else "Training"

    if steps_too_big(record):
        return Diagnosis(
            "rate too high",
            "The loss jumps about instead of falling: the learning rate is too high. "
            f"Try {settings.learning_rate / 10:g}.",
        )
    if accuracy < 0.5 and losses[-1] > 1.8:
        return Diagnosis(
            "barely learning",
            "The loss has hardly moved. Try a higher learning rate, or more epochs.",
        )
    best = watched.index(min(watched))
    since = watched[best + 1 :]
    if (
        len(since) >= 3
        and mean(since[-2:]) > 1.06 * watched[best]
        and losses[-1] < 0.8 * min(losses[best], watched[-1])
    ):
        return Diagnosis(
            "overfitting",
            f"It is overfitting from epoch {best + 1}: training loss keeps falling while "
            "validation loss rises, so it is memorising its images. Try more dropout, or more "
            "images.",
        )
    if (
        settings.validation_size
        and settings.dropout
        and settings.hidden
        and watched[-1] < losses[-1]
    ):
        return Diagnosis(
            "validation ahead",
            "Validation beats training because dropout switches units off only while training. "
            "The whole network sits the validation check.",
        )
    if len(watched) == 1 or (not since and watched[-1] < 0.97 * watched[max(len(watched) - 3, 0)]):
        return Diagnosis(
            "still improving",
            f"{which} loss was still falling at the end, so more training should help.",
        )
    return Diagnosis(
        "levelled off", f"{which} loss has levelled off, so more epochs alone will change little."
    )


def steps_too_big(record: Record) -> bool:
    """With an unusually high rate, the training loss stays high or gets stuck."""
    settings = record.settings
    usual_rate = 0.1 if settings.optimizer == "sgd" else 0.003
    late = [point.loss for point in record.points if point.batch >= record.batches / 2]
    if settings.learning_rate <= usual_rate or len(late) < 4:
        return False
    earlier, later = mean(late[: len(late) // 2]), mean(late[len(late) // 2 :])
    healthy = 0.15 + settings.dropout / 2 + 1.5 * settings.label_smoothing
    stuck = later > 0.92 * earlier and later > healthy
    return stuck or (settings.learning_rate > 8 * usual_rate and later > 2 * healthy)
