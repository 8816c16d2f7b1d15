"""The first page, in a real browser."""

import re
import sys

import psutil
from playwright.sync_api import expect

from harness.driving import (
    PHONE,
    Server,
    answer,
    button,
    canvas,
    draw,
    draw_by_touch,
    is_running,
    open_page,
    wait_until,
)

LONG = "?epochs=100&batch_size=8"


def curve_points(page):
    return len(
        (page.locator(".st-key-curves .plot polyline").last.get_attribute("points") or "").split()
    )


def test_the_first_visit_draws_at_once_and_clears(server, visit):
    page = visit(server.url)
    expect(page.get_by_text("Answering: the starter model")).to_be_visible()
    expect(answer(page)).to_have_text("")
    draw(page, 4, left=0.55, top=0.55, size=0.4)
    expect(answer(page)).to_have_text("4")
    button(page, "Clear").click()
    expect(answer(page)).to_have_text("")
    draw(page, 7)
    expect(answer(page)).to_have_text("7")
    seen = page.locator("[data-slot=seen] img")
    framed = seen.get_attribute("src")
    page.get_by_text("Just resize").click()
    expect(seen).not_to_have_attribute("src", framed)


def test_training_fits_one_screen_and_replays(server, visit):
    page = visit(f"{server.url}?epochs=2")
    draw(page, 3)
    button(page, "Train").click()
    expect(page.get_by_text(re.compile(r"Test accuracy 9\d"))).to_be_visible()
    expect(page.get_by_text("Answering: your network (epochs 2)")).to_be_visible()
    expect(page.get_by_text("Try the convnet preset")).to_be_visible()
    for part in (
        ".st-key-pad",
        ".st-key-answer",
        ".st-key-curves",
        "[data-slot=bars]",
        "[data-slot=seen]",
        ".st-key-sidebar_train",
    ):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)

    page.get_by_role("slider", name="Moment in training").fill("0")
    expect(page.locator("[data-slot=moment]")).to_have_text("untrained")
    expect(page.locator("[data-slot=verdict]")).to_have_text(re.compile(r"^[1-3]\d% sure"))
    button(page, "Play").click()
    expect(page.locator("[data-slot=moment]")).to_have_text("epoch 2")
    expect(answer(page)).to_have_text("3")

    page.get_by_text("Use my network").click()
    expect(page.get_by_text("Answering: the starter model")).to_be_visible()
    button(page, "Train more").click()
    expect(page.get_by_text("Answering: your network (epochs 4)")).to_be_visible()
    expect(page.locator("[data-slot=moment]")).to_have_text("epoch 4")


def test_nothing_interrupts_a_run_but_stop(server, visit):
    page = visit(server.url + LONG)
    button(page, "Train").click()
    training = re.compile(r"Training: epoch \d+ of 100, about")
    expect(page.get_by_text(training)).to_be_visible()
    wait_until(lambda: curve_points(page) >= 2)
    for digit in (0, 1, 3):
        button(page, "Clear").click()
        expect(answer(page)).to_have_text("")
        draw(page, digit)
        expect(answer(page)).to_have_text(str(digit))
    page.get_by_role("slider", name="Dropout").press("ArrowRight")
    page.reload()
    expect(visit(server.url).get_by_text(training)).to_be_visible()
    before = curve_points(page)
    wait_until(lambda: curve_points(page) > before)
    expect(page.get_by_text("previous run").first).to_be_visible()
    button(page, "Stop").click()
    expect(page.get_by_text(re.compile(r"Stopped\. Test accuracy 9\d"))).to_be_visible()


def test_a_phone_draws_by_touch_and_trains_without_the_sidebar(server, visit):
    page = visit(server.url + LONG, PHONE)
    draw_by_touch(page, 0)
    expect(answer(page)).to_have_text("0")
    for part in (answer(page), canvas(page), button(page, "Train")):
        expect(part).to_be_in_viewport(ratio=1)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= 360
    button(page, "Train").tap()
    expect(page.get_by_text("Training: epoch")).to_be_visible()
    button(page, "Stop").tap()
    expect(page.get_by_text("Stopped.")).to_be_visible()
    page.get_by_test_id("stExpandSidebarButton").tap()
    open_page(page, "Lessons")
    expect(page.get_by_test_id("stSidebar")).to_have_attribute("data-collapsed", "true")


