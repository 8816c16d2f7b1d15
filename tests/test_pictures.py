import io
import struct
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import ExifTags, Image, ImageOps

from harness.photos import written
from mnist_core import DigitLabError, predict
from mnist_core.data.built_in import mnist
from mnist_core.images.pictures import from_file, open_picture
from recipes.strokes import draw
from recipes.styles import STYLES, write


def saved(picture, kind, **options):
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return content.getvalue()


SEVEN = np.pad(draw(write(STYLES[7][0], np.random.default_rng(1)), 120, 9), 40)
PAPER = Image.fromarray(255 - SEVEN)


def in_alpha(colour):
    picture = Image.new("RGBA", PAPER.size, colour)
    picture.putalpha(Image.fromarray(SEVEN))
    return picture


def on_a_sheet_with_clear_margins():
    return ImageOps.expand(PAPER.convert("RGBA"), 30, (0, 0, 0, 0))


VARIANTS = {
    **{
        kind: lambda kind=kind: saved(PAPER.convert("RGB"), kind)
        for kind in ("PNG", "JPEG", "HEIF", "AVIF", "WEBP", "BMP", "GIF", "TIFF")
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


@pytest.mark.parametrize("kind", ["JPEG", "TIFF", "HEIF", "AVIF", "WEBP", "PNG"])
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
    opened = open_picture(saved(stored, kind, exif=exif.tobytes())).convert("L")
    assert np.abs(np.asarray(opened, float) - np.asarray(upright)).mean() < 3


def png_header(width, height):
    chunk = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 2, 0, 0, 0)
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
        (png_header(9_000, 6_000), "limit for RGB PNG is 51 megapixels"),
        (saved(Image.new("1", (7000, 6000)), "PNG", transparency=1), "limit for PNG is 36"),
        (png_header(4_000_000, 1), "65,535 pixels long"),
        (png_header(1, 4_000_000), "65,535 pixels long"),
        (np.zeros((5, 28, 28)), r"shape is \(5, 28, 28\)"),
        (np.zeros((3, 28, 28)), "one picture at a time"),
        (np.zeros(100), "must hold one picture"),
        (np.zeros((0, 28)), "no pixels"),
        (np.full((28, 28), np.nan), "NaN"),
        (np.full((28, 28), "7"), "real numbers"),
        (None, "but got NoneType"),
    ],
    ids=range(17),
)
def test_a_bad_file_is_refused_with_its_cause(content, message):
    with pytest.raises(DigitLabError, match=message):
        predict(content)


@pytest.mark.parametrize(
    ("size", "mode", "kind"),
    [
        pytest.param((8192, 6144), "RGB", "PNG", id="a phone's 50 megapixels"),
        pytest.param((4960, 7016), "RGB", "TIFF", id="A4 at 600 dpi, uncompressed"),
        pytest.param((7016, 9921), "1", "PNG", id="A3 at 600 dpi, black and white"),
    ],
)
def test_full_size_photos_and_scans_are_within_the_limits(size, mode, kind):
    options = {"compress_level": 1} if kind == "PNG" else {}
    assert from_file(saved(Image.new(mode, size), kind, **options)).size == size


def test_too_many_bytes_are_refused(tmp_path):
    with (tmp_path / "huge.png").open("wb") as file:
        file.truncate(165_000_000)
    with pytest.raises(DigitLabError, match="over 160 MB"):
        predict(tmp_path / "huge.png")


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


@pytest.mark.parametrize(
    "shape", [(28, 28, 1), (1, 28, 28), (1, 28, 28, 1), (1, 1, 28, 28), (784,), (1, 784)]
)
@pytest.mark.parametrize(
    "scaled", [np.uint8, np.int64, lambda x: x / 255, lambda x: x / 127.5 - 1], ids=range(4)
)
def test_an_mnist_image_reads_in_any_usual_shape_and_scale(shape, scaled):
    image = mnist().train.images[0]
    [digit] = predict(scaled(image).reshape(shape)).digits
    assert np.array_equal(digit.image, image)


def test_arrays_of_booleans_and_with_channels_first_are_read():
    assert predict(SEVEN > 127).text == predict(np.stack([SEVEN] * 3)).text == "7"


def test_a_16_bit_png_keeps_its_rotation():
    deep, exif = Image.fromarray(SEVEN.astype(np.uint16) * 257), Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    content = saved(deep.transpose(Image.Transpose.ROTATE_90), "PNG", exif=exif.tobytes())
    assert np.array_equal(open_picture(content), SEVEN)


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize("tag", [ExifTags.Base.XResolution, ExifTags.Base.ResolutionUnit])
def test_a_mistyped_exif_tag_does_not_cost_the_picture_or_its_rotation(kind, tag):
    rotation = struct.pack("<HHII", ExifTags.Base.Orientation, 3, 1, 3)
    as_text = struct.pack("<HHI4s", tag, 2, 4, b"abc")
    exif = b"Exif\0\0II*\0\x08\0\0\0\x02\0" + rotation + as_text + bytes(4)
    assert predict(saved(PAPER.rotate(180), kind, exif=exif)).text == "7"


@pytest.mark.parametrize("kind", ["TIFF", "GIF", "PNG", "WEBP"])
def test_the_first_page_or_frame_is_read(kind):
    content = saved(PAPER, kind, save_all=True, append_images=[PAPER.rotate(90)])
    assert predict(content).text == "7"


def test_the_extra_image_in_a_phones_jpeg_is_no_page():
    photo = PAPER.convert("RGB")
    assert predict(saved(photo, "MPO", save_all=True, append_images=[photo.reduce(4)])).text == "7"


def test_the_callers_picture_is_left_as_it_was():
    picture = Image.open(io.BytesIO(saved(PAPER.resize((4000, 3000)), "JPEG")))
    open_picture(picture)
    assert picture.size == (4000, 3000)
