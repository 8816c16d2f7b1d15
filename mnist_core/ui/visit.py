"""One request from a page: who asks, what they have open, and what can be said back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import ParamSpec

from markupsafe import Markup

from mnist_core.errors import DigitLabError
from mnist_core.lab.choices import Strokes
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.desk import Desk
from mnist_core.lab.lab import OWNER
from mnist_core.ui.site import Site


@dataclass(frozen=True)
class Visit:
    site: Site
    person: str
    state: Mapping[str, str] = field(default_factory=dict)
    """What this tab has open. Names that start with _ are forgotten on a reload."""
    strokes: Strokes = field(default_factory=list)
    pen_is_down: bool = False

    @cached_property
    def desk(self) -> Desk:
        return self.site.lab.desk(self.person)

    @property
    def is_teacher(self) -> bool:
        return self.site.is_class and self.person == OWNER

    @property
    def classroom(self) -> Classroom:
        if not self.site.classroom:
            raise DigitLabError("There is no class on this server.")
        return self.site.classroom

    @property
    def own_classroom(self) -> Classroom:
        if not self.is_teacher:
            raise DigitLabError("Only the teacher can do that.")
        return self.classroom

    @property
    def diagram_size(self) -> tuple[int, int]:
        """The pixels that this tab has for the picture of the network."""
        return self.number("_width", 120, 4000, 480), self.number("_height", 80, 2400, 280)

    def text(self, name: str, default: str = "") -> str:
        return self.state.get(name, default)

    def number(self, name: str, low: int, high: int, default: int | None = None) -> int:
        """A whole number from the state, brought within its limits."""
        try:
            return min(max(int(self.state[name]), low), high)
        except (KeyError, ValueError):
            return low if default is None else default

    def one_of(self, name: str, choices: Mapping[str, object]) -> str:
        """The first choice is the default."""
        return self.state[name] if self.state.get(name) in choices else next(iter(choices))


@dataclass(frozen=True)
class Call:
    """An action, and the arguments that name its target."""

    name: str
    arguments: Mapping[str, str]


@dataclass(frozen=True)
class Reply:
    """What an action asks the page to do."""

    message: str = ""
    is_problem: bool = False
    is_task: bool = False
    """A task stays up, clear of the charts that it asks about."""
    offer: tuple[str, Call] | None = None
    """A button beside the message, such as Undo."""
    state: Mapping[str, str] = field(default_factory=dict)
    go: str = ""
    """A page to open. The state is then for that page."""


@dataclass(frozen=True)
class Then:
    """What the page should do next, unless the person does something first."""

    milliseconds: int
    state: Mapping[str, str] = field(default_factory=dict)
    call: Call | None = None
    """It is made with the canvas wiped."""


@dataclass(frozen=True)
class View:
    slots: Mapping[str, Markup]
    then: Then | None = None


Action = Callable[..., Reply | None]
ACTIONS: dict[str, Action] = {}
Arguments = ParamSpec("Arguments")


def action(function: Callable[Arguments, Reply | None]) -> Callable[Arguments, Reply | None]:
    """Let pages call this function, with the visit and with arguments that are all text."""
    ACTIONS[function.__name__] = function
    return function


def call(function: Action, **arguments: object) -> Call:
    return Call(function.__name__, {name: str(value) for name, value in arguments.items()})
