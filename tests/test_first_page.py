"""The first page, in a real browser."""

import re

import psutil
import pytest
from playwright.sync_api import expect

from harness.driving import (
    PHONE,
    STROKES,
    Server,
    answer,
    button,
    canvas,
    downloaded,
    draw,
    draw_by_touch,
    open_page,
    placed,
    slot,
    train,
    wait_until,
)

QUICK = "?epochs=2&train_images=3000"
LONG = "?epochs=100&batch_size=8"
INKED = "c => c.getContext('2d').getImageData(0, 0, c.width, c.height).data.some(Boolean)"


def has_ink(page):
    return page.locator("canvas.lower-canvas.dc-canvas").evaluate(INKED)


def fresh(visit, url, *device):
    """The owner's desk outlives a test, so start from the starter model and a clear canvas."""
    page = visit(url, *device)
    canvas(page)
    page.get_by_label("Answering").select_option("starter")
    button(page, "Clear").click()
    expect(page.get_by_text("The starter model is answering")).to_be_visible()
    expect(slot(page, "verdict")).to_have_text("A sample")
    return page


def test_the_network_follows_the_pen_and_undo_takes_a_stroke_back(server, visit):
    page = fresh(visit, server.url)
    [[first, *rest]] = placed(page, STROKES[7])
    page.mouse.move(*first)
    page.mouse.down()
    for point in rest:
        page.mouse.move(*point, steps=3)
    expect(answer(page)).to_have_text("7")
    page.mouse.up()
    expect(page.locator(".st-key-network image")).to_have_count(6)
    button(page, "Clear").click()
    draw(page, 1)
    draw(page, 0)
    button(page, "Undo").click()
    expect(answer(page)).to_have_text("1")
    button(page, "Undo").click()
    expect(slot(page, "verdict")).to_have_text("A sample")
    wait_until(lambda: not has_ink(page))


@pytest.mark.parametrize("size", [(1280, 720), (1920, 1080)])
def test_training_fits_one_screen_replays_and_exports(server, visit, size):
    page = fresh(visit, server.url + QUICK, {"viewport": {"width": size[0], "height": size[1]}})
    draw(page, 7)
    train(page)
    for key in ("pad", "network", "answer", "curves", "code", "train"):
        expect(page.locator(f".st-key-{key}")).to_be_in_viewport(ratio=0.99)
    assert page.get_by_test_id("stMain").evaluate("m => m.scrollHeight <= m.clientHeight + 1")
    page.get_by_role("slider", name="Moment in training").fill("0")
    expect(slot(page, "verdict")).to_contain_text(re.compile(r"^[1-3]\d% sure"))
    button(page, "Play").click()
    expect(page.locator(".moment")).to_have_text("epoch 2")
    expect(answer(page)).to_have_text("7")
    page.get_by_text("Export").click()
    page.keyboard.press("Escape")
    expect(page.get_by_role("link", name="Keras model")).to_be_hidden()
    page.get_by_text("Export").click()
    assert re.fullmatch(
        r"run-\d+-.*2-epochs\.keras", downloaded(page, "Keras model").suggested_filename
    )


def test_a_double_click_on_train_more_makes_one_new_run(server, visit):
    page = fresh(visit, f"{server.url}?epochs=3&train_images=20000&hidden=24")
    train(page)
    options = page.get_by_label("Answering").locator("option")
    before = options.count()
    button(page, "Train more").dblclick()
    expect(page.locator(".moment")).to_have_text("epoch 6")
    assert options.count() == before + 1


def test_stopping_a_second_run_leaves_the_first_in_sight(server, visit):
    page = fresh(visit, server.url + LONG)
    button(page, "Train").click()
    expect(page.get_by_text("Training: epoch")).to_be_visible()
    page.get_by_role("slider", name="Dropout").press("ArrowRight")
    expect(page.locator(".st-key-code")).to_contain_text("Dropout(0.25)")
    button(page, "Train").click()
    expect(page.get_by_label("Answering").locator("option:checked")).to_contain_text("0.25")
    expect(slot(page, "headline")).to_contain_text("%")
    button(page, "Stop").click()
    expect(page.get_by_text(re.compile(r"Run \d+\. Training: epoch"))).to_be_visible()
    button(page, "Stop").click()
    expect(button(page, "Play")).to_be_visible()


