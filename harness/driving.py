"""Start a real server, and use it as a person would."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import numpy as np
import psutil

ROOT = Path(__file__).parents[1]
CHROMIUM = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
DESKTOP = {"viewport": {"width": 1366, "height": 768}}
PHONE = {"viewport": {"width": 360, "height": 740}, "has_touch": True, "is_mobile": True}

RING = np.linspace(0, 2 * np.pi, 17)
STROKES = {
    0: [list(zip(50 + 26 * np.sin(RING), 50 - 42 * np.cos(RING), strict=True))],
    1: [[(54, 8), (50, 50), (46, 92)]],
    3: [[(26, 18), (50, 8), (70, 18), (68, 38), (44, 48), (70, 58), (74, 78), (52, 92), (24, 84)]],
    4: [[(34, 8), (22, 58), (80, 58)], [(64, 10), (62, 92)]],
    7: [[(20, 12), (50, 11), (78, 12), (58, 52), (42, 92)]],
}


def spare_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return server.getsockname()[1]


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"Still waiting after {seconds} s."
        time.sleep(0.02)
    return result


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


class Server:
    def __init__(self, home, *flags, command=None, port=None, cwd=ROOT, env=()):
        self.home, self.port = Path(home), port or spare_port()
        self.url = f"http://127.0.0.1:{self.port}"
        self.log = self.home.with_name(f"{self.home.name}-{time.time_ns()}.log")
        command = command or [
            sys.executable,
            "-m",
            "mnist_core",
            "serve",
            "--address",
            "127.0.0.1",
            *flags,
            "--port",
        ]
        with self.log.open("w") as log:
            self.process = subprocess.Popen(
                [*command, str(self.port)], stdout=log, stderr=log, cwd=cwd,
                env=os.environ | {"DIGIT_LAB_HOME": str(home), **dict(env)},
            )  # fmt: skip
        wait_until(self._is_up)

    def _is_up(self):
        assert self.process.poll() is None, self.output
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return "Ctrl+C" in self.output or "URL" in self.output

    @property
    def output(self):
        return self.log.read_text()

    def link(self, who):
        return re.findall(rf"{who}: (\S+)", self.output)[-1]

    def workers(self):
        return psutil.Process(self.process.pid).children(recursive=True)

    def stop(self):
        self.process.terminate()
        self.process.wait(30)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.stop()


def canvas(page):
    found = page.locator("canvas.upper-canvas")
    found.wait_for()
    slot(page, "pad").get_by_text("Clear").wait_for()
    wait_until(lambda: found.evaluate("canvas => canvas.getRootNode().adoptedStyleSheets.length"))
    found.scroll_into_view_if_needed()
    return found


def placed(page, strokes, left=0.0, top=0.0, size=1.0):
    """Strokes on a 100×100 grid as points of the window, in units of the canvas's height."""
    box = canvas(page).bounding_box()
    unit = box["height"]
    return [
        [
            (box["x"] + unit * (left + size * x / 100), box["y"] + unit * (top + size * y / 100))
            for x, y in stroke
        ]
        for stroke in strokes
    ]


def draw(page, digit, **where):
    for first, *rest in placed(page, STROKES[digit], **where):
        page.mouse.move(*first)
        page.mouse.down()
        for point in rest:
            page.mouse.move(*point, steps=2)
        page.mouse.up()


def draw_by_touch(page, digit, resting=None, **where):
    """`resting` is a place where a thumb lies on the screen all the while."""
    session = page.context.new_cdp_session(page)
    thumb = [{"x": resting[0], "y": resting[1], "id": 9}] if resting else []

    def touch(kind, points):
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    strokes = placed(page, STROKES[digit], **where)
    if thumb:
        touch("touchStart", thumb)
    for stroke in strokes:
        path = np.concatenate([np.linspace(*ends, 4) for ends in pairwise(stroke)])
        for index, (x, y) in enumerate(path.tolist()):
            finger = {"x": x, "y": y, "id": 1}
            touch("touchMove" if index else "touchStart", [*thumb, finger])
        touch("touchEnd", [finger])
    if thumb:
        touch("touchEnd", thumb)


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def answer(page):
    return page.locator(".st-key-answer")


def slot(page, name):
    return page.locator(f"[data-slot={name}]")


def open_page(page, title):
    page.get_by_role("link", name=title, exact=True).click()
    path = {"Look inside": "inside", "Your desk": "class"}.get(title, title.lower())
    page.locator(f".st-key-page_{path} [data-slot] > *").first.wait_for(state="attached")


def train(page):
    """Press Train, and wait until that run has finished."""
    before = page.get_by_label("Answering").input_value()
    button(page, "Train").click()
    wait_until(lambda: page.get_by_label("Answering").input_value() != before)
    page.get_by_text("Finished in").wait_for(timeout=120_000)


def downloaded(page, name):
    with page.expect_download(timeout=90_000) as download:
        page.get_by_role("link", name=name).click()
    return download.value
