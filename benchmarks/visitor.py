"""A visitor without a browser: a real Streamlit websocket session, and the page's own polling."""

import base64
import io
import json
import threading
import time
from http.client import HTTPConnection
from typing import Any
from urllib.parse import urlsplit

import numpy as np
from PIL import Image
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from websockets.sync.client import connect

from mnist_core.images.strokes import draw_on
from recipes.strokes import distort, scaled
from recipes.styles import STYLES, write


def canvas_states(count: int) -> list[str]:
    """What the canvas sends after a stroke, for different drawings."""
    random, states = np.random.default_rng(0), []
    for index in range(count):
        strokes = scaled(distort(write(STYLES[index % 10][0], random), random), 200)
        picture = Image.new("RGBA", (280, 280), "white")
        picture.putalpha(
            Image.fromarray(draw_on(np.zeros((280, 280), np.uint8), [s + 40 for s in strokes], 14))
        )
        picture.save(png := io.BytesIO(), "PNG")
        paths = [{"type": "Path", "path": [["Q", *p, *p] for p in s.tolist()]} for s in strokes]
        data = f"data:image/png;base64,{base64.b64encode(png.getvalue()).decode()}"
        states.append(json.dumps({"drawing": {"raw": {"objects": paths}, "data": data}}))
    return states


class TurnedAwayError(Exception):
    pass


class Visitor:
    def __init__(self, link: str, query: str = "") -> None:
        url = urlsplit(link)
        self.http = HTTPConnection(url.netloc, timeout=60)
        self.http.request("GET", f"/?{url.query}")
        response = self.http.getresponse()
        words = response.read().decode()
        if response.status >= 400:
            raise TurnedAwayError(words)
        self.headers = {"Cookie": response.getheader("set-cookie", "").split(";")[0]}
        self.socket = connect(
            f"ws://{url.netloc}/_stcore/stream",
            additional_headers=self.headers,
            proxy=None,
            max_size=None,
        )
        self.query, self.drawing, self.errors = query, "", 0
        self.widgets: dict[str, tuple[str, str]] = {}
        self.live: dict[str, Any] = {}
        self.slots: dict[str, str] = {}
        self.unfolded = False
        self.turn = threading.Lock()
        self.rerun()

    def rerun(self, widget: str = "", **value: object) -> float:
        """Seconds until the server has finished answering."""
        with self.turn:
            message = BackMsg()
            asked = message.rerun_script
            asked.query_string = self.query
            if widget:
                widget_id, asked.fragment_id = self.widgets[widget]
                if value:
                    asked.widget_states.widgets.add(id=widget_id, **value)
            if self.unfolded:
                asked.widget_states.widgets.add(id=self.widgets["more"][0], bool_value=True)
            if self.drawing:
                asked.widget_states.widgets.add(
                    id=self.widgets["digit"][0], json_value=self.drawing
                )
            began = time.perf_counter()
            self.socket.send(message.SerializeToString())
            while self.take_in(ForwardMsg.FromString(self.socket.recv(timeout=60))):
                pass
            return time.perf_counter() - began

    def take_in(self, message: ForwardMsg) -> bool:
        """Whether there is more to come."""
        element, expander = message.delta.new_element, message.delta.add_block.expandable
        if expander.id.endswith("-more"):
            self.widgets["more"] = expander.id, message.delta.fragment_id
        if kind := element.WhichOneof("type"):
            content = getattr(element, kind)
            self.errors += kind == "exception" or 'role="alert"' in getattr(content, "body", "")
            if key := getattr(content, "id", "").rpartition("-")[2]:
                self.widgets[key] = content.id, message.delta.fragment_id
                if key == "watch":
                    self.live = json.loads(content.json)
                    self.slots = self.live["view"]["slots"]
        ended = message.WhichOneof("type") == "script_finished"
        return not ended or message.script_finished == ForwardMsg.FINISHED_EARLY_FOR_RERUN

    def draw(self, state: str) -> float | None:
        """Seconds until the answer, or None if the answer is not to this drawing."""
        before, self.drawing = self.live["request"]["image"], state
        seconds = self.rerun("digit")
        return seconds if self.live["request"]["image"] != before and self.slots["answer"] else None

    def set(self, **settings: object) -> None:
        """Type or choose values under "More settings"."""
        self.unfolded = True
        self.rerun("more")
        for name, value in settings.items():
            self.rerun(f"setting_{name}", string_value=str(value))

    def train(self) -> None:
        self.rerun("sidebar_train", trigger_value=True)

    def follow(self, until: threading.Event | None = None) -> None:
        """Poll as live.js does, until the run has ended."""
        self.http.close()
        while self.live["view"]["phase"] and not (until and until.is_set()):
            self.http.request("POST", "/live", json.dumps(self.live["request"]), self.headers)
            view = json.loads(self.http.getresponse().read())
            self.slots = view["slots"]
            if view["phase"] != self.live["view"]["phase"]:
                self.rerun("watch")
            else:
                time.sleep(view["wait"] / 1000)

    def leave(self) -> None:
        self.socket.close()
        self.http.close()
