"""Look inside: one step of gradient descent, on a copy of the network."""

from dataclasses import replace
from math import ceil, log10

import numpy as np
from markupsafe import Markup

from mnist_core.data.fingerprints import fingerprint
from mnist_core.data.samples import typical_label
from mnist_core.images.pixels import Pixels
from mnist_core.lab.models import STARTER
from mnist_core.network.descent import SMALLEST_PROBABILITY, Step, cross_entropy, step_after
from mnist_core.network.insight import laid_out
from mnist_core.network.layers import Conv2D, Dense
from mnist_core.network.network import Network
from mnist_core.text import counted
from mnist_core.ui.html import card, join, note, row, tag
from mnist_core.ui.live.actions import FIELD, change
from mnist_core.ui.live.visit import within
from mnist_core.ui.pages.inside.state import State, Steps
from mnist_core.ui.parts.charts import bar_chart
from mnist_core.ui.parts.controls import button, labelled, select, terms
from mnist_core.ui.parts.images import gallery, pixels, signed
from mnist_core.ui.parts.scene import Scene

MOST_STEPS = 30
NOTHING_TO_LEARN = 0.99


def likely_label(scene: Scene) -> int:
    """The network on the stage may be untrained, so ask the best reader that there is."""
    if scene.drawing is None and scene.data:
        return typical_label(scene.data)
    reader = scene.visit.desk.network(STARTER if scene.network.reads_digits else scene.model)
    return int(reader.probabilities(scene.image[None]).argmax())


def stepped(scene: Scene, steps: Steps, image: Pixels) -> tuple[Network, Markup]:
    """The copy after the steps so far, and the working of the latest."""
    network = scene.network
    if steps.image != (drawn := f"{fingerprint(scene.image)} {network.classes}"):
        steps = Steps(drawn, likely_label(scene))
    if steps.network != (start := f"{scene.model} {scene.moment} {fingerprint(image)}"):
        steps = replace(steps, network=start, taken=0)
    label = within(steps.right_answer, 0, len(network.classes) - 1)
    taken = within(steps.taken, 0, MOST_STEPS)
    step = step_after(network, image.tobytes(), label, max(taken - 1, 0))
    choosing = change(State, steps=Steps(drawn, right_answer=FIELD))
    choices = select("Right answer", choosing, dict(enumerate(network.classes)), label)
    onwards = change(State, steps=replace(steps, taken=taken + 1))
    advice = f"{counted(taken, 'step')} on a copy. Your network is unchanged."
    if not taken and step.probability_before > NOTHING_TO_LEARN:
        remedy = "Wind back to the start, or choose" if scene.moments else "Choose"
        advice = f"It has little to learn here. {remedy} another answer."
    controls = row(
        labelled("The right answer is", choices),
        button("Take a step", onwards, ".primary", disabled=taken == MOST_STEPS, data_repeats=True),
        button("Start again", change(State, steps=replace(steps, taken=0)), disabled=not taken),
        note(advice),
    )
    cards = tag("div.cards", working(step, network.classes[label], is_taken=taken > 0))
    words = terms("Forward pass", "Loss", "Backpropagation", "Gradient", "Gradient descent")
    return step.after if taken else network, join(controls, cards, words)


def working(step: Step, name: str, is_taken: bool) -> list[Markup]:
    before = step.probability_before
    shares = {"before": before} | ({"after": step.probability_after} if is_taken else {})
    return [
        card(
            "1. Forward pass",
            note(f"The probability of the right answer, {name}:"),
            bar_chart(shares),
        ),
        card(
            "2. Loss",
            tag("p.formula", loss_formula(before)),
            note("The less likely the right answer, the higher the loss."),
        ),
        card(
            "3. The error flows back",
            errors(step),
            note("Backpropagation: blue units should fire more, and orange less."),
        ),
        card("4. Weights are nudged", nudges(step)),
    ]


def loss_formula(probability: float) -> str:
    """With enough digits to tell the probability from 1. The sum holds for the digits shown."""
    nines = ceil(-log10(max(1 - probability, 1e-6)))
    shown = f"{max(probability, SMALLEST_PROBABILITY):.{nines + 2}g}"
    return f"−ln {shown} = {cross_entropy(float(shown)):.3g}"


def errors(step: Step) -> Markup:
    """From the first layer on the left to the output on the right, as on the stage."""
    pictures = []
    for layer, gradient in zip(step.before.layers, step.gradients.of_outputs, strict=True):
        if isinstance(layer, Dense | Conv2D):
            by_unit = -gradient.reshape(-1, gradient.shape[-1]).sum(axis=0)
            pictures.append(signed(laid_out(by_unit, is_first=False)))
    names = [*(f"layer {number}" for number in range(1, len(pictures))), "output"]
    shown = [pixels(picture, name) for picture, name in zip(pictures, names, strict=True)][-3:]
    return tag("div.flow", Markup("<span>←</span>").join(shown))


def nudges(step: Step) -> Markup:
    """The first layer's unit that changes most, and the sum for one of its weights."""
    index = next(i for i, weights in enumerate(step.before.weights) if weights.ndim > 1)
    kernel, gradient = step.before.weights[index], step.gradients.of_weights[index]
    place = np.unravel_index(np.abs(gradient).argmax(), gradient.shape)
    change = signed(laid_out(-gradient[..., place[-1]], is_first=True))
    new = step.after.weights[index][place]
    return join(
        gallery(
            [
                pixels(change, style=".medium"),
                note(f"The change to the weights of unit {place[-1] + 1}, in layer 1."),
            ]
        ),
        note("weight − rate × gradient:"),
        tag("p", f"{kernel[place]:.4f} − {step.rate:g} × {gradient[place]:.3g} = {new:.4f}"),
    )
