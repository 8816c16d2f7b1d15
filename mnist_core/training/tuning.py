"""Fine-tune a copy of a network on one person's drawings."""

from dataclasses import replace

import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Examples, joined
from mnist_core.network.layers import Dropout
from mnist_core.network.network import Network
from mnist_core.runs.plan import augment
from mnist_core.training.keras_model import build_model, compile_model
from mnist_core.training.steps import Stepper

BATCH_SIZE = 64
OWN_SHARE = 0.25  # The rest of each batch is MNIST, so that the network does not forget it.
NEVER_HELD_OUT = 30_000  # Validation takes at most the last half of the training images.


def fine_tune(network: Network, drawings: Examples) -> Network:
    # The starter model is large and already close, so it gets few and gentle steps.
    steps, peak_rate = (50, 0.0002) if network.calibrated else (1000, 0.001)
    random = np.random.default_rng(0)
    count = steps * BATCH_SIZE
    own = drawings[random.integers(len(drawings), size=round(count * OWN_SHARE))]
    augment(own.images, random, shift=1.5, rotation=15, scale=0.12)
    reminders = mnist().train[random.integers(NEVER_HELD_OUT, size=count - len(own))]
    examples = joined(own, reminders)[random.permutation(count)]

    layers = tuple(layer for layer in network.layers if not isinstance(layer, Dropout))
    model = build_model(layers, weights=network.weights)
    compile_model(model, "adam", peak_rate)
    rates = np.interp(np.arange(steps), [0, steps / 10, steps], [0, peak_rate, 0])
    Stepper(model, layers, BATCH_SIZE).train(examples, rates.astype(np.float32))
    return replace(network, weights=tuple(model.get_weights()), calibrated=False)


def fine_tune_and_score(
    network: Network, drawings: Examples
) -> tuple[Network, tuple[float, float]]:
    """The tuned copy, and the accuracy on MNIST's test set before and after."""
    tuned = fine_tune(network, drawings)
    return tuned, (accuracy_on_mnist(network), accuracy_on_mnist(tuned))


def accuracy_on_mnist(network: Network) -> float:
    model = build_model(network.layers, weights=network.weights)
    compile_model(model, "sgd", 0.0)
    return Stepper(model, network.layers, BATCH_SIZE).score(mnist().test).accuracy
