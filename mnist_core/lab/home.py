"""The data folder: where it is, its format version, and the lock that keeps it to one server."""

import json
import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from mnist_core.errors import DigitLabError
from mnist_core.files import write_json

FORMAT = 1


def default_home() -> Path:
    chosen = os.environ.get("DIGIT_LAB_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("digit-lab", appauthor=False)


def claim(home: Path) -> FileLock:
    """Check the format and take the lock. A read-only folder still opens, to be looked at."""
    marker = home / "format.json"
    if os.path.exists(marker):
        check_format(marker)
    lock = FileLock(home / "lock", thread_local=False)
    try:
        home.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
    except Timeout:
        raise DigitLabError(
            f"Digit Lab is already running with the data folder {home}. Use that one, close it, "
            "or set DIGIT_LAB_HOME to another folder."
        ) from None
    except OSError:
        return lock
    if not marker.exists():
        with suppress(DigitLabError):
            write_json(marker, {"format": FORMAT})
    return lock


def check_format(marker: Path) -> None:
    try:
        newer = json.loads(marker.read_bytes())["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise DigitLabError(
            f"{marker} cannot be read, so the format of the stored runs is unknown. If this "
            "version of Digit Lab made them, delete that one file and start again."
        ) from error
    if newer:
        raise DigitLabError(
            f"The data folder {marker.parent} was written by a newer version of Digit Lab, and has "
            "been left untouched. Upgrade, or set DIGIT_LAB_HOME to another folder."
        )
