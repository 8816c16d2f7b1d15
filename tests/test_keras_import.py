import io
import json
import tempfile
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_core.data.built_in import mnist
from mnist_core.errors import DigitLabError
from mnist_core.network import layers as ours
from mnist_core.network.forward import softmax
from mnist_core.network.keras_config import classes_of, describe_model, with_classes
from mnist_core.training.framework import keras
from mnist_core.training.keras_import import open_model
from mnist_core.training.keras_model import KerasReader, build_model

L = keras.layers
FLAT, SQUARE, CHANNEL = (784,), (28, 28), (28, 28, 1)


def stock_file(model):
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, "model.keras"))
        return path.read_bytes()


def sequential(shape, *layers):
    return keras.Sequential([keras.Input(shape), *layers])


def functional(shape, *layers):
    x = inputs = keras.Input(shape)
    for layer in layers:
        x = layer(x)
    return keras.Model(inputs, x)


def head(classes=10):
    return L.Flatten(), L.Dense(classes, "softmax")


def stirred(model, random):
    """New biases and batch statistics are all 0 or 1, which would hide a mix-up."""
    for weight in model.weights:
        if len(weight.shape) == 1 and weight.dtype == "float32":
            weight.assign(random.uniform(0.2, 1, weight.shape))
    return model


def with_member(content, name, replacement):
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for member in old.namelist():
            new.writestr(member, replacement if member == name else old.read(member))
    return result.getvalue()


@pytest.fixture(scope="module")
def small_file():
    return stock_file(sequential(CHANNEL, L.Conv2D(2, 3), L.MaxPooling2D(), *head(3)))


MODELS = {
    "flat": lambda: sequential(FLAT, L.Dense(8, "relu"), L.Dropout(0.2), L.Dense(10, "softmax")),
    "logits": lambda: sequential(SQUARE, L.Flatten(), L.Dense(8, "tanh"), L.Dense(4)),
    "no Input": lambda: keras.Sequential([L.Flatten(input_shape=SQUARE), L.Dense(10)]),
    "convnet": lambda: sequential(
        CHANNEL,
        L.Conv2D(4, (3, 3), activation="relu", kernel_regularizer="l2"),
        L.MaxPooling2D((2, 2)),
        L.Conv2D(3, 4, strides=2, padding="same", kernel_initializer="he_normal"),
        L.AveragePooling2D(3, 2, padding="same"),
        L.MaxPooling2D(3, 1, padding="same"),
        *head(),
    ),
    "functional": lambda: functional(
        FLAT, L.Reshape((28, -1, 1)), L.Conv2D(2, 3), L.ReLU(), L.Dropout(0.5), *head(100)
    ),
    "normalised": lambda: sequential(
        CHANNEL,
        L.Conv2D(4, 3, use_bias=False),
        L.BatchNormalization(scale=False),
        L.Activation("sigmoid"),
        L.Flatten(),
        L.Dense(6, use_bias=False),
        L.BatchNormalization(center=False, epsilon=0.1),
        L.Dense(2),
        L.Activation("softmax"),
    ),
    "no dense layer": lambda: sequential(
        CHANNEL, L.Conv2D(10, 5, activation="relu"), L.GlobalAveragePooling2D(), L.Softmax()
    ),
    "normalised logits": lambda: sequential(FLAT, L.Dense(5), L.BatchNormalization()),
    "dropout before softmax": lambda: sequential(FLAT, L.Dense(5), L.Dropout(0.1), L.Softmax()),
    "nested": lambda: keras.Sequential([functional(FLAT, L.Dense(10)), L.Softmax()]),
    "centred": lambda: sequential(SQUARE, L.Rescaling(2, -1), *head()),
    "bytes": lambda: sequential(SQUARE, L.Rescaling(1 / 255), *head()),
    "centred bytes": lambda: sequential(
        FLAT, L.Reshape(SQUARE), L.Rescaling(1 / 127.5, -1), *head()
    ),
    "augmented bytes": lambda: functional(
        CHANNEL,
        keras.Sequential([L.RandomRotation(0.1), L.RandomZoom(0.1), L.RandomFlip()]),
        *(L.RandomTranslation(0.1, 0.1), L.RandomContrast(0.2), L.RandomBrightness(0.2)),
        *(L.RandomShear(0.1), L.RandomErasing(), L.RandomGaussianBlur(), L.RandomInvert()),
        *(L.RandomElasticTransform(), L.RandomPerspective(), L.RandomSharpness(0.2)),
        L.Rescaling(1 / 255),
        *(L.GaussianNoise(0.1), L.GaussianDropout(0.1), L.SpatialDropout2D(0.2)),
        *head(),
    ),
}


