"""Fine-tune a copy of a network on one person's drawings."""

from dataclasses import replace

import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Examples
from mnist_core.images.augment import augment
from mnist_core.images.framing import to_mnist
from mnist_core.images.pixels import Floats, Pixels
from mnist_core.images.strokes import draw_on
from mnist_core.network.layers import Dense, Dropout, count_multiplications
from mnist_core.network.network import Network, in_parts
from mnist_core.settings.settings import Settings
from mnist_core.training.keras_model import build_model, compile_model
from mnist_core.training.steps import Stepper

STEPS, BATCH_SIZE, PEAK_RATE = 600, 64, 0.001
OWN_SHARE = 0.25
MULTIPLICATIONS_TO_SPEND = 2e10  # About a second of reading images.
MOST_IMAGES = 12_000
NEVER_HELD_OUT = 30_000  # Validation takes at most the last half of the training images.


def fine_tune(network: Network, drawings: Examples) -> Network:
    """Train the last dense layers on the drawings, mixed with reminders of the old answers.

    The reminders are labelled by the network itself, so they can teach it nothing new: what it
    gains comes from the drawings, and what it doubted it goes on doubting.
    """
    random = np.random.default_rng(0)
    count = min(int(MULTIPLICATIONS_TO_SPEND / count_multiplications(network.layers)), MOST_IMAGES)
    own = drawings[np.resize(random.permutation(len(drawings)), round(count * OWN_SHARE) + 1)]
    augment(own.images, random, shift=1.5, rotation=15, scale=0.12)
    reminders = mnist().train.images[random.integers(NEVER_HELD_OUT, size=count - len(own))]
    if network.calibrated:
        reminders[::8] = [scribble(random) for _ in reminders[::8]]

    first = first_of_last_dense_layers(network)
    inputs, targets = inputs_and_answers(network, first, np.concatenate([own.images, reminders]))
    targets[: len(own)] = np.eye(len(network.classes))[own.labels]

    head = tuple(layer for layer in network.layers[first:] if isinstance(layer, Dense))
    frozen, weights = network.weights[: -2 * len(head)], network.weights[-2 * len(head) :]
    model = build_model(head, weights=weights, input_shape=inputs.shape[1:])
    compile_model(model, Settings(optimizer="adam"))
    stepper = Stepper(model, BATCH_SIZE, model.count_params(), input_type="float32")
    rates = np.interp(np.arange(STEPS), [0, STEPS / 10, STEPS], [0, PEAK_RATE, 0])
    for some_rates in np.array_split(rates.astype(np.float32), 10):
        chosen = random.integers(len(inputs), size=len(some_rates) * BATCH_SIZE)
        stepper.train(inputs[chosen], targets[chosen], some_rates)
    return replace(network, weights=(*frozen, *model.get_weights()))


def first_of_last_dense_layers(network: Network) -> int:
    others = (i for i, layer in enumerate(network.layers) if not isinstance(layer, Dense | Dropout))
    return max(others) + 1


def inputs_and_answers(network: Network, layer: int, images: Pixels) -> tuple[Floats, Floats]:
    """What this layer is handed for each image, and the network's probabilities."""
    inputs, answers = [], []
    for part in in_parts(images):
        outputs = list(network.activations(part))
        inputs.append(outputs[layer - 1])
        answers.append(outputs[-1])
    return np.concatenate(inputs), np.concatenate(answers)


def scribble(random: np.random.Generator) -> Pixels:
    corners = random.uniform(5, 95, (random.integers(6, 20), 2))
    return to_mnist(draw_on(np.zeros((100, 100), np.uint8), [corners], int(random.integers(3, 10))))


def fine_tune_and_check(
    network: Network, drawings: Examples, checked_images: int
) -> tuple[Network, tuple[float, float]]:
    """The tuned copy, and the accuracy on some of MNIST's test images before and after."""
    tuned, check = fine_tune(network, drawings), mnist().test[:checked_images]
    return tuned, (network.accuracy(check), tuned.accuracy(check))
