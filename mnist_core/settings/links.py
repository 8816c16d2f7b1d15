"""Settings in a link, under their own names: `?epochs=5&dropout=0.45`."""

from collections.abc import Mapping

from mnist_core.errors import DigitLabError
from mnist_core.settings.settings import (
    DEFAULT_PRESET,
    PRESETS,
    RULES,
    Settings,
    from_preset,
    nearest_preset,
)


def to_query(settings: Settings) -> dict[str, str]:
    """The nearest preset, what differs from it, and always the seed."""
    preset = nearest_preset(settings)
    names = [*settings.differences(PRESETS[preset]), "seed"]
    query = {name: RULES[name].write(getattr(settings, name)) for name in names}
    return query if preset == DEFAULT_PRESET else {"preset": preset, **query}


def from_query(query: Mapping[str, str]) -> tuple[Settings, list[str]]:
    """The link's settings, and a message for each value that was left at its default."""
    settings, problems = from_preset(), []
    for name in ("preset", *RULES):
        if name in query:
            try:
                value = query[name]
                settings = (
                    from_preset(value) if name == "preset" else settings.changed(**{name: value})
                )
            except DigitLabError as problem:
                problems.append(f"In this link: {problem} The default is used instead.")
    return settings, problems
