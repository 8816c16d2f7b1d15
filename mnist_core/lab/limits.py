"""How much one person may ask for."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from mnist_core.errors import DigitLabError
from mnist_core.network.cost import image_cost
from mnist_core.network.layers import MAX_PARAMETERS, Layers, count_parameters
from mnist_core.runs.cost import expected_memory, expected_seconds
from mnist_core.runs.plan import Plan
from mnist_core.runs.record import Record
from mnist_core.text import duration


@dataclass(frozen=True)
class Limits:
    parameters: int = MAX_PARAMETERS
    epochs: int = 1_000
    """In one run, with those of the runs that it carries on from."""
    queued_runs: int = 30
    megabytes: float = inf
    upload_megabytes: int = 250
    work: float = inf
    """The time that a network takes to read one image, counted in multiplications."""
    memory_megabytes: float = inf
    """Of one run in training."""
    seconds: float = inf
    """Of one run, on an ordinary laptop."""

    def check(self, new: Sequence[Record], already_queued: int) -> None:
        for record in new:
            self.check_network(record.plan.layers)
            self._check_cost(record.plan)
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

    def check_network(self, layers: Layers) -> None:
        """For any network that is to be trained, tuned or opened."""
        if (parameters := count_parameters(layers)) > self.parameters:
            raise DigitLabError(
                f"That network has {parameters:,} parameters, and the limit here is "
                f"{self.parameters:,}. Use smaller hidden layers."
            )
        if (work := image_cost(layers).work) > self.work:
            raise DigitLabError(
                f"Each image takes that network as long as {work:,} multiplications, and the "
                f"limit here is {self.work:,.0f}. Use fewer filters, smaller kernels, a larger "
                "stride, or pooling."
            )

    def _check_cost(self, plan: Plan) -> None:
        if (megabytes := expected_memory(plan) / 1e6) > self.memory_megabytes:
            raise DigitLabError(
                f"That run would take {megabytes:,.0f} MB of memory, and the limit here is "
                f"{self.memory_megabytes:,.0f} MB. Use a smaller data set, or smaller layers."
            )
        if (seconds := expected_seconds(plan)) > self.seconds:
            fix = "copies" if plan.settings.copies > 1 else "training images"
            raise DigitLabError(
                f"That run would take about {duration(seconds)}, and the limit here is "
                f"{duration(self.seconds)}. Use fewer epochs or {fix}, or a smaller network."
            )


STUDENT_LIMITS = Limits(
    parameters=1_000_000,
    epochs=200,
    queued_runs=12,
    megabytes=1_500,
    upload_megabytes=50,
    work=100_000_000,
    memory_megabytes=400,
    seconds=3_600,
)
