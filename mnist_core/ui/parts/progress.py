"""How a run is getting on, its replay, and its downloads."""

from markupsafe import Markup

from mnist_core.lab.desk import Desk
from mnist_core.runs.script import WHY_IT_DIFFERS
from mnist_core.runs.store import Run
from mnist_core.text import counted, duration
from mnist_core.ui.html import NOTHING, join, note, tag
from mnist_core.ui.live.actions import FIELD, call, change
from mnist_core.ui.live.page import Timer
from mnist_core.ui.parts import actions
from mnist_core.ui.parts.charts import bar
from mnist_core.ui.parts.controls import button, download, menu, slider
from mnist_core.ui.parts.curves import moment_name
from mnist_core.ui.parts.scene import Scene, StageState

SECONDS_FOR_A_REPLAY, LONGEST_FRAME = 9, 0.6


def timeline(scene: Scene) -> Markup:
    """Progress while anything trains, and then the replay. A wound-back run always shows that."""
    desk = scene.visit.desk
    if scene.run and scene.run.record.active:
        return progress(desk, [scene.run])
    others = progress(desk, desk.active_runs(), is_named=True)
    return others if others and scene.replayed_batch is None else join(replay(scene), others)


def replay(scene: Scene) -> Markup:
    if len(scene.moments) < 2 or not scene.run:
        return NOTHING
    model, last = scene.model, len(scene.moments) - 1
    name = moment_name(scene.run.record, scene.moments[scene.moment])
    if is_playing(scene):
        play = button("Pause", change(StageState, playing=""), ".play")
    else:
        playing = change(StageState, playing=model, moments={model: scene.moment % last})
        play = button("Play", playing, ".play")
    winding = change(StageState, playing="", moments={model: FIELD})
    scrubber = slider("Moment in training", winding, 0, last, scene.moment, aria_valuetext=name)
    return tag("div.timeline", play, scrubber, tag("span.moment", name), data_key="replay")


def is_playing(scene: Scene) -> bool:
    return scene.state.playing == scene.model and scene.replayed_batch is not None


def next_frame(scene: Scene) -> Timer | None:
    if not is_playing(scene):
        return None
    seconds = min(SECONDS_FOR_A_REPLAY / len(scene.moments), LONGEST_FRAME)
    return Timer(seconds, change(StageState, moments={scene.model: scene.moment + 1}))


def progress(desk: Desk, active: list[Run], is_named: bool = False) -> Markup:
    if not active:
        return NOTHING
    words = status(desk, active[0])
    if len(active) > 1 and not all(desk.queue_place(run.id).place for run in active):
        words = f"Training: {counted(len(active), 'run')} to go"
    elif is_named and len(active) == 1:
        words = f"Run {active[0].number}. {words}"
    stop = button("Stop", call(actions.stop, runs=[run.id for run in active]), ".play")
    return tag("div.timeline", stop, tag("div.progress", tag("span", words), bar(desk.progress())))


def status(desk: Desk, run: Run) -> str:
    record, wait = run.record, desk.queue_place(run.id)
    if wait.place:
        return f"Waiting: number {wait.place} in the queue, about {duration(wait.seconds)}"
    if record.status == "waiting":
        return "Starting…" if desk.trainings.scheduler.warm else "Starting TensorFlow…"
    epoch = min(int(record.epoch_at(record.batches)) + 1, record.epochs)
    left = duration(desk.trainings.seconds_left(record))
    return f"Training: epoch {epoch:g} of {record.epochs:g}, about {left} left"


def export_menu(desk: Desk, run: Run | None) -> Markup:
    if not run or run.record.active or not run.record.snapshots:
        return NOTHING
    files = {
        "script": "Python script",
        "notebook": "Notebook",
        "model": "Keras model",
        "history": "History as CSV",
        "curves": "Curves as PNG",
    }
    if not desk.datasets.frozen.is_withdrawn(run.record.data):
        files["data"] = "Its data"
    links = [download(label, f"run/{run.id}/{kind}", "") for kind, label in files.items()]
    why = note(f"Script and notebook train afresh. {WHY_IT_DIFFERS}")
    return menu("Export", join(links[:2], why, links[2:]))
