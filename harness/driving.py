"""Start a real server, and use it as a person would. The benchmarks use this too."""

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

STYLED = """[...document.querySelectorAll(".stApp")].some(app =>
  getComputedStyle(app).getPropertyValue("--accent"))"""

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


def draw_by_touch(page, digit, **where):
    session = page.context.new_cdp_session(page)
    for stroke in placed(page, STROKES[digit], **where):
        path = np.concatenate([np.linspace(*ends, 4) for ends in pairwise(stroke)])
        for index, (x, y) in enumerate(path.tolist()):
            kind = "touchMove" if index else "touchStart"
            session.send(
                "Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]}
            )
        session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def button(page, name):
    if name.startswith(("Train", "Stop")):  # There are two of each until the style sheet is in.
        page.wait_for_function(STYLED)
    return page.get_by_role("button", name=name, exact=True)


def answer(page):
    return page.locator(".st-key-answer")


def open_page(page, title):
    page.get_by_role("link", name=title, exact=True).click()


def choose(page, label):
    """Click one of a row of pills."""
    page.get_by_test_id("stButtonGroup").get_by_text(label, exact=True).click()
