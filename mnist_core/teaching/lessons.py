"""Eight short experiments. Each explains itself with the figures that it has just measured."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Examples
from mnist_core.images.framing import to_mnist
from mnist_core.images.pixels import IMAGE_SIDE
from mnist_core.network.network import Network
from mnist_core.runs.record import Record
from mnist_core.settings.settings import Settings, from_preset

CHECKED_IMAGES = 1_000
SHIFT = 3


@dataclass(frozen=True)
class Outcome:
    """One finished run of a lesson."""

    record: Record
    untrained: Network
    trained: Network

    @property
    def accuracy(self) -> float:
        return self.record.history["val_accuracy"][-1]


@dataclass(frozen=True)
class Finding:
    accuracies: dict[str, float]
    figures: str
    reason: str
    as_expected: bool
    samples: dict[str, Examples] | None = None


@dataclass(frozen=True)
class Lesson:
    title: str
    question: str
    method: str
    runs: dict[str, Settings]
    explain: Callable[..., Finding]
    """Takes one outcome for each run, in order."""

    def settings(self, seed: int) -> list[Settings]:
        return [settings.changed(seed=seed) for settings in self.runs.values()]


def quick(**changes: object) -> Settings:
    return from_preset("dropout", **{"dropout": 0, "epochs": 2, **changes})


def guessing(run: Outcome) -> Finding:
    before = run.untrained.accuracy(mnist().held_out(run.record.settings.validation_size))
    return Finding(
        {"untrained": before, "after one epoch": run.accuracy},
        f"Untrained, it read {before:.1%} of the digits correctly. After one epoch: "
        f"{run.accuracy:.1%}.",
        "A new network's weights are random, so it is right about one time in ten, like a "
        "ten-sided die. All that it knows comes from training.",
        before < 0.25 and run.accuracy > 0.9,
    )


def overfitting(plain: Outcome, dropped: Outcome) -> Finding:
    losses, with_dropout = plain.record.history["val_loss"], dropped.record.history["val_loss"][-1]
    memorised = plain.record.history["accuracy"][-1]
    return Finding(
        {
            "no dropout, training": memorised,
            "no dropout, validation": plain.accuracy,
            "dropout, validation": dropped.accuracy,
        },
        f"Without dropout, it got {memorised:.1%} of its own images right but {plain.accuracy:.1%} "
        f"of new ones. Validation loss was lowest, {min(losses):.3f}, at epoch "
        f"{losses.index(min(losses)) + 1}, and ended at {losses[-1]:.3f}. With dropout it ended at "
        f"{with_dropout:.3f}.",
        "Given few images, a network memorises them. Dropout switches off different units in every "
        "step, so no unit can rely on one quirk of one image.",
        losses[-1] > 1.05 * min(losses) and with_dropout < losses[-1],
    )


def learning_rates(low: Outcome, usual: Outcome, high: Outcome) -> Finding:
    return Finding(
        {"too low": low.accuracy, "usual": usual.accuracy, "too high": high.accuracy},
        f"The usual rate reached {usual.accuracy:.1%}. The low one reached {low.accuracy:.1%}, and "
        f"the high one {high.accuracy:.1%}.",
        "Training walks downhill on the loss. Tiny steps go the right way but do not get far. "
        "Huge steps jump over the valley, again and again.",
        usual.accuracy > max(low.accuracy, high.accuracy) + 0.03,
    )


def activations(relu: Outcome, tanh: Outcome, sigmoid: Outcome) -> Finding:
    return Finding(
        {"ReLU": relu.accuracy, "tanh": tanh.accuracy, "sigmoid": sigmoid.accuracy},
        f"ReLU reached {relu.accuracy:.1%}, tanh {tanh.accuracy:.1%} and sigmoid "
        f"{sigmoid.accuracy:.1%}.",
        "Learning passes backwards through each activation's slope. Sigmoid's slope is at most "
        "0.25, so after three layers little is left. ReLU and tanh have slopes of up to 1.",
        min(relu.accuracy, tanh.accuracy) > sigmoid.accuracy + 0.03,
    )


def deeper_or_wider(small: Outcome, deep: Outcome, wide: Outcome) -> Finding:
    sizes = [f"{run.record.settings.parameters:,}" for run in (small, deep, wide)]
    return Finding(
        {"small": small.accuracy, "deeper": deep.accuracy, "wider": wide.accuracy},
        f"The small network reached {small.accuracy:.1%} with {sizes[0]} parameters, the deeper "
        f"one {deep.accuracy:.1%} with {sizes[1]}, and the wider one {wide.accuracy:.1%} with "
        f"{sizes[2]}.",
        "All that the later layers know has to squeeze through the first. Four times as many "
        "layers cannot bring back what 16 units lost, but four times as many units see more, at a "
        "price in parameters.",
        wide.accuracy > max(small.accuracy, deep.accuracy) + 0.005,
    )


def dividing(divided: Outcome, raw: Outcome) -> Finding:
    first, raw_first = divided.record.points[0].loss, raw.record.points[0].loss
    return Finding(
        {"divided by 255": divided.accuracy, "not divided": raw.accuracy},
        f"Divided, the loss began at {first:.1f} and accuracy reached {divided.accuracy:.1%}. Not "
        f"divided, it began at {raw_first:.1f} and reached {raw.accuracy:.1%}.",
        "Starting weights and learning rates are chosen for inputs near 1. With inputs 255 times "
        "bigger, the network starts out wildly sure of wrong answers, and has to undo that first.",
        divided.accuracy > raw.accuracy + 0.02,
    )


def moved(examples: Examples, zoom: float, right: float, down: float) -> Examples:
    matrix = np.array([[zoom, 0, right], [0, zoom, down]], float)
    images = [cv2.warpAffine(image, matrix, (IMAGE_SIDE, IMAGE_SIDE)) for image in examples.images]
    return Examples(np.stack(images), examples.labels)


def shifted_digits(dense: Outcome, convnet: Outcome) -> Finding:
    centred = mnist().held_out(CHECKED_IMAGES)
    shifted = moved(centred, 1, SHIFT, 0)
    scores = {
        f"{name}, {place}": run.trained.accuracy(examples)
        for name, run in (("dense", dense), ("convnet", convnet))
        for place, examples in (("centred", centred), ("shifted", shifted))
    }
    return Finding(
        scores,
        f"Shifting took the dense network from {scores['dense, centred']:.1%} to "
        f"{scores['dense, shifted']:.1%}, and the convnet from {scores['convnet, centred']:.1%} to "
        f"{scores['convnet, shifted']:.1%}.",
        "A dense network has a separate weight for every pixel, so a moved stroke is a new thing. "
        "A convnet slides the same small filters over the whole image, and finds the stroke again.",
        scores["convnet, shifted"] > scores["dense, shifted"] + 0.05,
        {"centred": centred[:8], "shifted": shifted[:8]},
    )


def centring(run: Outcome) -> Finding:
    original = mnist().held_out(CHECKED_IMAGES)
    cornered = moved(original, 0.7, 0, 0)
    framed = Examples(np.stack([to_mnist(image) for image in cornered.images]), cornered.labels)
    sets = {
        "as in MNIST": original,
        "small, in a corner": cornered,
        "cropped and centred again": framed,
    }
    before, corner, after = (run.trained.accuracy(examples) for examples in sets.values())
    return Finding(
        dict(zip(sets, (before, corner, after), strict=True)),
        f"It read {before:.1%} of the digits as they came, {corner:.1%} when they were small and "
        f"in a corner, and {after:.1%} once those were cropped and centred again.",
        "Every digit that it trained on was the same size and in the middle. So Digit Lab frames "
        'your drawing in the same way. Turn on "Just resize" on the first page to see it fail.',
        after > corner + 0.3,
        {name: examples[:8] for name, examples in sets.items()},
    )


LESSONS = {
    "guessing": Lesson(
        "An untrained network",
        "How good is a network before it has learned anything?",
        "We check a network before its first step, and again after one epoch.",
        {"one epoch": quick(epochs=1)},
        guessing,
    ),
    "overfitting": Lesson(
        "Overfitting and dropout",
        "Can a network study too hard?",
        "Two networks see the same 2,000 images 30 times. One of them has dropout.",
        {
            label: quick(
                hidden=(256,),
                train_images=2_000,
                epochs=30,
                batch_size=32,
                learning_rate=0.002,
                dropout=rate,
            )
            for label, rate in (("no dropout", 0), ("dropout 0.7", 0.7))
        },
        overfitting,
    ),
    "learning-rate": Lesson(
        "The learning rate",
        "What if the steps are too small, or too big?",
        "The same network trains three times, with rates of 0.00001, 0.001 and 0.1.",
        {f"rate {rate}": quick(learning_rate=rate) for rate in ("0.00001", "0.001", "0.1")},
        learning_rates,
    ),
    "activations": Lesson(
        "Three activations",
        "Does it matter which bend the units have?",
        "Three networks of three hidden layers train with plain SGD: ReLU, tanh and sigmoid.",
        {
            name: quick(activation=name, hidden=(64, 64, 64), optimizer="sgd", learning_rate=0.05)
            for name in ("ReLU", "tanh", "sigmoid")
        },
        activations,
    ),
    "deeper-or-wider": Lesson(
        "Deeper or wider",
        "Which helps a small network more: more layers, or more units?",
        "We start from one layer of 16 units, and try four such layers, then one layer of 64.",
        {
            label: quick(hidden=hidden, epochs=4)
            for label, hidden in (("small", (16,)), ("deeper", (16,) * 4), ("wider", (64,)))
        },
        deeper_or_wider,
    ),
    "dividing": Lesson(
        "Dividing by 255",
        "What happens if you forget to divide the pixels by 255?",
        "One network gets pixels from 0 to 1. Its twin gets them from 0 to 255.",
        {"divided by 255": quick(), "not divided": quick(divide_by_255=False)},
        dividing,
    ),
    "shifted": Lesson(
        "Dense or convolutional",
        "Which network copes when a digit moves a little?",
        f"Both train on centred digits. Then we move the digits {SHIFT} pixels to the right.",
        {
            "dense": quick(),
            "convnet": from_preset(
                "convnet", epochs=1, validation_split=0.1, shift=0, rotation=0, scale=0
            ),
        },
        shifted_digits,
    ),
    "centring": Lesson(
        "Why we centre",
        "Why is your drawing cropped and centred before it is read?",
        "One network reads the same digits three ways: as they are, in a corner, and framed again.",
        {"dense": quick()},
        centring,
    ),
}
