"""Every page, with its panels and menus open, on every kind of screen.

Set DIGIT_LAB_SCREENSHOTS to a folder to get a picture of each.
"""

import os
import re

import pytest
from playwright.sync_api import expect

from harness.driving import DESKTOP, ROOT, Server, button, canvas, draw, open_page, slot, train

AUDIT = (ROOT / "harness/audit.js").read_text("utf-8")
LONG_NAME = "Donaudampfschifffahrtsgesellschaftskapitänswitwenrentenkasse"
SCREENS = {  # Each with its theme.
    "phone": (360, 740, "light"),
    "phone-on-its-side": (844, 390, "dark"),
    "tablet": (820, 1180, "dark"),
    "tablet-on-its-side": (1180, 820, "light"),
    "laptop": (1366, 768, "light"),
    "projector": (1920, 1080, "dark"),
}


@pytest.fixture(scope="module")
def busy_class(browser, tmp_path_factory):
    """A server, and the cookies of a student who has done a bit of everything."""
    home = tmp_path_factory.mktemp("screens") / "home"
    with Server(home, "--classroom") as server, browser.new_context(**DESKTOP) as context:
        page = context.new_page()
        page.goto(f"{server.link('Students')}&epochs=2&hidden=32,16&train_images=2000")
        train(page)
        draw(page, 7)
        button(page, "Wrong?").click()
        button(page, "7").click()
        open_page(page, "Compare")
        page.get_by_role("button", name=re.compile("^Run 1")).click()
        page.get_by_role("textbox", name="Name").fill(LONG_NAME)
        button(page, "Rename").click()
        button(page, "Sweep a setting").click()
        button(page, "Start the sweep").click()
        expect(page.get_by_text("The best")).to_be_visible()
        page.goto(f"{server.url}/lessons?lesson=guessing")
        button(page, "None").click()
        button(page, "Run the experiment").click()
        page.get_by_role("textbox").fill("By luck.")
        open_page(page, "Class")
        page.get_by_label("Your name").fill(LONG_NAME)
        page.get_by_label("Nickname").fill(LONG_NAME[:24])
        button(page, "Join the board").click()
        page.goto(f"{server.url}/lessons?lesson=report")
        button(page, "Hand it in").click()
        expect(page.get_by_text("Last handed in")).to_be_visible()
        yield server, context.cookies()
    assert "Traceback" not in server.output


def students_screens(page, url):
    """Yields each screen's name, and the element to check if not the whole page."""

    def opening(path, *steps):
        if path is not None:
            page.goto(f"{url}/{path}")
        for name, words in steps:
            page.get_by_role("button", name=name).first.click()
            expect(page.get_by_text(words).first).to_be_visible()

    canvas(page)
    expect(slot(page, "verdict")).to_contain_text("sure")
    yield "draw", None
    page.get_by_text("Export").click()
    yield "export", ".sheet"
    opening(None, ("Wrong?", "Save it as"))
    yield "correction", ".correction"
    if page.get_by_test_id("stExpandSidebarButton").is_visible():
        page.get_by_test_id("stExpandSidebarButton").click()
    page.get_by_text("More settings").click()
    expect(page.get_by_text("Link to these settings")).to_be_visible()
    page.wait_for_timeout(600)  # It slides open.
    yield "sidebar", "[data-testid=stSidebar]"
    page.evaluate("localStorage.clear()")
    tours = {
        "numbers": [("Write it", "Write a number here"), ("Upload a picture", "Choose a picture")],
        "data": [
            ("Image 1,", "28 rows"),
            ("Draw your own", "Teach a network"),
            ("Import", "A data set"),
        ],
        "inside": [
            ("A unit", "Its sum"),
            ("One step", "Weights are nudged"),
            ("A convolution", "How it arises"),
            ("Mistakes", "Confusion matrix"),
            ("Why is it", "Only resized"),
        ],
        "lessons": [
            ("Glossary", "Backpropagation"),
            ("Your report", "Last handed in"),
            ("The path", "1 of 12"),
            (".*An untrained network", "Set it up"),
        ],
        "class": [("Leave this desk", "personal code opens")],
        "compare": [("Sweep a setting", "The best"), ("Your runs", "Rank"), ("Donau", "Rename")],
    }
    for path, steps in tours.items():
        opening(path)
        for name, words in steps:
            opening(None, (re.compile(f"^{name}"), words))
            yield f"{path}-{words}", None
    page.get_by_text("Export").click()
    yield "compare-export", ".sheet"
    opening("data", ("Your data sets", "10 classes"))
    page.get_by_label("Data set").select_option("My handwriting")
    opening(None, ("7 (1)", "Click a drawing"), ("Drawing of 7", "This one is"))
    yield "data-drawing", None
    opening("compare?epochs=100&batch_size=1&hidden=8", ("Sweep a setting", "The best"))
    page.get_by_role("button", name="Close this message").click()
    opening(None, ("Start the sweep", "runs to go"))
    yield "compare-training", None
    opening(None, ("Delete the sweep", "Its runs go"), ("Yes, delete", "The best"))
    opening("")
    page.get_by_label("Open a model").set_input_files(ROOT / "tests/models/keras2-tf-nn.h5")
    opening(None, ("Close this message", "It belongs to mnist"))
    yield "opened-model", None
    opening(None, ("Remove it", "is not touched"), ("Yes, remove it", "Finished in"))


def teachers_screens(page):
    expect(page.locator(".board")).to_be_visible()
    yield "teacher-join", None
    button(page, "Students").click()
    button(page, LONG_NAME).click()
    button(page, "Remove the desk").click()
    expect(page.get_by_text("all of their work")).to_be_visible()
    yield "teacher-students", None
    button(page, "Class drawings").click()
    expect(button(page, "Open the collection")).to_be_visible()
    yield "teacher-drawings", None


@pytest.mark.parametrize("screen", SCREENS)
def test_every_control_can_be_reached_and_all_text_can_be_read(busy_class, visit, screen):
    (server, cookies), (width, height, theme) = busy_class, SCREENS[screen]
    device = {"viewport": {"width": width, "height": height}, "color_scheme": theme}
    student = visit(server.url, device | {"storage_state": {"cookies": cookies}})
    faults = []

    def check(page, screens):
        for name, part in screens:
            if folder := os.environ.get("DIGIT_LAB_SCREENSHOTS"):
                page.wait_for_timeout(300)
                page.screenshot(path=f"{folder}/{screen}-{name}.png")
            faults.extend(
                f"{name}: {each}" for each in page.locator(part or "body").evaluate(AUDIT)
            )
            page.get_by_test_id("stMain").evaluate("main => main.scrollTo(0, 0)")

    check(student, students_screens(student, server.url))
    teacher = visit(server.link("Teacher"), device)
    check(teacher, teachers_screens(teacher))
    assert not faults, "\n".join(faults)
