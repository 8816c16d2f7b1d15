"""Every setting, declared once. The sidebar, the flags, links and validation derive from here."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, replace
from decimal import Decimal
from numbers import Real
from typing import Any

from mnist_core.data.built_in import DIGITS, TRAIN_SIZE
from mnist_core.errors import DigitLabError
from mnist_core.network import layers as layer

MAX_HIDDEN_LAYERS = 6
MAX_PARAMETERS = 5_000_000
CONVOLUTIONS = ((24, 7, 3), (32, 3, 1))  # Filters, size and stride.
SWITCH_WORDS = {"on": True, "true": True, "1": True, "off": False, "false": False, "0": False}


@dataclass(frozen=True)
class Rule:
    """What a setting is called, what it does, and which values it takes."""

    default: Any
    label: str
    help: str
    low: float = 0
    high: float = 0
    step: float | None = None
    """Settings with a step get a slider."""
    choices: Mapping[str, str] = field(default_factory=dict)
    hint: str = ""

    def read(self, given: object) -> Any:
        """Turn a Python value, or text from a flag or a link, into a valid value."""
        text = str(given).strip().lower()
        if self.choices:
            if text not in self.choices:
                raise self._refusal(f"one of {', '.join(self.choices)}", given)
            return text
        if isinstance(self.default, bool):
            if text not in SWITCH_WORDS:
                raise self._refusal("on or off", given)
            return SWITCH_WORDS[text]
        if isinstance(self.default, tuple):
            sizes = [size for size in re.split(r"[\s,;()\[\]]+", text) if size not in ("", "none")]
            if len(sizes) > MAX_HIDDEN_LAYERS:
                raise self._refusal(f"at most {MAX_HIDDEN_LAYERS} sizes", given)
            return tuple(self._number(size, int) for size in sizes)
        return self._number(given, type(self.default))

    def write(self, value: Any) -> str:
        """The text that `read` turns back into this value."""
        if isinstance(value, bool):
            return "on" if value else "off"
        if isinstance(value, tuple):
            return ",".join(map(str, value)) or "none"
        return format(Decimal(str(value)).normalize(), "f") if isinstance(value, Real) else value

    def show(self, value: Any) -> str:
        """The value as people write it."""
        return self.choices.get(value) or self.write(value).replace(",", ", ")

    def _number(self, given: object, kind: type) -> Any:
        try:
            number = float(str(given))
        except ValueError:
            number = float("nan")
        if not self.low <= number <= self.high or (kind is int and not number.is_integer()):
            whole = "a whole number " if kind is int else ""
            raise self._refusal(f"{whole}between {self.write(self.low)} and {self.high:,}", given)
        return kind(number)

    def _refusal(self, expected: str, given: object) -> DigitLabError:
        got = str(given).strip()[:40] or "nothing"
        return DigitLabError(f"{self.label} must be {expected}, but got {got}. {self.hint}".strip())


def setting(default: Any, label: str, help: str, *limits: float, **options: Any) -> Any:
    return field(default=default, metadata={"rule": Rule(default, label, help, *limits, **options)})  # type: ignore[arg-type]


@dataclass(frozen=True)
class Settings:
    """All that decides a run. Values are checked, and may be given as text.

    >>> Settings(hidden="256, 64", epochs=3).hidden
    (256, 64)
    """

    epochs: int = setting(
        10, "Epochs", "How many times the network sees every training image.", 1, 100, 1
    )
    dropout: float = setting(
        0.2, "Dropout",
        "The share of the first hidden layer that is switched off at random in each step.",
        0, 0.9, 0.05, hint="For 20%, use 0.2.",
    )  # fmt: skip
    network: str = setting(
        "dense", "Network",
        "A convnet looks for small shapes with two convolutions before its hidden layers.",
        choices={"dense": "dense", "convnet": "convnet"},
    )  # fmt: skip
    hidden: tuple[int, ...] = setting(
        (128, 64), "Hidden layers",
        "The number of units in each layer between the image and the answer, or none.",
        1, 2048, hint="For two layers, write 128, 64.",
    )  # fmt: skip
    activation: str = setting(
        "relu", "Activation", "The bend that lets each unit do more than add things up.",
        choices={"relu": "ReLU", "tanh": "tanh", "sigmoid": "sigmoid"},
    )  # fmt: skip
    optimizer: str = setting(
        "adam", "Optimiser", "The rule that turns each batch's mistakes into changes of weights.",
        choices={"adam": "Adam", "sgd": "SGD", "rmsprop": "RMSprop"},
    )  # fmt: skip
    learning_rate: float = setting(
        0.001, "Learning rate", "How big a step the weights take after each batch.", 1e-6, 10
    )
    schedule: str = setting(
        "constant", "Schedule",
        "Keep the learning rate steady, or raise it and then lower it over the chosen epochs.",
        choices={"constant": "constant", "cosine": "warm-up and decay"},
    )  # fmt: skip
    batch_size: int = setting(
        64, "Batch size", "How many images the network sees before each step.", 1, 4096
    )
    validation_split: float = setting(
        0.1, "Validation split",
        "The share of the images that is held back to check the network, not to teach it.",
        0, 0.5, 0.05, hint="For 10%, use 0.1.",
    )  # fmt: skip
    train_images: int = setting(
        TRAIN_SIZE, "Training images",
        "The most images to learn from, of those that are not held back.", 10, TRAIN_SIZE,
    )  # fmt: skip
    shift: int = setting(
        0, "Random shift", "Augmentation: move training images by up to this many pixels.", 0, 6, 1
    )
    rotation: int = setting(
        0, "Random rotation", "Augmentation: turn training images by up to this many degrees.",
        0, 45, 1,
    )  # fmt: skip
    scale: float = setting(
        0.0, "Random scale", "Augmentation: grow or shrink training images by up to this share.",
        0, 0.3, 0.05, hint="For 10%, use 0.1.",
    )  # fmt: skip
    label_smoothing: float = setting(
        0.0, "Label smoothing",
        "The share of each right answer that is spread over all digits, to curb overconfidence.",
        0, 0.3, 0.05,
    )  # fmt: skip
    divide_by_255: bool = setting(
        True, "Divide by 255", "Bring pixels from 0–255 down to 0–1 before the first layer."
    )
    seed: int = setting(
        0, "Seed", "Fixes every random choice, so the same settings give the same run.",
        0, 2**32 - 1,
    )  # fmt: skip

    def __post_init__(self) -> None:
        for name, rule in RULES.items():
            object.__setattr__(self, name, rule.read(getattr(self, name)))
        if self.parameters > MAX_PARAMETERS:
            raise DigitLabError(
                f"Those hidden layers make {self.parameters:,} parameters, and the limit is "
                f"{MAX_PARAMETERS:,}. Use smaller layers."
            )

    @property
    def layers(self) -> layer.Layers:
        # Every network is handed pixels from 0 to 1, so "not dividing" multiplies them back.
        front: list[layer.Layer] = [] if self.divide_by_255 else [layer.Rescaling(255)]
        if self.network == "convnet":
            front += [layer.AS_ONE_CHANNEL]
            front += [layer.Conv2D(*shape, self.activation) for shape in CONVOLUTIONS]
        hidden = [layer.Dense(units, self.activation) for units in self.hidden]
        dropout = [layer.Dropout(self.dropout)] if self.dropout and hidden else []
        output = layer.Dense(DIGITS, "softmax")
        return (*front, layer.Flatten(), *hidden[:1], *dropout, *hidden[1:], output)

    @property
    def parameters(self) -> int:
        return layer.count_parameters(self.layers)

    @property
    def validation_size(self) -> int:
        return max(round(TRAIN_SIZE * self.validation_split), 1) if self.validation_split else 0

    @property
    def train_size(self) -> int:
        return min(self.train_images, TRAIN_SIZE - self.validation_size)

    @property
    def batches_per_epoch(self) -> int:
        return -(-self.train_size // self.batch_size)

    @property
    def augmented(self) -> bool:
        return bool(self.shift or self.rotation or self.scale)

    def changed(self, **changes: Any) -> "Settings":
        if unknown := changes.keys() - RULES.keys():
            raise DigitLabError(
                f"There is no setting called {min(unknown)}. The settings are {', '.join(RULES)}."
            )
        return replace(self, **changes)

    def differences(self, other: "Settings") -> list[str]:
        return [name for name in RULES if getattr(self, name) != getattr(other, name)]

    def describe(self, name: str) -> str:
        """One setting in words, such as "dropout 0.5"."""
        label = RULES[name].label
        return f"{label[0].lower()}{label[1:]} {RULES[name].show(getattr(self, name))}"


RULES: dict[str, Rule] = {each.name: each.metadata["rule"] for each in fields(Settings)}

DEFAULT_PRESET = "dropout"
PRESETS = {
    "classic": Settings(dropout=0, batch_size=32, validation_split=0.2),
    "dropout": Settings(),
    "small": Settings(hidden=(128,), dropout=0.3, batch_size=32, epochs=5, validation_split=0),
    "deep": Settings(hidden=(256, 128, 64), dropout=0),
    "convnet": Settings(
        network="convnet",
        hidden=(128,),
        dropout=0,
        epochs=2,
        batch_size=128,
        learning_rate=0.012,
        schedule="cosine",
        label_smoothing=0.1,
        shift=1,
        rotation=8,
        scale=0.05,
        validation_split=0.05,
    ),
}
PRESET_RULE = Rule(
    DEFAULT_PRESET,
    "Preset",
    "A ready-made set of settings, most of them from well-known tutorials.",
    choices={name: name for name in PRESETS},
)


def from_preset(preset: str = DEFAULT_PRESET, **changes: Any) -> Settings:
    return PRESETS[PRESET_RULE.read(preset)].changed(**changes)


def nearest_preset(settings: Settings) -> str:
    """The preset that takes the fewest changes to reach these settings."""
    names = [DEFAULT_PRESET, *PRESETS]
    return min(names, key=lambda name: len(settings.differences(PRESETS[name])))
