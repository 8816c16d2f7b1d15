"""How much one person may ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from mnist_core.errors import DigitLabError
from mnist_core.network.layers import MAX_PARAMETERS
from mnist_core.runs.record import Record


@dataclass(frozen=True)
class Limits:
    parameters: int = MAX_PARAMETERS
    epochs: int = 1_000
    """In one run, with those of the runs that it carries on from."""
    queued_runs: int = 30
    megabytes: float = inf
    upload_megabytes: int = 250

    def check(self, new: Sequence[Record], already_queued: int) -> None:
        if (most := max(record.plan.parameters for record in new)) > self.parameters:
            raise DigitLabError(
                f"That network has {most:,} parameters, and the limit here is "
                f"{self.parameters:,}. Use smaller hidden layers."
            )
        if (epochs := max(record.epochs for record in new)) > self.epochs:
            raise DigitLabError(
                f"That would make {epochs:,.0f} epochs in one run, and the limit is "
                f"{self.epochs:,}."
            )
        if (queued := already_queued + len(new)) > self.queued_runs:
            raise DigitLabError(
                f"That would put {queued} of your runs in the queue, and the limit is "
                f"{self.queued_runs}. Wait for some to finish, or stop them."
            )


STUDENT_LIMITS = Limits(
    parameters=1_000_000, epochs=200, queued_runs=12, megabytes=1_500, upload_megabytes=50
)
MAX_DESKS = 500
ALL_STUDENTS_MEGABYTES = 50_000
MEGABYTES_KEPT_FREE = 500