@pytest.mark.filterwarnings("ignore:Do not pass an `input_shape`")
@pytest.mark.parametrize("kind", MODELS)
def test_probabilities_equal_those_of_keras(kind, random):
    model = stirred(MODELS[kind](), random)
    images = mnist().train.images[:8]
    pixels = images.reshape(8, *model.input_shape[1:]) / np.float32(1 if "bytes" in kind else 255)
    scores = np.asarray(model(pixels, training=False))
    expected = scores if np.allclose(scores.sum(axis=1), 1) else softmax(scores)

    network = open_model(stock_file(model))

    assert np.allclose(network.probabilities(images), expected, atol=2e-5)
    assert network.layers[-1] == ours.Dense(scores.shape[1], "softmax")
    assert network.classes == tuple(map(str, range(scores.shape[1])))


def test_separate_activations_are_folded_in():
    model = sequential(FLAT, L.Dense(8), L.ReLU(), L.Dense(3), L.Softmax())
    expected = (ours.Flatten(), ours.Dense(8, "relu"), ours.Dense(3, "softmax"))
    assert describe_model(stock_file(model)) == expected


def test_our_own_model_comes_back_unchanged():
    layers = (ours.AS_ONE_CHANNEL, ours.Conv2D(2, 3, 2, "relu"), ours.MaxPooling2D())
    layers += (ours.Flatten(), ours.Dropout(0.25), ours.Dense(10, "softmax"))
    model = build_model(layers)
    model.compile("adam", loss=lambda truth, answer: answer)
    with pytest.warns(UserWarning, match="lambda"):
        network = open_model(stock_file(model))
    assert network.layers == layers
    assert all(map(np.array_equal, network.weights, model.get_weights()))


class Dense(L.Dense):
    """Somebody's own layer, under a stock name."""


class Own(keras.Model):
    def call(self, x):
        return x


def own_penalty(weights):
    return 0.0


def branching():
    inputs = keras.Input(FLAT)
    return keras.Model(inputs, L.Add()([L.Dense(3)(inputs), L.Dense(3)(inputs)]))


def two_outputs():
    inputs = keras.Input(FLAT)
    middle = L.Dense(3)(inputs)
    return keras.Model(inputs, [middle, L.Dense(3)(middle)])


def used_twice():
    layer = L.Dense(3)
    return functional(FLAT, L.Dense(3), layer, layer)


def always_training():
    inputs = keras.Input(FLAT)
    return keras.Model(inputs, L.Dense(3)(L.Dropout(0.5)(inputs, training=True)))


