"""Writing files so that a crash, or a full disk, leaves either the old one or the new one."""

import errno
import json
import os
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from mnist_core.errors import DigitLabError

UNFINISHED = ".part"


@contextmanager
def changing(path: Path) -> Iterator[None]:
    """Turn the ways that a disk can refuse into a message."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = "the disk is full. Free some space"
        elif error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            cause = "its folder is read-only. Allow writing there"
        else:
            cause = f"{error.strerror or error}. Check the disk"
        raise DigitLabError(f"{path.name} could not be saved: {cause}, and try again.") from error


@contextmanager
def writing(path: Path) -> Iterator[BinaryIO]:
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}{UNFINISHED}")
    with changing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)


def write_json(path: Path, content: object) -> None:
    with writing(path) as file:
        file.write(json.dumps(content).encode())


def new_id() -> str:
    """A file name that sorts by time."""
    return f"{time.time_ns() // 1000:014x}{secrets.token_hex(2)}"
