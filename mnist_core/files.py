"""Writing files so that a crash, or a full disk, leaves either the old one or the new one."""

import errno
import json
import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, BinaryIO, TypeVar

import msgspec

from mnist_core.errors import DigitLabError

UNFINISHED = ".part"
SECONDS_BEFORE_RETRIES = (0.01, 0.05, 0.2, 0.5, 1)

Content = TypeVar("Content")


@contextmanager
def or_not_saved(path: Path) -> Iterator[None]:
    """Turn the ways that a disk can refuse into a message."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT):
            cause = "the disk is full. Free some space"
        elif error.errno in (errno.EROFS, errno.EACCES, errno.EPERM):
            cause = "its folder is read-only, or it is in use. Allow writing there"
        else:
            cause = f"{error.strerror or error}. Check the disk"
        raise DigitLabError(f"{path.name} could not be saved: {cause}, and try again.") from error


@contextmanager
def or_damaged(message: str) -> Iterator[None]:
    """Turn any failure to read a stored file into this message."""
    try:
        yield
    except Exception as error:  # Between them, zip, zlib, NumPy and JSON raise a dozen kinds.
        raise DigitLabError(message) from error


@contextmanager
def writing(path: Path, flush: bool = True) -> Iterator[BinaryIO]:
    """Without `flush`, the file is quicker to write but may not survive a power cut."""
    draft = path.with_name(f"{path.name}.{secrets.token_hex(4)}{UNFINISHED}")
    with or_not_saved(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                yield file
                if flush:
                    file.flush()
                    os.fsync(file.fileno())
            rename(draft, path)
        finally:
            discard(draft)


def rename(source: Path, target: Path) -> None:
    """Windows refuses while a virus scanner or a sync tool has either file open."""
    for seconds in SECONDS_BEFORE_RETRIES:
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(seconds)
    os.replace(source, target)


def discard(path: Path) -> None:
    """Remove a file that nothing refers to any more. If it stays, it only takes up room."""
    with suppress(OSError):
        path.unlink()


def hard_link(source: Path, target: Path) -> None:
    """A hard link costs no space and outlives the original. Some disks can only copy."""
    with or_not_saved(target):
        target.parent.mkdir(parents=True, exist_ok=True)
        target.unlink(missing_ok=True)
        try:
            os.link(source, target)
        except OSError:
            with source.open("rb") as original, writing(target) as copy:
                shutil.copyfileobj(original, copy)


def write_bytes(path: Path, content: bytes, flush: bool = True) -> None:
    with writing(path, flush) as file:
        file.write(content)


def write_json(path: Path, content: object, flush: bool = True) -> None:
    write_bytes(path, json.dumps(content, default=msgspec.to_builtins).encode(), flush)


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_as(kind: type[Content], path: Path) -> Content:
    """A JSON file as a dataclass, with the types of its fields checked."""
    return msgspec.convert(read_json(path), kind)


def read_each(
    paths: Iterable[Path], read: Callable[[Path], Content]
) -> tuple[dict[Path, Content], list[Path]]:
    """What each file holds, and the files that are damaged. One of those hides no other."""
    contents, damaged = {}, []
    for path in sorted(paths):
        try:
            with or_damaged(f"{path} is damaged."):
                contents[path] = read(path)
        except DigitLabError:
            damaged.append(path)
    return contents, damaged


def discard_unfinished(paths: Iterable[Path]) -> None:
    """Remove the drafts that a killed server left among these."""
    for path in paths:
        if path.suffix == UNFINISHED:
            discard(path)


def remove_folder(folder: Path) -> None:
    with or_not_saved(folder), suppress(FileNotFoundError):
        shutil.rmtree(folder)


def folder_size(folder: Path) -> int:
    """Bytes on the disk. Hard links to one file count once."""
    sizes = {}
    for path in folder.rglob("*.*"):
        with suppress(OSError):  # A run that is training replaces its files.
            status = path.stat()
            sizes[status.st_ino or path] = status.st_size
    return sum(sizes.values())


def new_id(after: Iterable[str] = ()) -> str:
    """A file name that sorts after these, even if the clock has stood still or gone back."""
    latest = max((int(each[:14], 16) for each in after), default=0)
    return f"{max(latest + 1, time.time_ns() // 1000):014x}{secrets.token_hex(2)}"
