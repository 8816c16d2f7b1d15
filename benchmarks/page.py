"""The page in real Chromium, beside a tutorial-style app."""

import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks.report import heading, milliseconds, row
from harness.delay import SlowLine
from harness.driving import CHROMIUM, DESKTOP, QUIET, ROOT, Server, button, canvas, placed

RANDOM = np.random.default_rng(0)

# Times are taken inside the page, from the pen lifting to the first change of what is watched.
STOPWATCH = """selector => {
  const content = () => document.querySelector(selector)?.outerHTML;
  const before = content();
  let began;
  for (const event of ["mouseup", "keydown"])
    addEventListener(event, () => (began = performance.now()), { capture: true, once: true });
  window.took = 0;
  const watcher = new MutationObserver(() => {
    if (!began || !content() || content() === before) return;
    window.took = performance.now() - began;
    watcher.disconnect();
  });
  const all = { childList: true, subtree: true, characterData: true, attributes: true };
  watcher.observe(document.body, all);
}"""

CANVAS_IS_THERE = """[...document.querySelectorAll(".stBidiComponent div")]
  .some(each => each.shadowRoot?.querySelector(".upper-canvas"))
  && (!document.querySelector(".st-key-pad") || window.digitLab)"""

# Our answer may already be right when the pen lifts, so it is timed to the reply to that stroke.
UNTIL_ANSWERED = """() => {
  let began;
  addEventListener("pointerup", (up) => (began = up.timeStamp), { capture: true, once: true });
  window.took = 0;
  const stop = () => (window.took = performance.now() - began);
  const send = (window.plainSend ??= WebSocket.prototype.send);
  WebSocket.prototype.send = function (text) {
    const sent = text.includes?.('"is_down":false') && JSON.parse(text);
    const onFrame = (event) => {
      if (JSON.parse(event.data).pen !== sent.number) return;
      this.removeEventListener("message", onFrame);
      stop(); // The page's own listener came first, and has put the answer there.
    };
    if (sent) this.addEventListener("message", onFrame);
    send.call(this, text);
  };
}"""

COUNTER = """() => {
  window.pictures = 0;
  const all = { childList: true, subtree: true, attributes: true };
  const network = document.querySelector(".st-key-network");
  (window.counter ??= new MutationObserver(() => window.pictures++)).observe(network, all);
}"""

TRANSFERRED = "performance.getEntries().reduce((sum, each) => sum + (each.transferSize ?? 0), 0)"


def timed(page: Page, watched: str | None, act: Callable[[], object], limit: float = 30) -> float:
    page.evaluate(STOPWATCH if watched else UNTIL_ANSWERED, watched)
    act()
    return (
        page.wait_for_function("window.took", polling=20, timeout=1000 * limit).json_value() / 1000
    )


def stroke(page: Page, watched: str | None, limit: float = 5) -> float:
    box = page.locator("canvas.upper-canvas").bounding_box()
    first, *rest = (box["x"], box["y"]) + box["height"] * RANDOM.uniform(0.1, 0.8, (4, 2))
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    return timed(page, watched, page.mouse.up, limit)


def launched(
    browser: Browser, start: Callable[[], Server], answer: str | None
) -> Iterator[tuple[Page, float]]:
    """Three times over: a new server's page, and the seconds until it first answered a stroke."""
    for _ in range(3):
        page = browser.new_context(**DESKTOP).new_page()
        began = time.perf_counter()
        with start() as server:
            page.goto(server.url)
            page.wait_for_function(CANVAS_IS_THERE)  # Playwright's own waiting backs off.
            stroke(page, answer, limit=30)
            yield page, time.perf_counter() - began
            page.close()


def measure(
    browser: Browser, start: Callable[[], Server], answer: str | None, curve: str
) -> dict[str, list[float]]:
    times: dict[str, list[float]] = {"launch": [], "stroke": [], "train": []}
    for page, launch in launched(browser, start, answer):
        times["launch"].append(launch)
        page.wait_for_timeout(4000)
        for _ in range(8):
            page.wait_for_timeout(400)
            times["stroke"].append(stroke(page, answer))
        times["train"].append(
            timed(page, curve, page.get_by_role("button", name="Train", exact=True).click)
        )
    return times


def following_the_pen(page: Page) -> float:
    """Pictures of the network a second, during one long stroke."""
    page.evaluate(COUNTER)
    turns = np.linspace(0, 12, 240)
    spiral = 50 + 3 * turns[:, None] * np.column_stack([np.cos(turns), np.sin(turns)])
    [[first, *rest]] = placed(page, [spiral])
    page.mouse.move(*first)
    page.mouse.down()
    began = time.perf_counter()
    for point in rest:
        page.mouse.move(*point)
    rate = page.evaluate("window.pictures") / (time.perf_counter() - began)
    page.mouse.up()
    return rate


def visits(browser: Browser, home: Path) -> None:
    with Server(home) as server:
        page, sizes = browser.new_context(**DESKTOP).new_page(), []
        for _ in range(2):
            page.goto(server.url)
            canvas(page)
            page.wait_for_timeout(6000)
            sizes.append(page.evaluate(TRANSFERRED) / 1e6)
        row("Downloaded on a first visit, and a second", "{:.2f} MB, {:.2f} MB".format(*sizes), "")
        page.close()
        heading(
            "From far away", "Round trip", "Pictures a second", "Pen-up to answer", "An idle tab"
        )
        for round_trip in (0, 0.06, 0.12):
            with SlowLine(server.port, round_trip) as line:
                row(f"{1000 * round_trip:.0f} ms", *from_afar(browser, line))


def from_afar(browser: Browser, line: SlowLine) -> tuple[str, str, str]:
    page = browser.new_context(**DESKTOP).new_page()
    page.goto(line.url)
    canvas(page)
    rates, times = [], []
    for _ in range(3):
        button(page, "Clear").click()
        rates.append(following_the_pen(page))
    for _ in range(24):
        button(page, "Clear").click()
        page.wait_for_timeout(400)
        times.append(stroke(page, None))
    page.wait_for_timeout(1000)
    before = line.bytes_carried
    page.wait_for_timeout(30_000)
    idle = f"{2 * (line.bytes_carried - before)} bytes a minute"
    page.close()
    return f"{median(rates):.0f}", milliseconds(times), idle


def main(folder: Path, browser: Browser) -> None:
    def script(name: str) -> Server:
        run = [
            "run",
            ROOT / "benchmarks" / name,
            "--server.headless=true",
            "--server.address=127.0.0.1",
        ]
        command = [
            sys.executable,
            "-m",
            "streamlit",
            *run,
            "--browser.gatherUsageStats=false",
            "--server.port",
        ]
        return Server(folder / "unused", command=command, cwd=folder, env={"PYTHONPATH": str(ROOT)})

    def digit_lab() -> Server:
        return Server(Path(tempfile.mkdtemp(dir=folder)))

    slow = measure(
        browser, lambda: script("tutorial_app.py"), ".st-key-bars img", ".st-key-curves .vega-embed"
    )
    fast = measure(browser, digit_lab, None, ".st-key-curves figure:has(polyline[points*=','])")
    heading("The page", "What", "Digit Lab", "Tutorial-style app")
    for label, name in (
        ("Launch to a first answer", "launch"),
        ("Pen-up to answer", "stroke"),
        ("Train to the first curve point", "train"),
    ):
        ratio = median(slow[name]) / median(fast[name])
        row(label, milliseconds(fast[name]), f"{milliseconds(slow[name])} ({ratio:.1f}×)")
    visits(browser, folder / "visits")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        main(Path(temporary), playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET))
