import io
import struct
import zlib
from itertools import pairwise

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from harness.photos import SCENES, photograph, written
from harness.samples import not_a_digit, number
from mnist_core import DigitLabError, predict
from mnist_core.data.built_in import mnist
from mnist_core.images.framing import to_mnist
from mnist_core.network.network import STARTER_FILE, starter_network
from mnist_core.reading.reader import every_digit, one_digit, read
from recipes.strokes import draw
from recipes.styles import STYLES, write


def strokes(digit, style=0):
    return write(STYLES[digit][style], np.random.default_rng(1))


def text(found):
    return read(found, starter_network()).text


def saved(picture, kind, **options):
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()


SEVEN = np.pad(draw(strokes(7), 120, 9), 40)
PAPER = Image.fromarray(255 - SEVEN)


def test_the_starter_model_is_small_and_reads_held_out_mnist():
    assert STARTER_FILE.stat().st_size < 2_000_000
    assert starter_network().accuracy(mnist().held_out(2000)) > 0.993


def test_every_style_of_every_digit_is_read():
    styles = [(digit, style) for digit in STYLES for style in range(len(STYLES[digit]))]
    answers = [text(one_digit(draw(strokes(*each), 150, 10))) for each in styles]
    assert answers == [str(digit) for digit, _ in styles]


@given(st.integers(0, 9), st.integers(60, 900), st.floats(0.005, 0.16), st.integers(0, 300))
def test_size_place_and_pen_do_not_change_the_framing(digit, size, pen, margin):
    usual = to_mnist(draw(strokes(digit), 200, 20)).astype(float)
    other = to_mnist(np.pad(draw(strokes(digit), size, max(int(size * pen), 1)), (margin, 3)))
    assert np.corrcoef(usual.ravel(), other.ravel())[0, 1] > 0.85
    assert 0.7 < other.sum() / usual.sum() < 1.35
    mass = cv2.moments(other)
    assert np.allclose([mass["m10"] / mass["m00"], mass["m01"] / mass["m00"]], 14, atol=0.2)


def test_a_stray_dot_does_not_move_the_frame():
    dotted = cv2.circle(SEVEN.copy(), (8, 190), 5, 255, -1)
    assert np.array_equal(to_mnist(dotted), to_mnist(SEVEN))


def test_a_blank_canvas_gives_no_prediction():
    blank = np.zeros((280, 280), np.uint8)
    assert one_digit(blank) == every_digit(blank) == []


def test_just_resizing_leaves_a_corner_digit_in_its_corner():
    [found] = one_digit(np.pad(SEVEN, (0, 300)), framed=False)
    assert found.image[:12, :12].sum() == found.image.sum() > 0


@pytest.mark.parametrize("kind", ["scribble", "blob", "grid"])
def test_the_starter_model_is_not_sure_of_junk(kind, random):
    found = [each for _ in range(30) for each in one_digit(not_a_digit(kind, random))]
    assert np.mean([digit.sure for digit in read(found, starter_network()).digits]) <= 0.2


def test_strokes_of_one_digit_stay_together_and_leaning_digits_apart(random):
    lean = np.array([[1, 0], [-0.45, 1]])
    digits = [strokes(5, 2), strokes(4, 4), strokes(1, 5), strokes(7, 1), strokes(8, 1)]
    found = every_digit(
        number([draw([s @ lean for s in d], 120, 7) for d in digits], random, False)
    )
    assert text(found) == "54178"
    assert any(left.box[2] > right.box[0] for left, right in pairwise(found))


def test_an_eight_of_two_separate_rings_is_one_digit():
    ink = np.zeros((280, 280), np.uint8)
    for centre in ((140, 80), (140, 191)):
        cv2.circle(ink, centre, 48, 255, 8)
    assert predict(ink).text == "8"


def test_touching_digits_are_cut_apart(random):
    assert (
        text(every_digit(number([draw(strokes(d), 120, 8) for d in (3, 0)], random, True))) == "30"
    )


@pytest.mark.parametrize("scene", SCENES)
def test_photos_are_read_in_order_and_empty_pages_are_empty(scene, random):
    assert predict(photograph(written("2058/937", random), scene, random)).text == "2058\n937"
    assert predict(photograph(written("6", random), scene, random)).text == "6"
    assert predict(photograph(np.zeros((300, 400), np.uint8), scene, random)).text == ""


def test_a_ring_round_a_digit_and_a_coin_beside_it_are_not_read(random):
    ink = np.pad(written("5", random), ((100, 100), (100, 400)))
    cv2.circle(ink, (165, 185), 110, 255, 6)
    cv2.circle(ink, (480, 200), 70, 255, -1)
    assert predict(photograph(ink, "plain", random)).text == "5"


def test_the_straight_bars_of_a_closely_cropped_digit_are_not_ruling():
    two = np.array([[[1, 1], [148, 1], [1, 198], [148, 198]]])
    assert predict(cv2.polylines(np.full((200, 150), 255, np.uint8), two, False, 0, 5)).text == "2"


