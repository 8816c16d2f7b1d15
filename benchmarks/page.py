"""The page in real Chromium, beside a tutorial-style app."""

import shutil
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Browser, Page, TimeoutError, sync_playwright

from benchmarks.report import heading, milliseconds, row
from harness.driving import (
    CHROMIUM,
    DESKTOP,
    QUIET,
    ROOT,
    Server,
    button,
    choose,
    open_page,
    placed,
)
from mnist_core import Lab, Settings

STROKES_WHILE_TRAINING = 500
STORED_RUNS = 200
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
  .some(each => each.shadowRoot?.querySelector(".upper-canvas"))"""


def timed(page: Page, watched: str, act: Callable[[], object], limit: float = 30) -> float:
    page.evaluate(STOPWATCH, watched)
    act()
    return (
        page.wait_for_function("window.took", polling=20, timeout=1000 * limit).json_value() / 1000
    )


def stroke(page: Page, watched: str, limit: float = 5) -> float:
    [[first, *rest]] = placed(page, [RANDOM.uniform(10, 90, (4, 2))])
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point)
    return timed(page, watched, page.mouse.up, limit)


def launched(
    browser: Browser, start: Callable[[], Server], answer: str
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
    browser: Browser, start: Callable[[], Server], answer: str, curve: str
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


def while_training(browser: Browser, home: Path) -> tuple[list[float], int]:
    with Server(home) as server:
        page = browser.new_context(**DESKTOP).new_page()
        page.goto(f"{server.url}?epochs=100&batch_size=4")
        button(page, "Train").click()
        page.get_by_text("Training: epoch").wait_for()
        times, lost = [], 0
        for count in range(STROKES_WHILE_TRAINING):
            if count and count % 3 == 0:
                timed(page, "[data-slot=seen]", button(page, "Clear").click)
            try:
                times.append(stroke(page, "[data-slot=seen]"))
            except TimeoutError:
                lost += 1
        assert page.get_by_text("Training: epoch").count(), "The run ended too early."
        page.close()
    return times, lost


def with_stored_runs(browser: Browser, home: Path) -> None:
    with Lab(home) as lab:
        desk = lab.desk()
        original = desk.store.folder / desk.wait(desk.train(Settings(hidden=(128, 32))).id).id
        page_runs = [original.with_name(f"{count:018x}") for count in range(STORED_RUNS - 1)]
    for folder in page_runs:
        shutil.copytree(original, folder, copy_function=lambda old, new: Path(new).hardlink_to(old))
    heading(f"With {STORED_RUNS} stored runs", "Action", "First time", "Median of 5")
    with Server(home) as server:
        page = browser.new_context(**DESKTOP).new_page()
        page.goto(server.url)
        stroke(page, "[data-slot=seen]")
        page.wait_for_timeout(4000)
        slider = page.get_by_role("slider", name="Dropout")
        actions: dict[str, tuple[Callable[[], object], str]] = {
            "Move a slider": (lambda: slider.press("ArrowRight"), "[data-testid=stSidebar] code"),
            "Numbers": (lambda: open_page(page, "Numbers"), ".st-key-result"),
            "My handwriting": (lambda: open_page(page, "My handwriting"), ".notice"),
            "Compare": (lambda: open_page(page, "Compare"), ".st-key-overlay .chart"),
            "Compare: All runs": (lambda: choose(page, "All runs"), ".sheet tr:nth-child(200)"),
            "Compare: Side by side": (
                lambda: choose(page, "Side by side"),
                ".st-key-overlay .chart",
            ),
            "Look inside": (lambda: open_page(page, "Look inside"), ".diagram"),
            "Look inside: Weights": (lambda: choose(page, "Weights"), ".gallery"),
            "Look inside: Mistakes": (lambda: choose(page, "Mistakes"), ".matrix"),
            "Look inside: Layers": (lambda: choose(page, "Layers"), ".diagram"),
            "Lessons": (lambda: open_page(page, "Lessons"), ".st-key-method"),
            "Draw": (lambda: open_page(page, "Draw"), ".st-key-curves .chart"),
        }
        page.get_by_text("Link to these settings").click()
        times: dict[str, list[float]] = {name: [] for name in actions}
        for _ in range(5):
            for name, (act, watched) in actions.items():
                page.wait_for_timeout(400)
                times[name].append(timed(page, watched, act))
        for name, each in times.items():
            row(name, milliseconds(each[:1]), milliseconds(each))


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
    fast = measure(
        browser,
        digit_lab,
        "[data-slot=seen]",
        ".st-key-curves figure:has(.plot polyline[points*=','])",
    )
    training, lost = while_training(browser, folder / "busy")
    heading("The page", "What", "Digit Lab", "Tutorial-style app")
    for label, ours, theirs in (
        ("Launch to a first answer", median(fast["launch"]), slow["launch"]),
        ("Pen-up to answer, median", median(fast["stroke"]), slow["stroke"]),
        ("The same while training, p95", np.percentile(training, 95), slow["stroke"]),
        ("Train to the first curve point", median(fast["train"]), slow["train"]),
    ):
        row(label, milliseconds([ours]), f"{milliseconds(theirs)} ({median(theirs) / ours:.1f}×)")
    row(f"Answers lost in {STROKES_WHILE_TRAINING} strokes while training", lost, "")
    bare = launched(browser, lambda: script("bare_app.py"), "[data-testid=stText]")
    row("Floor for the launch: a bare Streamlit canvas", milliseconds(took for _, took in bare), "")
    with_stored_runs(browser, folder / "full")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary, sync_playwright() as playwright:
        main(Path(temporary), playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET))