def test_settings_follow_links_presets_and_typing(server, visit):
    page = visit(f"{server.url}?hidden=32&dropout=45&seed=3")
    expect(page.get_by_role("alert")).to_contain_text(
        "Dropout must be between 0 and 0.9, but got 45"
    )
    expect(page.get_by_text("25,450 parameters")).to_be_visible()
    page.get_by_text("More settings").click()
    hidden = page.get_by_role("textbox", name="Hidden layers")
    for typed, shown in (("none", "7,850 parameters"), ("lots", "but got lots")):
        hidden.fill(typed)
        hidden.press("Enter")
        expect(page.get_by_text(shown)).to_be_visible()
    page.get_by_text("Link to these settings").click()
    expect(page.locator("code")).to_have_text(f"{server.url}/?hidden=none&seed=3")
    page = visit(server.url)  # Scrolling back up to the list would close it.
    canvas(page)
    page.get_by_role("combobox", name="Preset").click()
    page.get_by_role("option", name="deep").click()
    expect(page.get_by_text("242,762 parameters")).to_be_visible()


def test_the_drawing_survives_a_page_switch_and_still_clears(server, visit):
    page = visit(server.url)
    draw(page, 0)
    expect(answer(page)).to_have_text("0")
    open_page(page, "Lessons")
    expect(button(page, "Run the experiment")).to_be_visible()
    open_page(page, "Draw")
    expect(answer(page)).to_have_text("0")
    inked = "c => c.getContext('2d').getImageData(0, 0, 280, 280).data.some(Boolean)"
    wait_until(lambda: page.locator("canvas.lower-canvas.dc-canvas").evaluate(inked))
    button(page, "Clear").click()
    expect(answer(page)).to_have_text("")
    wait_until(lambda: not page.locator("canvas.lower-canvas.dc-canvas").evaluate(inked))
    draw(page, 1)
    expect(answer(page)).to_have_text("1")


def test_divergence_and_a_dead_worker_are_explained(server, visit):
    page = visit(f"{server.url}?optimizer=sgd&learning_rate=10")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("Try a learning rate")
    page.goto(server.url + LONG)
    button(page, "Train").click()
    expect(page.get_by_text("Training: epoch")).to_be_visible()
    for worker in server.workers():
        worker.kill()
    expect(page.get_by_role("alert")).to_contain_text("stopped unexpectedly")
    assert not any(
        "tensorflow" in each.path for each in psutil.Process(server.process.pid).memory_maps()
    )


def test_streamlit_run_keeps_a_run_across_a_restart(tmp_path, visit):
    command = [sys.executable, "-m", "streamlit", "run", "app.py", "--server.port"]
    with Server(tmp_path / "home", command=command) as first:
        listening = [
            c.laddr.ip
            for c in psutil.Process(first.process.pid).net_connections()
            if c.status == "LISTEN"
        ]
        assert set(listening) <= {"127.0.0.1", "::1"}
        page = visit(first.url + LONG)
        button(page, "Train").click()
        wait_until(lambda: page.get_by_text("Training: epoch").count() and curve_points(page) >= 1)
        expect(page.get_by_text("Deploy")).to_have_count(0)
        workers = first.workers()
    assert not any(map(is_running, workers))
    assert first.output.splitlines()[1:2] == ["Press Ctrl+C to stop it."]
    with Server(tmp_path / "home") as second:
        page = visit(second.url)
        expect(page.get_by_text(re.compile(r"Stopped\. Test accuracy"))).to_be_visible()
        draw(page, 0)
        expect(answer(page)).to_have_text("0")
