"""What the worker can be asked to do. Only the worker process imports this."""

import threading
from dataclasses import replace
from functools import lru_cache

import cv2
from threadpoolctl import threadpool_limits

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Examples
from mnist_core.data.loading import load_data
from mnist_core.network.network import Network
from mnist_core.runs.plan import plan_for
from mnist_core.runs.record import Checkpoint, Record
from mnist_core.settings.settings import Settings
from mnist_core.training import keras_model, tuning
from mnist_core.training.trainer import train_run
from mnist_core.workers.control import Control, Unfinished

remembered_data = lru_cache(maxsize=1)(load_data)  # A stored data set's file never changes.
WITHOUT_A_TURN = threading.Semaphore(2)  # These tasks are short, but a class may ask all at once.

Checkpoints = dict[int, Checkpoint]


def warm_up() -> None:
    """The first trace is slow, so it is done before anyone is waiting."""
    threadpool_limits(1)
    cv2.setNumThreads(1)
    few = replace(mnist(), train=mnist().train[:100], test=mnist().test[:10])
    train_run(Record((plan_for(Settings(epochs=1), few),)), few)


def train(
    control: Control, record: Record, source: str, checkpoints: Checkpoints
) -> Record | Unfinished:
    record = train_run(
        record,
        remembered_data(source),
        checkpoints,
        report=control.report,
        should_stop=control.should_stop,
        should_make_room=control.should_make_room,
    ).record
    return Unfinished(record) if record.active else record


def score(control: Control, record: Record, source: str, checkpoints: Checkpoints) -> Record:
    """End a run where it is."""
    with WITHOUT_A_TURN:
        data = remembered_data(source)
        return train_run(record, data, checkpoints, should_stop=lambda: True).record


def tune(
    control: Control, network: Network, drawings: Examples, checked_images: int
) -> tuple[Network, tuple[float, float]]:
    return tuning.fine_tune_and_check(network, drawings, checked_images, control.should_stop)


def keras_file(control: Control, network: Network, settings: Settings) -> bytes:
    with WITHOUT_A_TURN:
        return keras_model.keras_file(network, settings)
