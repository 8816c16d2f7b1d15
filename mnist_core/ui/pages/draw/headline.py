"""The figure above the curves, and how a run ended."""

from markupsafe import Markup

from mnist_core.data.summary import FEWEST_TO_TRUST
from mnist_core.lab.desk import Desk
from mnist_core.lab.models import STARTER, UNTRAINED
from mnist_core.runs.store import Run
from mnist_core.text import counted, percent
from mnist_core.ui.html import note, tag
from mnist_core.ui.parts.scene import Scene


def headline(scene: Scene) -> Markup:
    """Validation accuracy, which choices are made by, with test accuracy beside it."""
    if not scene.run:
        return model_headline(scene.visit.desk, scene.model)
    record, batch = scene.run.record, scene.replayed_batch
    if record.status == "diverged":
        return figure_line("Training diverged", "")
    if not (record.plan.validation_size or record.data.test_count):
        own = record.result.accuracy if record.result and batch is None else None
        return figure_line("Accuracy on its own images", percent(own))
    if not record.plan.validation_size:
        return figure_line(
            "Test accuracy", percent(record.test_accuracy if batch is None else None)
        )
    if batch is not None:
        return figure_line("Validation accuracy", percent(record.validation_accuracy_at(batch)))
    checks = [point.val_accuracy for point in record.points if point.val_accuracy is not None]
    latest = [None, *checks][-1] if record.active else record.validation_accuracy
    test = f"test {percent(record.test_accuracy)}" if record.test_accuracy is not None else ""
    return figure_line("Validation accuracy", percent(latest), test)


def model_headline(desk: Desk, model: str) -> Markup:
    if model == STARTER:
        return note("The starter model is answering. Press Train to watch your own network learn.")
    if model == UNTRAINED:
        return note("This network has random weights, so it can only guess. Press Train.")
    saved = desk.models.saved.get(model)
    if saved and saved.test_accuracy is not None:
        return figure_line(
            "Test accuracy", percent(saved.test_accuracy, 2), f"on {saved.tested_on}"
        )
    return note(
        "Your tuned copy is answering."
        if saved and saved.tuning
        else "Your Keras file is answering."
    )


def figure_line(name: str, figure: str, aside: str = "") -> Markup:
    return tag("p.headline", name, " ", tag("b", figure), " ", tag("span", aside))


def ending(run: Run) -> str:
    """How a run ended, and what to keep in mind about its score."""
    record = run.record
    words = [f"Finished in {record.seconds:.1f} s." if record.status == "finished" else "Stopped."]
    words += [record.message] if record.message else []
    if run.shared:
        words.append("Someone else chose the same settings, so you shared one training.")
    if record.data.name == "many-hands" and record.plan.validation_size:
        words.append("These validation images are harder than MNIST's.")
    if not record.data.test_count:
        words.append("With under ten images of each class, none is kept for a test.")
    elif record.data.test_count < FEWEST_TO_TRUST:
        words.append(
            f"With {counted(record.data.test_count, 'test image')}, the score is too rough to "
            "trust."
        )
    return " ".join(words)
