"""How much an import may hold. Each limit is checked before the work that it bounds."""

from mnist_core.errors import DigitLabError

MAX_IMAGES = 300_000
MAX_FILES = 310_000
MAX_UNPACKED_MEGABYTES = 2_000
MAX_MEGABYTES_IN_MEMORY = 500  # MNIST as 64-bit numbers takes 440.
MAX_TOTAL_MEGAPIXELS = 5_000
MAX_NAME_LENGTH = 60
MAX_LINE_LENGTH = 100_000


def check_images(count: int, origin: str) -> None:
    if count > MAX_IMAGES:
        raise DigitLabError(f"{origin} has over {MAX_IMAGES:,} images. Import a part of it.")


def check_files(count: int, origin: str) -> None:
    if count > MAX_FILES:
        raise DigitLabError(f"{origin} has over {MAX_FILES:,} files. Import a part of it.")


def check_bytes(count: int, origin: str) -> None:
    if count > MAX_UNPACKED_MEGABYTES * 1e6:
        raise DigitLabError(
            f"{origin} is over {MAX_UNPACKED_MEGABYTES:,} MB when unpacked. Use fewer or smaller "
            "images."
        )


def check_memory(count: int, origin: str) -> None:
    """For arrays, which are read whole."""
    if count > MAX_MEGABYTES_IN_MEMORY * 1e6:
        raise DigitLabError(
            f"{origin} would take {count / 1e6:,.0f} MB of memory when unpacked, and the limit "
            f"is {MAX_MEGABYTES_IN_MEMORY:,} MB. Use fewer or smaller images, saved as uint8."
        )


def check_pixels(count: float, origin: str) -> None:
    if count > MAX_TOTAL_MEGAPIXELS * 1e6:
        raise DigitLabError(
            f"{origin} has over {MAX_TOTAL_MEGAPIXELS:,} megapixels in all. Use fewer or smaller "
            "pictures."
        )
