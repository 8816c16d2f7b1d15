"""Models as people have them: the page, the command and the API all read them rightly."""

import csv
import io
import subprocess
import sys
import zipfile
from dataclasses import replace

import keras
import numpy as np
import pytest
from PIL import Image

import mnist_core
from harness.driving import ROOT
from harness.photos import photograph, written
from mnist_core import DigitLabError
from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import DIGIT_NAMES, Dataset, Examples
from mnist_core.images.scales import pixel_scales
from mnist_core.keras_io.files import is_meant_as_a_model
from mnist_core.lab.opening import open_keras_file, reassign
from mnist_core.teaching.preparing import preprocess_code, stages, which_step_mattered

MODELS = ROOT / "tests/models"
EXPECTED = list(csv.DictReader((MODELS / "expected.csv").read_text("utf-8").splitlines()))


def opened(desk, path, name=None):
    return open_keras_file(desk, name or path.name, path.read_bytes())


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda row: row["file"])
def test_a_model_gets_its_own_pixel_scale_and_scores_as_in_keras(desk, expected):
    path, accuracy = MODELS / expected["file"], float(expected["test_accuracy"])
    model, on_the_page = mnist_core.load_model(path), opened(desk, path)
    assert model.pixel_scale == desk.network(on_the_page.id).pixel_scale
    assert model.pixel_scale.name == expected["trained_on_pixels"]
    assert on_the_page.test_accuracy == pytest.approx(accuracy, abs=5e-4)
    top = model.probabilities(mnist().test.images).max(axis=1).mean()
    assert top == pytest.approx(float(expected["mean_top_probability"]), abs=2e-3)


def test_the_command_says_what_it_found_and_never_loads_tensorflow(tmp_path, random):
    Image.fromarray(255 - written("3", random)).save(tmp_path / "three.png")
    code = "import sys, mnist_core.cli as c; c.main(); assert 'tensorflow' not in sys.modules"
    words = ["predict", tmp_path / "three.png", "--model", MODELS / "rescaling.keras"]
    done = subprocess.run(
        [sys.executable, "-c", code, *words], capture_output=True, text=True, check=True
    )
    assert (done.stdout.split()[-1], "0 to 255" in done.stderr) == ("3", True)


def test_the_person_can_change_the_scale_and_tell_two_models_of_one_name_apart(desk):
    first, second = (
        opened(desk, MODELS / name, "model.h5") for name in ("raw-pixels.keras", "keras2.h5")
    )
    assert (first.title, second.title) == ("model.h5", "model.h5 (2)")
    reassign(desk, first.id, "mnist", "0–1")
    assert desk.models.saved[first.id].test_accuracy < 0.5
    assert opened(desk, MODELS / "raw-pixels.keras") == desk.models.saved[first.id]
    with pytest.raises(DigitLabError, match="must be one of these"):
        mnist_core.load_model(MODELS / "keras2.h5", pixels="big")


@pytest.fixture(scope="module")
def not_digits():
    """Ten classes named 0 to 9, whose images are other digits than their names, on their side."""

    def turned(examples):
        return Examples(np.rot90(examples.images, axes=(1, 2)).copy(), (examples.labels + 3) % 10)

    data = Dataset("signs", DIGIT_NAMES, turned(mnist().train[:4000]), turned(mnist().test[:500]))
    return data, mnist_core.train(data=data, epochs=3, hidden=(32,))


def test_classes_named_0_to_9_are_not_looked_for_as_digits(not_digits, tmp_path):
    data, result = not_digits
    result.save(tmp_path / "signs.keras")
    model = mnist_core.load_model(tmp_path / "signs.keras")
    pictures = [Image.fromarray(255 - image).resize((300, 300)) for image in data.test.images[:40]]
    answers = [mnist_core.predict(picture, model).text for picture in pictures]
    assert np.mean(np.array(answers) == data.test.labels[:40].astype(str)) > 0.75


def test_a_strangers_model_of_other_things_is_scored_only_on_its_own_data(
    desk, not_digits, tmp_path
):
    data, result = not_digits
    result.model.save(path := tmp_path / "signs.keras")
    with pytest.warns(UserWarning, match="does not read MNIST's digits"):
        mnist_core.load_model(path)
    assert mnist_core.load_model(path, data=data).data == "signs"
    model = opened(desk, path)
    assert model.test_accuracy is None
    with pytest.raises(DigitLabError, match="little better than guessing"):
        reassign(desk, model.id, "mnist", "")
    reassign(desk, model.id, desk.keep_import(data, "signs"), "")
    assert desk.models.saved[model.id].test_accuracy == pytest.approx(result.test_accuracy)


