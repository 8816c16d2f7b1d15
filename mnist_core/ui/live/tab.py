"""The server's side of one tab. It outlives a connection, and knows nothing of sockets or time."""

import logging
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from typing import Any, assert_never

import msgspec

from mnist_core.errors import DigitLabError
from mnist_core.lab.choices import Strokes
from mnist_core.ui.live.actions import OUT_OF_DATE, Reply, perform
from mnist_core.ui.live.messages import Call, Change, Command, Frame, Hello, Open, Pen, Said, Screen
from mnist_core.ui.live.page import Page, View
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.site import Site

UNEXPECTED = "Something went wrong. Your work is safe. Reload the page to go on."
REPLIES_KEPT = 20


class Tab:
    def __init__(self, site: Site, pages: Mapping[str, Page[Any]], hello: Hello) -> None:
        self.site, self.pages, self.person = site, pages, hello.person
        self.done, self.screen, self.view = hello.done, Screen(), View({})
        self.pen: Pen | None = None
        self._replies: deque[tuple[int, Said]] = deque(maxlen=REPLIES_KEPT)
        self.page = next(iter(pages.values()))
        self.state = self.page.state()
        with suppress(DigitLabError):
            self._open(hello.at)
        self.greet(hello)

    def greet(self, hello: Hello) -> None:
        """A new connection has been sent nothing, and the last may have lost some replies."""
        self.frames, self._sent, self._needs_strokes = 0, dict[str, str](), True
        self._unsaid = [said for number, said in self._replies if number > hello.done]

    @property
    def visit(self) -> Visit:
        return Visit(self.site, self.person, self.screen, self._strokes())

    def take_pen(self, pen: Pen) -> None:
        self.pen = pen
        if not pen.is_down and any(
            p.canvas and p.canvas.name == pen.canvas for p in self.pages.values()
        ):
            self.site.lab.desk(self.person).choices.keep_drawing(pen.canvas, pen.strokes)

    def take_command(self, command: Command) -> None:
        """One that comes again, after a connection was lost, is passed over."""
        if command.number <= self.done:
            return
        self.done = command.number
        with self._explaining_failure():
            match command.do:
                case Open():
                    self._open(command.do)
                case Change(fields):
                    self.change(fields)
                case Call():
                    self._reply(perform(self.visit, command.do))
                case _:
                    assert_never(command.do)

    def change(self, fields: Mapping[str, Any]) -> None:
        self.state = self.page.changed(self.state, fields)

    def frame(self, pen_only: bool = False) -> Frame:
        slots: Mapping[str, str] = {}
        with self._explaining_failure():
            if pen_only and self.page.pen_view:
                slots = self.page.pen_view(self.visit, self.state)
            else:
                self.view = View({})
                self.view = self.page.view(self.visit, self.state)
                slots = self.view.slots
        changed = {name: str(html) for name, html in slots.items() if self._sent.get(name) != html}
        self._sent |= changed
        said, self._unsaid = self._unsaid, []
        strokes = self._strokes() if self._needs_strokes and self.page.canvas else None
        self.frames, self._needs_strokes = self.frames + 1, False
        return Frame(
            number=self.frames,
            done=self.done,
            pen=self.pen.number if self.pen else 0,
            at=Open(self.page.path, msgspec.to_builtins(self.state)),
            slots=changed,
            said=said,
            sidebar=self.visit.desk.choices_version() if self.page.has_sidebar else "",
            strokes=strokes,
        )

    def _open(self, at: Open) -> None:
        if at.page not in self.pages:
            raise DigitLabError(OUT_OF_DATE)
        self.page = self.pages[at.page]
        self.state, self.pen = self.page.state(), None
        self._sent, self._needs_strokes = {}, True
        with suppress(DigitLabError):  # The browser kept it from another version.
            self.change(at.state)

    def _strokes(self) -> Strokes:
        if not (canvas := self.page.canvas):
            return []
        if self.pen and self.pen.canvas == canvas.name:
            return self.pen.strokes
        return self.site.lab.desk(self.person).choices.now.drawings.get(canvas.name, [])

    def _reply(self, reply: Reply) -> None:
        said = reply.as_said()
        if reply.go in ("", self.page.path):
            self.change(said.fields)
            said = Said(said.html, go="", fields={})
        self._replies.append((self.done, said))
        self._unsaid.append(said)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except DigitLabError as problem:
            self._reply(Reply(str(problem), is_problem=True))
        except Exception:
            logging.getLogger(__name__).exception("The %s page failed.", self.page.path)
            self._reply(Reply(UNEXPECTED, is_problem=True))
