import hashlib
import struct

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mnist_core import PRESETS, DigitLabError, Settings
from mnist_core.data.built_in import mnist
from mnist_core.settings.links import from_query, to_query
from mnist_core.settings.settings import RULES, from_preset


def values(rule):
    if rule.choices:
        return st.sampled_from(list(rule.choices))
    if isinstance(rule.default, bool):
        return st.booleans()
    if isinstance(rule.default, tuple):
        return st.lists(st.integers(1, 40), max_size=3).map(tuple)
    if isinstance(rule.default, int):
        return st.integers(rule.low, rule.high)
    return st.floats(rule.low, rule.high).map(lambda value: round(value, 6))


any_settings = st.builds(Settings, **{name: values(rule) for name, rule in RULES.items()})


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
    counts = [PRESETS[name].parameters for name in ("classic", "dropout", "small", "deep")]
    assert counts == [109_386, 109_386, 101_770, 242_762]


def test_dropout_follows_the_first_hidden_layer():
    kinds = [type(layer).__name__ for layer in Settings().layers]
    assert kinds == ["Flatten", "Dense", "Dropout", "Dense", "Dense"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"dropout": 20}, "Dropout must be between 0 and 0.9, but got 20. For 20%, use 0.2."),
        ({"epochs": "2.5"}, "whole number"),
        ({"epochs": True}, "whole number"),
        ({"learning_rate": "nan"}, "between 0.000001 and 10"),
        ({"hidden": "128, lots"}, "but got lots"),
        ({"hidden": "2048,2048,2048"}, "the limit is 5,000,000"),
        ({"activation": "swish"}, "one of relu, tanh, sigmoid"),
        ({"epoch": 3}, "no setting called epoch"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(changes, message):
    with pytest.raises(DigitLabError, match=message):
        from_preset(**changes)


def test_a_tiny_validation_split_still_holds_an_image_out():
    assert Settings(validation_split=1e-6).validation_size == 1


@given(any_settings)
def test_a_link_carries_every_setting(settings):
    assert from_query(to_query(settings)) == (settings, [])


@given(st.dictionaries(st.sampled_from(["preset", *RULES]), st.text(max_size=12)))
def test_any_link_gives_usable_settings(query):
    settings, problems = from_query(query)
    assert settings.parameters > 0
    assert len(problems) <= len(query)


def test_a_bad_value_in_a_link_gets_a_message_and_the_default():
    settings, [problem] = from_query({"epochs": "5", "dropout": "45"})
    assert (settings.epochs, settings.dropout) == (5, 0.2)
    assert "but got 45" in problem
