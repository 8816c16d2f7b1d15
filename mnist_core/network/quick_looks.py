"""What a network does with held-out images: with as many as it can read while someone waits."""

from mnist_core.data.dataset import Dataset, Examples
from mnist_core.images.pixels import Floats
from mnist_core.network.evaluation import Evaluation, affordable
from mnist_core.network.network import Network
from mnist_core.network.remembering import remembered
from mnist_core.network.survey import fit_map, last_hidden, on_map, unit_outputs

MAPPED_IMAGES, FITTED_IMAGES, SURVEYED_IMAGES = 1_000, 600, 1_000
WORK_FOR_THE_MAP, WORK_FOR_A_UNIT = 2e10, 7e9  # Multiplications that take up to half a second.


@remembered()
def map_view(final: Network, data: Dataset) -> Floats:
    """It is fitted to training images, so it has not seen the labels of those that it shows."""
    return fit_map(final, data.train[:FITTED_IMAGES])


@remembered()
def survey(
    network: Network, final: Network, data: Dataset, held_out: Examples
) -> tuple[Evaluation, Floats]:
    examples = affordable(network, held_out, WORK_FOR_THE_MAP)
    features, probabilities = last_hidden(network, examples.images)
    places = on_map(network, features[:MAPPED_IMAGES], map_view(final, data))
    return Evaluation(examples, probabilities), places


@remembered()
def surveyed(network: Network, index: int, examples: Examples) -> Floats:
    return unit_outputs(
        network, index, affordable(network, examples, WORK_FOR_A_UNIT).images[:SURVEYED_IMAGES]
    )


@remembered()
def quick_accuracy(network: Network, examples: Examples) -> float:
    return network.accuracy(affordable(network, examples, WORK_FOR_A_UNIT))
