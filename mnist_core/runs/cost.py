"""About how much time, memory and disk a run takes, and the pieces that keep those bounded."""

from math import ceil

from mnist_core.data.built_in import BUILT_IN
from mnist_core.images.pixels import IMAGE_SIDE
from mnist_core.network.cost import BYTES_IN_A_PIECE, BYTES_PER_VALUE, ImageCost, image_cost
from mnist_core.network.layers import summarise
from mnist_core.runs.plan import Plan
from mnist_core.runs.record import Record

# Seconds on an ordinary laptop. The scheduler scales them by what it measures on this computer.
START_UP = 0.4
PER_STEP, PER_STEP_AND_PARAMETER = 60e-6, 1e-9
PER_MULTIPLICATION, PER_OUTPUT = 13e-12, 0.8e-9
PER_AUGMENTED_IMAGE = 4e-6
PASSES_IN_A_STEP = 3  # One forwards, and two backwards.

SECONDS_IN_A_PIECE = 0.1
"""A run can be paused or stopped between any two pieces of its work."""

CHECKPOINT_COPIES = {"sgd": 1, "rmsprop": 2, "adam": 3}  # The weights and the optimiser's state.
BYTES_AROUND_AN_ARRAY = 250

GRAPHS_AND_FEED_BYTES = 30e6
WORKING_CHECKPOINTS = 5  # The model, its split kernels, the latest, the best, and one in the pipe.
GRADIENT_COPIES = 5  # One for each thread, and their sum.


def reading_seconds(cost: ImageCost) -> float:
    return cost.multiplications * PER_MULTIPLICATION + cost.outputs * PER_OUTPUT


def scored_at_once(cost: ImageCost) -> int:
    return piece_size(reading_seconds(cost), cost.forward_bytes)


def learned_at_once(cost: ImageCost, batch_size: int) -> int:
    """The whole batch or, if that is too much, one of its equal pieces."""
    most = piece_size(PASSES_IN_A_STEP * reading_seconds(cost), cost.backward_bytes / 2)
    return ceil(batch_size / ceil(batch_size / most))


def piece_size(seconds_each: float, bytes_each: float) -> int:
    return max(int(min(SECONDS_IN_A_PIECE / seconds_each, BYTES_IN_A_PIECE / bytes_each)), 1)


def expected_seconds(plan: Plan) -> float:
    one_image = reading_seconds(image_cost(plan.layers))
    learning = PASSES_IN_A_STEP * one_image + plan.settings.augmented * PER_AUGMENTED_IMAGE
    step = PER_STEP + plan.parameters * PER_STEP_AND_PARAMETER + plan.batch_size * learning
    checks = sum(batch > plan.start for batch in plan.validation_batches)
    checked_images = checks * plan.validation_size + plan.data.test_count
    return START_UP + (plan.end - plan.start) * step + checked_images * one_image


def expected_memory(plan: Plan) -> float:
    """The most bytes that one more run adds to a busy worker, whether it is training or paused."""
    cost = image_cost(plan.layers)
    learning = learned_at_once(cost, plan.batch_size) * cost.backward_bytes
    weights = WORKING_CHECKPOINTS * checkpoint_bytes(plan)
    gradients = GRADIENT_COPIES * BYTES_PER_VALUE * plan.parameters
    images = plan.data.train_count + plan.data.test_count
    data = 0 if plan.data.name in BUILT_IN else images * IMAGE_SIDE**2
    return GRAPHS_AND_FEED_BYTES + BYTES_IN_A_PIECE + learning + weights + gradients + data


def expected_bytes(plan: Plan) -> int:
    """On the disk: the frames of its replay, and what it takes to train more."""
    checkpoints = 2 if plan.settings.early_stopping else 1  # The best one too, while it trains.
    return len(plan.frames) * frame_bytes(plan) + checkpoints * checkpoint_bytes(plan)


def bytes_to_come(record: Record) -> int:
    """What a run has yet to add to the disk. Each checkpoint replaces the one before."""
    plan = record.plan
    if not record.active:
        return 0
    if record.status == "waiting":
        return expected_bytes(plan)
    frames = sum(batch >= max(record.snapshots, default=0) for batch in plan.frames)
    lacks_best = bool(plan.settings.early_stopping) and len(record.exact_snapshots) < 2
    return frames * frame_bytes(plan) + lacks_best * checkpoint_bytes(plan)


def checkpoint_bytes(plan: Plan) -> int:
    arrays = sum(len(row.weight_shapes) for row in summarise(plan.layers))
    one_copy = BYTES_PER_VALUE * plan.parameters + BYTES_AROUND_AN_ARRAY * (arrays + 2)
    return CHECKPOINT_COPIES[plan.settings.optimizer] * one_copy


def frame_bytes(plan: Plan) -> int:
    """A byte for each weight, and for each unit an exact bias and the size of its step."""
    units = [row.output_shape[-1] for row in summarise(plan.layers) if row.weight_shapes]
    around = BYTES_AROUND_AN_ARRAY * (3 * len(units) + 6)
    return plan.parameters + 2 * BYTES_PER_VALUE * sum(units) + around
