"""A run as plain Keras code: the lines on the first page, and the script made from them."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from difflib import SequenceMatcher
from typing import assert_never

from mnist_core.network import layers as described
from mnist_core.runs.plan import Plan
from mnist_core.settings.settings import RULES, Settings


def keras_code(plans: Sequence[Plan], batches: int | None = None) -> list[str]:
    """The lines that build and train the network, as far as `batches` if it ended early."""
    ends = [plan.start for plan in plans[1:]] + [plans[-1].end if batches is None else batches]
    dropouts = {plan.settings.dropout for plan in plans}
    # Keras can change a dropout layer's rate later, but only if it was built with one above 0.
    first = replace(plans[0], settings=plans[0].settings.changed(dropout=max(dropouts)))
    lines = [*data_code(first), *model_code(first)]
    for index, (plan, end) in enumerate(zip(plans, ends, strict=True)):
        # A Keras optimiser cannot be given another schedule.
        schedules = {each.settings.schedule for each in plans[index - 1 : index + 1]}
        keeps_optimizer = index > 0 and schedules == {"constant"}
        if index:
            lines.append(
                f"# Train more, with {'the same' if keeps_optimizer else 'a fresh'} optimiser."
            )
        if len(dropouts) > 1 and plan.settings.hidden:
            lines.append("[dropout] = [each for each in model.layers if hasattr(each, 'rate')]")
            lines.append(f"dropout.rate = {plan.settings.dropout}")
        lines += compile_code(plan, keeps_optimizer)
        # An earlier plan is trained just as far as the model that the next one went on from.
        stops_early = plan is plans[-1] and plan.settings.early_stopping > 0
        lines += fit_code(plan, end - plan.start, stops_early)
    return lines


def changed_lines(before: Sequence[str], after: Sequence[str]) -> set[int]:
    """The lines of `after` that are new or different. Where lines went, the one above."""
    changes = SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    return {
        line
        for kind, _, _, first, last in changes
        if kind != "equal"
        for line in range(first, last) or [max(first - 1, 0)]
    }


def needs_own_split(plan: Plan) -> bool:
    """Whether the training images are changed in some way that the validation images are not."""
    is_cut = plan.train_size < plan.data.train_count - plan.validation_size
    return is_cut or plan.settings.copies > 1 or plan.settings.wrong_labels > 0


def data_code(plan: Plan) -> list[str]:
    settings, lines = plan.settings, []
    if settings.data != Settings().data:
        lines.append(
            f"# x and y hold the data set {json.dumps(settings.data, ensure_ascii=False)}."
        )
    if settings.seed:
        lines.append(f"keras.utils.set_random_seed({settings.seed})")
    if not needs_own_split(plan):
        return lines
    if held := plan.validation_size:
        lines.append(f"validation = x[-{held}:], y[-{held}:]")
    count = min(settings.train_images, plan.data.train_count - held)
    lines.append(f"x, y = x[:{count}], y[:{count}]")
    if settings.rare in plan.data.classes:
        label = plan.data.classes.index(settings.rare)
        lines.append(f"lost = np.flatnonzero(y == {label})[{settings.rare_images}:]")
        lines.append("x, y = np.delete(x, lost, 0), np.delete(y, lost)")
    if settings.wrong_labels:
        lines.append(f"wrong = np.random.rand(len(y)) < {settings.wrong_labels}")
        lines.append(f"y[wrong] = np.random.choice({len(plan.data.classes)}, sum(wrong))")
    if settings.copies > 1:
        lines.append(f"x, y = x.repeat({settings.copies}, 0), y.repeat({settings.copies})")
    return lines


def model_code(plan: Plan) -> list[str]:
    layers = [layer_code(layer) for layer in plan.layers]
    if plan.settings.augmented:
        reshape = layer_code(described.AS_ONE_CHANNEL)
        rest = [code for code in layers if code != reshape]
        layers = [reshape, *augmentation_code(plan.settings), *rest]
    listed = [line for code in layers for line in f"    layers.{code},".splitlines()]
    return ["model = keras.Sequential([", "    keras.Input((28, 28)),", *listed, "])"]


def layer_code(layer: described.Layer) -> str:
    match layer:
        case described.Dense(units, activation):
            return f'Dense({units}, activation="{activation}")'
        case described.Conv2D(filters, size, strides, activation, "valid"):
            stride = f", strides={strides}" if strides > 1 else ""
            return f'Conv2D({filters}, {size}{stride}, activation="{activation}")'
        case described.MaxPooling2D(2, 2, "valid"):
            return "MaxPooling2D(2)"
        case described.Dropout(rate):
            return f"Dropout({rate})"
        case described.Rescaling(scale, 0):
            return f"Rescaling({scale})"
        case described.Reshape(shape):
            return f"Reshape({shape})"
        case described.Flatten():
            return "Flatten()"
        case (
            described.Conv2D()
            | described.MaxPooling2D()
            | described.AveragePooling2D()
            | described.GlobalAveragePooling2D()
            | described.BatchNormalization()
            | described.Activation()
            | described.LeakyReLU()
            | described.Rescaling()
        ):
            arguments = ", ".join(f"{name}={json.dumps(v)}" for name, v in asdict(layer).items())
            return f"{type(layer).__name__}({arguments})"
        case _:
            assert_never(layer)


def augmentation_code(settings: Settings) -> list[str]:
    """A run blends neighbouring pixels once, however many ways it distorts an image.

    If every layer blended them, strokes would be up to twice as wide in training as in the test.
    """
    moves = [
        (settings.shift, f"RandomTranslation({settings.shift} / 28, {settings.shift} / 28"),
        (settings.rotation, f"RandomRotation({settings.rotation} / 360"),
        (settings.scale, f"RandomZoom({settings.scale}"),
        (settings.stretch, f"RandomZoom(0, {settings.stretch}"),
        (settings.stretch, f"RandomShear({settings.stretch}"),
    ]
    first, *others = (f'{code}, fill_mode="constant"' for amount, code in moves if amount)
    return [f"{first})", *(f'{code},\n        interpolation="nearest")' for code in others)]


def compile_code(plan: Plan, keeps_optimizer: bool) -> list[str]:
    settings = plan.settings
    lines, rate = [], RULES["learning_rate"].write(settings.learning_rate)
    if settings.schedule == "cosine":
        warm_up, decay = plan.schedule_lengths
        lines.append(f"rate = optimizers.schedules.CosineDecay(0.0, {decay},")
        lines.append(f"    warmup_target={rate}, warmup_steps={warm_up})")
        rate = "rate"
    if settings.label_smoothing:
        lines.append(f"loss = CategoricalCrossentropy(label_smoothing={settings.label_smoothing})")
    if settings.label_smoothing and not plan.start:
        lines.append(f"y, y_test = {one_hot('y', plan)}, {one_hot('y_test', plan)}")
        if needs_own_split(plan) and plan.validation_size:
            lines.append(f"validation = validation[0], {one_hot('validation[1]', plan)}")
    decay_code = f", weight_decay={settings.weight_decay}" if settings.weight_decay else ""
    optimizer = f"optimizers.{RULES['optimizer'].show(settings.optimizer)}({rate}{decay_code})"
    if keeps_optimizer:
        optimizer = "model.optimizer"
        lines.append(f"model.optimizer.learning_rate = {rate}")
        lines.append(f"model.optimizer.weight_decay = {settings.weight_decay or None}")
    loss = "loss" if settings.label_smoothing else '"sparse_categorical_crossentropy"'
    return [*lines, f'model.compile({optimizer}, metrics=["accuracy"],', f"    loss={loss})"]


def one_hot(name: str, plan: Plan) -> str:
    return f"np.eye({len(plan.data.classes)})[{name}]"


def fit_code(plan: Plan, batches: int, stops_early: bool) -> list[str]:
    epochs, rest = divmod(batches, plan.batches_per_epoch)
    lengths = [f"steps_per_epoch={rest}"] if rest else []
    lengths += [f"epochs={epochs}"] if epochs else []
    if not lengths:
        return []
    lines = [line for length in lengths[:-1] for line in fit_call(plan, length)]
    if not stops_early:
        return [*lines, *fit_call(plan, lengths[-1])]
    stop = f"stop = EarlyStopping(patience={plan.settings.early_stopping},"
    lines += [stop, "    restore_best_weights=True)"]
    last_call = fit_call(plan, lengths[-1], "callbacks=[stop]")
    if not plan.start:
        return [*lines, *last_call]
    held = plan.validation_size
    validation = "*validation" if needs_own_split(plan) else f"x[-{held}:], y[-{held}:]"
    return [
        "best_weights = model.get_weights()",
        f"best_loss, _ = model.evaluate({validation})",
        *lines,
        "stop.baseline = best_loss",
        *last_call,
        "if stop.best >= best_loss:  # No new epoch beat the model that it went on from.",
        "    model.set_weights(best_weights)",
    ]


def fit_call(plan: Plan, length: str, *options: str) -> list[str]:
    if plan.validation_size and needs_own_split(plan):
        options = ("validation_data=validation", *options)
    elif plan.validation_size:
        options = (f"validation_split={plan.settings.validation_split}", *options)
    call = f"model.fit(x, y, {length}, batch_size={plan.settings.batch_size}"
    return [f"{call},", f"    {', '.join(options)})"] if options else [f"{call})"]
