"""Any model's score on any data set, never counting images that it learned from."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Dataset, Examples
from mnist_core.data.fingerprints import Fingerprints, fingerprints_of
from mnist_core.lab.collection import Drawing
from mnist_core.lab.desk import Desk
from mnist_core.lab.models import STARTER, TUNED, UNTRAINED
from mnist_core.network.evaluation import affordable
from mnist_core.network.network import Network
from mnist_core.network.remembering import remembered


@dataclass(frozen=True)
class Score:
    accuracy: float
    images: int
    left_out: int
    """How many images do not count, because the model learned from them."""


def learned_by(desk: Desk, model_id: str) -> Fingerprints:
    """The images that a model is known to have learned from."""
    if model_id == STARTER:
        return fingerprints_of(mnist())[: len(mnist().train)]
    if model_id == UNTRAINED:
        return np.zeros(0, np.int64)
    if model_id in desk.models.saved:
        return desk.models.learned(model_id)
    plan = desk.run(model_id).record.plan
    count = min(plan.settings.train_images, plan.data.train_count - plan.validation_size)
    return desk.datasets.frozen.fingerprints(plan.data)[:count]


def is_history_known(desk: Desk, model_id: str) -> bool:
    """A Keras file does not say what it was trained on."""
    saved = desk.models.saved.get(model_id)
    return saved is None or saved.is_history_known


def is_new_to(desk: Desk, model_id: str, drawings: Sequence[Drawing]) -> NDArray[np.bool_]:
    return ~np.isin([each.fingerprint for each in drawings], learned_by(desk, model_id))


def score_on_test(desk: Desk, model_id: str, data: Dataset) -> Score:
    is_new = ~np.isin(fingerprints_of(data)[len(data.train) :], learned_by(desk, model_id))
    hits = test_hits(desk.network(model_id), data.test)
    counted = hits[is_new[: len(hits)]]
    return Score(counted.sum() / max(len(counted), 1), len(counted), len(hits) - len(counted))


@remembered()
def test_hits(network: Network, test: Examples) -> NDArray[np.bool_]:
    some = affordable(network, test)
    return network.probabilities(some.images).argmax(axis=1) == some.labels


def score_on_drawings(desk: Desk, model_id: str, drawings: Sequence[Drawing]) -> Score:
    is_new = is_new_to(desk, model_id, drawings)
    new = [drawing for drawing, counts in zip(drawings, is_new, strict=True) if counts]
    return Score(accuracy_on(new, answers_to(desk, model_id, new)), len(new), int(sum(~is_new)))


def accuracy_on(drawings: Sequence[Drawing], answers: Sequence[int]) -> float:
    hits = [each.label == answer for each, answer in zip(drawings, answers, strict=True)]
    return sum(hits) / max(len(hits), 1)


def answers_to(desk: Desk, model_id: str, drawings: Sequence[Drawing]) -> list[int]:
    """A model that cannot change any more reads each drawing only once."""
    run = desk.store.get(model_id)
    may_change = model_id in (TUNED, UNTRAINED) or (run and run.record.active)
    with desk.answers_lock:
        known = {} if may_change else desk.known_answers.setdefault(model_id, {})
    if unread := [each for each in drawings if each.fingerprint not in known]:
        images = np.stack([each.image for each in unread])
        answers = desk.network(model_id).probabilities(images).argmax(axis=1).tolist()
        known.update(zip([each.fingerprint for each in unread], answers, strict=True))
    return [known[each.fingerprint] for each in drawings]
