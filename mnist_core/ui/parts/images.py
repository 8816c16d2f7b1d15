"""Images, inlined so that they never have an address that someone else could open."""

import base64
import io
from collections.abc import Iterable, Sequence
from math import ceil

import cv2
import numpy as np
from markupsafe import Markup
from PIL import Image

from mnist_core.images.pixels import Floats, Pixels
from mnist_core.reading.reader import Digit, Sign
from mnist_core.ui.html import tag

BLUE, ORANGE, UNLIT = np.array([130, 190, 255]), np.array([255, 150, 50]), np.array([22, 29, 42])
# 255 colours, from orange for -1 through dark for 0 to blue for 1, and a last one that is clear.
STRENGTHS = np.linspace(-1, 1, 255)[:, np.newaxis]
PALETTE = (UNLIT + abs(STRENGTHS) * (np.where(STRENGTHS > 0, BLUE, ORANGE) - UNLIT)).astype(
    np.uint8
)
CLEAR = 255


def data_url(picture: Image.Image, kind: str = "png", **options: object) -> str:
    content = io.BytesIO()
    picture.save(content, kind, **options)
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def image_url(image: Pixels) -> str:
    return data_url(Image.fromarray(image))


def pixels(image: Pixels, caption: object = "", style: str = "") -> Markup:
    """A small image, enlarged with its pixels showing."""
    picture = tag("img", src=image_url(image), alt="")
    return tag(f"figure.pixels{style}", picture, caption != "" and tag("figcaption", caption))


def gallery(items: Iterable[Markup]) -> Markup:
    return tag("div.gallery", items)


def shades(values: Floats, strongest: float | Floats | None = None) -> Pixels:
    """Places in the palette."""
    limit = np.abs(values).max() if strongest is None else strongest
    return (127.5 + 127 * (values / np.maximum(limit, 1e-12)).clip(-1, 1)).astype(np.uint8)


def signed(values: Floats) -> Pixels:
    """Positive numbers as blue, negative ones as orange, and zero as dark."""
    return PALETTE[shades(values, float(np.percentile(np.abs(values), 99.5)))]


def feature_maps_url(maps: Floats, columns: int, side: int, gap: int) -> str:
    """Maps, given by row, column and filter, as tiles in rows with clear gaps between them."""
    count = maps.shape[2]
    strongest = np.maximum(np.abs(maps).max(axis=(0, 1)), 0.3 * np.abs(maps).max())
    small, pitch = shades(maps, strongest), side + gap
    sheet = np.full((ceil(count / columns) * pitch - gap, columns * pitch - gap), CLEAR, np.uint8)
    for index in range(count):
        top, left = pitch * (index // columns), pitch * (index % columns)
        tile = cv2.resize(small[:, :, index], (side, side), interpolation=cv2.INTER_NEAREST_EXACT)
        sheet[top : top + side, left : left + side] = tile
    picture = Image.fromarray(sheet)
    picture.putpalette(PALETTE.tobytes() + bytes(3))
    return data_url(picture, transparency=CLEAR, compress_level=2)


def preview(picture: Image.Image) -> str:
    small = picture.copy()
    small.thumbnail((1100, 1100))
    return data_url(small, "jpeg")


def boxes(digits: Sequence[Digit | Sign]) -> list[Markup]:
    """A box and an answer for each digit and sign, to lay over its picture."""
    found = []
    for digit in digits:
        left, top, right, bottom = digit.box
        place = f"left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}"
        style, doubt = ("", "") if digit.sure else (".doubted", "?")
        found.append(tag(f"span.box{style}", tag("b", digit.label, doubt), style=place))
    return found
