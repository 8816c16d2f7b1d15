"""Part 3: convolutions, data and bias."""

import numpy as np

from mnist_core.data.built_in import mnist, other_hands
from mnist_core.data.dataset import Examples
from mnist_core.images.augment import disturbed
from mnist_core.images.pixels import IMAGE_SHAPE
from mnist_core.network.insight import lit_layers
from mnist_core.settings.presets import from_preset
from mnist_core.teaching.lesson import Bars, FilterRows, Finding, Lesson, NextStep, Outcome, quick

SHIFT = 3
SAMPLES = 6
SMALL_CONVNET = from_preset("textbook", epochs=1, train_images=12_000)
MANY_FILTERS = SMALL_CONVNET.changed(filters=(32, 32))  # Of 16, at times none is for uprights.


def filters(run: Outcome) -> Finding:
    flat = np.zeros(IMAGE_SHAPE, np.uint8)
    flat[13:16] = 255
    blank, to_flat, to_upright = (
        lit_layers(run.network, image)[0].output.max(axis=(0, 1))
        for image in (np.zeros_like(flat), flat, flat.T)
    )
    to_flat, to_upright = to_flat - blank, to_upright - blank
    # A filter prefers one kind of stroke if it answers that at least twice as strongly.
    likes_flat, likes_upright = to_flat - 2 * to_upright, to_upright - 2 * to_flat
    first, second = int(likes_flat.argmax()), int(likes_upright.argmax())
    four = mnist().train.images[2]
    lit = lit_layers(run.network, four)[0]
    rows = {
        f"Filter {index + 1} prefers {kind} strokes": (
            lit.kernel[:, :, 0, index],
            lit.output[:, :, index],
        )
        for index, kind in ((first, "flat"), (second, "upright"))
    }
    return Finding(
        FilterRows(four, rows),
        f"Filter {first + 1} lights up most along flat strokes, and filter {second + 1} along "
        "upright ones. Nobody told them to.",
        bool(likes_flat[first] > 0 and likes_upright[second] > 0),
    )


def shifted_digits(dense: Outcome, convnet: Outcome) -> Finding:
    centred = mnist().held_out(convnet.record.plan.validation_size)
    moved = np.stack([disturbed(image, SHIFT, 0, 0, 0) for image in centred.images])
    scores = {}
    for name, run in (("dense", dense), ("convnet", convnet)):
        scores[f"{name}, centred"] = run.accuracy
        scores[f"{name}, moved"] = run.network.accuracy(Examples(moved, centred.labels))
    return Finding(
        Bars("Validation accuracy", scores),
        f"Moving the digits took the dense network from {scores['dense, centred']:.1%} to "
        f"{scores['dense, moved']:.1%}, and the convnet from {scores['convnet, centred']:.1%} to "
        f"{scores['convnet, moved']:.1%}.",
        scores["convnet, moved"] > scores["dense, moved"] + 0.15,
        {"Centred": centred.images[:SAMPLES], "Moved": moved[:SAMPLES]},
    )


def ones_and_sevens(examples: Examples) -> Examples:
    return examples[np.isin(examples.labels, (1, 7))]


def whose_handwriting(narrow: Outcome, broad: Outcome) -> Finding:
    usual = ones_and_sevens(mnist().held_out(narrow.record.plan.validation_size))
    other = other_hands()
    scores = {
        "MNIST network, MNIST's 1s and 7s": narrow.network.accuracy(usual),
        "MNIST network, flagged and crossed": narrow.network.accuracy(other),
        "many-hands network, flagged and crossed": broad.network.accuracy(other),
    }
    own, foreign, taught = scores.values()
    some = np.random.default_rng(0).permutation(len(other))[:SAMPLES]
    return Finding(
        Bars("Accuracy on 1s and 7s alone", scores),
        f"The MNIST network read {own:.1%} of MNIST's 1s and 7s, but {foreign:.1%} of the flagged "
        f"and crossed ones. Trained on many hands, the same network read {taught:.1%} of those.",
        min(own, taught) > foreign + 0.2,
        {"MNIST's": usual.images[:SAMPLES], "Flagged and crossed (generated)": other.images[some]},
    )


