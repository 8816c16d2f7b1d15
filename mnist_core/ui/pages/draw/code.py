"""The Keras code for the sidebar's settings."""

import re
from functools import lru_cache

from markupsafe import Markup

from mnist_core.errors import DigitLabError
from mnist_core.lab.desk import Desk
from mnist_core.runs.code import changed_lines, keras_code
from mnist_core.runs.plan import Plan
from mnist_core.runs.store import Run
from mnist_core.ui.html import note, tag

LITERALS = re.compile(r'("[^"]*"|(?<![\w.])\d[\d.]*)')


def sidebar_code(desk: Desk, beside: Run | None) -> Markup:
    """Beside a model that these settings did not make, a label says whose code it is."""
    chosen = desk.choices.now
    is_labelled = not beside or beside.record.settings != chosen.settings
    try:
        plan = desk.plan(chosen.settings)
    except DigitLabError as problem:
        return note(str(problem))
    try:
        before = desk.plan(chosen.settings_before or chosen.settings)
    except DigitLabError:
        before = plan
    return marked_code(before, plan, is_labelled)


@lru_cache(maxsize=256)
def marked_code(before: Plan, plan: Plan, is_labelled: bool) -> Markup:
    lines = keras_code([plan])
    changed = changed_lines(keras_code([before]), lines)
    shown = (
        tag("mark" if index in changed else "span", coloured(line), "\n")
        for index, line in enumerate(lines)
    )
    return tag(
        "pre",
        tag("code", is_labelled and tag("span", "# What Train will run:\n"), shown),
        tabindex=0,
        role="region",
        aria_label="The Keras code for these settings",
    )


def coloured(line: str) -> list[object]:
    """Splitting puts each number or string at an odd place."""
    return [
        tag("i", part) if index % 2 else part for index, part in enumerate(LITERALS.split(line))
    ]
