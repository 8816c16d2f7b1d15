"""A run as a Python script or a notebook, which need only Keras and matplotlib."""

import json

from mnist_core.runs.code import keras_code
from mnist_core.runs.record import Record
from mnist_core.settings.settings import Settings
from mnist_core.text import file_name

WHY_IT_DIFFERS = (
    "Keras picks its own starting weights and order of images, so expect a score near the "
    "run's, not the same."
)

LOAD_MNIST = """\
if Path(path).exists():
    data = np.load(path)
    x, y, x_test, y_test = data["x_train"], data["y_train"], data["x_test"], data["y_test"]
else:  # Keras downloads MNIST.
    (x, y), (x_test, y_test) = keras.datasets.mnist.load_data()"""

LOAD_OWN_DATA = """\
data = np.load(path)  # Download this file from the same Export menu.
x, y, x_test, y_test = data["x_train"], data["y_train"], data["x_test"], data["y_test"]"""

PLOT_CURVES = """\
figure, charts = plt.subplots(1, 2, figsize=(10, 4))
for chart, measure in zip(charts, ["loss", "accuracy"]):
    epochs = range(1, len(history[measure]) + 1)
    chart.plot(epochs, history[measure], "o--", color="tab:orange", label="training")
    if f"val_{measure}" in history:
        chart.plot(epochs, history[f"val_{measure}"], "o-", color="tab:blue", label="validation")
    chart.set(xlabel="Epoch", title=measure.title())
    chart.legend()"""

PREDICT = """\
test_loss, test_accuracy = model.evaluate(x_test, y_test, verbose=0)
print(f"Test accuracy: {test_accuracy:.2%}")

images = x_test[:8]
figure, frames = plt.subplots(1, len(images), figsize=(10, 2), squeeze=False)
for frame, image, probabilities in zip(frames[0], images, model.predict(images, verbose=0)):
    frame.imshow(image, cmap="gray")
    frame.set_title(classes[probabilities.argmax()], parse_math=False)
    frame.axis("off")"""


def keras_script(record: Record) -> str:
    name = data_file_name(record)
    path = f'sys.argv[1] if len(sys.argv) > 1 else "{name}"'
    (_, imports), *steps = sections(record, path)
    parts = [
        f'"""Train a network with the settings of a Digit Lab run.\n\n{WHY_IT_DIFFERS}\n'
        f'Usage: python this-file.py [{name}]\n"""',
        f"import sys\n{imports}",
        *(f"# {heading}.\n{code}" for heading, code in steps),
        "plt.show()\n",
    ]
    return "\n\n".join(parts)


def notebook(record: Record) -> str:
    cells = [("markdown", f"# A Digit Lab run\n\n{WHY_IT_DIFFERS}")]
    for heading, code in sections(record, f'"{data_file_name(record)}"'):
        cells += [("markdown", f"## {heading}"), ("code", code)]
    never_run: dict[str, object] = {"execution_count": None, "outputs": []}
    kernel = {"name": "python3", "display_name": "Python 3", "language": "python"}
    content = {
        "cells": [
            {"id": f"cell-{index}", "cell_type": kind, "metadata": {}, "source": source}
            | (never_run if kind == "code" else {})
            for index, (kind, source) in enumerate(cells)
        ],
        "metadata": {"kernelspec": kernel},
        "nbformat": 4,
        "nbformat_minor": 5,
    }
    return json.dumps(content, indent=1)


def data_file_name(record: Record) -> str:
    return file_name(record.data.name, ".npz")


def sections(record: Record, path: str) -> list[tuple[str, str]]:
    """Headings and their code. `path` is the code that gives the data file's path."""
    ran_its_course = record.active or record.status == "finished"
    training = "\n".join(keras_code(record.plans, None if ran_its_course else record.batches or 1))
    loading = [
        f"path = {path}",
        LOAD_MNIST if record.data.name == Settings().data else LOAD_OWN_DATA,
        'x, x_test = x.astype("float32") / 255, x_test.astype("float32") / 255',
        f"classes = {list(record.data.classes)!r}",
        *([] if record.settings.seed else ["keras.utils.set_random_seed(0)"]),
    ]
    found = [
        ("Load the images, and bring their pixels from 0-255 to 0-1", "\n".join(loading)),
        ("Build the network, and train it", f"{keeping_history(training)}\nmodel.summary()"),
        ("Plot the curves", PLOT_CURVES),
    ]
    if record.data.test_count:
        found.append(("Score it on the test images, and read a few", PREDICT))
    return [("Imports", imports_for("\n".join(code for _, code in found))), *found]


def keeping_history(training: str) -> str:
    """Each call of `fit` has a history of its own, so several are joined."""
    before, *calls = training.split("model.fit(")
    if len(calls) == 1:
        return f"{training}\nhistory = model.history.history"
    names = [f"fit_{number}" for number in range(1, len(calls) + 1)]
    named = "".join(f"{name} = model.fit({call}" for name, call in zip(names, calls, strict=True))
    joined = " + ".join(f"{name}.history[key]" for name in names)
    return f"{before}{named}\nhistory = {{key: {joined} for key in fit_1.history}}"


def imports_for(code: str) -> str:
    lines = ["from pathlib import Path"] if "Path(" in code else []
    lines += ["", "import keras", "import matplotlib.pyplot as plt", "import numpy as np"]
    lines.append("from keras import layers, optimizers")
    for module, name in (("callbacks", "EarlyStopping"), ("losses", "CategoricalCrossentropy")):
        if f"{name}(" in code:
            lines.append(f"from keras.{module} import {name}")
    return "\n".join(lines)
