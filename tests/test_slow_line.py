"""People far away, in two tabs, or cut off: in a real browser, through a line that adds delay."""

import re

import pytest
from playwright.sync_api import expect

from harness.delay import SlowLine
from harness.driving import (
    PHONE,
    Server,
    answer,
    button,
    canvas,
    draw,
    open_page,
    slot,
    train,
    wait_until,
)

QUICK = "epochs=1&hidden=16&train_images=1000"


@pytest.fixture(scope="module")
def room(browser, tmp_path_factory):
    with Server(tmp_path_factory.mktemp("room") / "home", "--classroom") as server:
        yield server
    assert "Traceback" not in server.output


@pytest.fixture
def line(room):
    with SlowLine(room.port) as line:
        yield line


@pytest.fixture
def page(room, line, visit):
    page = visit(f"{room.link('Students').replace(room.url, line.url)}&{QUICK}")
    canvas(page)
    return page


def test_words_and_ticks_survive_a_second_tab_a_delay_and_a_cut(room, line, page):
    train(page)
    open_page(page, "Lessons")
    button(page, "Your report").click()
    expect(page).to_have_url(re.compile("lesson=report"))
    other = page.context.new_page()
    other.goto(page.url.replace(line.url, room.url))
    near, far = (tab.get_by_label("Notes") for tab in (other, page))
    far.fill("First.")
    expect(near).to_have_value("First.")
    line.cut()
    expect(page.locator("body.offline")).to_be_attached()
    near.press_sequentially(" From the other tab.")
    far.press_sequentially("Mine")
    page.wait_for_timeout(2500)  # By now, Streamlit would have put up its own box.
    expect(page.get_by_role("dialog")).to_have_count(0)
    line.mend()
    for box in (near, far):
        expect(box).to_have_value(re.compile(r"(?=.*First\.)(?=.*From the other tab\.)(?=.*Mine)"))
    expect(far).to_be_focused()

    line.round_trip = 0.5
    page.get_by_label("Your name").fill("Ada")
    page.get_by_label("Run 1").check()
    button(page, "Hand it in").click()
    expect(page.get_by_text("Last handed in on")).to_be_visible()
    [report] = room.home.glob("people/*/handed-in.html")
    assert all(words in report.read_text("utf-8") for words in ("by Ada", "Run 1", "Mine"))


def test_a_drawing_is_filed_under_the_class_that_it_was_begun_for(room, line, page):
    open_page(page, "Data")
    button(page, "Draw your own symbols").click()
    page.get_by_label("Name two or more symbols").fill("star, heart")
    button(page, "Start drawing").click()
    expect(slot(page, "prompt")).to_have_text("Draw star")
    line.round_trip = 0.5
    canvas(page).click()
    expect(page.get_by_role("alert")).to_contain_text("too small")
    draw(page, 7)
    button(page, "heart (0)").click()
    draw(page, 0)  # Before the server has heard of that tap.
    page.get_by_label("Data set").select_option("My handwriting")
    expect(button(page, "0 (0)")).to_be_visible()
    page.get_by_label("Data set").select_option("star, heart")
    expect(button(page, "heart (1)")).to_be_visible()
    draw(page, 4)
    button(page, "Train").click()
    expect(page.get_by_label("Answering")).to_contain_text("star, heart")
    [run] = [
        each
        for each in room.home.glob("people/*/runs/*/run.json")
        if "heart" in each.read_text("utf-8")
    ]
    assert '"train_count": 3' in run.read_text("utf-8")
    assert sorted(path.stem[-1] for path in room.home.glob("people/*/data/*/*.png")) == list("001")


