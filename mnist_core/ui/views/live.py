"""The parts of a page that change while a network trains. The page and /live both call this."""

import base64
from dataclasses import dataclass

import numpy as np

from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SHAPE
from mnist_core.lab.desk import STARTER, Desk
from mnist_core.network.layers import Conv2D
from mnist_core.network.network import Network
from mnist_core.reading.reader import Digit, Found, read
from mnist_core.runs.comparison import SWEEPS
from mnist_core.runs.record import Record
from mnist_core.runs.store import Run
from mnist_core.teaching.diagnosis import diagnose
from mnist_core.teaching.lessons import LESSONS
from mnist_core.ui.views.charts import overlaid_curves, probability_bars, progress, run_curves
from mnist_core.ui.views.images import pixels
from mnist_core.ui.views.text import counted, duration, notice, paragraph

DENSE_WARNING = (
    "A dense network misreads about one real drawing in ten, because it learns MNIST's exact "
    "pixel positions rather than shapes. Try the convnet preset."
)
SHARED = "Someone else chose the same settings and seed, so you share one training."


@dataclass(frozen=True)
class Request:
    """What a browser is looking at. Without a model, it is only following the queue."""

    model: str = ""
    run: str = ""
    image: str = ""
    """The 28×28 drawing, in base64."""
    group: str = ""
    """A lesson or sweep whose curves are on show."""
    batch: int | None = None
    """The moment that is being replayed."""


@dataclass(frozen=True)
class View:
    slots: dict[str, str]
    phase: str
    """Changes when a run starts or ends, which calls for a full rerun. Empty when all is still."""
    wait: int
    """Milliseconds until it is worth asking again."""


def phase(desk: Desk) -> str:
    return ",".join(run.id for run in desk.active_runs())


def view(desk: Desk, request: Request) -> View:
    current_phase, active = phase(desk), desk.active_runs()
    slots = (
        home_slots(desk, request)
        if request.model
        else {"queue": queue_status(desk, active), "group": group_curves(desk, request.group)}
    )
    soon = any(
        run.record.status == "training" or desk.queue_place(run.id).seconds < 2
        for run in active[:1]
    )
    return View(slots, current_phase, 200 if soon else 1000)


def home_slots(desk: Desk, request: Request) -> dict[str, str]:
    run = desk.store.get(request.run)
    record = run.record if run else None
    model = request.model if request.batch is None else request.run
    digit = None
    try:
        if run and model == run.id and not run.record.snapshots:
            model = STARTER  # Until the run has any weights.
        network = desk.network(model, request.batch)
        about_model = who_answers(desk, model, network)
        if request.image:
            image = np.frombuffer(base64.b64decode(request.image), np.uint8).reshape(IMAGE_SHAPE)
            [digit] = read([Found(image)], network).digits
    except DigitLabError as problem:
        about_model = {"model": "", "remark": notice(str(problem), problem=True)}
    ended = record and not record.active and record.status not in ("diverged", "failed")
    return answer_slots(digit) | {
        **about_model,
        "status": status(desk, run)
        if run
        else paragraph("Press Train, and watch a network of your own learn."),
        "curves": run_curves(record, previous_record(desk, run), request.batch),
        "moment": moment_name(record, record.batches if request.batch is None else request.batch)
        if record
        else "",
        "diagnosis": paragraph(diagnose(record).sentence) if record and ended else "",
    }


def answer_slots(digit: Digit | None) -> dict[str, str]:
    image = digit.image if digit else np.zeros(IMAGE_SHAPE, np.uint8)
    slots = {"seen": pixels(image, 112, "What it sees, 28×28")}
    if not digit:
        return slots | {"answer": "", "verdict": "Draw a digit, 0 to 9", "bars": probability_bars()}
    return slots | {
        "answer": str(digit.digit) if digit.sure else f'<span class="unsure">{digit.digit}</span>',
        "verdict": f"{max(digit.probabilities):.0%} sure" if digit.sure else "Not sure",
        "bars": probability_bars(digit.probabilities),
    }


def who_answers(desk: Desk, model: str, network: Network) -> dict[str, str]:
    if model == STARTER:
        name, remark = "the starter model", "The starter model comes trained on many hands."
    else:
        name = f"your network ({desk.model_names().get(model, '')})"
        remark = "" if any(isinstance(layer, Conv2D) for layer in network.layers) else DENSE_WARNING
    return {"model": paragraph(f"Answering: {name}"), "remark": paragraph(remark, "quiet")}


def previous_record(desk: Desk, run: Run | None) -> Record | None:
    earlier = [
        other for other in desk.store.runs() if run and other.id < run.id and other.record.points
    ]
    return earlier[-1].record if earlier else None


def moment_name(record: Record, batch: int) -> str:
    epoch = record.epoch_at(batch)
    return "untrained" if not batch else f"batch {batch:,}" if epoch < 1 else f"epoch {epoch:.4g}"


def status(desk: Desk, run: Run) -> str:
    record, shared = run.record, f" {SHARED}" if run.shared else ""
    if record.status in ("diverged", "failed"):
        return notice(record.message, problem=True)
    if record.status == "waiting":
        wait = desk.queue_place(run.id)
        words = f"You are number {wait.place} in the queue: about {duration(wait.seconds)} to wait."
        if any(other.id < run.id for other in desk.active_runs()):
            words = f"Waiting for your earlier run, about {duration(wait.seconds)}. Stop ends both."
        elif not wait.seconds:
            words = "Starting TensorFlow…" if wait.warming_up else "Starting…"
        return paragraph(words + shared)
    if record.status == "training":
        stage = record.stages[-1]
        epoch = min(int(record.epoch_at(record.batches)) + 1, record.planned_epochs)
        left = f", about {duration(record.seconds_left)} left" if record.seconds_per_batch else ""
        done = (record.batches - stage.start) / (stage.end - stage.start)
        return paragraph(
            f"Training: epoch {epoch} of {record.planned_epochs}{left}.{shared}"
        ) + progress(done)
    if record.test_accuracy is None:
        return paragraph("Stopped before it began.")
    ending = f"Finished in {record.seconds:.1f} s" if record.status == "finished" else "Stopped"
    return (
        f'<p class="note">{ending}. <b>Test accuracy {record.test_accuracy:.2%}</b>, '
        f"test loss {record.test_loss:.3f}.{shared}</p>"
    )


def queue_status(desk: Desk, active: list[Run]) -> str:
    if not active:
        return ""
    current = next((run for run in active if run.record.status == "training"), active[0])
    return paragraph(f"{counted(len(active), 'run')} to go.", "label") + status(desk, current)


def group_curves(desk: Desk, group: str) -> str:
    """The latest attempt at a lesson, or the first seed of the latest sweep."""
    kind, _, name = group.partition(" ")
    records = [run.record for run in desk.latest_group(group)]
    if kind == "lesson":
        labelled = dict(zip(LESSONS[name].runs, records, strict=False))
    else:
        labelled = {r.settings.describe(name): r for r in records[: len(SWEEPS.get(name, ()))]}
    return overlaid_curves(labelled, height=160) if labelled else ""
