"""Part 1: what a network is."""

from mnist_core.data.built_in import mnist
from mnist_core.network.descent import one_step
from mnist_core.teaching.lesson import (
    Bars,
    Finding,
    Lesson,
    NextStep,
    Outcome,
    accuracy_bars,
    quick,
)
from mnist_core.text import counted

STEPS = 8


def guessing(run: Outcome) -> Finding:
    before = run.network_at(0).accuracy(mnist().held_out(run.record.plan.validation_size))
    early = {
        f"after {batch} batches": run.record.validation_accuracy_at(batch) or 0 for batch in (4, 32)
    }
    return Finding(
        Bars(
            "Validation accuracy", {"untrained": before, **early, "after one epoch": run.accuracy}
        ),
        f"Untrained, it read {before:.1%} of the digits correctly. After one epoch: "
        f"{run.accuracy:.1%}.",
        before < 0.25 and run.accuracy > 0.9,
    )


def stepping(run: Outcome) -> Finding:
    image, label = mnist().train.images[7], int(mnist().train.labels[7])
    steps = [one_step(run.network_at(0), image, label)]
    while len(steps) < STEPS:
        steps.append(one_step(steps[-1].after, image, label))
    shares = {"untrained": steps[0].probability_before} | {
        f"after {counted(count, 'step')}": step.probability_after
        for count, step in enumerate(steps, start=1)
    }
    before, first, *_, last = shares.values()
    return Finding(
        Bars(f"Probability of the right answer, {label}", shares),
        f"One step took the right answer from {before:.1%} to {first:.1%}, and {STEPS} steps took "
        f"it to {last:.1%}.",
        before + 0.04 < first < 0.5 < last,
        {f"The image: a {label}": image[None]},
    )


def learning_rates(low: Outcome, usual: Outcome, high: Outcome) -> Finding:
    ending = "diverged" if high.record.status == "diverged" else f"reached {high.accuracy:.1%}"
    return Finding(
        accuracy_bars({"tiny steps": low, "usual steps": usual, "huge steps": high}),
        f"Usual steps reached {usual.accuracy:.1%}, and tiny ones {low.accuracy:.1%}. Huge ones "
        f"{ending}.",
        usual.accuracy > max(low.accuracy, high.accuracy) + 0.2,
    )


def widths(two: Outcome, five: Outcome, many: Outcome) -> Finding:
    return Finding(
        accuracy_bars({"2 units": two, "5 units": five, "100 units": many}),
        f"With 2 units it reached {two.accuracy:.1%}, with 5 {five.accuracy:.1%}, and with 100 "
        f"{many.accuracy:.1%}.",
        many.accuracy > two.accuracy + 0.2 and many.accuracy > five.accuracy > two.accuracy,
    )


def activations(relu: Outcome, tanh: Outcome, sigmoid: Outcome) -> Finding:
    return Finding(
        accuracy_bars({"ReLU": relu, "tanh": tanh, "sigmoid": sigmoid}),
        f"ReLU reached {relu.accuracy:.1%}, tanh {tanh.accuracy:.1%} and sigmoid "
        f"{sigmoid.accuracy:.1%}.",
        min(relu.accuracy, tanh.accuracy) > sigmoid.accuracy + 0.2,
    )


THREE_LAYERS = quick(hidden=(64, 64, 64), optimizer="sgd", learning_rate=0.05, epochs=1)