def rare_class(run: Outcome) -> Finding:
    checked = mnist().held_out(run.record.plan.validation_size)
    others, sevens = (
        run.network.accuracy(checked[(checked.labels == 7) == is_seven])
        for is_seven in (False, True)
    )
    return Finding(
        Bars("Validation accuracy", {"all digits": run.accuracy, "all but 7": others, "7": sevens}),
        f"It scored {run.accuracy:.1%} overall, and read {sevens:.1%} of the 7s correctly.",
        run.accuracy > 0.8 and sevens < 0.02,
    )


LESSONS = (
    Lesson(
        key="filters",
        title="What a filter sees",
        question="A filter sees only 3×3 pixels at a time. What does it learn to find?",
        choices=("Whole digits", "Short edges of strokes", "Nothing useful"),
        method="We train a convnet, and slide two of its first filters over a 4.",
        trials={"convnet": MANY_FILTERS},
        find=filters,
        reason="A filter is the same few weights, used at every place in the image. Its feature "
        "map shows where it found its shape. Later layers combine such edges into corners and "
        "loops.",
        prompt="What does a bright spot in a feature map mean?",
        next_step=NextStep(
            "Draw a digit and slide the window over it. Find a filter for slanted strokes.",
            "inside",
            MANY_FILTERS,
            {"tab": "convolution"},
        ),
        terms=("Convolution", "Filter", "Feature map", "Max pooling"),
    ),
    Lesson(
        key="shifted",
        title="Dense or convolutional",
        question=f"Which network copes better when every digit moves {SHIFT} pixels to the right?",
        choices=("The dense network", "The convnet", "Neither notices"),
        method="Both train on centred digits, and are then checked on moved ones.",
        trials={"dense": quick(train_images=12_000), "convnet": SMALL_CONVNET},
        find=shifted_digits,
        reason="A dense network has a separate weight for every pixel, so a moved stroke is a new "
        "thing. A convnet finds the stroke again, and pooling hides part of the move. Neither is "
        "immune, which is why Digit Lab centres your drawing.",
        prompt="Why does a small move hurt the dense network so much more?",
        next_step=NextStep(
            "Draw a digit, and move it with the sliders until the dense network gets it wrong.",
            "inside",
            quick(train_images=12_000),
            {"tab": "unit"},
        ),
        terms=("Dense", "Convnet", "Max pooling"),
    ),
    Lesson(
        key="whose-handwriting",
        title="Whose handwriting?",
        question="Much of the world crosses its 7s and flags its 1s. Can an MNIST network read "
        "them?",
        choices=("As well as any others", "A little worse", "Much worse"),
        method="The same network trains on MNIST, written in the United States, and on many hands. "
        "Both then read 1s and 7s that a program drew in those styles.",
        trials={"MNIST": quick(), "many hands": quick(data="many-hands")},
        find=whose_handwriting,
        reason="A network knows only the people in its data. A high score on MNIST says little "
        "about writers that MNIST left out, and the cure is data that includes them.",
        prompt="Who would be let down by a reader trained only on MNIST, and how would you find "
        "out?",
        next_step=NextStep(
            "Draw a crossed 7 and a flagged 1. Then set Data to many-hands, and train.",
            "draw",
            quick(),
        ),
        terms=("MNIST", "Bias in data", "Test set"),
    ),
    Lesson(
        key="rare-class",
        title="A rare class",
        question="The training data has only two 7s. What will the overall accuracy be?",
        choices=("Under 50%", "Over 80%, and it reads most 7s", "Over 80%, but it misses the 7s"),
        method="We keep thousands of every other digit. Validation still has all ten.",
        trials={"two 7s": quick(rare="7", rare_images=2)},
        find=rare_class,
        reason="Never answering 7 costs the network almost nothing in training. One number for "
        "accuracy can hide a class, or a group of people, that is always failed.",
        prompt="Name a real task in which the rare class matters most. What would you measure?",
        next_step=NextStep(
            "Find the 7s in the confusion matrix. What are they read as instead?",
            "inside",
            quick(rare="7", rare_images=2),
            {"tab": "mistakes"},
        ),
        terms=("Class", "Accuracy", "Confusion matrix", "Bias in data"),
    ),
)
