"""Small runs for tests. Each gets a seed of its own, or it would share another test's training."""

import itertools

import numpy as np

from harness.driving import wait_until
from mnist_core import Settings
from mnist_core.data.built_in import mnist
from mnist_core.lab.desk import Desk
from mnist_core.runs.plan import plan_for
from mnist_core.runs.record import Record

QUICK = Settings(train_images=500, epochs=2, hidden=(16,), validation_split=0.01)
LONG = Settings(train_images=6000, epochs=100, hidden=(16,), batch_size=1, validation_split=0.01)
SEEDS = itertools.count(1000)


def unshared(settings):
    return settings.changed(seed=next(SEEDS))


def finished(desk, settings=QUICK):
    return desk.wait(desk.train(unshared(settings)).id)


def under_way(desk, run, batches=1100):
    """Wait until the run has trained this many batches of its own."""

    def is_past():
        record = desk.run(run.id).record
        assert record.active, record.message
        return record.batches > record.plan.start + batches

    wait_until(is_past, 120)
    return desk.run(run.id)


def training(desk):
    """A run that has learned something, and is far from its end."""
    return under_way(desk, desk.train(unshared(LONG)))


def reopened(desk):
    """The desk as a restarted server would find it."""
    return Desk(desk.folder, desk.trainings, desk.limits)


def new_record(settings):
    return Record((plan_for(settings, mnist()),))


def are_equal(weights, others):
    return all(np.array_equal(*pair) for pair in zip(weights, others, strict=True))
