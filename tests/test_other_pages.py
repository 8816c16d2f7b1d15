"""Numbers, handwriting, comparison, looking inside and lessons, in a real browser."""

import io
import itertools
import re
import zipfile

from PIL import Image
from playwright.sync_api import expect

from harness.driving import PHONE, answer, button, canvas, choose, draw, draw_by_touch, open_page
from harness.photos import photograph, written

SEEDS = itertools.count(1)
HOSTILE = '<img src=x onerror="throw 1"> **b** [a](b) :red[c] =1+1'


def train(visit, server, query):
    seed = next(SEEDS)  # It is in the run's name, which tells this run from earlier ones.
    page = visit(f"{server.url}?train_images=3000&seed={seed}&{query}")
    draw(page, 0)
    button(page, "Train").click()
    expect(page.get_by_text(re.compile(rf"Answering.*seed {seed}"))).to_be_visible()
    expect(page.get_by_text("Finished in")).to_be_visible()
    expect(button(page, "Train more")).to_be_enabled()
    return page


def download(page, label):
    with page.expect_download() as started:
        page.get_by_role("button", name=label).click()
    return started.value.path().read_bytes()


def test_every_page_has_a_helpful_empty_state(server, visit):
    page = visit(server.url)
    for title, words in {
        "Numbers": "Write a few digits",
        "My handwriting": "Nothing is saved yet",
        "Compare": "There are no runs yet",
        "Look inside": "Draw one on the first page",
        "Lessons": "Make a guess first",
    }.items():
        open_page(page, title)
        expect(page.get_by_text(words)).to_be_visible()


def test_a_number_is_written_on_a_phone_held_sideways(server, visit):
    page = visit(f"{server.url}/numbers", PHONE | {"viewport": {"width": 640, "height": 360}})
    expect(canvas(page)).to_be_in_viewport(ratio=0.99)
    for place, digit in enumerate((4, 0, 7, 3)):
        draw_by_touch(page, digit, left=0.05 + 0.85 * place)
    expect(answer(page)).to_have_text("4073")
    for part in (answer(page), button(page, "Clear")):
        expect(part).to_be_in_viewport(ratio=0.99)
    expect(page.locator(".boxed span")).to_have_count(4)
    expect(page.locator(".card .bars")).to_have_count(4)


def test_pictures_are_read_and_not_kept(server, visit, random):
    photo = io.BytesIO()
    Image.fromarray(photograph(written("58/92", random), "shadow", random)).save(photo, "JPEG")
    page = visit(f"{server.url}/numbers")
    choose(page, "Upload a picture")

    def upload(content):
        page.locator("input[type=file]").set_input_files(
            {"name": "a.jpg", "mimeType": "image/jpeg", "buffer": content}
        )

    upload(photo.getvalue()[:5000])
    expect(page.get_by_role("alert")).to_contain_text("truncated")
    upload(photo.getvalue())
    expect(answer(page)).to_have_text("58\n92")
    expect(page.locator(".boxed span")).to_have_count(4)
    assert not list(server.home.rglob("*.jp*g"))
    choose(page, "Use the camera")
    before = page.locator(".boxed img").get_attribute("src")
    page.wait_for_function("document.querySelector('video')?.currentTime > 0.3")
    page.get_by_test_id("stCameraInputButton").filter(has_text="Take Photo").click()
    expect(page.locator(".boxed img")).not_to_have_attribute("src", before)


def test_teaching_it_my_handwriting(server, visit):
    page = train(visit, server, "epochs=1")
    for size, label in ((0.9, 6), (0.5, 0), (0.7, 1)):
        button(page, "Clear").click()
        expect(answer(page)).to_have_text("")
        draw(page, 0, size=size)
        expect(answer(page)).to_have_text("0")
        page.locator(".st-key-teach").get_by_text(str(label), exact=True).click()
        expect(page.get_by_text(f"Saved to My handwriting as {label}")).to_be_visible()
    open_page(page, "My handwriting")
    button(page, "Drawing of 6").click()
    choose(page, "0")
    expect(button(page, "Drawing of 0")).to_have_count(2)
    button(page, "Drawing of 1").click()
    expect(button(page, "Drawing of 1")).to_have_attribute("aria-pressed", "true")
    button(page, "Delete").click()
    expect(page.get_by_text("It reads 100% of your drawings")).to_be_visible()
    assert len(zipfile.ZipFile(io.BytesIO(download(page, "Download all"))).namelist()) == 3
    button(page, "Learn my handwriting").click()
    expect(page.get_by_text("1 drawing not used for tuning")).to_be_visible()
    button(page, "Draw against the tuned copy").click()
    expect(page.get_by_text(re.compile("Answering.*tuned to my handwriting"))).to_be_visible()


