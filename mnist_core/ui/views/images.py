"""Images, inlined so that they never have an address that someone else could open."""

import base64
import io
from collections.abc import Iterable, Sequence
from html import escape

import numpy as np
from PIL import Image

from mnist_core.images.pixels import Floats, Pixels
from mnist_core.reading.reader import Digit
from mnist_core.ui.views.charts import probability_bars

BLUE, ORANGE = np.array([90, 160, 255]), np.array([255, 140, 30])


def data_url(picture: Image.Image, kind: str = "png") -> str:
    content = io.BytesIO()
    picture.save(content, kind)
    return f"data:image/{kind};base64,{base64.b64encode(content.getvalue()).decode()}"


def pixels(image: Pixels, width: int, caption: str = "") -> str:
    """A small image, enlarged with its pixels showing."""
    source = data_url(Image.fromarray(image))
    return (
        f'<figure class="pixels"><img src="{source}" width="{width}" alt="{escape(caption)}">'
        f"<figcaption>{escape(caption)}</figcaption></figure>"
    )


def gallery(items: Iterable[str]) -> str:
    return f'<div class="gallery">{"".join(items)}</div>'


def pickable(content: str, value: str, label: str, chosen: bool, style: str = "") -> str:
    return (
        f'<button data-pick="{escape(value)}" aria-label="{escape(label)}" '
        f'aria-pressed="{str(chosen).lower()}" style="{style}">{content}</button>'
    )


def signed(values: Floats) -> Pixels:
    """Positive numbers as light blue, negative ones as darker orange, and zero as black."""
    share = (values / (np.percentile(np.abs(values), 98) or 1)).clip(-1, 1)[..., np.newaxis]
    return np.where(share > 0, share * BLUE, -0.75 * share * ORANGE).astype(np.uint8)


def heat_map(image: Pixels, heat: Floats) -> Pixels:
    """The digit in dim grey, glowing where the heat is."""
    share = (heat / (heat.max() or 1))[..., np.newaxis]
    glow = np.clip(share * (450, 240, 70), 0, 255)
    return np.maximum(glow, image[..., np.newaxis] * 0.25).astype(np.uint8)


def mosaic(tiles: Pixels, columns: int) -> Pixels:
    """Colour tiles in rows, with a grey line between them."""
    spare = -len(tiles) % columns
    tiles = np.pad(tiles, ((0, spare), (0, 1), (0, 1), (0, 0)), constant_values=70)
    rows = tiles.reshape(-1, columns, *tiles.shape[1:]).swapaxes(1, 2)
    return rows.reshape(-1, columns * tiles.shape[2], 3)[:-1, :-1]


def digit_card(digit: Digit, title: str = "") -> str:
    answer = (
        f"<b>{digit.digit}</b>" if digit.sure else f'<b class="unsure">{digit.digit}</b> not sure'
    )
    return (
        f'<div class="card"><span>{escape(title)}</span>'
        f"<div><header>{answer}{pixels(digit.image, 56)}"
        f"</header>{probability_bars(digit.probabilities)}</div></div>"
    )


def cards(items: Iterable[str]) -> str:
    return f'<div class="cards">{"".join(items)}</div>'


def preview(picture: Image.Image) -> str:
    small = picture.copy()
    small.thumbnail((1000, 760))
    return data_url(small, "jpeg")


def boxed(source: str, digits: Sequence[Digit]) -> str:
    """A picture with a box and an answer on each digit."""
    boxes = []
    for digit in digits:
        left, top, right, bottom = digit.box
        place = f"left:{left:.2%};top:{top:.2%};width:{right - left:.2%};height:{bottom - top:.2%}"
        boxes.append(
            f'<span style="{place}"><b>{digit.digit}{"" if digit.sure else "?"}</b></span>'
        )
    return f'<div class="boxed"><img src="{source}" alt="Your picture">{"".join(boxes)}</div>'
