"""The data folder: where it is, its format version, and the lock that keeps it to one server."""

import os
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_data_path

from mnist_core.errors import DigitLabError
from mnist_core.files import discard_unfinished, or_damaged, read_json, write_json
from mnist_core.lab.upgrades import from_1, from_2

FORMAT = 3


def default_home() -> Path:
    chosen = os.environ.get("DIGIT_LAB_HOME")
    return Path(chosen).expanduser() if chosen else user_data_path("digit-lab", appauthor=False)


def claim(home: Path) -> FileLock:
    """Take the lock, and bring the format up to date. A read-only folder opens to be looked at."""
    is_current = check_format(home)
    lock = FileLock(home / "lock", thread_local=False)
    try:
        home.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=0)
        discard_unfinished([*home.iterdir(), *home.glob("class-data/*/*")])
    except Timeout:
        raise DigitLabError(
            f"Digit Lab is already running with the data folder {home}. Use that one, close it, "
            "or set DIGIT_LAB_HOME to another folder."
        ) from None
    except OSError:
        pass
    try:
        if not is_current:
            upgrade(home)
    except DigitLabError as problem:
        lock.release()
        raise DigitLabError(f"The data folder {home} needs upgrading, but {problem}") from problem
    return lock


def check_format(home: Path) -> bool:
    """Whether the folder is in today's format. One from a later version is refused."""
    marker = home / "format.json"
    if not os.path.exists(marker):
        return False
    with or_damaged(
        f"{marker} cannot be read, so the format of the stored runs is unknown. If this version "
        "of Digit Lab or an earlier one made them, delete that one file and start again."
    ):
        content = read_json(marker)
        is_newer = content["format"] > FORMAT
    if is_newer:
        raise DigitLabError(
            f"The data folder {home} was written by a newer version of Digit Lab, and has been "
            "left untouched. Upgrade, or set DIGIT_LAB_HOME to another folder."
        )
    return bool(content == {"format": FORMAT})


def upgrade(home: Path) -> None:
    marker = home / "format.json"
    if os.path.exists(home / "people") or os.path.exists(home / "classroom.json"):
        # From here on earlier releases refuse the folder, and an upgrade cut short is resumed.
        write_json(marker, {"format": FORMAT, "upgrading": True})
        from_1.upgrade(home)
        from_2.upgrade(home)
    with suppress(DigitLabError):
        write_json(marker, {"format": FORMAT})
