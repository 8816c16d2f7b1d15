"""The WebSocket of each tab: what comes in is taken at once, and frames go out when worthwhile."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from math import inf
from typing import Any

import msgspec
from cachetools import TTLCache
from starlette.websockets import WebSocket, WebSocketDisconnect

from mnist_core.errors import DigitLabError
from mnist_core.ui.live.messages import (
    Call,
    Command,
    Frame,
    FromTab,
    Hello,
    Pen,
    Ping,
    Screen,
    Seen,
)
from mnist_core.ui.live.page import Page, Timer
from mnist_core.ui.live.tab import Tab
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.site import Site

RELOAD = 4000  # The code for hanging up on a tab that must load its page again.
MOST_CHARACTERS, MOST_COMMANDS_WAITING, MOST_FRAMES_UNSEEN = 1_000_000, 5_000, 12
TABS_REMEMBERED, SECONDS_TO_COME_BACK = 2_000, 3_600
# The fewest seconds between two frames that nobody asked for.
AFTER_OWN_CHANGE, AFTER_OTHERS_CHANGE = 0.15, 0.7
WHILE_IN_THE_QUEUE, WHILE_OTHER_PENS_MOVE = 1, 0.05

DECODER = msgspec.json.Decoder(FromTab)


class Live:
    """All of the tabs, and the threads that work for them."""

    def __init__(self, site: Site, pages_for: Callable[[Visit], Mapping[str, Page[Any]]]) -> None:
        self.site, self.pages_for = site, pages_for
        self.connections: dict[tuple[str, str], Connection] = {}
        self.away: TTLCache[tuple[str, str], Tab] = TTLCache(TABS_REMEMBERED, SECONDS_TO_COME_BACK)
        # One thing at a time for each person, and pens apart, so that a slow view holds up few.
        self.turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.page_threads, self.pen_threads = ThreadPoolExecutor(4), ThreadPoolExecutor(1)
        self.pens_waiting = 0

    def start(self) -> None:
        loop = asyncio.get_running_loop()

        def on_change(person: str) -> None:
            with suppress(RuntimeError):  # The server is closing.
                loop.call_soon_threadsafe(self.desk_changed, person)

        self.site.lab.on_change = on_change

    def desk_changed(self, person: str, concerns_everyone: bool = False) -> None:
        for connection in self.connections.values():
            if connection.tab.person == person:
                connection.refresh_after(AFTER_OWN_CHANGE)
            elif concerns_everyone or connection.tab.view.follows_class:
                connection.refresh_after(AFTER_OTHERS_CHANGE)

    async def serve(self, socket: WebSocket, person: str) -> None:
        await socket.accept()
        with suppress(WebSocketDisconnect, RuntimeError):  # RuntimeError: it is closed already.
            hello = await receive(socket)
            # Someone else may have sat down at this browser while the tab was cut off.
            if isinstance(hello, Hello) and hello.person == person:
                await self.attend(socket, hello)
            await socket.close(RELOAD)

    async def attend(self, socket: WebSocket, hello: Hello) -> None:
        key = hello.person, hello.tab[:40]
        async with self.turns[hello.person]:
            if earlier := self.connections.get(key):  # The browser has given up on it.
                earlier.is_replaced = True
            if tab := earlier.tab if earlier else self.away.pop(key, None):
                tab.greet(hello)
            else:
                tab = Tab(self.site, self.pages_for(Visit(self.site, hello.person)), hello)
            connection = self.connections[key] = Connection(self, socket, tab)
        tasks = [asyncio.create_task(each) for each in (connection.listen(), connection.speak())]
        try:
            [ended, *_], _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            ended.result()
        finally:
            connection.is_closed = True
            connection.woken.set()
            tasks[0].cancel()
            # Commands that have arrived still take effect, such as words typed as a tab closes.
            await asyncio.gather(*tasks, return_exceptions=True)
            if not connection.is_replaced:
                self.away[key] = self.connections.pop(key).tab


class Connection:
    def __init__(self, live: Live, socket: WebSocket, tab: Tab) -> None:
        self.live, self.socket, self.tab = live, socket, tab
        self.commands: list[Command] = []
        self.pen: Pen | None = None
        """The newest that has not been answered."""
        self.seen = 0
        self.is_closed = self.is_replaced = False
        self.woken = asyncio.Event()
        self.drawn_at = self.refresh_at = -inf
        self.timer: tuple[float, Timer] | None = None

    def refresh_after(self, seconds: float) -> None:
        """Counted from the last whole frame."""
        if self.drawn_at + seconds < self.refresh_at:
            self.refresh_at = self.drawn_at + seconds
            self.woken.set()

    async def listen(self) -> None:
        while len(self.commands) < MOST_COMMANDS_WAITING:
            match message := await receive(self.socket):
                case Command():
                    self.commands.append(message)
                case Pen():
                    self.pen, self.seen = message, message.seen
                case Seen():
                    self.seen = message.seen
                case Screen():
                    self.tab.screen = message
                    self.refresh_after(0)
                case Ping():
                    await self.socket.send_text(msgspec.json.encode(message).decode())
                case _:
                    return
            self.woken.set()

    async def speak(self) -> None:
        while self.live.site.is_welcome(self.tab.person) and not self.is_replaced:
            self.woken.clear()
            seconds = self.seconds_until_refresh()
            if self.commands or (seconds <= 0 and not self.is_closed):
                await self.send(await self.work(self.live.page_threads, pen_only=False))
            elif self.pen and self.may_answer(self.pen):
                await self.send(await self.answer_pen())
            elif self.is_closed:
                return
            else:
                seconds = min(seconds, WHILE_OTHER_PENS_MOVE) if self.pen else seconds
                with suppress(TimeoutError):
                    async with asyncio.timeout(None if seconds == inf else seconds):
                        await self.woken.wait()

    def seconds_until_refresh(self) -> float:
        if self.tab.screen.is_hidden and self.tab.frames:
            return inf
        return min(self.refresh_at, self.timer[0] if self.timer else inf) - time.monotonic()

    def may_answer(self, pen: Pen) -> bool:
        """A moving pen gets only the time that is spare, and only what its line can carry."""
        is_keeping_up = self.tab.frames - self.seen < MOST_FRAMES_UNSEEN
        return not pen.is_down or (is_keeping_up and not self.live.pens_waiting)

    async def answer_pen(self) -> Frame | None:
        if not self.tab.page.pen_view:
            return await self.work(self.live.page_threads, pen_only=False)
        async with self.live.turns[self.tab.person]:  # Their own slow view must hold up nobody.
            self.live.pens_waiting += 1
        try:
            return await self.work(self.live.pen_threads, pen_only=True)
        finally:
            self.live.pens_waiting -= 1

    async def work(self, threads: ThreadPoolExecutor, pen_only: bool) -> Frame | None:
        async with self.live.turns[self.tab.person]:
            if self.is_replaced:
                return None
            pen, self.pen, commands = self.pen, None, []
            if not pen_only:
                commands, self.commands = self.commands, []
                self.drawn_at, self.refresh_at = time.monotonic(), inf
                if self.timer and self.timer[0] <= self.drawn_at:
                    self.tab.change(self.timer[1].change.fields)
                    self.timer = None
            try:
                loop = asyncio.get_running_loop()
                frame = await loop.run_in_executor(threads, self.take, pen, commands, pen_only)
            except DigitLabError:  # The desk has just been removed.
                return None
        if not pen_only:
            self.plan_ahead(has_acted=any(isinstance(each.do, Call) for each in commands))
        return frame

    def take(self, pen: Pen | None, commands: list[Command], pen_only: bool) -> Frame:
        with self.tab.visit.desk.in_use:
            if pen:
                self.tab.take_pen(pen)
            for command in commands:
                self.tab.take_command(command)
            return self.tab.frame(pen_only)

    def plan_ahead(self, has_acted: bool) -> None:
        timer = self.tab.view.timer
        if not (timer and self.timer and timer == self.timer[1]):
            self.timer = (self.drawn_at + timer.seconds, timer) if timer else None
        if has_acted:
            self.live.desk_changed(self.tab.person, concerns_everyone=self.tab.visit.is_owner)
        with suppress(DigitLabError):
            if self.tab.visit.desk.active_runs():
                self.refresh_after(WHILE_IN_THE_QUEUE)

    async def send(self, frame: Frame | None) -> None:
        if frame and not self.is_closed:
            with suppress(WebSocketDisconnect, RuntimeError):  # `listen` hears of it.
                await self.socket.send_text(msgspec.json.encode(frame).decode())


async def receive(socket: WebSocket) -> FromTab | None:
    """None for what is not one of our messages."""
    with suppress(KeyError, msgspec.DecodeError):
        if len(text := await socket.receive_text()) <= MOST_CHARACTERS:
            return DECODER.decode(text)
    return None
