"""Hypothesis strategies that several test files share."""

from hypothesis import reject
from hypothesis import strategies as st

from mnist_core import DigitLabError, Settings
from mnist_core.settings.settings import RULES

NAMES = {"data": ["mnist", "many-hands"], "rare": ["", "7"]}


def values_of(name):
    rule = RULES[name]
    if choices := NAMES.get(name) or list(rule.choices):
        return st.sampled_from(choices)
    if isinstance(rule.default, bool):
        return st.booleans()
    if isinstance(rule.default, tuple):
        sizes = st.integers(rule.low, min(rule.high, 40))
        return st.lists(sizes, min_size=rule.lengths[0], max_size=3).map(tuple)
    if isinstance(rule.default, int):
        return st.integers(rule.low, rule.high)
    return st.floats(rule.low, rule.high).map(lambda value: round(value, 6))


@st.composite
def any_settings(draw, **fixed):
    values = {name: draw(values_of(name)) for name in RULES if name not in fixed}
    try:
        return Settings(**values, **fixed)
    except DigitLabError:  # Each value is fine, but not all of them together.
        reject()
