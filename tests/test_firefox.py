"""The first page in a stock Firefox, which is driven over WebDriver BiDi."""

import itertools
import json
import shutil
import subprocess

import pytest
from websockets.sync.client import connect

from harness.driving import STROKES, spare_port, wait_until

FIREFOX = shutil.which("firefox-esr") or shutil.which("firefox")
PAD = 'document.querySelector(".st-key-pad")'
IS_READY = f"""[...{PAD}?.querySelectorAll("div") ?? []]
  .some((each) => each.shadowRoot?.adoptedStyleSheets.length)"""


@pytest.fixture
def firefox(tmp_path):
    """Sends a command to a tab, and returns its result."""
    if not FIREFOX:
        pytest.skip("This test needs Firefox on the PATH.")
    port, log, numbers = spare_port(), tmp_path / "log", itertools.count()
    (tmp_path / "user.js").write_text('user_pref("network.dns.disabled", true);')
    command = [FIREFOX, "--headless", "--profile", tmp_path, f"--remote-debugging-port={port}"]
    with (
        log.open("w") as output,
        subprocess.Popen(command, stdout=output, stderr=output) as process,
    ):
        try:
            wait_until(lambda: "WebDriver BiDi listening" in log.read_text())
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None) as socket:

                def send(method, **params):
                    socket.send(
                        json.dumps({"id": next(numbers), "method": method, "params": params})
                    )
                    return json.loads(socket.recv(timeout=120))["result"]

                send("session.new", capabilities={})
                yield send
        finally:
            process.terminate()


def test_a_drawing_is_read_and_a_network_trains(server, firefox):
    tab = firefox("browsingContext.create", type="tab")["context"]

    def value(code):
        asked = {"expression": code, "target": {"context": tab}, "awaitPromise": False}
        return firefox("script.evaluate", **asked).get("result", {}).get("value")

    def text_of(selector):
        return value(f'document.querySelector("{selector}")?.textContent') or ""

    url = f"{server.url}?epochs=1&train_images=3000"
    firefox("browsingContext.navigate", context=tab, url=url, wait="complete")
    wait_until(lambda: value(IS_READY) and "sample" in text_of("[data-slot=verdict]"))
    box = json.loads(value(f"JSON.stringify({PAD}.getBoundingClientRect())"))
    first, *rest = (
        {
            "type": "pointerMove",
            "x": round(box["x"] + box["width"] * x / 100),
            "y": round(box["y"] + box["height"] * y / 100),
        }
        for x, y in STROKES[7][0]
    )
    moves = [first, {"type": "pointerDown", "button": 0}, *rest, {"type": "pointerUp", "button": 0}]
    firefox(
        "input.performActions",
        context=tab,
        actions=[{"type": "pointer", "id": "pen", "actions": moves}],
    )
    wait_until(lambda: text_of(".st-key-answer") == "7")
    value('document.querySelector(".st-key-train button").click()')
    wait_until(lambda: "Finished in" in text_of("[data-slot=remark]"), 120)
    assert value('document.querySelectorAll(".units").length') == 2
