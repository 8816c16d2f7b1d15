"""Correcting an import in its preview, and what can be done with the set afterwards."""

import zipfile

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from harness.driving import DESKTOP, PHONE, ROOT, button
from harness.runs import QUICK, finished, reopened
from mnist_core import DigitLabError, load_data
from mnist_core.data.built_in import mnist
from mnist_core.data.splitting import split
from mnist_core.lab.collection import as_drawings

SOME = mnist().train[:300][mnist().train.labels[:300] < 2]
AUDIT = (ROOT / "harness/audit.js").read_text("utf-8")


def test_a_download_of_drawings_can_be_added_to(desk):
    data = split("Mine", ("ring", "stick"), SOME)
    name = desk.datasets.keep_drawings("Mine", data.classes, as_drawings(data))
    collection = reopened(desk).datasets.collection(name)
    assert collection.dataset().id == data.id
    collection.add(mnist().test.images[2], 1)
    assert sum(collection.counts()) == len(SOME) + 1
    assert as_drawings(load_data(((SOME.images, SOME.labels), (SOME.images, SOME.labels)))) is None


@pytest.mark.parametrize("kind", ["imported", "drawn"])
def test_renamed_classes_last_and_earlier_runs_keep_working(desk, kind):
    data = split("Mine", ("0", "1"), SOME)
    if kind == "drawn":
        desk.datasets.keep_drawings("Mine", data.classes, SOME)
    else:
        desk.keep_import(data, "Mine")
    run = finished(desk, QUICK.changed(data="Mine"))
    with pytest.raises(DigitLabError):
        desk.datasets.rename_classes("Mine", "ring, ring", desk.check_room)
    desk.datasets.rename_classes("Mine", "ring, stick", desk.check_room)
    desk.tidy()
    desk = reopened(desk)
    renamed = desk.datasets.load("Mine")
    assert renamed.classes == ("ring", "stick")
    assert np.array_equal(renamed.train.images, data.train.images)
    assert desk.datasets.as_trained_on(run.record.data).id == data.id
    assert desk.network(run.id).classes == ("0", "1")


@pytest.mark.parametrize("device", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_the_guess_is_corrected_without_a_new_upload(server, visit, tmp_path, device):
    first = 0 if device is DESKTOP else 2  # The server keeps the same images only once.
    with zipfile.ZipFile(path := tmp_path / "writers.zip", "w") as archive:
        archive.writestr("<b>notes.txt", "Two of us wrote these.")
        for number in range(first, len(SOME)):
            with archive.open(f"Set{number % 2}/{SOME.labels[number]}/{number}.png", "w") as file:
                Image.fromarray(~SOME.images[number]).save(file, "PNG")
    page = visit(f"{server.url}/data", device)

    def upload():
        button(page, "Import").click()
        page.get_by_label("Choose files").set_input_files(path)
        expect(page.get_by_label("Swap dark and light")).to_be_checked()

    upload()
    page.get_by_text("1 file left out").click()
    expect(page.get_by_text("<b>notes.txt")).to_be_visible()
    assert page.locator("body").evaluate(AUDIT) == []
    names, image = page.get_by_label("Class names"), page.locator(".first-images img").first
    page.get_by_label("Classes come from").select_option("folder")
    expect(names).to_have_value("Set0, Set1")
    page.get_by_label("Classes come from").select_option("folder-2")
    expect(names).to_have_value("0, 1")
    upright = image.get_attribute("src")
    page.get_by_label("Turn upright").check()
    expect(image).not_to_have_attribute("src", upright)
    page.get_by_label("Turn upright").uncheck()
    expect(image).to_have_attribute("src", upright)
    button(page, "Keep it").click()
    expect(page.get_by_role("status")).to_contain_text("is now one of your data sets")

    upload()
    page.get_by_label("Name", exact=True).fill("A copy")
    button(page, "Keep it").click()
    expect(page.get_by_role("status")).to_contain_text("no copy was made")
    button(page, "Rename classes").click()
    names.fill("ring, <i>stick")
    button(page, "Rename").click()
    expect(page.get_by_role("group", name="Classes")).to_contain_text("<i>stick")