LESSONS = (
    Lesson(
        key="guessing",
        title="An untrained network",
        question="How many digits does a network read correctly before it has learned anything?",
        choices=("None", "About one in ten", "About half"),
        method="We check a network before its first step, and again as it trains for one epoch.",
        trials={"one epoch": quick(epochs=1)},
        find=guessing,
        reason="A new network's weights are random, so it is right about one time in ten, like a "
        "ten-sided die. All that it knows comes from training.",
        prompt="Why is an untrained network right about one time in ten, rather than never?",
        next_step=NextStep(
            "Draw a digit and press Play. After how many batches does it first read yours?",
            "draw",
            quick(epochs=1),
        ),
        terms=("Weight", "Batch", "Epoch", "Validation"),
    ),
    Lesson(
        key="one-step",
        title="One step of gradient descent",
        question="We nudge every weight once, for one image. What happens to the right answer?",
        choices=("It jumps to 100%", "It gets a little likelier", "Nothing changes"),
        method=f"An untrained network takes {STEPS} steps of gradient descent, all on one image.",
        trials={"after one batch": quick(epochs=1, train_images=64)},
        find=stepping,
        reason="Backpropagation finds each weight's gradient: how the loss would change if that "
        "weight rose. Every weight then moves a little the other way. Training is this one step, "
        "thousands of times.",
        prompt="What does the gradient tell the network, and why does it take only a small step?",
        next_step=NextStep(
            "Draw your own digit and take steps. Then teach it a wrong answer.",
            "inside",
            quick(epochs=1),
            {"tab": "step"},
        ),
        terms=("Loss", "Gradient", "Backpropagation", "Gradient descent"),
    ),
    Lesson(
        key="learning-rate",
        title="The learning rate",
        question="Which size of step learns most in the same time?",
        choices=("Tiny steps", "Usual steps", "Huge steps"),
        method="The same network trains three times, with rates of 0.00001, 0.001 and 0.3.",
        trials={
            f"rate {rate}": quick(learning_rate=rate, train_images=6_000)
            for rate in ("0.00001", "0.001", "0.3")
        },
        find=learning_rates,
        reason="Training walks downhill on the loss. Tiny steps go the right way but do not get "
        "far. Huge steps jump over the valley, again and again.",
        prompt="The tiny and the huge rate both did badly. How do their reasons differ?",
        next_step=NextStep(
            "Sweep the learning rate. How high can it go before it gets worse?",
            "compare",
            quick(train_images=6_000),
            {
                "tab": "sweep",
                "setting": "learning_rate",
                "values": {"learning_rate": "0.001; 0.01; 0.03; 0.1"},
            },
        ),
        terms=("Learning rate", "Loss", "Diverge"),
    ),
    Lesson(
        key="units",
        title="How many units?",
        question="Can a hidden layer of only 2 units tell ten digits apart?",
        choices=("Yes, as well as 100 can", "Some of them", "No better than guessing"),
        method="Three networks have one hidden layer each: of 2, 5 and 100 units.",
        trials={
            counted(units, "unit"): quick(hidden=(units,), activation="tanh", learning_rate=0.003)
            for units in (2, 5, 100)
        },
        find=widths,
        reason="All that the output layer knows has to squeeze through the hidden one. Two numbers "
        "are too few to describe a digit, but each extra unit can look for one more pattern.",
        prompt="Why does a narrow hidden layer limit a network, however long it trains?",
        next_step=NextStep(
            "Look at what each of the 5 units looks for, and switch one off.",
            "inside",
            quick(hidden=(5,), activation="tanh", learning_rate=0.003),
            {"tab": "unit"},
            trial="5 units",
        ),
        terms=("Unit", "Hidden layer", "Parameter"),
    ),
    Lesson(
        key="activations",
        title="Three activations",
        question="Does it matter which bend the units have?",
        choices=("No, all three learn alike", "ReLU falls behind", "Sigmoid falls behind"),
        method="Three networks of three hidden layers train with plain SGD: ReLU, tanh and "
        "sigmoid.",
        trials={
            name: THREE_LAYERS.changed(activation=name) for name in ("ReLU", "tanh", "sigmoid")
        },
        find=activations,
        reason="The gradient passes backwards through each activation's slope. Sigmoid's slope is "
        "at most 0.25, so after three layers little is left. ReLU and tanh have slopes of up to 1.",
        prompt="Why do more layers make sigmoid's problem worse?",
        next_step=NextStep(
            "Give the sigmoid network one hidden layer instead of three, and train it.",
            "draw",
            THREE_LAYERS.changed(activation="sigmoid"),
            trial="sigmoid",
        ),
        terms=("Activation", "ReLU", "Sigmoid", "Tanh", "SGD"),
    ),
)
