"""A run to take away: as a Keras script, a CSV file, or a picture for a slide."""

import csv
import io
from dataclasses import asdict

from mnist_core.data.built_in import TRAIN_SIZE
from mnist_core.network.layers import AS_ONE_CHANNEL, Dropout, Layer
from mnist_core.runs.curves import MEASURES, curve, telling_range
from mnist_core.runs.plan import schedule_lengths
from mnist_core.runs.record import Record, Stage
from mnist_core.settings.settings import RULES, Settings

SCRIPT = '''\
"""Train a network to read handwritten digits.

This has the settings of a Digit Lab run. Keras makes its own random choices, so expect a
result close to that run's, not the same. Usage: python train.py [mnist.npz]
"""

import sys

import keras
import numpy as np

keras.utils.set_random_seed({seed})

# Keras downloads MNIST. With no internet, give the path of an mnist.npz file.
if len(sys.argv) > 1:
    data = np.load(sys.argv[1])
    x, y, x_test, y_test = data["x_train"], data["y_train"], data["x_test"], data["y_test"]
else:
    (x, y), (x_test, y_test) = keras.datasets.mnist.load_data()

# Pixels go from 0-255 to 0-1, and each label becomes ten numbers: one 1 and nine 0s.
x, x_test = x.astype("float32") / 255, x_test.astype("float32") / 255
y, y_test = keras.utils.to_categorical(y), keras.utils.to_categorical(y_test)
{split}

model = keras.Sequential([
    keras.Input((28, 28)),
{layers}
])
loss = keras.losses.CategoricalCrossentropy({smoothing})
{stages}
test_loss, test_accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"Test accuracy: {{test_accuracy:.2%}}")
'''


def keras_script(record: Record) -> str:
    settings = record.settings
    layers = [layer_code(layer) for layer in settings.changed(dropout=most_dropout(record)).layers]
    if settings.augmented:
        reshape = layer_code(AS_ONE_CHANNEL)
        layers = [reshape, *augmentation_code(settings), *(c for c in layers if c != reshape)]
    split = f"x_train, y_train = x[:{settings.train_size}], y[:{settings.train_size}]"
    if settings.validation_size:
        first = TRAIN_SIZE - settings.validation_size
        split += f"\nvalidation = (x[{first}:], y[{first}:])"
    return SCRIPT.format(
        seed=settings.seed,
        split=split,
        layers="\n".join(f"    keras.layers.{code}," for code in layers),
        smoothing=f"label_smoothing={settings.label_smoothing}" if settings.label_smoothing else "",
        stages="\n".join(stage_code(record, index) for index in range(len(record.stages))),
    )


def layer_code(layer: Layer) -> str:
    arguments = {name: value for name, value in asdict(layer).items() if value != "valid"}
    written = [f"{name}={value!r}".replace("'", '"') for name, value in arguments.items()]
    if isinstance(layer, Dropout):
        written.append('name="dropout"')
    return f"{type(layer).__name__}({', '.join(written)})"


def augmentation_code(settings: Settings) -> list[str]:
    moves = [
        (settings.shift, f"RandomTranslation({settings.shift} / 28, {settings.shift} / 28"),
        (settings.rotation, f"RandomRotation({settings.rotation} / 360"),
        (settings.scale, f"RandomZoom({settings.scale}"),
    ]
    return [f'{code}, fill_mode="constant")' for amount, code in moves if amount]


def most_dropout(record: Record) -> float:
    """Keras can change a layer's rate later, but only if it was built with one above zero."""
    return max(stage.settings.dropout for stage in record.stages)


def stage_code(record: Record, index: int) -> str:
    stage, later = record.stages[index], record.stages[index + 1 :]
    settings, per_epoch = stage.settings, stage.settings.batches_per_epoch
    end = later[0].start if later else stage.end if record.active else record.batches
    epochs = max(end // per_epoch - stage.start // per_epoch, 1)
    optimizer = f"keras.optimizers.{RULES['optimizer'].show(settings.optimizer)}"
    lines = ["# Train more, with a fresh optimiser."] if index else []
    if settings.hidden and any(s.settings.dropout != settings.dropout for s in record.stages):
        lines.append(f'model.get_layer("dropout").rate = {settings.dropout}')
    validation = ", validation_data=validation" if settings.validation_size else ""
    lines += [
        f"optimizer = {optimizer}({rate_code(stage)})",
        'model.compile(optimizer, loss, metrics=["accuracy"])',
        f"model.fit(x_train, y_train, batch_size={settings.batch_size}, "
        f"epochs={epochs}{validation})\n",
    ]
    return "\n".join(lines)


def rate_code(stage: Stage) -> str:
    rate = stage.settings.learning_rate
    if stage.settings.schedule == "constant":
        return f"learning_rate={rate}"
    warm_up, decay = schedule_lengths(stage)
    return (
        "keras.optimizers.schedules.CosineDecay(\n"
        f"    0.0, warmup_target={rate}, warmup_steps={warm_up}, decay_steps={decay}\n)"
    )


def history_csv(record: Record) -> str:
    text = io.StringIO()
    rows = enumerate(zip(*record.history.values(), strict=True), start=1)
    csv.writer(text).writerows([("epoch", *record.history), *((n, *row) for n, row in rows)])
    return text.getvalue()


def curves_png(record: Record, title: str) -> bytes:
    """Loss and accuracy at 1920×1080."""
    from matplotlib.figure import Figure  # Slow to import, and only this needs it.

    figure = Figure(figsize=(9.6, 5.4), dpi=200, layout="constrained")
    figure.suptitle(title, fontsize=16, parse_math=False)
    for axes, measure in zip(figure.subplots(1, 2), MEASURES, strict=True):
        drawn = [curve(record, measure), curve(record, f"val_{measure}")]
        for points, label, style in zip(
            drawn, ("training", "validation"), ("--", "-"), strict=True
        ):
            if points:
                axes.plot(*zip(*points, strict=True), style, label=label, linewidth=2)
        axes.set_xlabel("Epoch", fontsize=13)
        axes.set_ylabel(MEASURES[measure], fontsize=13)
        axes.set_ylim(telling_range(drawn, measure))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.3)
        if record.points:
            axes.legend(fontsize=13, frameon=False)
    content = io.BytesIO()
    figure.savefig(content, format="png")
    return content.getvalue()
