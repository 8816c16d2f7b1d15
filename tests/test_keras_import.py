import io
import json
import tempfile
import zipfile
from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import mnist_core
from mnist_core.data.built_in import mnist
from mnist_core.errors import DigitLabError
from mnist_core.images.scales import RAW
from mnist_core.keras_io.loading import About, read_about, read_model
from mnist_core.keras_io.saving import NEWER_OPTIONS, with_about
from mnist_core.network import layers as ours
from mnist_core.network.activations import ACTIVATIONS, softmax
from mnist_core.network.backward import loss_gradients
from mnist_core.training.framework import keras, tf
from mnist_core.training.keras_model import build_model
from mnist_core.training.keras_reader import reader_for

L = keras.layers
FLAT, SQUARE, CHANNEL = (784,), (28, 28), (28, 28, 1)


def open_model(content):
    return read_model(content)[0]


def with_classes(content, classes, framed):
    return with_about(content, About(tuple(classes), framed))


def stock_file(model, suffix=".keras"):
    with tempfile.TemporaryDirectory() as folder:
        model.save(path := Path(folder, f"model{suffix}"))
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
    "nested and frozen": lambda: sequential(
        FLAT,
        L.Dense(6),
        sequential(
            (6,),
            L.BatchNormalization(),
            L.Dense(6, trainable=False),
            L.Dense(6),
            L.BatchNormalization(),
        ),
        L.Dense(3),
    ),
    "other bends": lambda: sequential(
        FLAT,
        L.Dense(6),
        L.LeakyReLU(0.1),
        L.Dense(6, L.LeakyReLU(0.2)),
        L.ELU(),
        L.ReLU(6),
        L.Dense(4, "relu"),
    ),
    "standardising": lambda: sequential(SQUARE, L.Normalization(None, 0.1, 0.09), *head()),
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
def test_probabilities_equal_those_of_keras_in_both_formats(kind, random):
    model = stirred(MODELS[kind](), random)
    images = mnist().train.images[:8]
    pixels = images.reshape(8, *model.input_shape[1:]) / np.float32(1 if "bytes" in kind else 255)
    scores = np.asarray(model(pixels, training=False))
    expected = scores if np.allclose(scores.sum(axis=1), 1) else softmax(scores)

    # Keras itself cannot write some of the newer random layers to HDF5.
    for suffix in (".keras",) if "augmented" in kind else (".keras", ".h5"):
        network = open_model(stock_file(model, suffix))
        network = replace(network, pixel_scale=RAW) if "bytes" in kind else network
        assert np.allclose(network.probabilities(images), expected, atol=2e-5), suffix
        assert network.layers[-1] == ours.Dense(scores.shape[1], "softmax")
        assert network.classes == tuple(map(str, range(scores.shape[1])))


@pytest.mark.parametrize("name", ACTIVATIONS)
def test_each_activation_and_its_gradient_equal_those_of_keras(name, random):
    model = stirred(sequential(FLAT, L.Dense(20, name), L.Dense(3, "softmax")), random)
    model.layers[0].kernel.assign(8 * model.layers[0].kernel)
    image, network = mnist().train.images[0], open_model(stock_file(model))
    with tf.GradientTape() as tape:
        [scores] = model(image.reshape(1, -1) / np.float32(255))
        loss = -tf.math.log(scores[1])
    assert np.allclose(network.probabilities(image[None])[0], scores, atol=1e-5)
    theirs = tape.gradient(loss, model.layers[0].kernel)
    assert np.allclose(loss_gradients(network, image, 1).of_weights[0], theirs, atol=1e-4)


def test_separate_activations_are_folded_in():
    model = sequential(FLAT, L.Dense(8), L.ReLU(), L.Dense(3), L.Softmax())
    expected = (ours.Flatten(), ours.Dense(8, "relu"), ours.Dense(3, "softmax"))
    assert open_model(stock_file(model)).layers == expected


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
    "mish": lambda: sequential(FLAT, L.Dense(4, "mish"), L.Dense(3)),
    "LeakyReLU": lambda: sequential(FLAT, L.Dense(4, L.LeakyReLU()), L.Dense(3)),
    "max_value": lambda: sequential(FLAT, L.ReLU(max_value=5), L.Dense(3)),
    "dilation_rate": lambda: sequential(CHANNEL, L.Conv2D(1, 3, dilation_rate=2), *head()),
    "kernel_size": lambda: sequential(CHANNEL, L.Conv2D(1, (3, 5)), *head()),
    "data_format": lambda: sequential(CHANNEL, L.Flatten("channels_first"), L.Dense(3)),
    "axis": lambda: sequential(CHANNEL, L.BatchNormalization(axis=1), *head()),
    "from a softmax": lambda: sequential(FLAT, L.Dense(3, "softmax"), L.Reshape((3,))),
    "custom object, Dense": lambda: sequential(FLAT, Dense(3)),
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
def test_what_we_cannot_compute_is_refused_by_name(named):
    with pytest.raises(DigitLabError, match=named):
        open_model(stock_file(REFUSED[named]()))