def test_typing_focus_and_forms_stay_put_while_the_page_changes(line, page):
    train(page)
    button(page, "Train more").press("Enter")
    expect(page.locator(".moment")).to_have_text("epoch 2")
    expect(button(page, "Train more")).to_be_focused()
    open_page(page, "Compare")
    button(page, "Sweep a setting").click()
    page.get_by_label("Values").fill("0.1; 0.3")
    page.get_by_role("combobox", name="Repeat with").select_option("3")
    button(page, "Your runs").click()
    first = page.get_by_role("button", name=re.compile("^Run 1"))
    first.dblclick()
    name = page.get_by_role("textbox", name="Name")
    name.press_sequentially("Half a na")
    other = page.context.new_page()
    other.goto(f"{line.url}/?seed=5&{QUICK}")
    train(other)
    expect(page.locator(".runs tbody")).to_have_count(3)
    expect(name).to_have_value("Half a na")

    line.round_trip = 0.2
    button(page, "Delete").press("Enter")
    expect(page.locator(".runs").get_by_role("button", name="Undo")).to_be_focused()
    page.keyboard.press("Enter")
    expect(first).to_be_focused()
    button(page, "Sweep a setting").click()
    expect(page.get_by_label("Values")).to_have_value("0.1; 0.3")
    expect(page.get_by_role("combobox", name="Repeat with")).to_have_value("3")


def test_back_never_opens_a_link_again_and_a_link_means_what_it_says(line, page):
    page.goto(f"{line.url}/compare?epochs=2&dropout=0.5&learning_rate=0.01&utm_source=mail")
    expect(page.get_by_role("status")).to_have_text("The link's settings are loaded.✕")
    wait_until(lambda: page.evaluate("location.search") == "")
    page.get_by_role("slider", name="Epochs").press("ArrowRight")
    open_page(page, "Draw")
    expect(page.locator(".st-key-code")).to_contain_text("epochs=3")
    page.go_back()
    expect(page.get_by_role("heading", name="Compare")).to_be_visible()
    page.go_forward()
    expect(page.locator(".st-key-code")).to_contain_text(re.compile(r"0\.5.*0\.01.*epochs=3", re.S))
    page.goto(f"{line.url}/?epochs=500")
    expect(page.get_by_role("alert")).to_contain_text("The default is used")
    expect(page.locator(".st-key-code")).to_contain_text("epochs=10")


def test_an_idle_tab_asks_for_nothing(page):
    draw(page, 7)
    expect(answer(page)).to_have_text("7")
    page.wait_for_timeout(500)
    page.evaluate(
        """() => {
          window.sent = [];
          const send = WebSocket.prototype.send;
          WebSocket.prototype.send = function (text) { sent.push(text); send.call(this, text); };
        }"""
    )
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.wait_for_timeout(3000)
    assert (requests, set(page.evaluate("sent")) - {'{"type":"Ping"}'}) == ([], set())


def test_a_sweep_is_of_the_setting_that_was_just_chosen(line, page):
    open_page(page, "Compare")
    button(page, "Sweep a setting").click()
    expect(page.get_by_label("Values")).to_be_visible()
    line.round_trip = 0.5
    page.get_by_role("combobox", name="Setting").select_option("batch_size")
    button(page, "Start the sweep").click()
    expect(page.get_by_role("combobox", name="Sweep")).to_contain_text("batch size")


def test_leaving_waits_for_the_line_and_back_does_not_return(line, page):
    page.goto(f"{line.url}/lessons")
    page.goto(f"{line.url}/class")
    button(page, "Leave this desk").click()
    leaving = page.get_by_text("written it down")
    expect(leaving).to_be_visible()
    line.cut()
    leaving.click()
    expect(page.get_by_role("alert")).to_contain_text("You have not left yet")
    line.mend()
    expect(page.get_by_text("To join this class")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("To join this class")).to_be_visible()


def test_a_tap_just_after_a_quick_stroke_counts(room, visit):
    page = visit(f"{room.link('Students').replace('/?', '/data?')}", PHONE)
    page.get_by_label("Data set").select_option("My handwriting")
    box, session = canvas(page).bounding_box(), page.context.new_cdp_session(page)
    for step in range(12):
        finger = {"x": box["x"] + 100, "y": box["y"] + 20 + 15 * step}
        kind = "touchMove" if step else "touchStart"
        session.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [finger]})
    session.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
    page.wait_for_timeout(300)
    button(page, "4 (0)").tap()
    expect(slot(page, "prompt")).to_contain_text("4")
