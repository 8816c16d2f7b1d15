"""What is left to say about a run without its curves or its weights."""

from dataclasses import dataclass

from mnist_core.runs.record import Record, Status
from mnist_core.settings.settings import Settings


@dataclass(frozen=True)
class RunSummary:
    settings: Settings
    status: Status
    training_accuracy: float | None
    validation_accuracy: float | None
    validation_images: int

    @property
    def is_a_result(self) -> bool:
        """To diverge is a result too."""
        return self.status in ("finished", "diverged")


def summary_of(record: Record) -> RunSummary:
    return RunSummary(
        record.settings,
        record.status,
        record.result.accuracy if record.result else None,
        record.validation_accuracy,
        record.plan.validation_size,
    )