@pytest.mark.filterwarnings("ignore")
def test_keras_computes_the_rest_for_predict_but_never_runs_a_files_code(tmp_path):
    (tmp_path / "branch.keras").write_bytes(stock_file(branching()))
    assert mnist_core.predict(mnist().test.images[0], tmp_path / "branch.keras").text in "012"
    (tmp_path / "code.h5").write_bytes(stock_file(REFUSED["Lambda"](), ".h5"))
    with pytest.raises(DigitLabError, match=r"Lambda.*cannot load it safely"):
        mnist_core.load_model(tmp_path / "code.h5")


def zipped(*names):
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in names:
            archive.writestr(name, b"")
    return content.getvalue()


def test_other_formats_are_refused_by_name_with_the_way_out(tmp_path):
    sequential(FLAT, L.Dense(3)).save_weights(tmp_path / "model.weights.h5")
    (tmp_path / "folder").mkdir()
    files = {
        "folder/saved_model.pb": (b"\x08\x01", "SavedModel"),
        "saved.zip": (zipped("model/saved_model.pb"), "SavedModel"),
        "model.onnx": (b"\x08\x07", "ONNX"),
        "model.h5": (b"\x1c\0\0\0TFL3", "TFLite"),
        "model.keras": (zipped("model/data.pkl"), "PyTorch"),
        "old.pth": (b"\x80\x02", "PyTorch"),
    }
    for name, (content, _) in files.items():
        (tmp_path / name).write_bytes(content)
    kinds = {name: kind for name, (_, kind) in files.items()}
    for name, kind in (
        kinds | {"folder": "SavedModel", "model.weights.h5": "only a model's weights"}
    ).items():
        with pytest.raises(DigitLabError, match=rf"{kind}.*model\.save"):
            mnist_core.load_model(tmp_path / name)


@pytest.mark.parametrize("trick", ["link", "storage", "huge"])
def test_a_file_cannot_reach_into_another_or_declare_a_huge_array(tmp_path, trick):
    (tmp_path / "other.h5").write_bytes(
        content := stock_file(sequential(FLAT, L.Dense(2, name="d")), ".h5")
    )
    with h5py.File(changed := io.BytesIO(content), "r+") as file:
        path = f"model_weights/d/{file['model_weights/d'].attrs['weight_names'][1]}"
        del file[path]
        if trick == "link":
            file[path] = h5py.ExternalLink(tmp_path / "other.h5", path)
        elif trick == "storage":
            file.create_dataset(path, (2,), "f4", external=[(tmp_path / "other.h5", 0, 8)])
        else:
            file.create_dataset(path, (10**12,), "f4", chunks=(1000,))
    with pytest.raises(DigitLabError, match="damaged"):
        open_model(changed.getvalue())


def test_arrays_are_found_as_keras_2_numbered_them_on_windows():
    model = sequential(FLAT, L.Dense(4), L.Dense(4), L.Dense(3))
    with h5py.File(weights := io.BytesIO(), "w") as file:
        for name, layer in zip(("dense", "dense_2", "dense_10"), model.layers, strict=True):
            for place, array in enumerate(layer.get_weights()):
                file[f"_layer_checkpoint_dependencies\\{name}/vars/{place}"] = array
    network = open_model(with_member(stock_file(model), "model.weights.h5", weights.getvalue()))
    assert all(map(np.array_equal, network.weights, model.get_weights()))


def test_a_model_that_ends_in_a_sigmoid_gives_the_probabilities_that_it_was_trained_for():
    model, some = sequential(FLAT, L.Dense(10, "sigmoid")), mnist().train[:50]
    model.compile(loss="sparse_categorical_crossentropy")
    loss = model.evaluate(some.images.reshape(-1, 784) / 255, some.labels, 50, verbose=0)
    for reader in (open_model(stock_file(model)), reader_for(model)):
        of_right_answers = reader.probabilities(some.images)[range(50), some.labels]
        assert -np.log(of_right_answers).mean() == pytest.approx(loss, rel=1e-3)


def test_size_is_judged_from_the_description_alone(small_file):
    config = zipfile.ZipFile(io.BytesIO(small_file)).read("config.json")
    huge = config.replace(b'"filters": 2', b'"filters": 20000')
    with pytest.raises(DigitLabError, match="at most 5,000,000"):
        open_model(with_member(small_file, "config.json", huge))


def test_class_names_travel_in_a_file_that_stock_keras_loads(small_file, tmp_path):
    named = with_classes(with_classes(small_file, "abc", True), ["★", "é", "10"], False)
    assert read_about(small_file) is None
    config = zipfile.ZipFile(io.BytesIO(named)).read("config.json").decode()
    assert [option for option in NEWER_OPTIONS if f'"{option}"' in config] == []
    network = open_model(named)
    assert (network.classes, network.framed) == (("★", "é", "10"), False)
    (tmp_path / "named.keras").write_bytes(named)
    assert keras.saving.load_model(tmp_path / "named.keras").output_shape == (None, 3)


def test_damaged_files_get_a_message(small_file):
    diverged = sequential(FLAT, L.Dense(2))
    diverged.layers[0].bias.assign([np.nan, 0])
    for content, message in [
        (b"", "not a Keras model"),
        (small_file[:-100], "damaged"),
        (with_member(small_file, "model.weights.h5", b"no"), "damaged"),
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
        layers = open_model(with_member(small_file, "config.json", json.dumps(config))).layers
    except DigitLabError:
        return
    assert layers[-1].activation == "softmax"
