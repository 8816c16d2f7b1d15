"""Numbers, Data, Compare, Look inside and Lessons, in a real browser."""

import io
import re
from pathlib import Path

import numpy as np
from PIL import Image
from playwright.sync_api import expect

from harness.driving import ROOT, answer, button, downloaded, draw, open_page, slot, train
from harness.photos import written
from harness.samples import as_png
from mnist_core import load_data
from mnist_core.data.built_in import mnist

QUICK = "?epochs=2&train_images=3000"


def as_upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def test_numbers_are_read_from_the_canvas_and_from_uploads(server, visit, random, tmp_path):
    page = visit(f"{server.url}/numbers")
    page.get_by_label("Answering").select_option("starter")
    draw(page, 4, left=0.1, top=0.15, size=0.7)
    draw(page, 7, left=0.7, top=0.15, size=0.7)
    expect(answer(page)).to_have_text("47")
    button(page, "Upload a picture").click()
    Image.fromarray(255 - written("205", random)).save(photo := io.BytesIO(), "JPEG")
    chooser = page.locator("[data-upload=picture]")
    chooser.set_input_files(as_upload("photo.jpg", photo.getvalue()))
    expect(answer(page)).to_have_text("205")
    chooser.set_input_files(as_upload("notes.txt", b"hello"))
    expect(page.get_by_role("alert")).to_contain_text("not an image")
    expect(answer(page)).to_have_text("")
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(165_000_000)
    chooser.set_input_files(tmp_path / "huge.png")
    expect(page.get_by_role("alert")).to_contain_text("over 160 MB")


def test_the_camera_takes_a_photo_larger_than_its_widget(server, visit):
    page = visit(f"{server.url}/numbers")
    button(page, "Use the camera").click()
    page.wait_for_function("document.querySelector('video')?.videoWidth > 1000")
    button(page, "Take a photo").click()
    expect(page.get_by_alt_text("Your picture")).to_be_visible()
    button(page, "Take another").click()
    expect(page.locator("video")).to_be_visible()
    expect(page.get_by_alt_text("Your picture")).to_have_count(0)


def test_a_page_of_digits_is_shown_beside_its_reading_until_it_is_removed(server, visit, random):
    page = visit(f"{server.url}/numbers")
    button(page, "Upload a picture").click()
    sheet = as_png(written("/".join(["20583967420583967420"] * 10), random, 60, 4))
    page.locator("[data-upload=picture]").set_input_files(as_upload("sheet.png", sheet))
    expect(page.locator(".boxed .box")).to_have_count(200)
    expect(page.locator(".boxed .box b").first).to_be_hidden()
    expect(answer(page)).to_be_in_viewport(ratio=1)
    button(page, "Use the camera").click()
    expect(page.get_by_alt_text("Your picture")).to_have_count(0)
    button(page, "Upload a picture").click()
    button(page, "Remove it").click()
    expect(answer(page)).to_have_text("")


def test_own_symbols_are_drawn_trained_downloaded_and_imported_again(server, visit):
    page = visit(f"{server.url}/data")
    button(page, "Draw your own symbols").click()
    page.get_by_label("Name two or more symbols").fill("<b>hook</b>, ring")
    button(page, "Start drawing").click()
    for name, digit in (("<b>hook</b>", 7), ("ring", 0)):
        button(page, f"{name} (0)").click()
        expect(slot(page, "prompt")).to_have_text(f"Draw {name}")
        for count in (1, 2):
            draw(page, digit, size=1 - count / 4)
            expect(button(page, f"{name} ({count})")).to_be_visible()
    saved = save(downloaded(page, "Download"))
    assert load_data(saved).classes == ("<b>hook</b>", "ring")
    button(page, "Train").click()
    expect(page.get_by_text("Finished in")).to_be_visible(timeout=120_000)
    expect(page.get_by_text("none is kept for a test")).to_be_visible()
    expect(page.get_by_role("textbox", name="Learning rate")).not_to_have_value("", timeout=5000)
    expect(page.get_by_role("slider", name="Epochs")).not_to_have_value("1")
    button(page, "Clear").click()
    draw(page, 7)
    expect(answer(page)).to_have_text("<b>hook</b>")
    open_page(page, "Data")
    button(page, "Import").click()
    page.get_by_label("Choose files").set_input_files(saved)
    button(page, "Keep it").click()
    expect(page.get_by_role("status")).to_contain_text("(2) is now one of your data sets")


def test_numbered_classes_get_names_when_they_are_imported(server, visit, tmp_path):
    np.savez(tmp_path / "two.npz", x=mnist().train.images[:20], y=[0, 1] * 10)
    page = visit(f"{server.url}/data")
    button(page, "Import").click()
    page.get_by_label("Choose files").set_input_files(tmp_path / "two.npz")
    page.get_by_label("Class names, in order").fill("coat, shoe, bag")
    button(page, "Keep it").click()
    expect(page.get_by_role("alert")).to_contain_text("2 classes, but you gave 3 names")
    page.get_by_label("Class names, in order").fill("coat, shoe")
    button(page, "Keep it").click()
    expect(button(page, "shoe (9)")).to_be_visible()


def save(download):
    path = Path(download.path()).with_name(download.suggested_filename)
    download.save_as(path)
    return path


