"""Settings in a link, under their own names: `?epochs=5&dropout=0.45`."""

from collections.abc import Callable, Mapping
from difflib import get_close_matches

from mnist_core.data.dataset import Dataset
from mnist_core.errors import DigitLabError
from mnist_core.settings.presets import (
    DEFAULT_PRESET,
    PRESET_RULE,
    PRESETS,
    from_preset,
    nearest_preset,
    suited_to,
)
from mnist_core.settings.settings import RULES, Settings, check_name

MISTYPED_LIKENESS = 0.8


def to_query(settings: Settings, data: Dataset) -> dict[str, str]:
    """The nearest preset, what differs from it, and always the seed."""
    preset = nearest_preset(settings)
    names = settings.differences(PRESETS[preset]) + settings.differences(suited_to(data, preset))
    query = {name: RULES[name].write(getattr(settings, name)) for name in [*names, "seed"]}
    is_implied = preset == DEFAULT_PRESET and "data" not in query
    return query if is_implied else {"preset": preset, **query}


def settings_in(query: Mapping[str, str]) -> dict[str, str]:
    """The parts that are settings, or mistyped ones. Mail and chat apps add parts of their own."""
    names = [*RULES, "preset"]
    return {
        name: text
        for name, text in query.items()
        if get_close_matches(name.lower(), names, cutoff=MISTYPED_LIKENESS)
    }


def from_query(
    query: Mapping[str, str], find_data: Callable[[str], Dataset]
) -> tuple[Settings, list[str]]:
    """The link's settings, and a message for each part of it that could not be used."""
    problems: list[DigitLabError] = []
    preset, values = None, {}
    for name, text in settings_in(query).items():
        try:
            if name == "preset":
                preset = PRESET_RULE.read(text)
            else:
                check_name(name)
                values[name] = RULES[name].read(text)
        except DigitLabError as problem:
            problems.append(problem)
    settings = from_preset(preset or DEFAULT_PRESET)
    try:
        if "data" in values:
            settings = suited_to(find_data(values.pop("data")), preset)
    except DigitLabError as problem:
        problems.append(problem)
    messages = [f"In this link: {problem} The default is used instead." for problem in problems]
    try:
        return settings.changed(**values), messages
    except DigitLabError as problem:  # Each value is fine, but not all of them together.
        return settings, [*messages, f"In this link: {problem} Its preset is used as it is."]
