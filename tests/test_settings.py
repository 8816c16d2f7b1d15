"""Settings as people type them, and as links carry them."""

import hashlib
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness.strategies import any_settings
from mnist_core import PRESETS, DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.lab.choices import Choices
from mnist_core.lab.datasets import Datasets
from mnist_core.runs.plan import plan_for
from mnist_core.settings.links import from_query, to_query
from mnist_core.settings.presets import from_preset
from mnist_core.settings.settings import RULES


@pytest.fixture(scope="module")
def find_data(tmp_path_factory):
    return Datasets(tmp_path_factory.mktemp("desk"), lambda: None).load


@pytest.mark.parametrize(
    ("part", "name", "md5"),
    [
        ("train", "images", "6bbc9ace898e44ae57da46a324031adb"),
        ("train", "labels", "a25bea736e30d166cdddb491f175f624"),
        ("test", "images", "2646ac647ad5339dbf082846283269ea"),
        ("test", "labels", "27ae3e4e09519cfbb04c329615203637"),
    ],
)
def test_mnist_has_the_published_sums(part, name, md5):
    array = getattr(getattr(mnist(), part), name)
    idx_header = struct.pack(f">{array.ndim + 1}I", 0x800 + array.ndim, *array.shape)
    assert hashlib.md5(idx_header + array.tobytes()).hexdigest() == md5


def test_presets_have_the_tutorials_parameter_counts():
    names = ("classic", "dropout", "small", "deep")
    counts = [plan_for(PRESETS[name], mnist()).parameters for name in names]
    assert counts == [109_386, 109_386, 101_770, 242_762]


def test_dropout_follows_the_first_hidden_layer():
    kinds = [type(layer).__name__ for layer in Settings().layers(10)]
    assert kinds == ["Flatten", "Dense", "Dropout", "Dense", "Dense"]


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("hidden", "1,024", (1024,)),
        ("hidden", "1,024, 64", (1024, 64)),
        ("hidden", "128,64", (128, 64)),
        ("hidden", "256,128", (256, 128)),
        ("hidden", "none", ()),
        ("train_images", "10,000", 10_000),
        ("train_images", "10 000", 10_000),
        ("learning_rate", "0,01", 0.01),
        ("learning_rate", "1e-3", 0.001),
        ("dropout", "20%", 0.2),
    ],
)
def test_a_number_with_only_one_meaning_is_accepted(name, text, value):
    assert getattr(Settings(**{name: text}), name) == value


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dropout": 20}, "Dropout must be between 0 and 0.9, but got 20. For 20%, use 0.2."),
        ({"epochs": "2.5"}, "whole number"),
        ({"epochs": True}, "whole number"),
        ({"train_images": "10.000"}, "without a dot"),
        ({"learning_rate": "nan"}, "between 0.000001 and 10"),
        ({"learning_rate": "1,000"}, "but got 1,000"),
        ({"hidden": "1,200"}, "could be one size or two"),
        ({"hidden": "128, lots"}, "but got lots"),
        ({"hidden": "2048,2048,2048"}, "the limit is 5,000,000"),
        ({"activation": "swish"}, "one of relu, tanh, sigmoid"),
        ({"optimizer": "lion"}, "one of adam, sgd, rmsprop"),
        ({"network": "convnet", "kernel_size": 9, "stride": 4}, "shrink the image to nothing"),
        ({"epoch": 3}, "no setting called epoch"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(changes, message):
    with pytest.raises(DigitLabError, match=message):
        from_preset(**changes)


def test_nothing_trains_until_a_refused_value_is_put_right(tmp_path):
    choices = Choices(tmp_path / "choices.json", on_change=lambda: None)
    choices.offer("learning_rate", "fast")
    choices.offer("epochs", 3)
    with pytest.raises(DigitLabError, match=r"Nothing was trained.*but got fast"):
        choices.checked_settings()
    choices.offer("learning_rate", "0,01")
    assert Choices(choices.path, lambda: None).checked_settings() == Settings(
        epochs=3, learning_rate=0.01
    )


def test_a_tiny_validation_split_still_holds_an_image_out():
    assert plan_for(Settings(validation_split=1e-6), mnist()).validation_size == 1


@given(any_settings())
def test_a_link_carries_every_setting(find_data, settings):
    assert from_query(to_query(settings, find_data(settings.data)), find_data) == (settings, [])


@given(st.dictionaries(st.sampled_from(["preset", "other", *RULES]), st.text(max_size=12)))
def test_any_link_gives_usable_settings(find_data, query):
    settings, problems = from_query(query, find_data)
    assert settings.layers(len(find_data(settings.data).classes))
    assert len(problems) <= len(query)


@pytest.mark.parametrize(
    ("part", "notice"),
    [
        ({"dropout": "45"}, "but got 45"),
        ({"epoch": "3"}, "Did you mean epochs?"),
        ({"data": "theirs.npz"}, "no data set called theirs.npz"),
    ],
)
def test_a_bad_part_of_a_link_gets_a_notice_and_the_default(find_data, part, notice):
    settings, [problem] = from_query({"epochs": "5"} | part, find_data)
    assert settings == Settings(epochs=5)
    assert notice in problem


def test_a_dense_networks_link_does_not_open_on_a_convnet_preset():
    query = to_query(PRESETS["convnet"].changed(network="dense"), mnist())
    assert PRESETS[query.get("preset", "dropout")].network == "dense"
