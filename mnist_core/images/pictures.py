"""An image file, however it was saved, becomes upright grey pixels of a workable size."""

import io
import math
import warnings
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Pixels

register_heif_opener()

FORMATS = ("PNG", "JPEG", "HEIF", "WEBP", "BMP", "GIF", "TIFF")
MAX_MEGABYTES = 250
MAX_MEGAPIXELS = 120
WORKING_PIXELS = 3_200_000
TOO_MANY_PIXELS = f"The picture has over {MAX_MEGAPIXELS} megapixels. Save it at a smaller size."

Source = str | Path | bytes | Image.Image | np.ndarray


def open_picture(source: Source) -> Image.Image:
    """The picture as L, RGB or RGBA, shrunk to about three megapixels."""
    try:
        with warnings.catch_warnings(action="ignore"):
            if isinstance(source, Image.Image):
                return decoded(source.copy())
            if isinstance(source, np.ndarray):
                return decoded(
                    Image.fromarray(source if source.dtype == np.uint8 else stretched(source))
                )
            size = len(source) if isinstance(source, bytes) else Path(source).stat().st_size
            if size > MAX_MEGABYTES * 1e6:
                raise DigitLabError(
                    f"The file is over {MAX_MEGABYTES} MB. Save it at a smaller size."
                )
            if not size:
                raise DigitLabError("The file is empty, so it is not an image.")
            with io.BytesIO(source) if isinstance(source, bytes) else open(source, "rb") as file:
                return decoded(Image.open(file, formats=FORMATS))
    except DigitLabError:
        raise
    except Image.DecompressionBombError as error:
        raise DigitLabError(TOO_MANY_PIXELS) from error
    except UnidentifiedImageError as error:
        raise DigitLabError(
            "The file is not an image, or is cut short. Use PNG, JPEG, HEIC, WebP, BMP, GIF or "
            "TIFF."
        ) from error
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise DigitLabError(f"The file cannot be opened: {error.strerror}.") from error
    except (OSError, ValueError, SyntaxError, EOFError, RuntimeError, TypeError) as error:
        raise DigitLabError("The image is truncated or damaged. Save or copy it again.") from error


def decoded(picture: Image.Image) -> Image.Image:
    if picture.width * picture.height > MAX_MEGAPIXELS * 1e6:
        raise DigitLabError(TOO_MANY_PIXELS)
    shrink = shrink_factor(picture)
    picture.draft(None, (-(-picture.width // shrink), -(-picture.height // shrink)))
    picture.load()
    if picture.mode.startswith(("I", "F")):  # `convert` would clip these deep greys to white.
        deep = picture
        picture = Image.fromarray(stretched(np.asarray(deep)))
        picture.getexif().update(deep.getexif())
    elif picture.has_transparency_data and picture.mode != "RGBA":
        picture = picture.convert("RGBA")
    elif picture.mode not in ("L", "RGB", "RGBA"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    return ImageOps.exif_transpose(picture.reduce(shrink_factor(picture)))


def shrink_factor(picture: Image.Image) -> int:
    return math.ceil(math.sqrt(picture.width * picture.height / WORKING_PIXELS))


def stretched(values: np.ndarray) -> Pixels:
    """Numbers on any scale as 0 to 255."""
    return (values * np.float32(255 / (float(values.max()) or 1))).clip(0, 255).astype(np.uint8)


def flattened(picture: Image.Image) -> Image.Image:
    """The picture without transparency, its ink still visible whatever colour it is."""
    if picture.mode != "RGBA":
        return picture
    alpha = picture.getchannel("A")
    opacity = np.asarray(alpha)
    if opacity.min() == opacity.max():
        return picture.convert("RGB")
    visible = opacity > opacity.max() // 2
    darkest, usual, lightest = np.percentile(
        np.asarray(picture.convert("L"))[visible], (0.1, 50, 99.9)
    )
    left, top, right, bottom = alpha.getbbox() or (0, 0, 1, 1)
    is_a_sheet = visible[top:bottom, left:right].mean() > 0.6 and lightest - darkest > 40
    if not is_a_sheet:
        return ImageOps.invert(alpha)
    paper = Image.new("RGB", picture.size, (int(usual),) * 3)
    paper.paste(picture, mask=alpha)
    return paper


def grey(picture: Image.Image) -> Pixels:
    """Brightness, or one colour channel where the ink differs from the paper mainly in hue."""
    channels = [picture.convert("L"), *picture.split()]
    ranges = [np.ptp(np.asarray(channel.reduce(2))) for channel in channels]
    return np.asarray(channels[np.argmax(ranges) if max(ranges) > 2.5 * ranges[0] else 0])