def test_the_code_marks_a_change_and_a_refused_value_never_trains(server, visit):
    fresh(visit, server.url).close()
    page = visit(f"{server.url}?hidden=32&dropout=45&epoch=3")
    expect(page.get_by_role("alert")).to_contain_text(re.compile("loaded.*got 45.*mean epochs"))
    rate = page.get_by_role("textbox", name="Learning rate")
    rate.fill("0,01")
    rate.press("Enter")
    expect(page.locator(".st-key-code mark")).to_have_text([re.compile(r"Adam\(0\.01\)")])
    rate.fill("fast")
    button(page, "Train").click()
    button(page, "Train").click()
    expect(page.get_by_text("Nothing was trained")).to_be_visible()
    assert page.get_by_label("Answering").input_value() == "starter"
    page.get_by_role("combobox", name="Preset").click()
    page.get_by_role("option", name="dropout").click()
    expect(page.get_by_text("109,386 parameters")).to_be_visible()


def test_settings_and_the_drawing_survive_a_reload_and_a_page_change(server, visit):
    page = fresh(visit, f"{server.url}?epochs=5")
    page.get_by_role("slider", name="Epochs").press("ArrowRight")
    expect(page.locator(".st-key-code")).to_contain_text("epochs=6")
    draw(page, 0)
    expect(answer(page)).to_have_text("0")
    open_page(page, "Compare")
    expect(page.get_by_role("textbox", name="Hidden layers")).to_have_value("128, 64")
    open_page(page, "Lessons")
    open_page(page, "Draw")
    page.reload()
    expect(page.locator(".st-key-code")).to_contain_text("epochs=6")
    expect(answer(page)).to_have_text("0")
    wait_until(lambda: has_ink(page))
    button(page, "Clear").click()
    wait_until(lambda: not has_ink(page))


def test_a_phone_draws_with_a_thumb_resting_and_trains_without_the_sidebar(server, visit):
    page = fresh(visit, server.url + LONG, PHONE)
    draw_by_touch(page, 0, resting=(340, 600))
    expect(answer(page)).to_have_text("0")
    button(page, "Train").tap()
    expect(page.get_by_text("Training: epoch")).to_be_visible()
    wait_until(lambda: re.search(r"\d%", slot(page, "headline").inner_text()))
    for part in (answer(page), canvas(page), button(page, "Stop")):
        expect(part).to_be_in_viewport(ratio=0.99)
    button(page, "Stop").tap()
    expect(button(page, "Play")).to_be_in_viewport(ratio=0.99)
    assert page.get_by_test_id("stMain").evaluate("main => main.scrollWidth") <= 360


def test_a_correction_is_saved_by_a_double_click_and_offers_many_hands(server, visit):
    page = fresh(visit, server.url + QUICK)
    train(page)
    draw(page, 4)
    button(page, "Wrong?").click()
    button(page, "9").dblclick()
    expect(button(page, "Train on many hands")).to_be_visible()
    assert len(list(server.home.glob("people/owner/handwriting/*-9.png"))) == 1


def test_divergence_and_a_dead_worker_are_explained(server, visit):
    page = fresh(visit, f"{server.url}?optimizer=sgd&learning_rate=10")
    button(page, "Train").click()
    expect(page.get_by_role("alert")).to_contain_text("Try a learning rate")
    page.goto(server.url + LONG)
    button(page, "Train").click()
    expect(page.get_by_text("Training: epoch")).to_be_visible()
    for worker in server.workers():
        worker.kill()
    expect(page.get_by_role("alert")).to_contain_text("stopped unexpectedly")
    libraries = psutil.Process(server.process.pid).memory_maps()
    assert not any("tensorflow" in each.path for each in libraries)


def test_an_open_tab_recovers_by_itself_after_a_restart(tmp_path, visit):
    with Server(tmp_path / "home") as first:
        page = fresh(visit, first.url + QUICK)
        draw(page, 0)
        expect(answer(page)).to_have_text("0")
    button(page, "Clear").click()
    draw(page, 1)
    expect(slot(page, "answer")).to_be_hidden()
    with Server(tmp_path / "home", port=first.port):
        expect(slot(page, "answer")).to_be_visible()
        expect(answer(page)).to_have_text("1")
        expect(button(page, "Train")).to_be_enabled()
        train(page)
        expect(page.locator(".moment")).to_have_text("epoch 2")
