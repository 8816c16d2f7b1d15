"""What a control can do: call an action, or change the page's state. mypy checks both.

>>> button("Delete", call(delete, run=run.id))
>>> slider("Unit", change(State, unit=FIELD), 1, 64, state.unit)
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Concatenate, ParamSpec, get_type_hints

import msgspec
from markupsafe import Markup

from mnist_core.errors import DigitLabError
from mnist_core.ui.html import NOTHING, tag
from mnist_core.ui.live.messages import Call, Change, Said
from mnist_core.ui.live.visit import Visit

FIELD: Any = "\0field"
"""The browser fills this in: with the control's value, or the form's field of the same name, or
the `strokes` on the canvas, the `x` and `y` of a click, or the text that was `seen` in a box."""

OUT_OF_DATE = "This page is out of date. Reload it, and try again."

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class Reply:
    """What an action asks the page to do."""

    message: str = ""
    is_problem: bool = False
    is_task: bool = False
    """A task stays up, clear of the charts that it asks about."""
    offer: tuple[str, Call] | None = None
    """A button beside the message, such as Undo."""
    go: str = ""
    """A page to open."""
    change: Change | None = None
    """To the state of that page, or else of this one."""

    def as_said(self) -> Said:
        return Said(str(self.html()), self.go, self.change.fields if self.change else {})

    def html(self) -> Markup:
        if not self.message:
            return NOTHING
        kind = ".problem" if self.is_problem else ".task" if self.is_task else ""
        return tag(
            f"div.message{kind}",
            tag("span", self.message),
            self.offer and tag("button.control", self.offer[0], data_do=as_json(self.offer[1])),
            tag("button.control.plain", "✕", data_dismiss=True, aria_label="Close this message"),
            role="alert" if self.is_problem else "status",
        )


Action = Callable[Concatenate[Visit, Arguments], Reply | None]
ACTIONS: dict[str, Action[...]] = {}


def action(function: Action[Arguments]) -> Action[Arguments]:
    """Let a tab call this function. Its arguments are checked against its annotations."""
    ACTIONS[name_of(function)] = function
    return function


def name_of(function: Callable[..., object]) -> str:
    """With the name of its folder: compare.rename."""
    return f"{function.__module__.split('.')[-2]}.{function.__name__}"


def call(function: Action[Arguments], /, *_: Arguments.args, **given: Arguments.kwargs) -> Call:
    return Call(name_of(function), given)


def change(
    state: Callable[Arguments, object], /, *_: Arguments.args, **fields: Arguments.kwargs
) -> Change:
    return Change(fields)


def as_json(command: Call | Change | None) -> str | None:
    return msgspec.json.encode(command).decode() if command else None


def perform(visit: Visit, called: Call) -> Reply:
    try:
        function = ACTIONS[called.action]
        kinds = get_type_hints(function)
        arguments = {
            name: msgspec.convert(value, kinds[name], strict=False)
            for name, value in called.arguments.items()
        }
    except (KeyError, msgspec.ValidationError):
        raise DigitLabError(OUT_OF_DATE) from None
    return function(visit, **arguments) or Reply()