def test_comparing_renaming_loading_and_deleting(server, visit):
    page = train(visit, server, "epochs=2&dropout=0.5&hidden=32")
    assert download(page, "Keras model").startswith(b"PK")
    open_page(page, "Compare")
    expect(page.get_by_role("columnheader", name="Dropout")).to_be_visible()
    expect(page.get_by_role("columnheader", name="Activation")).to_have_count(0)
    expect(page.get_by_text("Not by test accuracy")).to_be_visible()
    expect(page.locator(".card header b").first).to_have_text("0")

    choose(page, "All runs")
    page.get_by_role("textbox", name="Rename it").fill(HOSTILE)
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name=HOSTILE)).to_be_visible()
    for label in ("History as CSV", "Python script"):
        assert b"=1+1" not in download(page, label)
    button(page, "Draw against it").click()
    expect(page.get_by_text(f"Answering: your network ({HOSTILE})")).to_be_visible()

    page = visit(f"{server.url}/compare?preset=deep")
    expect(page.locator(".legend").first).to_contain_text(HOSTILE)
    choose(page, "All runs")
    button(page, "Load into the sidebar").click()
    expect(page.get_by_text("25,450 parameters")).to_be_visible()
    page.get_by_test_id("stPopoverButton").click()
    button(page, "Delete this run for good").click()
    expect(page.get_by_text(f"Deleted {HOSTILE}")).to_be_visible()
    expect(page.get_by_role("cell", name=HOSTILE)).to_have_count(0)


def test_a_sweep_over_three_seeds_shows_the_spread(server, visit):
    page = visit(f"{server.url}/compare?epochs=1&train_images=1000")
    choose(page, "Sweep a setting")
    page.get_by_text("Repeat with 3 seeds").click()
    button(page, "Start the sweep").click()
    expect(page.get_by_text("The best was dropout")).to_be_visible()
    expect(page.locator(".spread circle")).to_have_count(9)


def test_looking_inside_a_dense_network_and_a_convnet(server, visit):
    for query, first_layer in (("epochs=1", "128 units"), ("preset=convnet&epochs=1", "filters")):
        page = train(visit, server, query)
        open_page(page, "Look inside")
        expect(page.locator(".diagram")).to_contain_text(first_layer)
        page.get_by_role("slider", name="Moment in training").press("Home")
        expect(page.locator(".diagram").get_by_text(re.compile(r"^([5-9]\d|100)%$"))).to_have_count(
            0
        )
        for section, words in {
            "Weights": "Dead ReLUs",
            "What mattered": "Ink that mattered",
            "The data": "Categorical",
            "Activations": "From logits to probabilities",
            "Mistakes": "Random test digits",
        }.items():
            choose(page, section)
            expect(page.get_by_text(words)).to_be_visible()
        page.locator("[data-pick='49']").click()
        expect(page.get_by_role("heading", name="4 read as 9")).to_be_visible()


def test_a_lesson_explains_its_own_figures(server, visit):
    page = visit(f"{server.url}/lessons")
    button(page, "Run the experiment").click()
    expect(
        page.get_by_text(re.compile(r"Untrained, it read \d+\.\d%.*After one epoch: \d\d"))
    ).to_be_visible()
    expect(page.locator("[data-slot=group] .plot")).to_have_count(2)
    choose(page, "Glossary")
    expect(page.get_by_text("Tensor.", exact=True)).to_be_visible()


def test_a_second_tab_does_not_undo_a_rename(server, visit):
    train(visit, server, "epochs=1")
    first, second = (visit(f"{server.url}/compare") for _ in range(2))
    for page in (first, second):
        choose(page, "All runs")
        expect(page.get_by_role("textbox", name="Rename it")).to_be_visible()
    first.get_by_role("textbox", name="Rename it").fill("Keep me")
    first.keyboard.press("Enter")
    expect(first.get_by_role("cell", name="Keep me")).to_be_visible()
    button(second, "Load into the sidebar").click()
    expect(second.get_by_role("cell", name="Keep me")).to_be_visible(timeout=10_000)


def test_a_second_tab_does_not_undo_a_correction(server, visit):
    first = visit(server.url)
    draw(first, 7)
    first.locator(".st-key-teach").get_by_text("2", exact=True).click()
    expect(first.get_by_text("Saved to My handwriting as 2")).to_be_visible()
    open_page(first, "My handwriting")
    second = visit(f"{server.url}/handwriting")
    for page in (first, second):
        button(page, "Drawing of 2").click()
        expect(button(page, "Drawing of 2")).to_have_attribute("aria-pressed", "true")
    choose(first, "7")
    expect(button(first, "Drawing of 7")).to_be_visible()
    button(second, "Drawing of 2").click()
    expect(button(second, "Drawing of 7")).to_be_visible(timeout=10_000)
