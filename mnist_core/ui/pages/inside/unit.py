"""Look inside: one unit's weights, its sum for this drawing, and what excites it."""

import numpy as np
from markupsafe import Markup

from mnist_core.images.pixels import Pixels
from mnist_core.network.evaluation import affordable
from mnist_core.network.insight import LitLayer, laid_out, lit_layers, unit_counts
from mnist_core.network.layers import Conv2D
from mnist_core.network.network import Network
from mnist_core.network.quick_looks import WORK_FOR_A_UNIT, quick_accuracy, surveyed
from mnist_core.network.sums import strongest_sum
from mnist_core.settings.settings import RULES
from mnist_core.text import counted, percent
from mnist_core.ui.html import card, join, note, row, table, tag
from mnist_core.ui.live.actions import FIELD, change
from mnist_core.ui.live.visit import within
from mnist_core.ui.pages.inside.state import State
from mnist_core.ui.parts.controls import button, labelled, select, slider
from mnist_core.ui.parts.diagram import Unit
from mnist_core.ui.parts.images import gallery, pixels, signed
from mnist_core.ui.parts.scene import Scene

TERMS_SHOWN, FAVOURITES = 3, 8


def chosen_among(state: State, counts: dict[int, int]) -> Unit:
    index = state.layer if state.layer in counts else next(iter(counts))
    return index, within(state.unit, 1, counts[index]) - 1


def switched_off(scene: Scene, state: State) -> frozenset[Unit]:
    hidden = dict(list(unit_counts(scene.network).items())[:-1])
    units = state.switched_off.get(scene.model, ())
    return frozenset((index, unit) for index, unit in units if 0 <= unit < hidden.get(index, 0))


def unit_picker(counts: dict[int, int], chosen: Unit, noun: str) -> Markup:
    """The keyboard's way to what a click on the picture does."""
    index, unit = chosen
    layers = {key: f"Layer {number}" for number, key in enumerate(counts, start=1)}
    units = slider(noun, change(State, unit=FIELD), 1, counts[index], unit + 1)
    return join(
        select("Layer", change(State, layer=FIELD), layers, index),
        labelled(f"{noun} {unit + 1}", units),
    )


def body(
    scene: Scene, network: Network, image: Pixels, chosen: Unit, off: frozenset[Unit]
) -> Markup:
    """`network` is the scene's, with the units switched off."""
    index, unit = chosen
    counts = unit_counts(network)
    lit = next(each for each in lit_layers(network, image) if each.index == index)
    kernel = scene.network.layer_weights[index][0]
    is_first = index == min(counts)
    return join(
        row(
            unit_picker(counts, chosen, "Unit"),
            switches(scene, chosen, off),
            effect(scene, network, off),
        ),
        tag(
            "div.cards",
            card(
                "Its weights",
                pixels(signed(laid_out(kernel[..., unit], is_first)), style=".large"),
                note(
                    f"One for each {'pixel' if is_first else 'input'} that it sees. Blue excites "
                    "it, and orange calms it."
                ),
            ),
            card(
                "Its sum for this image",
                note("It is switched off.") if chosen in off else working(lit, unit),
            ),
            card("What excites it most", favourites(scene, chosen)),
        ),
    )


def working(lit: LitLayer, unit: int) -> Markup:
    found = strongest_sum(lit, unit)
    largest = found.largest(TERMS_SHOWN)
    rows: list[tuple[object, object]] = [
        (f"input {x:.2f} × weight {weight:.2f}", f"{x * weight:+.2f}") for x, weight in largest
    ]
    if others := found.inputs.size - len(largest):
        rest = found.products.sum() - sum(x * weight for x, weight in largest)
        rows.append((counted(others, "smaller product"), f"{rest:+.2f}"))
    activation = RULES["activation"].show(lit.layer.activation)
    rows += [
        ("bias", f"{found.bias:+.2f}"),
        ("sum", f"{found.total:.2f}"),
        (tag("b", f"after {activation}"), tag("b", f"{found.output:.2f}")),
    ]
    is_filter = isinstance(lit.layer, Conv2D)
    return join(table((), rows, ".sum"), is_filter and note("This is where the filter fires most."))


def favourites(scene: Scene, chosen: Unit) -> Markup:
    if not scene.held_out:
        return note("There are no held-out images of this model's classes here.")
    kind, examples = scene.held_out
    outputs = surveyed(scene.network, chosen[0], examples)[:, chosen[1]]
    among = counted(len(outputs), f"{kind} image")
    if not outputs.any():
        return note(f"It stayed at zero for all of {among}. This is called a dead unit.")
    best = examples.images[np.argsort(-outputs, kind="stable")[:FAVOURITES]]
    return join(gallery(pixels(each, style=".medium") for each in best), note(f"Out of {among}."))


def switches(scene: Scene, chosen: Unit, off: frozenset[Unit]) -> Markup:
    def switching(label: str, units: frozenset[Unit]) -> Markup:
        return button(
            label, change(State, switched_off={scene.model: units}), disabled=units == off
        )

    counts = unit_counts(scene.network)
    if chosen[0] == max(counts):
        return note(f"This output unit stands for {scene.network.classes[chosen[1]]}.")
    half = {(chosen[0], unit) for unit in range(0, counts[chosen[0]], 2)}
    return join(
        switching("Switch it on" if chosen in off else "Switch it off", off ^ {chosen}),
        switching("Half the layer off", off | half),
        switching("All on", frozenset()),
    )


def effect(scene: Scene, network: Network, off: frozenset[Unit]) -> Markup:
    if not off or not scene.held_out:
        return Markup()
    kind, examples = scene.held_out
    before, after = (
        percent(quick_accuracy(each, examples), 2) for each in (scene.network, network)
    )
    count = len(affordable(network, examples, WORK_FOR_A_UNIT))
    return tag(
        "p",
        f"{len(off)} off: {kind} accuracy {before} → ",
        tag("b", after),
        f" on {counted(count, 'image')}",
    )
