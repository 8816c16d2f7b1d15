"""A visitor without a browser: a real Streamlit session, and the messages that live.js sends."""

import json
import secrets
import time
from contextlib import suppress
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import ClientConnection, connect

from recipes.strokes import distort, scaled
from recipes.styles import STYLES, write

FRAME_SECONDS, FRAMES_IN_A_STROKE = 1 / 30, 18


def drawing(digit: int, random: np.random.Generator) -> list[list[float]]:
    [first, *_] = scaled(distort(write(STYLES[digit][0], random), random), 300)
    return (first + 50).round().tolist()


class Visitor:
    def __init__(self, link: str, query: str = "") -> None:
        url = urlsplit(link)
        self.host, self.headers = url.netloc, {}
        self.slots: dict[str, str] = {}
        self.frame: dict[str, Any] = {"number": 0, "done": 0, "pen": 0}
        self.commands = self.pens = self.pictures = 0
        """`pictures` counts the changes of the network's picture while the pen was moving."""
        self.problems: list[str] = []
        self.request("GET", f"/?{url.query}")
        person = self.headers.get("Cookie", "=owner").partition("=")[2].partition(".")[0]
        self.streamlit = self.connect("_stcore/stream")
        self.follow_link(query)
        self.socket = self.connect("live")
        if cookie := self.socket.response.headers.get("set-cookie"):
            self.headers = {"Cookie": cookie.split(";")[0]}
        at = {"type": "Open", "page": "draw", "state": {}}
        self.send("Hello", tab=secrets.token_hex(), person=person, done=0, at=at)
        self.open()

    def connect(self, path: str) -> ClientConnection:
        address = f"ws://{self.host}/{path}"
        return connect(
            address, additional_headers=self.headers, proxy=None, max_size=None, max_queue=None
        ).__enter__()

    def follow_link(self, query: str) -> None:
        """Run the Streamlit script, which takes these settings into the sidebar."""
        message = BackMsg()
        message.rerun_script.query_string = query
        message.rerun_script.page_name = ""
        self.streamlit.send(message.SerializeToString())
        while (
            ForwardMsg.FromString(self.streamlit.recv(timeout=60)).WhichOneof("type")
            != "script_finished"
        ):
            pass

    def request(self, method: str, path: str, body: bytes | None = None, **headers: str) -> bytes:
        connection = HTTPConnection(self.host, timeout=120)
        connection.request(method, path, body, self.headers | headers)
        response = connection.getresponse()
        content = response.read()
        connection.close()
        assert response.status < 400, content
        if cookie := response.getheader("set-cookie"):
            self.headers = {"Cookie": cookie.split(";")[0]}
        return content

    def send(self, kind: str, **fields: object) -> None:
        self.socket.send(json.dumps({"type": kind, **fields}))

    def receive(self, seconds: float = 120) -> None:
        self.frame = json.loads(self.socket.recv(timeout=seconds))
        self.slots |= self.frame["slots"]
        self.problems += [said["html"] for said in self.frame["said"] if "alert" in said["html"]]

    def do(self, kind: str, **fields: object) -> None:
        """Send a command, and wait until it has taken effect."""
        self.commands += 1
        self.send("Command", number=self.commands, do={"type": kind, **fields})
        while self.frame["done"] < self.commands:
            self.receive()

    def open(self, page: str = "draw", **state: object) -> None:
        self.slots = {}
        self.do("Open", page=page, state=state)

    def call(self, action: str, **arguments: object) -> None:
        self.do("Call", action=action, arguments=arguments)
        assert not self.problems, self.problems

    def move_pen(self, points: list[list[float]], is_down: bool) -> None:
        self.pens += 1
        pen = {"canvas": "square", "strokes": [points], "is_down": is_down}
        self.send("Pen", number=self.pens, seen=self.frame["number"], **pen)

    def draw(self, stroke: list[list[float]]) -> float:
        """Draw for 0.6 s, never waiting. Returns the seconds from pen-up to the answer."""
        began = time.perf_counter()
        for step in range(1, FRAMES_IN_A_STROKE + 1):
            self.move_pen(stroke[: 1 + len(stroke) * step // FRAMES_IN_A_STROKE], is_down=True)
            with suppress(TimeoutError):
                while (left := began + step * FRAME_SECONDS - time.perf_counter()) > 0:
                    self.receive(left)
                    self.pictures += "network" in self.frame["slots"]
        self.move_pen(stroke, is_down=False)
        while self.frame["pen"] < self.pens:
            self.receive()
        assert "sure" in self.slots["verdict"], "An answer was lost."
        return time.perf_counter() - began - FRAMES_IN_A_STROKE * FRAME_SECONDS

    def train(self) -> None:
        self.call("draw.train")

    def shows(self, words: str) -> bool:
        return any(words in html for html in self.slots.values())

    def wait_for(self, words: str, is_there: bool = True) -> None:
        """The server pushes, so this only listens."""
        while self.shows(words) != is_there:
            self.receive(900)

    def follow(self) -> None:
        self.wait_for("Finished in")

    def upload(self, content: bytes, kind: str = "picture", name: str = "a.jpg") -> None:
        head = f'--edge\r\nContent-Disposition: form-data; name="files"; filename="{name}"\r\n\r\n'
        body = head.encode() + content + b"\r\n--edge--\r\n"
        form = {"Content-Type": "multipart/form-data; boundary=edge"}
        reply = self.request("POST", f"/upload/{kind}", body, **form)
        assert b"alert" not in reply, reply

    def leave(self) -> None:
        self.socket.close()
        self.streamlit.close()
