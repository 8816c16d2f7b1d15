"""Files in a folder, in a zip or uploaded, all seen alike. None is read until it is needed."""

import io
import lzma
import os
import re
import stat
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from mnist_core.data.limits import check_bytes, check_files, check_memory
from mnist_core.data.names import natural_order, shared_start, tidy
from mnist_core.errors import DigitLabError

LITTER = {"__macosx", "thumbs.db", "ehthumbs.db", "desktop.ini", "icon\r", "$recycle.bin"}
LITTER |= {".localized", ".directory", ".spotlight-v100", ".fseventsd"}
HIDDEN_LITTER = ("._", ".ds_store", ".git", ".ipynb_checkpoints", ".trash", ".~lock.")
NOTES = re.compile(r"(read_?me|licen[cs]e|copying|citation)((\.\w+)?\.(txt|md|pdf|html|rtf|cff))?")
DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, ValueError)
ZIP_UTF8_FLAG, ZIP_PASSWORD_FLAG = 0x800, 0x1
ZIP_UNIX_SYSTEMS = (3, 19)
ZIP_SUFFIXES = {".zip", ".tm"}  # The second is a Teachable Machine project.
DEEPEST_ZIP, MOST_FILES_BESIDE_ZIPS = 2, 20


@dataclass(frozen=True)
class File:
    path: str
    """Within its folder or zip, with `/` between the parts."""
    size: int
    opener: Callable[[], IO[bytes]]

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]

    @property
    def suffix(self) -> str:
        return os.path.splitext(self.name)[1].lower()

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        with reading(self.path), self.opener() as stream:
            yield stream


@contextmanager
def reading(origin: str) -> Iterator[None]:
    """Turn the ways that reading a file can fail into a message."""
    try:
        yield
    except DigitLabError:
        raise
    except PermissionError as error:
        raise DigitLabError(f"{origin} may not be read. Change its permissions.") from error
    except FileNotFoundError as error:
        raise DigitLabError(f"{origin} is missing, or is a broken link. Check it.") from error
    except NotImplementedError as error:
        raise DigitLabError(
            f"{origin} is compressed in an unusual way. Unpack it, and import the folder."
        ) from error
    except UnicodeError as error:
        raise DigitLabError(
            f"{origin} has a name that is not UTF-8. Unpack it, and import the folder."
        ) from error
    except DAMAGE as error:
        raise DigitLabError(
            f"{origin} is damaged or cut short, or is not what its name says. Save or download "
            "it again."
        ) from error


def uploaded(name: str, content: bytes) -> File:
    return File(name.replace("\\", "/"), len(content), partial(io.BytesIO, content))


def on_disk(path: Path, shown_as: str) -> File:
    with reading(shown_as):
        status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        raise DigitLabError(f"{shown_as} is not an ordinary file. Remove it.")
    return File(shown_as, status.st_size, lambda: path.open("rb"))


def in_folder(root: Path, origin: str) -> list[File]:
    files: list[File] = []
    folders = [""]
    for folder in folders:  # The list grows as subfolders are found.
        with reading(folder or origin):
            paths = [path for path in (root / folder).iterdir() if not is_litter(path.name)]
        check_files(len(files) + len(folders) + len(paths), origin)
        for path in paths:
            if os.path.isdir(path):
                folders.append(f"{folder}{path.name}/")
            elif os.path.isfile(path):
                files.append(on_disk(path, folder + path.name))
            else:  # Such as a broken link.
                files.append(uploaded(folder + path.name, b""))
    return checked(files, folders[1:], origin)


def in_zip(archive: zipfile.ZipFile, origin: str) -> list[File]:
    check_files(len(archive.infolist()), origin)
    files, folders = [], []
    for member in archive.infolist():
        if member.flag_bits & ZIP_PASSWORD_FLAG:
            raise DigitLabError(f"{origin} needs a password. Unpack it, and import the folder.")
        path = member_path(member)
        if path.endswith("/"):
            folders.append(path)
        else:
            files.append(File(path, member.file_size, partial(archive.open, member)))
    return checked(files, folders, origin)


def unpacked(files: list[File], origin: str, opened: ExitStack) -> list[File]:
    """Zips count as folders, unless they lie beside the data as a backup would."""
    in_memory = 0
    for depth in range(DEEPEST_ZIP):
        zips = [file for file in files if file.suffix in ZIP_SUFFIXES]
        loose = [file for file in files if file.suffix not in ZIP_SUFFIXES]
        is_outweighed = sum(file.size for file in zips) <= sum(file.size for file in loose)
        if not zips or (loose and is_outweighed) or len(loose) > MOST_FILES_BESIDE_ZIPS:
            break
        for file in zips:
            with reading(file.path):
                stream = opened.enter_context(file.opener())
                if depth:  # Jumping about inside a zip would unpack it again each time.
                    check_memory(in_memory := in_memory + file.size, origin)
                    stream = io.BytesIO(stream.read())
                members = in_zip(opened.enter_context(zipfile.ZipFile(stream)), file.path)
            # Teachable Machine gives each class's pictures as cat-samples.zip.
            folder = re.sub(r"(-samples( ?\(\d+\))?)?\.\w+$", "/", file.path)
            loose += [replace(member, path=folder + member.path) for member in members]
            check_files(len(loose), origin)
        files = checked(loose, [], origin)
    wrapping = len(shared_start([file.path for file in files], "/"))
    return [replace(file, path=file.path[wrapping:]) for file in files]


def member_path(member: zipfile.ZipInfo) -> str:
    path = member.filename
    # The zip says which system made it. macOS writes UTF-8 names, but leaves their flag unset.
    if member.create_system in ZIP_UNIX_SYSTEMS and not member.flag_bits & ZIP_UTF8_FLAG:
        path = member.orig_filename.encode("cp437").decode()
    return path.replace("\\", "/").removeprefix("./").lstrip("/")


def checked(files: list[File], folders: list[str], origin: str) -> list[File]:
    """The files without litter or a README, in an order that is the same on every system."""
    files = [file for file in files if not is_litter(file.path)]
    files = [file for file in files if not NOTES.fullmatch(file.name.lower())]
    if not files:
        raise DigitLabError(f"{origin} has no files in it. Choose one that holds your data.")
    check_bytes(sum(file.size for file in files), origin)
    folders = [folder for folder in folders if folder and not is_litter(folder)]
    # Sorted, a folder comes just before whatever is in it.
    paths = sorted({*folders, *(file.path for file in files)})
    for path, following in zip(paths, [*paths[1:], ""], strict=True):
        if path.endswith("/") and not following.startswith(path):
            files.append(uploaded(path, b""))  # So that the empty folder is listed as left out.
    return sorted(files, key=lambda file: natural_order(tidy(file.path)))


def is_litter(path: str) -> bool:
    """Whether a system or an editor left this here, unasked."""
    return any(part in LITTER or part.startswith(HIDDEN_LITTER) for part in path.lower().split("/"))
