"""Tuning a copy of a model to your handwriting, and how much that helped."""

from concurrent.futures import Future

import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.data.fingerprints import fingerprints
from mnist_core.data.splitting import rank_in_class
from mnist_core.errors import DigitLabError
from mnist_core.lab.collection import Drawing, examples_of
from mnist_core.lab.desk import Desk
from mnist_core.lab.models import STARTER, TUNED, Check, SavedModel, Tuning
from mnist_core.lab.scoring import (
    accuracy_on,
    answers_to,
    is_history_known,
    is_new_to,
    learned_by,
)
from mnist_core.network.evaluation import affordable
from mnist_core.network.layers import count_parameters
from mnist_core.network.network import Network
from mnist_core.workers.scheduler import Job

SECONDS_TO_TUNE = 3
KEPT_OUT_EVERY = 4


def start_tuning(desk: Desk, model_id: str) -> None:
    """Tune a copy of a model to the saved drawings, in turn. It replaces the last tuned copy."""
    before, drawings = desk.network(model_id), desk.datasets.handwriting.drawings()
    if not before.reads_digits or model_id == TUNED:
        raise DigitLabError("Choose a model that reads digits, and that is not the tuned copy.")
    if not drawings:
        raise DigitLabError("There are no saved drawings yet. Draw a digit and save it first.")
    desk.limits.check_network(before.layers)
    kept_out = drawings_to_keep_out(desk, model_id, drawings)
    taught = [drawing for drawing in drawings if drawing not in kept_out]
    answers = answers_to(desk, model_id, kept_out)
    own, title = examples_of(taught), f"{desk.model_titles()[model_id]}, tuned"
    # Tuning reminds a model of MNIST, which is what the starter model learned from.
    learned = [learned_by(desk, model_id), learned_by(desk, STARTER), fingerprints(own.images)]
    is_known = is_history_known(desk, model_id)
    mnist_images = len(affordable(before, mnist().test, multiplications=2.5e10))

    def keep(result: Future[tuple[Network, tuple[float, float]]]) -> None:
        try:
            after, on_mnist = result.result()
            tuning = Tuning(
                len(taught),
                Check(mnist_images, *on_mnist),
                taught={drawing.id: drawing.label for drawing in taught},
                answers_before=dict(zip([each.id for each in kept_out], answers, strict=True)),
            )
            model = SavedModel(TUNED, title, tuning, is_history_known=is_known)
            desk.models.keep(model, after, np.unique(np.concatenate(learned)))
        except DigitLabError as problem:
            desk.choices.set_notice(f"Your model was not tuned. {problem}")
        desk.tuning = None
        desk.on_change()

    with desk.lock:
        if not desk.tuning:
            desk.check_room(4 * count_parameters(before.layers))
            desk.tuning = Job(
                call=lambda: ("tune", (before, own, mnist_images)),
                on_end=keep,
                seconds_left=lambda: SECONDS_TO_TUNE,
            )
            desk.trainings.scheduler.submit(desk.store, desk.tuning)


def drawings_to_keep_out(desk: Desk, model_id: str, drawings: list[Drawing]) -> list[Drawing]:
    """Of each digit's drawings that are new to the model, the 2nd, 6th, 10th…"""
    new = [drawings[place] for place in np.flatnonzero(is_new_to(desk, model_id, drawings))]
    ranks = rank_in_class(examples_of(new).labels)
    return [new[place] for place in np.flatnonzero(ranks % KEPT_OUT_EVERY == 1)]


def check_on_drawings(desk: Desk, tuning: Tuning) -> Check | None:
    """On the drawings that were kept out, with the labels that they have now."""
    drawings = desk.datasets.handwriting.drawings()
    if not (kept_out := [each for each in drawings if each.id in tuning.answers_before]):
        return None
    before = [tuning.answers_before[each.id] for each in kept_out]
    after = answers_to(desk, TUNED, kept_out)
    return Check(len(kept_out), accuracy_on(kept_out, before), accuracy_on(kept_out, after))


def changed_since(desk: Desk, tuning: Tuning) -> int:
    """How many of the drawings that it was tuned on have been corrected or deleted."""
    labels = {drawing.id: drawing.label for drawing in desk.datasets.handwriting.drawings()}
    return sum(labels.get(drawing_id) != label for drawing_id, label in tuning.taught.items())