def test_the_steps_show_what_mattered_and_their_code_reads_photos_and_drawings(random):
    model, copied = mnist_core.load_model(MODELS / "standardised.keras"), {}
    exec(preprocess_code(model), copied)
    right = {"Only resized": 0, "Scaled": 0}
    for digit in DIGIT_NAMES * 2:
        ink = np.pad(written(digit, random), ((20, 150), (120, 30)))
        for picture in map(Image.fromarray, (ink, 255 - ink, photograph(ink, "shadow", random))):
            found = stages(picture, model)
            assert np.allclose(
                copied["preprocess"](picture),
                model.pixel_scale.apply(found[-1].image[None])[0],
                atol=1e-4,
            )
            has_changed = found[0].answer != found[-1].answer
            assert ("mattered" in which_step_mattered(found)) == has_changed
            for each in (found[0], found[-1]):
                right[each.name] += each.answer == digit
    assert right["Only resized"] < 20 < 40 < right["Scaled"]


@pytest.mark.parametrize("scale", pixel_scales().values(), ids=lambda scale: scale.name)
def test_the_code_scales_pixels_as_we_do_and_takes_a_blank_picture(scale):
    model, copied = replace(mnist_core.load_model(), pixel_scale=scale, framed=False), {}
    exec(preprocess_code(model), copied)
    image = mnist().train.images[0]
    assert np.allclose(
        copied["preprocess"](Image.fromarray(image)), scale.apply(image[None])[0], atol=1e-4
    )
    assert len(stages(Image.new("RGB", (3, 900)), replace(model, framed=True))) == 5


def test_a_model_trained_on_unit_lengths_is_not_taken_for_0_to_1():
    """It reads nearly as well from 0 to 1, so the mistake would go unnoticed."""
    keras.utils.set_random_seed(0)
    layers = [keras.layers.Dense(64, "relu"), keras.layers.Dense(10, "softmax")]
    model = keras.Sequential([keras.Input((28, 28)), keras.layers.Flatten(), *layers])
    model.compile("adam", "sparse_categorical_crossentropy")
    some = mnist().train[10_000:25_000]
    model.fit(keras.utils.normalize(some.images, axis=1), some.labels, epochs=2, verbose=0)
    assert mnist_core.load_model(model).pixel_scale.name == "keras.utils.normalize"


def test_a_model_of_uncropped_images_on_black_reads_pictures_on_paper(not_digits, tmp_path):
    data = replace(not_digits[0], framed=False)
    mnist_core.train(data=data, epochs=3, hidden=(32,)).save(tmp_path / "doodles.keras")
    model, names = mnist_core.load_model(tmp_path / "doodles.keras"), {}
    exec(preprocess_code(model), names)
    for image in data.test.images[:20]:
        on_paper = Image.fromarray(200 - image // 2).resize((280, 280), Image.Resampling.NEAREST)
        [digit] = mnist_core.predict(on_paper, model).digits
        assert np.allclose(digit.image, image, atol=6)
        assert np.allclose(255 * names["preprocess"](on_paper), image, atol=6)


def test_the_copied_code_reads_a_clear_background_and_a_photo_on_its_side(random):
    copied, ink = {}, np.pad(written("7", random), 40)
    exec(preprocess_code(mnist_core.load_model()), copied)
    expected = copied["preprocess"](Image.fromarray(255 - ink))
    clear = Image.fromarray(np.dstack([0 * ink] * 3 + [ink]))
    file, exif = io.BytesIO(), Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(255 - ink)).save(file, "JPEG", exif=exif, quality=95)
    for picture in (clear, Image.open(file)):
        assert np.abs(copied["preprocess"](picture) - expected).mean() < 0.02


@pytest.mark.parametrize("name", ["raw-pixels.keras", "minus-one-to-one.keras", "keras2.h5"])
def test_the_scale_that_is_found_on_harder_images_scores_as_well(name):
    hard = mnist_core.load_data("many-hands")
    own = replace(hard, name="mine", train=hard.train[:3000])
    models = [mnist_core.load_model(MODELS / name, data=data) for data in (None, hard, own)]
    assert np.ptp([model.accuracy(mnist().test) for model in models]) < 0.01


@pytest.mark.parametrize("first", ["Conv2D", "Flatten", "ZeroPadding2D"])
def test_a_model_of_colour_pictures_is_given_grey_in_each_channel(first, tmp_path):
    layer = getattr(keras.layers, first)(*([4, 3] if first == "Conv2D" else []))
    rest = keras.layers.Flatten(), keras.layers.Dense(3, "softmax")
    model = keras.Sequential([keras.Input((28, 28, 3)), layer, *rest])
    model.save(tmp_path / "colour.keras")
    images = mnist().train.images[:5]
    with pytest.warns(UserWarning, match="not known"):
        ours = mnist_core.load_model(tmp_path / "colour.keras").probabilities(images)
    assert np.allclose(ours, model(np.stack([images / 255] * 3, axis=-1)), atol=1e-5)


@pytest.mark.parametrize(
    ("inside", "words"),
    [
        ("a/model.h5", "Unpack the zip"),
        ("a/saved_model.pb", "SavedModel"),
        ("a/config.json", "a folder"),
    ],
)
def test_a_zip_around_a_model_is_named_for_what_it_is(desk, inside, words):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr(inside, "")
    assert is_meant_as_a_model("mine.zip", file.getvalue())
    with pytest.raises(DigitLabError, match=words):
        open_keras_file(desk, "mine.zip", file.getvalue())
