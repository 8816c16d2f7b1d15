"""IDX files, as MNIST was published: images and labels, for training and for the test."""

import gzip
import re
import struct
from math import prod
from pathlib import Path

import numpy as np

from mnist_core.data.assembling import Found, Labelled
from mnist_core.data.from_arrays import from_arrays
from mnist_core.data.limits import check_images, check_memory
from mnist_core.data.names import listed, says_test
from mnist_core.data.sources import File, is_litter
from mnist_core.errors import DigitLabError

GZIP_START = b"\x1f\x8b"
NUMBER_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(file_name: str) -> bool:
    return re.search(r"(ubyte|[-._]idx\d?)( ?\(\d+\))?(\.gz)?$", file_name.lower()) is not None


def set_name(file_name: str) -> str:
    """What a set's files all start with, such as "emnist-letters". MNIST's have nothing."""
    return re.split("train|test|t10k|images|labels", file_name.lower())[0].strip("-_. ")


def siblings(path: Path) -> list[Path]:
    """All the files of the set that this one belongs to."""
    return [
        other
        for other in sorted(path.parent.iterdir())
        if is_idx(other.name) and not is_litter(other.name) and other.is_file()
        if set_name(other.name) == set_name(path.name)
    ]


def from_idx(files: list[File]) -> Found:
    # Unpacking often leaves the packed copy beside the new one.
    files = list({file.path.removesuffix(".gz"): file for file in files}.values())
    train = [file for file in files if not says_test(file.name)]
    test = [file for file in files if says_test(file.name)]
    return Found(read_pair(train), read_pair(test)) if train else Found(read_pair(test), [])


def read_pair(files: list[File]) -> list[Labelled]:
    if not files:
        return []
    if len(files) != 2:
        raise DigitLabError(
            "IDX files come in pairs, one of images and one of labels, but got "
            f"{listed([file.name for file in files])}. Choose one set's files, all together."
        )
    labels, images = sorted(map(read_idx, files), key=np.ndim)
    return from_arrays(images, labels, f"{files[0].path} with {files[1].path}")


def read_idx(file: File) -> np.ndarray:
    """Two zeros, the type of number, the count of dimensions, their sizes, and then the numbers."""
    with file.open() as raw:
        is_packed = raw.read(2) == GZIP_START
        raw.seek(0)
        stream = gzip.GzipFile(fileobj=raw) if is_packed else raw
        try:
            zeros, number_type, dimensions = struct.unpack(">HBB", stream.read(4))
            shape = struct.unpack(f">{dimensions}I", stream.read(4 * dimensions))
        except struct.error as error:
            raise not_idx(file) from error
        if zeros or number_type not in NUMBER_TYPES or not 1 <= dimensions <= 4 or 0 in shape:
            raise not_idx(file)
        dtype = np.dtype(NUMBER_TYPES[number_type])
        size = prod(shape) * dtype.itemsize
        check_images(shape[0], file.path)
        check_memory(size, file.path)
        content = stream.read(size + 1)
    if len(content) != size:
        raise DigitLabError(
            f"{file.path} is not as long as its header says, so it is damaged. Download it again."
        )
    return np.frombuffer(content, dtype).reshape(shape)


def not_idx(file: File) -> DigitLabError:
    return DigitLabError(f"{file.path} is empty, or is not an IDX file. Download it again.")
