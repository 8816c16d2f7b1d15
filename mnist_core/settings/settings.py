"""Every setting, declared once. The sidebar, the flags, links and checks derive from here."""

from dataclasses import dataclass, field, fields, replace
from difflib import get_close_matches
from typing import Any

from mnist_core.errors import DigitLabError
from mnist_core.network import layers as layer
from mnist_core.settings.rules import Rule


def setting(default: Any, **rule: Any) -> Any:
    return field(default=default, metadata={"rule": Rule(default=default, **rule)})


@dataclass(frozen=True, repr=False)
class Settings:
    """All that decides a run. Values are checked, and may be given as text.

    >>> Settings(hidden="256, 64", epochs=3).hidden
    (256, 64)
    """

    epochs: int = setting(
        10,
        label="Epochs",
        help="How many times the network sees every training image.",
        low=1,
        high=100,
        step=1,
    )
    dropout: float = setting(
        0.2,
        label="Dropout",
        help="The share of the first hidden layer that is switched off at random in each step.",
        high=0.9,
        step=0.05,
        hint="For 20%, use 0.2.",
    )
    network: str = setting(
        "dense",
        label="Network",
        help="A convnet looks for small shapes with convolutions before its hidden layers.",
        choices={"dense": "dense", "convnet": "convnet"},
    )
    hidden: tuple[int, ...] = setting(
        (128, 64),
        label="Hidden layers",
        help="The number of units in each layer between the image and the answer, or none.",
        low=1,
        high=2048,
        lengths=range(7),
        hint="For two layers, write 128, 64.",
    )
    activation: str = setting(
        "relu",
        label="Activation",
        help="The bend that lets each unit do more than add things up.",
        choices={"relu": "ReLU", "tanh": "tanh", "sigmoid": "sigmoid"},
    )
    optimizer: str = setting(
        "adam",
        label="Optimiser",
        help="The rule that turns each batch's gradients into changes of weights.",
        choices={"adam": "Adam", "sgd": "SGD", "rmsprop": "RMSprop"},
    )
    learning_rate: float = setting(
        0.001,
        label="Learning rate",
        help="How big a step the weights take after each batch.",
        low=1e-6,
        high=10,
    )
    schedule: str = setting(
        "constant",
        label="Schedule",
        help="Keep the learning rate steady, or raise it and then lower it over the chosen epochs.",
        choices={"constant": "constant", "cosine": "warm-up and decay"},
    )
    batch_size: int = setting(
        64,
        label="Batch size",
        help="How many images the network sees before each step.",
        low=1,
        high=4096,
    )
    validation_split: float = setting(
        0.1,
        label="Validation split",
        help="The share of the images that is held back to check the network, not to teach it.",
        high=0.5,
        step=0.05,
        hint="For 10%, use 0.1.",
    )
    train_images: int = setting(
        60_000,
        label="Training images",
        help="The most images to learn from, of those that are not held back.",
        low=10,
        high=60_000,
    )
    shift: int = setting(
        0,
        label="Random shift",
        help="Augmentation: move training images by up to this many pixels.",
        high=6,
        step=1,
    )
    rotation: int = setting(
        0,
        label="Random rotation",
        help="Augmentation: turn training images by up to this many degrees.",
        high=45,
        step=1,
    )
    scale: float = setting(
        0.0,
        label="Random scale",
        help="Augmentation: grow or shrink training images by up to this share.",
        high=0.3,
        step=0.05,
        hint="For 10%, use 0.1.",
    )
    label_smoothing: float = setting(
        0.0,
        label="Label smoothing",
        help="The share of each right answer that is spread over all classes, to curb certainty.",
        high=0.3,
        step=0.05,
    )
    divide_by_255: bool = setting(
        True,
        label="Divide by 255",
        help="Bring pixels from 0–255 down to 0–1 before the first layer.",
    )
    seed: int = setting(
        0,
        label="Seed",
        help="Fixes every random choice, so the same settings give the same run.",
        high=2**32 - 1,
    )
    data: str = setting("mnist", label="Data", help="The images that the network learns from.")
    filters: tuple[int, ...] = setting(
        (24, 32),
        label="Filters",
        help="How many shapes each of a convnet's convolutions looks for.",
        low=1,
        high=128,
        lengths=range(1, 4),
        hint="For two convolutions, write 16, 32.",
    )
    kernel_size: tuple[int, ...] = setting(
        (7, 3),
        label="Kernel size",
        help="The side of each convolution's window, in pixels. One size serves for all.",
        low=1,
        high=9,
        lengths=range(1, 4),
    )
    stride: int = setting(
        3,
        label="First stride",
        help="How many pixels the first convolution's window moves at a time.",
        low=1,
        high=4,
        step=1,
    )
    pooling: bool = setting(
        False,
        label="Max pooling",
        help="After each convolution, keep only the largest of every 2×2 numbers.",
    )
    weight_decay: float = setting(
        0.0,
        label="Weight decay",
        help="Shrink every weight in each step, by this times the learning rate.",
        high=10,
    )
    early_stopping: int = setting(
        0,
        label="Early stopping",
        help="Stop after this many epochs with no better validation loss, and keep the best epoch. "
        "0 is off.",
        high=20,
        step=1,
    )
    copies: int = setting(
        1,
        label="Copies",
        help="How many copies of each training image make an epoch, each distorted in its own way.",
        low=1,
        high=5000,
    )
    stretch: float = setting(
        0.0,
        label="Random stretch",
        help="Augmentation: widen, narrow and slant training images by up to this share.",
        high=0.5,
        step=0.05,
        hint="For 10%, use 0.1.",
    )
    wrong_labels: float = setting(
        0.0,
        label="Wrong labels",
        help="The share of the training images that get a random label.",
        high=1,
        step=0.05,
        hint="For 30%, use 0.3.",
    )
    rare: str = setting(
        "", label="Rare class", help="A class that loses all but a few of its training images."
    )
    rare_images: int = setting(
        5,
        label="Rare images",
        help="How many training images the rare class keeps.",
        high=1000,
    )

    def __post_init__(self) -> None:
        for name, rule in RULES.items():
            object.__setattr__(self, name, rule.read(getattr(self, name)))
        self._check_network()

    def layers(self, classes: int) -> layer.Layers:
        # Every network is handed pixels from 0 to 1, so "not dividing" multiplies them back.
        rescaling = [] if self.divide_by_255 else [layer.Rescaling(255)]
        hidden = [layer.Dense(units, self.activation) for units in self.hidden]
        dropout = [layer.Dropout(self.dropout)] if self.dropout and hidden else []
        dense: layer.Layers = (*hidden[:1], *dropout, *hidden[1:], layer.Dense(classes, "softmax"))
        return (*rescaling, *self._convolutions(), layer.Flatten(), *dense)

    @property
    def augmented(self) -> bool:
        return bool(self.shift or self.rotation or self.scale or self.stretch)

    def uses(self, name: str) -> bool:
        """Whether this setting makes any difference, given the others."""
        if name in ("filters", "kernel_size", "stride", "pooling"):
            return self.network == "convnet"
        if name == "dropout":
            return bool(self.hidden)
        return bool(self.rare) if name == "rare_images" else True

    def changed(self, **changes: Any) -> "Settings":
        for name in changes:
            check_name(name)
        return replace(self, **changes)

    def differences(self, other: "Settings") -> list[str]:
        return [name for name in RULES if getattr(self, name) != getattr(other, name)]

    def describe(self, name: str) -> str:
        """One setting in words, such as "dropout 0.5"."""
        label = RULES[name].label
        return f"{label[0].lower()}{label[1:]} {RULES[name].show(getattr(self, name)) or 'none'}"

    def __repr__(self) -> str:
        changes = (f"{name}={getattr(self, name)!r}" for name in self.differences(Settings()))
        return f"Settings({', '.join(changes)})"

    def _convolutions(self) -> list[layer.Layer]:
        if self.network == "dense":
            return []
        layers: list[layer.Layer] = [layer.AS_ONE_CHANNEL]
        for index, filters in enumerate(self.filters):
            size = self.kernel_size[min(index, len(self.kernel_size) - 1)]
            layers.append(layer.Conv2D(filters, size, 1 if index else self.stride, self.activation))
            if self.pooling:
                layers.append(layer.MaxPooling2D())
        return layers

    def _check_network(self) -> None:
        rows = layer.summarise(self.layers(classes=10))
        if any(min(row.output_shape) < 1 for row in rows):
            raise DigitLabError(
                "Those convolutions shrink the image to nothing. Use a smaller kernel size or "
                "stride, fewer convolutions, or no pooling."
            )
        if (parameters := sum(row.parameters for row in rows)) > layer.MAX_PARAMETERS:
            raise DigitLabError(
                f"Those layers make {parameters:,} parameters, and the limit is "
                f"{layer.MAX_PARAMETERS:,}. Use smaller layers."
            )


RULES: dict[str, Rule] = {each.name: each.metadata["rule"] for each in fields(Settings)}


def check_name(name: str) -> None:
    if name not in RULES:
        close = get_close_matches(name.lower(), RULES, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(RULES)}."
        raise DigitLabError(f"There is no setting called {name[:40]}. {advice}")
