"""A subfolder of pictures for each class, perhaps under train/ and test/."""

from functools import partial

from mnist_core.data.assembling import Found, Labelled
from mnist_core.data.names import tidy
from mnist_core.data.sources import File
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import Pixels
from mnist_core.images.symbols import open_grey

PICTURE_SUFFIXES = {".png", ".jpg", ".jpeg", ".jfif", ".heic", ".heif", ".webp", ".bmp", ".gif"}
PICTURE_SUFFIXES |= {".avif", ".tif", ".tiff"}
TEST_FOLDERS = {"test", "testing"}
PART_FOLDERS = {"train", "training", "val", "valid", "validation", *TEST_FOLDERS}


def from_pictures(files: list[File], origin: str) -> Found:
    for file in files:
        if file.suffix not in PICTURE_SUFFIXES:
            raise DigitLabError(
                f"{file.path} in {origin} is not a picture. Remove it, or save it as PNG or JPEG."
            )
    folders = without_wrapping([file.path.split("/")[:-1] for file in files])
    has_parts = all(path[0].lower() in PART_FOLDERS for path in folders if path) and any(
        len(path) > 1 for path in folders
    )
    class_depth = 1 if has_parts else 0
    found = Found([], [])
    for file, path in zip(files, folders, strict=True):
        if len(path) <= class_depth:
            raise DigitLabError(
                f"{origin} needs a subfolder for each of two or more classes, such as "
                f"circle/1.png and square/1.png, but has {file.path}. Sort its pictures that way."
            )
        part = found.test if has_parts and path[0].lower() in TEST_FOLDERS else found.train
        part.append(Labelled(tidy(path[class_depth]), partial(read_picture, file), file.path))
    return found


def without_wrapping(folders: list[list[str]]) -> list[list[str]]:
    """Leave out the folders that everything is in."""
    while folders[0] and all(path[:1] == folders[0][:1] for path in folders):
        folders = [path[1:] for path in folders]
    return folders


def read_picture(file: File) -> Pixels:
    with file.open() as stream:
        content = stream.read()
    try:
        return open_grey(content)
    except DigitLabError as error:
        raise DigitLabError(f"{file.path}: {error}") from error
