"""Opening a Keras file at a desk, and the data that a model belongs to."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from hashlib import sha256

from mnist_core.data.dataset import Dataset
from mnist_core.data.limits import MAX_NAME_LENGTH
from mnist_core.errors import DigitLabError
from mnist_core.images.scales import pixel_scales, scale_named
from mnist_core.keras_io.loading import read_model
from mnist_core.keras_io.matching import belonging_to, candidate_for, matched
from mnist_core.lab.desk import Desk
from mnist_core.lab.models import SavedModel
from mnist_core.network.evaluation import affordable
from mnist_core.network.layers import count_parameters
from mnist_core.network.network import Network
from mnist_core.text import counted, tidy_name, unused_name

MAX_OPENED_MODELS = 20


def open_keras_file(desk: Desk, file_name: str, content: bytes) -> SavedModel:
    """The same file again changes nothing. Another of the same name gets a number."""
    model_id = sha256(content).hexdigest()[:16]
    if model_id in desk.models.saved:
        return desk.models.saved[model_id]
    if sum(not each.tuning for each in desk.models.saved.values()) >= MAX_OPENED_MODELS:
        raise DigitLabError(f"You can keep {MAX_OPENED_MODELS} opened models. Remove one first.")
    network, about = read_model(content, file_name)
    desk.limits.check_network(network.layers)
    desk.check_room(4 * count_parameters(network.layers))
    if not about:
        network = matched(network, map(candidate_for, data_sets(desk)))
    name = tidy_name(file_name[-MAX_NAME_LENGTH:], MAX_NAME_LENGTH)
    title = unused_name(name, desk.model_titles().values())
    return keep(desk, SavedModel(model_id, title), network)


def reassign(desk: Desk, model_id: str, data: str, scale: str) -> None:
    """The person says which data an opened model belongs to, and perhaps its pixel scale."""
    if not (model := desk.models.saved.get(model_id)) or model.tuning:
        raise DigitLabError("That model is not here any more.")
    network = desk.network(model_id)
    if data:
        network = belonging_to(network, candidate_for(desk.datasets.load(data)), scale)
    elif scale:
        network = replace(network, pixel_scale=scale_named(scale, pixel_scales()))
    keep(desk, model, network)
    with desk.answers_lock:
        desk.known_answers.pop(model_id, None)


def keep(desk: Desk, model: SavedModel, network: Network) -> SavedModel:
    """With its score on its data, if that is here."""
    model = replace(model, test_accuracy=None, tested_on="")
    if (data := data_for(desk, network)) and data.test:
        test = affordable(network, data.test, multiplications=6e10)
        tested_on = f"{counted(len(test), 'test image')} of {data.name}"
        model = replace(model, test_accuracy=network.accuracy(test), tested_on=tested_on)
    desk.models.keep(model, network)
    return model


def data_sets(desk: Desk, first: str = "") -> Iterator[Dataset]:
    """One at a time, because each may be large."""
    for name in sorted(desk.datasets.names(), key=lambda name: name != first):
        with suppress(DigitLabError):  # It has too few drawings yet.
            yield desk.datasets.load(name)


def data_for(desk: Desk, network: Network) -> Dataset | None:
    """The network's own data set, or another with its classes, as many-hands has MNIST's."""
    for data in data_sets(desk, first=network.data):
        if (data.classes, data.framed) == (network.classes, network.framed):
            has_only_numbers = all(name.isdigit() for name in data.classes)
            if data.name == network.data or network.reads_digits or not has_only_numbers:
                return data
    return None


def data_of_model(desk: Desk, model_id: str) -> Dataset | None:
    if run := desk.store.get(model_id):
        return desk.datasets.as_trained_on(run.record.data)
    return data_for(desk, desk.network(model_id))
