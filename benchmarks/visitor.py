"""A visitor without a browser: a real Streamlit session, and the requests that live.js makes."""

import json
import time
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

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
        self.slots: dict[str, tuple[int, str]] = {}
        self.page = "draw"
        self.pictures = 0
        """How many times the network's picture has changed while the pen was moving."""
        self.strokes: list[list[list[float]]] = []
        self.request("GET", f"/?{url.query}")
        address = f"ws://{url.netloc}/_stcore/stream"
        self.socket = connect(address, additional_headers=self.headers, proxy=None, max_size=None)
        self.follow_link(query)

    def follow_link(self, query: str) -> None:
        """Run the Streamlit script, which takes these settings into the sidebar."""
        message = BackMsg()
        message.rerun_script.query_string = query
        message.rerun_script.page_name = ""
        self.socket.send(message.SerializeToString())
        while (
            ForwardMsg.FromString(self.socket.recv(timeout=60)).WhichOneof("type")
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

    def ask(self, page: str = "draw", **fields: Any) -> Any:
        if page != self.page:
            self.page, self.slots = page, {}
        have = {name: known for name, (known, _) in self.slots.items()}
        body = json.dumps({"page": page, "strokes": self.strokes, "have": have} | fields)
        answer = json.loads(self.request("POST", "/live", body.encode()))
        assert not (answer["reply"] and "alert" in answer["reply"]["message"]), answer["reply"]
        self.slots |= answer["slots"]
        return answer

    def draw(self, stroke: list[list[float]], page: str = "draw") -> float:
        """Draw for 0.6 s, paced as live.js is. Returns the seconds from pen-up to the answer."""
        began = time.perf_counter()
        lifted = began + FRAME_SECONDS * FRAMES_IN_A_STROKE
        while (now := time.perf_counter()) < lifted:
            self.strokes = [stroke[: 1 + int(len(stroke) * (now - began) / (lifted - began))]]
            self.pictures += bool(self.ask(page, penIsDown=True)["slots"])
            took = time.perf_counter() - now
            rest = max(FRAME_SECONDS - took, min(4 * (took - 0.05), 1))
            time.sleep(max(min(rest, lifted - time.perf_counter()), 0))
        self.strokes = [stroke]
        self.ask(page, drawn=True)
        assert "sure" in self.slots["verdict"][1], "An answer was lost."
        return time.perf_counter() - lifted

    def train(self) -> None:
        self.call("train")

    def call(self, action: str, page: str = "draw", **arguments: object) -> None:
        self.ask(page, call={"name": action, "arguments": arguments})

    def shows(self, words: str) -> bool:
        return any(words in html for _, html in self.slots.values())

    def follow(self, seconds: float = 900) -> None:
        """Ask as the page does, until the run has finished."""
        deadline = time.monotonic() + seconds
        while (answer := self.ask()) and "Finished" not in self.slots["remark"][1]:
            assert time.monotonic() < deadline, self.slots["remark"]
            time.sleep(answer["wait"] / 1000)

    def upload(self, content: bytes, kind: str = "picture", name: str = "a.jpg") -> None:
        head = f'--edge\r\nContent-Disposition: form-data; name="files"; filename="{name}"\r\n\r\n'
        body = head.encode() + content + b"\r\n--edge--\r\n"
        form = {"Content-Type": "multipart/form-data; boundary=edge"}
        reply = self.request("POST", f"/upload/{kind}", body, **form)
        assert b"alert" not in reply, reply

    def leave(self) -> None:
        self.socket.close()