def test_an_image_from_mnist_is_read_as_it_is():
    for image in mnist().held_out(50).images:
        for picture in (image, 255 - image):
            assert np.array_equal(predict(picture).digits[0].image, image)


def test_a_fat_pen_does_not_turn_the_holes_into_the_ink():
    assert predict(255 - np.pad(draw(strokes(8), 80, 18), 80)).text == "8"


def in_alpha(colour):
    picture = Image.new("RGBA", PAPER.size, colour)
    picture.putalpha(Image.fromarray(SEVEN))
    return picture


def on_a_sheet_with_clear_margins():
    return ImageOps.expand(PAPER.convert("RGBA"), 30, (0, 0, 0, 0))


VARIANTS = {
    **{
        kind: lambda kind=kind: saved(PAPER.convert("RGB"), kind)
        for kind in ("PNG", "JPEG", "HEIF", "WEBP", "BMP", "GIF", "TIFF")
    },
    **{
        f"PNG {mode}": lambda mode=mode: saved(PAPER.convert(mode), "PNG")
        for mode in ("1", "L", "LA", "P")
    },
    "PNG 16 bits": lambda: saved(
        Image.fromarray(np.asarray(PAPER).astype(np.uint16) * 200 + 3000), "PNG"
    ),
    "PNG clear palette": lambda: saved(
        Image.fromarray(SEVEN // 128).convert("P"), "PNG", transparency=0
    ),
    "TIFF floats": lambda: saved(Image.fromarray(SEVEN / np.float32(255)), "TIFF"),
    "CMYK": lambda: saved(PAPER.convert("CMYK"), "JPEG"),
    "black in alpha": lambda: saved(in_alpha("black"), "PNG"),
    "white in alpha": lambda: saved(in_alpha("white"), "PNG"),
    "clear margins": lambda: saved(on_a_sheet_with_clear_margins(), "PNG"),
    "light on dark": lambda: saved(ImageOps.invert(PAPER), "PNG"),
    "red on green": lambda: saved(ImageOps.colorize(PAPER, (255, 0, 0), (0, 130, 0)), "PNG"),
    "28 pixels": lambda: saved(PAPER.resize((28, 28)), "PNG"),
    "50 megapixels": lambda: saved(PAPER.resize((7000, 7200), Image.Resampling.NEAREST), "JPEG"),
    "array of floats": lambda: SEVEN / 255,
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_the_same_digit_reads_the_same_however_it_is_saved(variant):
    assert predict(VARIANTS[variant]()).text == "7"


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "HEIF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_exif_orientation_is_turned_upright(orientation, kind, random):
    turn = Image.Transpose
    undo = [
        None,
        turn.FLIP_LEFT_RIGHT,
        turn.ROTATE_180,
        turn.FLIP_TOP_BOTTOM,
        turn.TRANSPOSE,
        turn.ROTATE_90,
        turn.TRANSVERSE,
        turn.ROTATE_270,
    ][orientation - 1]
    upright, exif = Image.fromarray(255 - written("27", random, 60, 4)), Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    stored = upright if undo is None else upright.transpose(undo)
    assert predict(saved(stored, kind, exif=exif.tobytes())).text == "27"


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    head = struct.pack(">I", 13) + chunk + struct.pack(">I", zlib.crc32(chunk))
    return b"\x89PNG\r\n\x1a\n" + head + b"\0\0\0\0IDAT"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"name,digit\n", "not an image"),
        (saved(PAPER, "PNG")[:400], "truncated"),
        (saved(PAPER, "JPEG")[:900], "truncated"),
        (png_header(12_000, 12_000), "over 120 megapixels"),
        (png_header(90_000, 90_000), "over 120 megapixels"),
    ],
    ids=range(6),
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(DigitLabError, match=message):
        predict(content)


def test_too_many_bytes_or_digits_are_refused(tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(300_000_000)
    with pytest.raises(DigitLabError, match="over 250 MB"):
        predict(tmp_path / "huge.png")
    with pytest.raises(DigitLabError, match="limit is 300 digits"):
        predict(np.tile(np.pad(draw(strokes(3), 40, 3), 12), (18, 18)))


@given(
    st.sampled_from(["PNG", "JPEG", "GIF", "TIFF", "WEBP", "BMP"]),
    st.integers(0, 300),
    st.binary(min_size=1, max_size=4),
)
def test_a_damaged_file_never_crashes(kind, place, noise):
    content = saved(PAPER, kind)
    try:
        assert set(predict(content[:place] + noise + content[place + len(noise) :]).text) <= set(
            "0123456789\n"
        )
    except DigitLabError as refusal:
        assert str(refusal).endswith(".")


@given(st.integers(1, 400), st.integers(1, 40), st.booleans(), st.integers(0, 255))
def test_noise_of_any_shape_never_crashes(long, short, tall, spread):
    shape = (long, short) if tall else (short, long)
    noise = np.random.default_rng(long).integers(0, spread + 1, shape, np.uint8)
    try:
        assert all(len(digit.probabilities) == 10 for digit in predict(noise).digits)
    except DigitLabError as refusal:
        assert "too many marks" in str(refusal)
