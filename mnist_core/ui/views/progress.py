"""How a run is getting on, its replay, and its downloads."""

from collections.abc import Sequence

from markupsafe import Markup

from mnist_core.data.summary import FEWEST_TO_TRUST
from mnist_core.lab.desk import Desk
from mnist_core.lab.models import STARTER, UNTRAINED
from mnist_core.runs.script import WHY_IT_DIFFERS
from mnist_core.runs.store import Run
from mnist_core.ui.actions import runs
from mnist_core.ui.views.charts import bar
from mnist_core.ui.views.curves import moment_name
from mnist_core.ui.views.html import (
    NOTHING,
    button,
    does,
    download,
    join,
    menu,
    note,
    sets,
    slider,
    tag,
)
from mnist_core.ui.views.scene import Scene
from mnist_core.ui.visit import Then, call
from mnist_core.words import counted, duration, percent

REPLAY_MILLISECONDS, LONGEST_FRAME = 9_000, 600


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
    latest = (
        record.result.val_accuracy if record.result and not record.active else [None, *checks][-1]
    )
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


def timeline(scene: Scene) -> Markup:
    """Progress while anything trains, and then the replay."""
    desk = scene.visit.desk
    if scene.run and scene.run.record.active:
        return progress(desk, [scene.run])
    if len(scene.moments) < 2 or not scene.run or desk.active_runs():
        return progress(desk, desk.active_runs(), name_it=True)
    last, key = len(scene.moments) - 1, scene.moment_key
    name = moment_name(scene.run.record, scene.moments[scene.moment])
    if is_playing(scene):
        play = button("Pause", ".play", **sets(_playing=""))
    else:
        play = button("Play", ".play", **sets(_playing=scene.model, **{key: scene.moment % last}))
    scrubber = slider(
        "Moment in training", key, 0, last, scene.moment, aria_valuetext=name, **sets(_playing="")
    )
    return tag("div.timeline", play, scrubber, tag("span.moment", name))


def is_playing(scene: Scene) -> bool:
    return scene.visit.text("_playing") == scene.model and scene.replayed_batch is not None


def next_frame(scene: Scene) -> Then | None:
    if not is_playing(scene):
        return None
    milliseconds = min(REPLAY_MILLISECONDS // len(scene.moments), LONGEST_FRAME)
    return Then(milliseconds, {scene.moment_key: str(scene.moment + 1)})


def progress(desk: Desk, active: Sequence[Run], total: int = 0, name_it: bool = False) -> Markup:
    """`total` counts the runs that have already ended too."""
    if not active:
        return NOTHING
    total = max(total, len(active))
    done = (total - len(active) + sum(run.record.progress for run in active)) / total
    words = (
        status(desk, active[0]) if total == 1 else f"Training: {counted(len(active), 'run')} to go"
    )
    if name_it and total == 1:
        words = f"Run {active[0].number}. {words}"
    if total > 1 and all(desk.queue_place(run.id).place for run in active):
        words = status(desk, active[0])
    stop = button("Stop", ".play", **does(call(runs.stop, runs=",".join(run.id for run in active))))
    return tag("div.timeline", stop, tag("div.progress", tag("span", words), bar(done)))


def status(desk: Desk, run: Run) -> str:
    record, wait = run.record, desk.queue_place(run.id)
    if wait.place:
        return f"Waiting: number {wait.place} in the queue, about {duration(wait.seconds)}"
    if record.status == "waiting":
        return "Starting…" if desk.trainings.scheduler.warm else "Starting TensorFlow…"
    epoch = min(int(record.epoch_at(record.batches)) + 1, record.epochs)
    left = duration(desk.trainings.seconds_left(record))
    return f"Training: epoch {epoch:g} of {record.epochs:g}, about {left} left"


def ending(run: Run) -> str:
    """How a run ended, and what to keep in mind about its score."""
    record = run.record
    words = [f"Finished in {record.seconds:.1f} s." if record.status == "finished" else "Stopped."]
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


def export_menu(run: Run | None) -> Markup:
    if not run or run.record.active or not run.record.snapshots:
        return NOTHING
    files = {
        "script": "Python script",
        "notebook": "Notebook",
        "model": "Keras model",
        "history": "History as CSV",
        "curves": "Curves as PNG",
        "data": "Its data",
    }
    links = [download(label, f"run/{run.id}/{kind}", "") for kind, label in files.items()]
    why = note(f"Script and notebook train afresh. {WHY_IT_DIFFERS}")
    return menu("Export", join(links[:2], why, links[2:]))