REFUSED = {
    "LayerNormalization": lambda: sequential(FLAT, L.LayerNormalization(), L.Dense(3)),
    "Lambda": lambda: sequential(FLAT, L.Lambda(lambda x: x), L.Dense(3)),
    "RandomCrop": lambda: sequential(CHANNEL, L.RandomCrop(24, 24), *head()),
    "gelu": lambda: sequential(FLAT, L.Dense(4, "gelu"), L.Dense(3)),
    "LeakyReLU": lambda: sequential(FLAT, L.Dense(4, L.LeakyReLU()), L.Dense(3)),
    "max_value": lambda: sequential(FLAT, L.ReLU(max_value=6), L.Dense(3)),
    "dilation_rate": lambda: sequential(CHANNEL, L.Conv2D(1, 3, dilation_rate=2), *head()),
    "kernel_size": lambda: sequential(CHANNEL, L.Conv2D(1, (3, 5)), *head()),
    "data_format": lambda: sequential(CHANNEL, L.Flatten("channels_first"), L.Dense(3)),
    "axis": lambda: sequential(CHANNEL, L.BatchNormalization(axis=1), *head()),
    "mixed_float16": lambda: sequential(FLAT, L.Dense(3, dtype="mixed_float16")),
    "from a tanh": lambda: sequential(FLAT, L.Dense(10, "tanh")),
    "from a softmax": lambda: sequential(FLAT, L.Dense(3, "softmax"), L.Reshape((3,))),
    "custom object, Dense": lambda: sequential(FLAT, Dense(3)),
    "own_penalty": lambda: sequential(FLAT, L.Dense(3, kernel_regularizer=own_penalty)),
    "custom class, Own": Own,
    "branch": branching,
    "straight line": used_twice,
    "several outputs": two_outputs,
    "training=True": always_training,
    "32, 32, 3": lambda: sequential((32, 32, 3), *head()),
    "2 to 100": lambda: sequential(FLAT, L.Dense(101)),
    "keras.Input": lambda: keras.Sequential([L.Dense(3)]),
    "fewer filters": lambda: sequential(
        CHANNEL, L.Conv2D(3000, 1), L.GlobalAveragePooling2D(), L.Dense(3)
    ),
}


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("named", REFUSED)
def test_what_we_cannot_compute_is_refused_by_name_before_keras_loads_it(named, monkeypatch):
    content = stock_file(REFUSED[named]())
    monkeypatch.setattr(keras.saving, "load_model", lambda *_, **__: pytest.fail("It was loaded."))
    with pytest.raises(DigitLabError, match=named):
        open_model(content)


def test_a_model_that_ends_in_a_sigmoid_gives_the_probabilities_that_it_was_trained_for():
    model, some = sequential(FLAT, L.Dense(10, "sigmoid")), mnist().train[:50]
    model.compile(loss="sparse_categorical_crossentropy")
    loss = model.evaluate(some.images.reshape(-1, 784) / 255, some.labels, 50, verbose=0)
    for reader in (open_model(stock_file(model)), KerasReader(model)):
        of_right_answers = reader.probabilities(some.images)[range(50), some.labels]
        assert -np.log(of_right_answers).mean() == pytest.approx(loss, rel=1e-3)


def test_size_is_judged_from_the_description_alone(small_file):
    config = zipfile.ZipFile(io.BytesIO(small_file)).read("config.json")
    huge = config.replace(b'"filters": 2', b'"filters": 20000')
    with pytest.raises(DigitLabError, match="at most 5,000,000"):
        describe_model(with_member(small_file, "config.json", huge))


def test_class_names_travel_in_a_file_that_stock_keras_loads(small_file, tmp_path):
    named = with_classes(with_classes(small_file, "abc", True), ["★", "é", "10"], False)
    assert classes_of(small_file) is None
    assert classes_of(named) == (("★", "é", "10"), False)
    network = open_model(named)
    assert (network.classes, network.framed) == (("★", "é", "10"), False)
    (tmp_path / "named.keras").write_bytes(named)
    assert keras.saving.load_model(tmp_path / "named.keras").output_shape == (None, 3)


def test_damaged_files_get_a_message(small_file):
    diverged = sequential(FLAT, L.Dense(2))
    diverged.layers[0].bias.assign([np.nan, 0])
    for content, message in [
        (b"", "not a .keras model"),
        (small_file[:-100], "damaged"),
        (with_member(small_file, "model.weights.h5", b"no"), "cannot load"),
        (with_classes(small_file, "ab", True), "names 2 classes"),
        (with_member(with_classes(small_file, "abc", True), "digit_lab.json", "[]"), "damaged"),
        (stock_file(diverged), "diverged"),
    ]:
        with pytest.raises(DigitLabError, match=message):
            open_model(content)


@given(st.data())
def test_any_changed_description_is_understood_or_refused(small_file, data):
    config = json.loads(zipfile.ZipFile(io.BytesIO(small_file)).read("config.json"))
    options = data.draw(st.sampled_from(config["config"]["layers"]))["config"]
    values = st.sampled_from([None, 0, -1, 99, 1e400, "x", [], [0, 0], [99, 99], {}])
    options[data.draw(st.sampled_from(sorted(options)))] = data.draw(values)
    try:
        layers = describe_model(with_member(small_file, "config.json", json.dumps(config)))
    except DigitLabError:
        return
    assert layers[-1].activation == "softmax"
