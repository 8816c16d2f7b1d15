"""Any model's score on any data set, never counting images that it learned from."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mnist_core.data.dataset import Dataset, Examples
from mnist_core.lab.collection import Collection
from mnist_core.lab.desk import Desk
from mnist_core.network.evaluation import affordable
from mnist_core.network.network import Network
from mnist_core.runs.plan import training_indices


@dataclass(frozen=True)
class Score:
    accuracy: float
    images: int


@lru_cache(maxsize=16)
def score_on_test(network: Network, data: Dataset) -> Score:
    test = affordable(network, data.test)
    return Score(network.accuracy(test), len(test))


def score_on_drawings(desk: Desk, model_id: str, collection: Collection) -> Score:
    drawings = collection.drawings()
    if (saved := desk.models.saved.get(model_id)) and saved.tuning:
        # A copy tuned by the first release did not note its drawings, so none can be trusted.
        learned = saved.tuning.learned or [drawing.id for drawing in drawings]
        drawings = [drawing for drawing in drawings if drawing.id not in learned]
    run = desk.store.get(model_id)
    answers = desk.known_answers[model_id] if run and not run.record.active else {}
    if new := {
        each.fingerprint: each.image for each in drawings if each.fingerprint not in answers
    }:
        fresh = desk.network(model_id).probabilities(np.stack(list(new.values()))).argmax(axis=1)
        is_learned = np.isin(list(new), learned_by(desk, model_id) if run else [])
        answers |= {
            key: None if seen else int(a)
            for key, a, seen in zip(new, fresh, is_learned, strict=True)
        }
    hits = [
        answers[each.fingerprint] == each.label
        for each in drawings
        if answers[each.fingerprint] is not None
    ]
    return Score(sum(hits) / max(len(hits), 1), len(hits))


def learned_by(desk: Desk, run_id: str) -> NDArray[np.int64]:
    """Images are matched by their pixels, so it does not matter how they reached a run's data."""
    record = desk.run(run_id).record
    data = desk.datasets.frozen(record.data)
    return fingerprints(data.train)[training_indices(record.settings, data)]


@lru_cache(maxsize=8)
def fingerprints(examples: Examples) -> NDArray[np.int64]:
    return np.array([hash(image.tobytes()) for image in examples.images])
