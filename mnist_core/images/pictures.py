"""An image file, however it was saved, becomes upright grey pixels of a workable size."""

import io
import math
import struct
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError
from pillow_heif import register_heif_opener

from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SHAPE, Pixels

register_heif_opener()

Source = str | Path | bytes | Image.Image | np.ndarray

MAX_MEGABYTES = 160
MAX_MEGAPIXELS = 120
LONGEST_SIDE = 65_535
WORKING_PIXELS = 3_200_000


@dataclass(frozen=True)
class Limit:
    megapixels: int
    megabytes: int


# As much of each kind as can be decoded in about a second. A "50-megapixel" phone takes up to 50.4.
LIMITS = {
    "JPEG": Limit(MAX_MEGAPIXELS, megabytes=50),
    "progressive JPEG": Limit(36, megabytes=12),
    "HEIF": Limit(51, megabytes=8),
    "AVIF": Limit(25, megabytes=8),
    "WebP": Limit(25, megabytes=8),
    "GIF": Limit(36, megabytes=50),
    "PNG": Limit(36, megabytes=70),
    "RGB PNG": Limit(51, megabytes=70),
    "grey PNG": Limit(MAX_MEGAPIXELS, megabytes=70),
    "TIFF": Limit(36, megabytes=70),
    "grey TIFF": Limit(MAX_MEGAPIXELS, megabytes=70),
    "uncompressed TIFF": Limit(51, MAX_MEGABYTES),
    "BMP": Limit(51, MAX_MEGABYTES),
    "grey BMP": Limit(MAX_MEGAPIXELS, MAX_MEGABYTES),
}
FORMATS = ("PNG", "JPEG", "AVIF", "HEIF", "WEBP", "BMP", "GIF", "TIFF")
# Pillow's decoders raise all of these for a damaged file.
DAMAGE = (
    OSError,
    ValueError,
    SyntaxError,
    EOFError,
    RuntimeError,
    TypeError,
    LookupError,
    ArithmeticError,
    struct.error,
)

TURN_UPRIGHT = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


