"""Part 2: overfitting and its cures."""

import numpy as np

from mnist_core.runs.curves import epoch_curve
from mnist_core.teaching.lesson import Finding, Gap, Lesson, NextStep, Outcome, accuracy_bars, quick

NOISY = quick(hidden=(256,), train_images=2_000, wrong_labels=0.3, batch_size=32, epochs=40)


def overfitting(run: Outcome) -> Finding:
    checked, own = run.record.history["val_accuracy"], run.record.history["accuracy"]
    best = int(np.argmax(checked))
    return Finding(
        Gap(epoch_curve(run.record, "accuracy"), epoch_curve(run.record, "val_accuracy"), best + 1),
        f"Validation accuracy peaked at {checked[best]:.0%} in epoch {best + 1}, and ended at "
        f"{checked[-1]:.0%}. Training accuracy went on to {own[-1]:.0%}.",
        checked[best] > checked[-1] + 0.06 and own[-1] > checked[-1] + 0.15,
    )


def cures(plain: Outcome, dropout: Outcome, decay: Outcome, stopping: Outcome) -> Finding:
    cured = {"dropout": dropout, "weight decay": decay, "early stopping": stopping}
    return Finding(
        accuracy_bars({"no cure": plain} | cured),
        f"With no cure it ended at {plain.accuracy:.1%}. Dropout gave {dropout.accuracy:.1%}, "
        f"weight decay {decay.accuracy:.1%}, and early stopping {stopping.accuracy:.1%}.",
        all(run.accuracy > plain.accuracy + 0.05 for run in cured.values()),
    )


def more_images(few: Outcome, some: Outcome, many: Outcome) -> Finding:
    return Finding(
        accuracy_bars({"50 images": few, "500 images": some, "50,000 images": many}),
        f"After the same number of steps, 50 images gave {few.accuracy:.1%}, 500 gave "
        f"{some.accuracy:.1%}, and 50,000 gave {many.accuracy:.1%}.",
        few.accuracy + 0.1 < some.accuracy < many.accuracy - 0.04,
    )


LESSONS = (
    Lesson(
        key="overfitting",
        title="Overfitting",
        question="A network studies the same images 40 times. How does it do on new ones?",
        choices=("Better and better", "Better, then the same", "Better, then worse"),
        method="It gets 2,000 images, and 30% of them have a random label, as if by a careless "
        "hand.",
        trials={"wrong labels": NOISY},
        find=overfitting,
        reason="First it learns what the digits have in common. Validation is ahead then, because "
        "its labels are all right. Then it memorises each image, wrong labels too, and that "
        "spoils what it had learned. The shaded gap shows how much it has memorised.",
        prompt="Training accuracy kept rising. Why was that bad news?",
        next_step=NextStep(
            "Raise the dropout and train again. What happens to the gap?", "draw", NOISY
        ),
        terms=("Overfitting", "Validation", "Gap", "Epoch", "Label"),
    ),
    Lesson(
        key="cures",
        title="Three cures",
        question="Which of dropout, weight decay and early stopping helps an overfitting network?",
        choices=("Only dropout", "Only early stopping", "All three", "None of them"),
        method="The network of the last lesson trains as it was, and then once with each cure.",
        trials={
            "no cure": NOISY,
            "dropout": NOISY.changed(dropout=0.8),
            "weight decay": NOISY.changed(weight_decay=5),
            "early stopping": NOISY.changed(early_stopping=3),
        },
        find=cures,
        reason="Dropout switches off random units, so none can rely on a quirk of one image. "
        "Weight decay shrinks the weights that only a few images need. Early stopping keeps the "
        "epoch with the lowest validation loss, from before most of the memorising.",
        prompt="Choose one cure. How does it stop a network from memorising?",
        next_step=NextStep(
            "Sweep the weight decay with 3 seeds. How much does it take to help?",
            "compare",
            NOISY.changed(epochs=20),
            {"tab": "sweep", "setting": "weight_decay", "seeds": 3},
        ),
        terms=("Dropout", "Weight decay", "Early stopping", "Seed"),
    ),
    Lesson(
        key="more-images",
        title="More images",
        question="For the same effort, is it better to see many images once, or a few many times?",
        choices=("Many images once", "A few, many times", "It makes no difference"),
        method="Three networks each take about 800 steps, on 50, 500 and 50,000 different images.",
        trials={
            f"{count:,} images": quick(train_images=count, copies=50_000 // count, epochs=1)
            for count in (50, 500, 50_000)
        },
        find=more_images,
        reason="A few images can be memorised, and they show only a few ways to write each digit. "
        "More data is the best cure for overfitting, when you can get it.",
        prompt="All three took the same number of steps. Why did they end so far apart?",
        next_step=NextStep(
            "Keep the 50 images, but add random shift and rotation under More settings.",
            "draw",
            quick(train_images=50, copies=200, epochs=5),
        ),
        terms=("Overfitting", "Augmentation", "Batch"),
    ),
)
