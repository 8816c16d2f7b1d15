"""Opening a Keras file at a desk, and finding the data that a model belongs to."""

from contextlib import suppress
from hashlib import sha256

from mnist_core.data.dataset import Dataset
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import Desk
from mnist_core.lab.models import SavedModel
from mnist_core.network.evaluation import affordable
from mnist_core.network.keras_config import describe_model
from mnist_core.network.layers import count_parameters
from mnist_core.network.network import Network
from mnist_core.words import counted, tidy_name

MAX_OPENED_MODELS = 20


def open_keras_file(desk: Desk, file_name: str, content: bytes) -> SavedModel:
    """Keep the model, with its score on data that has its classes, if there is any here."""
    desk.limits.check_network(layers := describe_model(content))
    if len(desk.models.saved) > MAX_OPENED_MODELS:
        raise DigitLabError(f"You can keep {MAX_OPENED_MODELS} opened models. Remove one first.")
    desk.check_room(4 * count_parameters(layers))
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
        return desk.datasets.as_trained_on(run.record.data)
    return data_for(desk, desk.network(model_id))
