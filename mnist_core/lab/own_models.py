"""Making a desk's other models: tuning one to your handwriting, and opening a Keras file."""

from concurrent.futures import Future
from contextlib import suppress
from hashlib import sha256

import numpy as np

from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import DIGIT_NAMES, Dataset
from mnist_core.data.splitting import rank_in_class
from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import MAX_NAME_LENGTH, Desk
from mnist_core.lab.models import TUNED, SavedModel, Tuning
from mnist_core.network.evaluation import affordable
from mnist_core.network.keras_config import describe_model
from mnist_core.network.layers import count_parameters
from mnist_core.network.network import Network
from mnist_core.words import counted, tidy_name
from mnist_core.workers.scheduler import Job

TUNING = "Tuning a copy of the model…"
SECONDS_TO_TUNE = 3
MAX_OPENED_MODELS = 20


def start_tuning(desk: Desk, model_id: str) -> None:
    """Tune a copy of a model to the saved drawings, in turn. It replaces the last tuned copy."""
    before, drawings = desk.network(model_id), desk.datasets.handwriting.drawings()
    if before.classes != DIGIT_NAMES or not before.framed or model_id == TUNED:
        raise DigitLabError("Choose a model that reads digits, and that is not the tuned copy.")
    if not drawings:
        raise DigitLabError("There are no saved drawings yet. Draw a digit and save it first.")
    examples, title = desk.datasets.handwriting.examples(), desk.model_titles()[model_id]
    is_check = rank_in_class(examples.labels) % 4 == 1  # Of each digit, the 2nd, 6th, 10th…
    own, check = examples[~is_check], examples[is_check]
    learned = tuple(drawings[index].id for index in np.flatnonzero(~is_check))
    mnist_images = len(affordable(before, mnist().test, multiplications=5e9))

    def keep(result: Future[tuple[Network, tuple[float, float]]]) -> None:
        try:
            after, on_mnist = result.result()
            scores = (before.accuracy(check), after.accuracy(check)) if check else None
            tuning = Tuning(learned, len(own), len(check), scores, mnist_images, on_mnist)
            desk.models.keep(SavedModel(TUNED, f"{title}, tuned", tuning), after)
            desk.tuning_status = ""
        except DigitLabError as problem:
            desk.tuning_status = str(problem)

    job = Job(
        call=lambda: ("tune", (before, own, mnist_images)),
        on_end=keep,
        seconds_left=lambda: SECONDS_TO_TUNE,
    )
    with desk.lock:
        if desk.tuning_status != TUNING:
            desk.check_room(4 * count_parameters(before.layers))
            desk.tuning_status = TUNING
            desk.trainings.scheduler.submit(desk.models, job)


def open_keras_file(desk: Desk, file_name: str, content: bytes) -> SavedModel:
    """Keep the model, with its score on data that has its classes, if there is any here."""
    if (parameters := count_parameters(describe_model(content))) > desk.limits.parameters:
        raise DigitLabError(
            f"That model has {parameters:,} parameters, and the limit here is "
            f"{desk.limits.parameters:,}."
        )
    if len(desk.models.saved) > MAX_OPENED_MODELS:
        raise DigitLabError(f"You can keep {MAX_OPENED_MODELS} opened models. Remove one first.")
    desk.check_room(4 * parameters)
    network: Network = desk.trainings.scheduler.start_now("open_model", content).result()
    accuracy, tested_on = None, ""
    if (data := data_for(desk, network)) and data.test:
        test = affordable(network, data.test)
        accuracy, tested_on = (
            network.accuracy(test),
            f"{counted(len(test), 'test image')} of {data.name}",
        )
    title = tidy_name(file_name[-MAX_NAME_LENGTH:], MAX_NAME_LENGTH)
    model = SavedModel(sha256(content).hexdigest()[:16], title, None, accuracy, tested_on)
    desk.models.keep(model, network)
    return model


def data_for(desk: Desk, network: Network) -> Dataset | None:
    """A data set with the network's classes, to try it on."""
    for name in desk.datasets.names():
        with suppress(DigitLabError):
            data = desk.datasets.load(name)
            if (data.classes, data.framed) == (network.classes, network.framed):
                return data
    return None


def data_of_model(desk: Desk, model_id: str) -> Dataset | None:
    if run := desk.store.get(model_id):
        return desk.datasets.frozen(run.record.data)
    return data_for(desk, desk.network(model_id))