def open_picture(source: Source) -> Image.Image:
    """The picture, or its first page or frame, as L, RGB or RGBA of about three megapixels."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return decoded(opened(source))
    except DigitLabError:
        raise
    except Image.DecompressionBombError as error:
        raise DigitLabError(
            f"The picture has over {MAX_MEGAPIXELS} megapixels. Save it at a smaller size."
        ) from error
    except UnidentifiedImageError as error:
        raise DigitLabError(
            "The file is not an image, or is cut short. Use PNG, JPEG, HEIC, AVIF, WebP, BMP, GIF "
            "or TIFF."
        ) from error
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise DigitLabError(f"The file cannot be opened: {error.strerror}.") from error
    except DAMAGE as error:
        raise DigitLabError("The image is truncated or damaged. Save or copy it again.") from error


def opened(source: Source) -> Image.Image:
    match source:
        case Image.Image():
            check_size(source.width, source.height)
            source.load()  # Or shrinking it as it is decoded would change the caller's picture.
            return source
        case np.ndarray():
            return from_array(source)
        case bytes() | bytearray():
            return from_file(source)
        case str() | Path():
            with open(source, "rb") as file:
                return from_file(file.read(MAX_MEGABYTES * 10**6 + 1))
    raise DigitLabError(
        "A picture must be a path, a file's bytes, a Pillow image or a NumPy array, but got "
        f"{type(source).__name__}."
    )


def from_file(content: bytes | bytearray) -> Image.Image:
    if not content:
        raise DigitLabError("The file is empty, so it is not an image.")
    if len(content) > MAX_MEGABYTES * 1e6:
        raise DigitLabError(f"The file is over {MAX_MEGABYTES} MB. Save it at a smaller size.")
    picture = Image.open(io.BytesIO(content), formats=FORMATS)
    check_size(picture.width, picture.height)
    kind = kind_of(picture)
    limit = LIMITS[kind]
    if math.prod(picture.size) > limit.megapixels * 1e6 or len(content) > limit.megabytes * 1e6:
        raise DigitLabError(
            f"The limit for {kind} is {limit.megapixels} megapixels and {limit.megabytes} MB. "
            "Save the picture at a smaller size."
        )
    return picture


def kind_of(picture: Image.Image) -> str:
    """The format, and whatever else decides how long it takes to decode."""
    match picture.format:
        case "JPEG" | "MPO":
            return "progressive JPEG" if picture.info.get("progressive") else "JPEG"
        case "PNG" if picture.has_transparency_data:
            return "PNG"
        case "PNG" | "TIFF" | "BMP" if picture.mode in ("1", "L"):
            return f"grey {picture.format}"
        case "PNG" if picture.mode == "RGB":
            return "RGB PNG"
        case "TIFF" if picture.info.get("compression") == "raw":
            return "uncompressed TIFF"
    return str(picture.format).replace("WEBP", "WebP")


def check_size(width: int, height: int) -> None:
    if not width or not height:
        raise DigitLabError("The picture has no pixels.")
    if width * height > MAX_MEGAPIXELS * 1e6:
        raise Image.DecompressionBombError
    if max(width, height) > LONGEST_SIDE:
        raise DigitLabError(
            f"A side may be {LONGEST_SIDE:,} pixels long, but the picture is {width:,}×{height:,}. "
            "Crop it."
        )


def from_array(array: np.ndarray) -> Image.Image:
    """One picture in any of the shapes that Keras, PyTorch or a table's row would give it."""
    values = array
    while values.ndim > 2 and len(values) == 1:
        values = values[0]
    if values.size == math.prod(IMAGE_SHAPE) == max(values.shape, default=0):
        values = values.reshape(IMAGE_SHAPE)
    if values.ndim == 3 and values.shape[2] == 1:
        values = values[..., 0]
    # Three 28×28 planes are likelier to be a batch than one picture's colours.
    if values.ndim == 3 and len(values) == 3 and values.shape[1:] != IMAGE_SHAPE:
        values = values.transpose(1, 2, 0) if values.shape[2] > 4 else values
    if values.ndim != 2 and not (values.ndim == 3 and values.shape[2] in (2, 3, 4)):
        raise DigitLabError(
            "An array must hold one picture, such as (height, width) or (height, width, 3), but "
            f"its shape is {array.shape}. Pass a batch one picture at a time."
        )
    check_size(values.shape[1], values.shape[0])
    if values.dtype.kind not in "buif":
        raise DigitLabError(f"An array must hold real numbers, but got {values.dtype}.")
    return Image.fromarray(np.ascontiguousarray(as_pixels(values)))


def as_pixels(values: np.ndarray) -> Pixels:
    """Numbers on any scale as 0 to 255."""
    if values.dtype == np.uint8:
        return values
    low, high = min(float(values.min()), 0), float(values.max())
    if not math.isfinite(high - low):
        raise DigitLabError("The picture holds NaN or infinity in place of some pixels.")
    if low == 0 and 128 <= high <= 255:
        high = 255
    scale = 255 / ((high - low) or 1)
    # In strips, since a large picture as floats would take gigabytes.
    strips = np.array_split(values, math.ceil(values.size / 1e6))
    return np.concatenate([np.rint((strip - low) * scale).astype(np.uint8) for strip in strips])


def decoded(picture: Image.Image) -> Image.Image:
    shrink = shrink_factor(picture)
    picture.draft(None, (math.ceil(picture.width / shrink), math.ceil(picture.height / shrink)))
    picture.load()
    turn = TURN_UPRIGHT.get(orientation(picture))
    if picture.mode.startswith(("I", "F")):  # `convert` would clip these deep greys to white.
        picture = Image.fromarray(as_pixels(np.asarray(picture)))
    elif picture.has_transparency_data and picture.mode != "RGBA":
        picture = picture.convert("RGBA")
    elif picture.mode not in ("L", "RGB", "RGBA"):
        picture = picture.convert("L" if picture.mode == "1" else "RGB")
    picture = picture.reduce(shrink_factor(picture))
    picture.info = {}  # Or whoever opens it next would turn it again.
    return picture if turn is None else picture.transpose(turn)


def orientation(picture: Image.Image) -> int:
    """EXIF's number for the way that the camera was held. Unreadable tags count as upright."""
    try:
        return int(picture.getexif().get(ExifTags.Base.Orientation, 1))
    except DAMAGE:
        return 1


def shrink_factor(picture: Image.Image) -> int:
    return math.ceil(math.sqrt(picture.width * picture.height / WORKING_PIXELS))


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
