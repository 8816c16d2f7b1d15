"""Telling when steps were too big."""

import math

from mnist_core.runs.record import Record
from mnist_core.settings.settings import RULES, Settings

LARGEST_LOSS = 1e6
LARGEST_WEIGHT = 1e4


def usual_rate(settings: Settings) -> float:
    """The highest learning rate that is safe for any of our networks."""
    return 0.1 if settings.optimizer == "sgd" else 0.003


def has_collapsed(record: Record) -> bool:
    """Not all divergence overflows: often the loss spikes, and then every unit is dead."""
    settings, classes = record.settings, len(record.data.classes)
    takes_big_steps = settings.learning_rate > 5 * usual_rate(settings) or (
        settings.optimizer == "sgd" and not settings.divide_by_255
    )
    had_its_chance = record.batches - record.plan.start >= 100 or record.batches == record.plan.end
    if not (takes_big_steps and had_its_chance and record.result):
        return False
    best_accuracy = max(record.points[-1].accuracy, record.result.val_accuracy or 0)
    worst_loss = max(point.loss for point in record.points)
    spiked = worst_loss > 2 * max(record.points[0].loss, math.log(classes))
    return spiked and best_accuracy < 1 / classes + 0.04


def explanation(settings: Settings, symptom: str) -> str:
    lower = min(settings.learning_rate / 10, usual_rate(settings) / 3)
    if not settings.divide_by_255:
        hint = "Try dividing the pixels by 255."
    else:
        hint = f"Try a learning rate of {RULES['learning_rate'].show(float(f'{lower:.1g}'))}."
    return f"Training diverged: its steps were so big that they overshot. {symptom} {hint}"
