"""One running server: its lab, who can reach it, and what it holds for each person."""

import threading
from collections import Counter
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from secrets import token_hex
from typing import Generic, TypeVar
from urllib.parse import urlsplit

from cachetools import TTLCache
from PIL import Image

from mnist_core.classroom.addresses import EVERY_NETWORK, local_addresses, origin
from mnist_core.classroom.board import Boards
from mnist_core.classroom.classroom import MAX_VISITORS, Classroom
from mnist_core.classroom.register import Register
from mnist_core.data.assembling import Import
from mnist_core.data.choices import ImportChoices
from mnist_core.data.scanning import Scan
from mnist_core.lab.lab import OWNER, Lab
from mnist_core.reading.reader import Found

PERSON_HEADER = "x-digit-lab-person"
"""The gate sets it on every request."""
SECONDS_TO_HOLD_AN_UPLOAD = 1_800
IMAGES_IN_ALL_PREVIEWS = 300_000
"""Each is held up to three times: resized, cropped and as chosen. That is 700 MB at most."""

Upload = TypeVar("Upload")


@dataclass(frozen=True)
class Picture:
    """An upload, which is read and never stored."""

    preview: str
    found: list[Found]
    symbol: Image.Image
    """A small grey copy of it or, if it has several digits, of the first."""
    is_from_camera: bool
    id: str = field(default_factory=token_hex)


@dataclass(frozen=True)
class Preview:
    """An uploaded data set that has not been kept yet. The files themselves are gone."""

    scan: Scan
    chosen: ImportChoices
    result: Import
    id: str = field(default_factory=token_hex)

    @property
    def size(self) -> int:
        """In images. The name of a file that was left out takes no more room than one."""
        return min(len(self.scan.paths) + len(self.scan.left_out), IMAGES_IN_ALL_PREVIEWS)


class Held(Generic[Upload]):
    """Each person's latest upload of one kind, in memory and for a while."""

    def __init__(self, uploads: TTLCache[str, Upload]) -> None:
        self._uploads, self._lock = uploads, threading.Lock()

    def get(self, person: str) -> Upload | None:
        with self._lock:
            return self._uploads.get(person)

    def put(self, person: str, upload: Upload) -> None:
        with self._lock:
            self._uploads[person] = upload

    def drop(self, person: str) -> None:
        with self._lock:
            self._uploads.pop(person, None)


@dataclass(eq=False)
class Site:
    lab: Lab
    address: str
    port: int
    is_private: bool
    """Whether only this computer can reach it, so that whoever sits there is the owner."""
    is_class: bool = False
    public_url: str = ""
    base_path: str = ""
    """The prefix that Streamlit itself was told to serve under."""
    max_visitors: int = MAX_VISITORS
    connections: Counter[str] = field(default_factory=Counter)
    """How many each visitor has open."""

    def __post_init__(self) -> None:
        self.pictures = Held[Picture](TTLCache(MAX_VISITORS, SECONDS_TO_HOLD_AN_UPLOAD))
        self.previews = Held[Preview](
            TTLCache(
                IMAGES_IN_ALL_PREVIEWS, SECONDS_TO_HOLD_AN_UPLOAD, getsizeof=lambda held: held.size
            )
        )
        # Cookies ignore the port, so two classes on one computer need different names.
        self.cookie = f"digit_lab_{sha256(bytes(self.lab.home.resolve())).hexdigest()[:8]}"
        if not self.is_private:
            _ = self.classroom  # A damaged register is reported at the start.

    @cached_property
    def classroom(self) -> Classroom:
        return Classroom(self.lab, self.is_class)

    @cached_property
    def boards(self) -> Boards:
        return Boards(self.classroom)

    @property
    def register(self) -> Register:
        return self.classroom.register

    @property
    def public_path(self) -> str:
        """The prefix as a browser sees it, with no slash at the end."""
        return urlsplit(self.public_url).path.rstrip("/") if self.public_url else self.base_path

    def students_present(self) -> set[str]:
        return set(self.connections)

    def is_welcome(self, person: str) -> bool:
        return person == OWNER or person in self.classroom.members()

    def owners_url(self) -> str:
        return self.public_url or f"{origin(self.address, self.port)}{self.base_path}/"

    def visitors_urls(self) -> list[str]:
        """One for each network that the computer is on right now, the likeliest first."""
        if self.public_url or self.address not in EVERY_NETWORK:
            return [self.owners_url()]
        return [f"{origin(host, self.port)}{self.base_path}/" for host in local_addresses()]

    def student_links(self) -> list[str]:
        return [f"{url}?code={self.register.now.student_code}" for url in self.visitors_urls()]

    def invitation(self) -> str:
        if self.is_private:
            return f"Digit Lab is running at {self.owners_url().rstrip('/')}"
        code = self.register.now.teacher_code
        if self.is_class:
            teachers_link = f"{self.owners_url()}class?code={code}"
            return f"Students: {self.student_links()[0]}\nTeacher: {teachers_link}"
        return (
            f"Digit Lab is running at {self.visitors_urls()[0]}\n"
            "Others can reach it, so each browser gets its own desk. Yours is at this link.\n"
            f"Owner: {self.owners_url()}?code={code}"
        )
