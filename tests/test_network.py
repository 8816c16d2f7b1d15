"""The NumPy network equals Keras's, forwards and backwards, and can be looked into."""

import time
from dataclasses import dataclass

import numpy as np
import pytest
from hypothesis import given, settings

from harness.strategies import any_settings
from mnist_core import PRESETS, Settings
from mnist_core.data.built_in import mnist
from mnist_core.network import insight
from mnist_core.network import layers as layer
from mnist_core.network.backward import backward, loss_gradients
from mnist_core.network.descent import cross_entropy, one_step
from mnist_core.network.evaluation import evaluate
from mnist_core.network.forward import forward
from mnist_core.network.network import (
    IN_USE,
    SECONDS_IN_THE_CACHE,
    STARTER_FILE,
    Network,
    cached_network,
    starter_network,
    untrained_network,
)
from mnist_core.network.survey import unit_outputs
from mnist_core.runs.code import layer_code
from mnist_core.training.framework import keras, tf
from mnist_core.training.keras_model import build_model
from mnist_core.ui.pages.inside.step import loss_formula

EVERY_OTHER_KIND = (
    layer.Rescaling(2, -1),
    layer.AS_ONE_CHANNEL,
    layer.Conv2D(3, 4, 2, padding="same"),
    layer.BatchNormalization(),
    layer.Activation("tanh"),
    layer.MaxPooling2D(3, 2, "same"),
    layer.AveragePooling2D(2, 2, "same"),
    layer.GlobalAveragePooling2D(),
    layer.Dense(10, "softmax"),
)


@settings(max_examples=12)
@given(any_settings(divide_by_255=True, batch_size=1))
def test_the_numpy_forward_pass_equals_keras(chosen):
    layers, images = chosen.layers(10), mnist().train.images[:5]
    model = build_model(layers, chosen.seed)
    ours = Network(layers, tuple(model.get_weights())).probabilities(images)
    np.testing.assert_allclose(ours, model(images / np.float32(255)), atol=1e-5)
    assert layer.count_parameters(layers) == model.count_params()
    shapes = [each.output.shape[1:] for each in model.layers]
    assert [row.output_shape for row in layer.summarise(layers)] == shapes


def test_the_starter_model_reads_the_same_in_keras():
    starter, images = starter_network(), mnist().train.images[:20]
    model = build_model(starter.layers, weights=starter.weights)
    np.testing.assert_allclose(starter.probabilities(images), model(images / 255), atol=1e-4)


@pytest.mark.parametrize(
    "layers",
    [
        Settings().layers(10),
        Settings(activation="sigmoid").layers(10),
        PRESETS["convnet"].layers(10),
        PRESETS["textbook"].changed(activation="tanh").layers(10),
        EVERY_OTHER_KIND,
    ],
    ids=["relu", "sigmoid", "strides", "pooling", "every other kind"],
)
def test_numpy_gradients_equal_tensorflows(layers, random):
    model, image = build_model(layers), random.integers(256, size=(28, 28), dtype=np.uint8)
    pixels = tf.constant(image[None] / np.float32(255))
    with tf.GradientTape() as tape:
        tape.watch(pixels)
        loss = keras.losses.sparse_categorical_crossentropy(np.array([3]), model(pixels))
    sources = [pixels, *(weight.value for weight in model.weights)]
    expected = tape.gradient(loss, sources, unconnected_gradients="zero")
    found = loss_gradients(Network(layers, tuple(model.get_weights())), image, 3)
    for ours, theirs in zip([found.of_pixels, *found.of_weights], expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5, rtol=1e-3)


def test_an_unknown_layer_fails_loudly():
    @dataclass(frozen=True)
    class Attention:
        pass

    unknown, x = Attention(), np.ones((1, 4), np.float32)
    for attempt in (
        lambda: forward(unknown, (), x),
        lambda: backward(unknown, (), x, x, x),
        lambda: layer.summarise((unknown,)),
        lambda: layer_code(unknown),
    ):
        with pytest.raises((AssertionError, NotImplementedError), match="Attention"):
            attempt()


def test_a_step_makes_the_right_answer_likelier_in_a_copy():
    network = untrained_network(Settings().layers(10), tuple("0123456789"), True, 0)
    before = network.weights[0].copy()
    step = one_step(network, mnist().train.images[0], 5)
    assert step.probability_after > step.probability_before
    assert np.array_equal(network.weights[0], before)
    assert cross_entropy(0.1) == pytest.approx(np.log(10))


def test_looking_inside_a_network_that_watches_one_pixel():
    first, last = np.zeros((784, 2), np.float32), np.zeros((2, 10), np.float32)
    first[10 * 28 + 12], last[0, 4] = (1, -1), 9
    layers = (layer.Flatten(), layer.Dense(2, "relu"), layer.Dense(10, "softmax"))
    network = Network(layers, (first, np.zeros(2, np.float32), last, np.zeros(10, np.float32)))
    image = np.full((28, 28), 255, np.uint8)
    heat = insight.what_mattered(network, image, 4)
    assert heat[10, 12] == np.abs(heat).sum() > 0
    assert insight.lit_layers(network, image)[0].output.tolist() == [1, 0]
    assert unit_outputs(network, 1, mnist().test.images[:200]).max(axis=0).tolist() == [1, 0]
    silenced = insight.without_units(network, [(1, 0)])
    np.testing.assert_allclose(silenced.probabilities(image[None]), 0.1)
    exam = evaluate(network, mnist().test)
    assert exam.confusion.trace() / 10_000 == network.accuracy(mnist().test)
    assert len(exam.cell(7, 4)) == exam.confusion[7, 4] > 0


def test_a_stored_network_is_remembered_only_while_it_is_in_use():
    first = cached_network(STARTER_FILE)
    assert cached_network(STARTER_FILE) is first
    IN_USE.expire(time.monotonic() + SECONDS_IN_THE_CACHE + 1)
    assert cached_network(STARTER_FILE) is not first


@pytest.mark.parametrize("probability", [0, 1e-12, 0.03, 0.5, 0.99, 0.99996, 0.9999999, 1])
def test_the_sum_for_the_loss_is_true_of_the_digits_that_it_shows(probability):
    shown, loss = map(float, loss_formula(probability).removeprefix("−ln ").split(" = "))
    assert loss == pytest.approx(-np.log(shown), rel=0.01)
    assert shown == pytest.approx(probability, abs=0.005)
