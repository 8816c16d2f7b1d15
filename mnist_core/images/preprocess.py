"""The steps from any picture of a digit to what MNIST looks like, short enough to copy."""

import numpy as np
from PIL import Image, ImageFilter, ImageOps


def upright(picture: Image.Image) -> Image.Image:
    """Phones store photos on their side, and a web page's canvas has a clear background."""
    picture = ImageOps.exif_transpose(picture).convert("RGBA")
    return Image.alpha_composite(Image.new("RGBA", picture.size, "grey"), picture)


def inverted(picture: Image.Image) -> Image.Image:
    """White ink on black paper."""
    picture = ImageOps.contain(picture.convert("L"), (200, 200))
    paper = picture.filter(ImageFilter.BoxBlur(30))
    ink = np.asarray(picture, float) - np.asarray(paper)
    if np.sum(ink**3) < 0:  # The ink is darker than its paper.
        ink = -ink
    ink = ink / max(ink.max(), 1)
    return Image.fromarray(np.uint8(255 * np.clip(2.5 * ink - 0.7, 0, 1)))


def centred(ink: Image.Image) -> Image.Image:
    """The digit fills 20 of 28 parts, with its mass in the middle."""
    ink = ImageOps.contain(ink.crop(ink.getbbox()), (100, 100))
    down, across = np.nonzero(np.asarray(ink) > 100)
    square = Image.new("L", (140, 140))
    if len(down):
        square.paste(ink, (72 - round(across.mean()), 72 - round(down.mean())))
    return square


def thickened(square: Image.Image) -> Image.Image:
    """Strokes as wide as MNIST's: a stroke's width is its area over half its outline."""
    solid = np.asarray(square) > 100
    outline = np.sum(solid[1:] != solid[:-1]) + np.sum(solid[:, 1:] != solid[:, :-1])
    missing = 9.5 - 2 * solid.sum() / max(outline, 1)
    for _ in range(round(missing / 2)):
        square = square.filter(ImageFilter.MaxFilter(3))
    return square


def blackened(picture: Image.Image) -> Image.Image:
    """For images that are not cropped: a light background turns black, and the rest light."""
    shades = np.asarray(picture.convert("L"), float)
    paper = np.median(np.concatenate([shades[0], shades[-1], shades[:, 0], shades[:, -1]]))
    if paper > shades.mean():
        shades = 255 * np.maximum(paper - shades, 0) / (paper - shades.min())
    return Image.fromarray(np.uint8(shades))


def resized(picture: Image.Image) -> np.ndarray:
    return np.asarray(picture.convert("L").resize((28, 28), Image.Resampling.BOX))
