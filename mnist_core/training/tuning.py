"""Fine-tune a copy of a network on one person's drawings."""

from collections.abc import Callable
from dataclasses import replace
from math import ceil

import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Examples
from mnist_core.errors import DigitLabError
from mnist_core.images.augment import augment
from mnist_core.images.framing import to_mnist
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.images.strokes import draw_on
from mnist_core.network.cost import BYTES_PER_VALUE, image_cost
from mnist_core.network.forward import forward
from mnist_core.network.layers import Dense, Dropout, summarise
from mnist_core.network.network import Network
from mnist_core.runs.cost import PASSES_IN_A_STEP, piece_size, reading_seconds
from mnist_core.settings.settings import Settings
from mnist_core.training.keras_model import build_model, compile_model
from mnist_core.training.steps import Stepper, StoppedMidStep

STEPS, BATCH_SIZE, PEAK_RATE = 600, 64, 0.001
OWN_FRACTION = 0.25
WORK_TO_SPEND = 3e10  # About a second of reading images.
MOST_IMAGES, MOST_INPUT_BYTES = 12_000, 64_000_000
NEVER_HELD_OUT = 30_000  # Validation takes at most the last half of the training images.


def fine_tune(
    network: Network, drawings: Examples, should_stop: Callable[[], bool] = lambda: False
) -> Network:
    """Train the last dense layers on the drawings, mixed with reminders of the old answers.

    The reminders are labelled by the network itself, so they can teach it nothing new: what it
    gains comes from the drawings, and what it doubted it goes on doubting.
    """
    random = np.random.default_rng(0)
    first = first_of_last_dense_layers(network)
    [width] = summarise(network.layers)[first].input_shape
    affordable = int(WORK_TO_SPEND / image_cost(network.layers).work)
    count = min(affordable, MOST_INPUT_BYTES // (BYTES_PER_VALUE * width), MOST_IMAGES)
    own = drawings[np.resize(random.permutation(len(drawings)), round(count * OWN_FRACTION) + 1)]
    augment(own.images, random, shift=1.5, rotation=15, scale=0.12)
    reminders = mnist().train.images[random.integers(NEVER_HELD_OUT, size=count - len(own))]
    if network.calibrated:
        reminders[::8] = [scribble(random) for _ in reminders[::8]]

    images = np.concatenate([own.images, reminders])
    inputs, targets = inputs_and_answers(network, first, images, should_stop)
    targets[: len(own)] = np.eye(len(network.classes))[own.labels]

    head = tuple(layer for layer in network.layers[first:] if isinstance(layer, Dense))
    frozen, weights = network.weights[: -2 * len(head)], network.weights[-2 * len(head) :]
    model = build_model(head, weights=weights, input_shape=inputs.shape[1:])
    compile_model(model, Settings(optimizer="adam"))
    cost = image_cost(head, (width,))
    stepper = Stepper(model, BATCH_SIZE, cost, should_stop, "float32")
    rates = np.interp(np.arange(STEPS), [0, STEPS / 10, STEPS], [0, PEAK_RATE, 0])
    # A call's inputs are copied twice on their way to TensorFlow.
    images_in_a_call = piece_size(PASSES_IN_A_STEP * reading_seconds(cost), 2 * cost.backward_bytes)
    calls = ceil(STEPS * BATCH_SIZE / images_in_a_call)
    for some_rates in np.array_split(rates.astype(np.float32), min(calls, STEPS)):
        if should_stop():
            raise StoppedMidStep
        chosen = random.integers(len(inputs), size=len(some_rates) * BATCH_SIZE)
        stepper.train(inputs[chosen], targets[chosen], some_rates)
    return replace(network, weights=(*frozen, *model.get_weights()))


def first_of_last_dense_layers(network: Network) -> int:
    others = (i for i, layer in enumerate(network.layers) if not isinstance(layer, Dense | Dropout))
    return max(others) + 1


def inputs_and_answers(
    network: Network, first: int, images: Pixels, should_stop: Callable[[], bool]
) -> tuple[Floats, Floats]:
    """What this layer is handed for each image, and the network's probabilities."""
    inputs = np.empty((len(images), *summarise(network.layers)[first].input_shape), np.float32)
    answers, done = [], 0
    for piece in network.pieces(images):
        if should_stop():
            raise StoppedMidStep
        x = inputs[done : done + len(piece)] = network.output_of(first - 1, piece)
        for layer, weights in zip(
            network.layers[first:], network.layer_weights[first:], strict=True
        ):
            x = forward(layer, weights, x)
        answers.append(x)
        done += len(piece)
    return inputs, np.concatenate(answers)


def scribble(random: np.random.Generator) -> Pixels:
    corners = random.uniform(5, 95, (random.integers(6, 20), 2))
    return to_mnist(draw_on(np.zeros((100, 100), np.uint8), [corners], int(random.integers(3, 10))))


def fine_tune_and_check(
    network: Network, drawings: Examples, checked_images: int, should_stop: Callable[[], bool]
) -> tuple[Network, tuple[float, float]]:
    """The tuned copy, and the accuracy on some of MNIST's test images before and after."""
    try:
        tuned = fine_tune(network, drawings, should_stop)
    except StoppedMidStep:
        raise DigitLabError("The tuning was stopped.") from None
    check = mnist().test[:checked_images]
    return tuned, (network.accuracy(check), tuned.accuracy(check))
