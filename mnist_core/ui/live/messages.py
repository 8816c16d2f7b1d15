"""All that a tab and the server say to each other, as JSON with the class's name as `type`."""

from typing import Any

from msgspec import Struct

Points = list[list[tuple[float, float]]]


class Message(Struct, frozen=True, tag=True):
    pass


class Open(Message, frozen=True):
    """Go to a page, with these parts of its state."""

    page: str
    state: dict[str, Any]


class Change(Message, frozen=True):
    """Change parts of the open page's state. A dictionary is merged with the one that is there."""

    fields: dict[str, Any]


class Call(Message, frozen=True):
    action: str
    arguments: dict[str, Any]


class Command(Message, frozen=True):
    """The tab sends each until it is done, and the server does each once, in order."""

    number: int
    do: Open | Change | Call


class Hello(Message, frozen=True):
    """The first message of a connection. The rest of it is for a server that has restarted."""

    tab: str
    person: str
    done: int
    at: Open


class Screen(Message, frozen=True):
    """The pixels that the tab has for the picture of the network."""

    width: int = 480
    height: int = 280
    is_hidden: bool = False


class Pen(Message, frozen=True):
    """The whole drawing so far. Only the newest is answered."""

    number: int
    canvas: str
    strokes: Points
    is_down: bool
    seen: int
    """The number of the last frame that has arrived."""


class Seen(Message, frozen=True):
    """This also makes the browser acknowledge a frame at once, so TCP holds no later one back."""

    seen: int


class Ping(Message, frozen=True):
    """The server sends it straight back."""


class Said(Struct, frozen=True):
    """An action's reply, as the browser needs it."""

    html: str
    go: str
    fields: dict[str, Any]


class Frame(Message, frozen=True):
    number: int
    done: int
    """The number of the last command that has taken effect."""
    pen: int
    at: Open
    slots: dict[str, str]
    """Only those whose HTML has changed."""
    said: list[Said]
    sidebar: str
    """It changes whenever the sidebar should."""
    strokes: Points | None
    """The desk's drawing, when a page with a canvas has just been opened."""


FromTab = Hello | Command | Screen | Pen | Seen | Ping