def test_a_downloaded_model_opens_with_the_same_score(server, visit):
    page = visit(server.url + QUICK)
    train(page)
    score = float(re.search(r"test ([\d.]+)%", slot(page, "headline").inner_text())[1])
    page.get_by_text("Export").click()
    model = save(downloaded(page, "Keras model"))
    page.get_by_label("Open a model").set_input_files(model)
    expect(slot(page, "headline")).to_contain_text("10,000 test images of mnist")
    assert np.isclose(
        float(re.search(r"([\d.]+)%", slot(page, "headline").inner_text())[1]), score, atol=0.07
    )


def test_a_dropped_model_shows_its_pixel_scale_and_why_a_drawing_would_be_misread(server, visit):
    page = visit(f"{server.url}/lessons")
    expect(button(page, "Glossary")).to_be_visible()
    dropping = """bytes => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([new Uint8Array(bytes)], "raw.keras"));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
    }"""
    page.evaluate(dropping, list((ROOT / "tests/models/raw-pixels.keras").read_bytes()))
    expect(page.get_by_role("combobox", name="Its pixels")).to_have_value("0 to 255")
    expect(slot(page, "headline")).to_contain_text("89.83%")
    page.get_by_role("combobox", name="Its pixels").select_option("0 to 1")
    expect(slot(page, "headline")).not_to_contain_text("89.83%")
    page.get_by_role("combobox", name="Its pixels").select_option("0 to 255")
    button(page, "Clear").click()
    draw(page, 0, size=0.3)
    open_page(page, "Look inside")
    button(page, "Why is it misread?").click()
    expect(page.locator(".steps figure")).to_have_count(5)
    expect(page.get_by_text("“Cropped and centred” mattered")).to_be_visible()


def test_a_delete_takes_only_the_named_run_and_can_be_undone(server, visit):
    page = visit(f"{server.url}/compare?epochs=1&train_images=1000")
    button(page, "Sweep a setting").click()
    button(page, "Start the sweep").click()
    expect(page.get_by_text(re.compile("The best"))).to_be_visible()
    assert Image.open(downloaded(page, "Download the chart").path()).size == (1920, 1080)
    button(page, "Your runs").click()
    other = visit(f"{server.url}/compare")
    for tab in (page, other):
        button(tab, "dropout 0.2").click()
    button(page, "Delete").dblclick()
    expect(page.locator(".runs s")).to_have_text(["dropout 0.2"])
    expect(other.locator(".runs s")).to_have_text(["dropout 0.2"])
    button(other, "Undo").click()
    expect(page.locator(".runs s")).to_have_count(0)
    assert "dropout 0.5" in Path(downloaded(page, "Download the table").path()).read_text("utf-8")


def test_looking_inside_switches_units_off_and_takes_steps(server, visit):
    page = visit(server.url + QUICK)
    train(page)
    button(page, "Clear").click()
    draw(page, 7)
    page.locator(".units").first.click(force=True)
    expect(page.get_by_text("Its sum for this image")).to_be_visible()
    button(page, "Half the layer off").click()
    expect(page.get_by_text(re.compile(r"64 off: validation accuracy .* → "))).to_be_visible()
    button(page, "One step of learning").click()
    page.get_by_role("slider", name="Moment in training").fill("0")
    expect(page.locator(".moment")).to_have_text("start")
    expect(page.get_by_label("Right answer", exact=True)).to_have_value("7")
    page.get_by_role("slider", name="Moment in training").press("End")
    page.get_by_label("Right answer", exact=True).select_option("2")
    expect(page.get_by_text("right answer, 2:")).to_be_visible()
    expect(page.locator(".moment")).to_have_text("epoch 2")
    for count in range(1, 13):
        button(page, "Take a step").press("Enter")
        expect(page.get_by_text(f"{count} step")).to_be_visible()
        expect(button(page, "Take a step")).to_be_focused()
    expect(answer(page)).to_have_text("2")
    button(page, "Mistakes and the map").click()
    expect(answer(page)).to_have_text("7")
    expect(page.locator(".map path")).to_have_count(10)
    page.get_by_role("slider", name="Turn").fill("90")
    expect(answer(page)).not_to_have_text("7")
    button(page, "A convolution").click()
    button(page, "Use the starter model").click()
    expect(page.get_by_text("Products add up to")).to_be_visible()


def test_a_lesson_goes_from_a_guess_to_a_report(server, visit):
    page = visit(f"{server.url}/lessons")
    page.get_by_text("A rare class").click()
    expect(button(page, "Run the experiment")).to_be_disabled()
    assert page.url.endswith("lesson=rare-class")
    button(page, "Under 50%").click()
    button(page, "Run the experiment").click()
    page.get_by_role("textbox").fill("<script>Rare</script> diseases.")
    button(page, "All lessons").click()
    expect(page.get_by_text("1 of 12 done")).to_be_visible()
    button(page, "Your report").click()
    report = Path(downloaded(page, "Download the report").path()).read_text("utf-8")
    assert "&lt;script&gt;Rare" in report and "My guess: Under 50%" in report
    page.goto(f"{server.url}/lessons?lesson=rare-class")
    button(page, "Set it up for me").click()
    expect(page.get_by_text(re.compile(r"^7 read as"))).to_be_visible()
