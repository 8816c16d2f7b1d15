"""About how long a run will take, and how much disk it needs."""

from mnist_core.network.layers import summarise
from mnist_core.runs.plan import Plan

# Seconds on an ordinary laptop. The scheduler scales them by what it measures on this computer.
START_UP = 0.4
PER_STEP, PER_STEP_AND_PARAMETER = 60e-6, 1e-9
PER_MULTIPLICATION, PER_OUTPUT = 13e-12, 0.8e-9
PER_AUGMENTED_IMAGE = 4e-6
PASSES_IN_A_STEP = 3  # One forwards, and two backwards.

BYTES_PER_PARAMETER = 4
OPTIMIZER_COPIES = 2


def expected_seconds(plan: Plan) -> float:
    rows = summarise(plan.layers)
    one_image = sum(
        row.multiplications * PER_MULTIPLICATION + row.outputs * PER_OUTPUT for row in rows
    )
    learning = PASSES_IN_A_STEP * one_image + plan.settings.augmented * PER_AUGMENTED_IMAGE
    step = PER_STEP + plan.parameters * PER_STEP_AND_PARAMETER + plan.settings.batch_size * learning
    checks = sum(batch > plan.start for batch in plan.validation_batches)
    checked_images = checks * plan.validation_size + plan.data.test_count
    return START_UP + (plan.end - plan.start) * step + checked_images * one_image


def expected_bytes(plan: Plan) -> int:
    """A snapshot for each epoch, those of the first batches, and the optimiser's state."""
    early = sum(batch > plan.start for batch in plan.early_snapshots) + (plan.start == 0)
    copies = plan.settings.epochs + early + OPTIMIZER_COPIES
    return BYTES_PER_PARAMETER * plan.parameters * copies
