import numpy as np

from mnist_core.data.built_in import MANY_HANDS_FILE, mnist, other_hands
from mnist_core.data.loading import load_data
from mnist_core.images.framing import is_framed
from mnist_core.network.network import starter_network
from recipes.many_hands import FEWEST_IN_A_STYLE, fit_styles, generate, places_to_replace
from recipes.strokes import PenDigit
from recipes.styles import STYLES, write


def generated():
    return np.any(load_data("many-hands").train.images != mnist().train.images, axis=(1, 2))


def test_it_is_mnist_with_generated_digits_in_every_stretch():
    dataset = load_data("many-hands")
    assert dataset.id != mnist().id
    assert dataset.test is mnist().test
    assert np.array_equal(dataset.train.labels, mnist().train.labels)
    shares = generated().reshape(-1, 500).mean(axis=1)
    assert 0.45 < shares.min() < shares.max() < 0.55


def test_generated_digits_are_framed_and_show_their_labels():
    for examples in (load_data("many-hands").train[generated()][::100], other_hands()):
        assert np.mean([is_framed(image) for image in examples.images]) > 0.9
        assert starter_network().accuracy(examples) > 0.9


def test_it_adds_at_most_five_megabytes():
    assert MANY_HANDS_FILE.stat().st_size <= 5e6


def test_other_hands_are_sevens_and_ones_that_were_not_trained_on():
    trained_on = {image.tobytes() for image in load_data("many-hands").train.images}
    assert set(other_hands().labels) == {1, 7}
    assert not any(image.tobytes() in trained_on for image in other_hands().images)


def test_fitted_styles_write_new_digits_and_leave_out_one_person_s_oddity(random):
    sevens = [PenDigit(7, writer, write(STYLES[7][0], random)) for writer in range(20)]
    oddities = [PenDigit(0, 0, write(STYLES[0][0], random))] * (FEWEST_IN_A_STYLE - 1)
    styles = fit_styles(sevens + oddities)
    assert [(style.label, style.count) for style in styles] == [(7, 20)]
    answers = starter_network().probabilities(generate(styles, [7] * 20, random)).argmax(axis=1)
    assert np.mean(answers == 7) > 0.8


def test_every_digit_gives_up_the_same_share_of_its_images():
    some = mnist().train[:3000]
    shares = np.bincount(some.labels[places_to_replace(some)]) / np.bincount(some.labels)
    assert np.ptp(shares) < 0.03
