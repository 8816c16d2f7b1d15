"""IDX files, as MNIST was published: images and labels, for training and for the test."""

import gzip
import re
import struct
from math import prod

import numpy as np

from mnist_core.data.from_arrays import Array
from mnist_core.data.limits import check_images, check_memory
from mnist_core.data.sources import File
from mnist_core.errors import DigitLabError

GZIP_START = b"\x1f\x8b"
QMNIST_COLUMNS = 8  # The class, and then notes such as who wrote the digit.
NUMBER_TYPES = {0x08: "u1", 0x09: "i1", 0x0B: ">i2", 0x0C: ">i4", 0x0D: ">f4", 0x0E: ">f8"}


def is_idx(file_name: str) -> bool:
    ending = r"(ubyte|[-._]idx\d?(-int)?)( ?\(\d+\))?(\.gz)?$"
    return re.search(ending, file_name.lower()) is not None


def from_idx(file: File) -> list[Array]:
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
    values = np.frombuffer(content, dtype).reshape(shape)
    if shape[1:] == (QMNIST_COLUMNS,) and dtype.itemsize > 1:
        values = values[:, 0]
    return [Array(file.path, values)]


def not_idx(file: File) -> DigitLabError:
    return DigitLabError(f"{file.path} is empty, or is not an IDX file. Download it again.")
