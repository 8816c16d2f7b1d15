"""Files that people send: a picture to read, a data set to preview, or a model to open."""

import asyncio
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace

import msgspec
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from mnist_core.data.assembling import assemble
from mnist_core.data.choices import ImportChoices
from mnist_core.data.from_pictures import is_picture
from mnist_core.data.loading import scan_upload
from mnist_core.errors import DigitLabError
from mnist_core.keras_io.files import is_meant_as_a_model
from mnist_core.lab.opening import open_keras_file
from mnist_core.reading.reader import in_picture
from mnist_core.teaching.preparing import one_symbol
from mnist_core.ui.live.actions import Reply
from mnist_core.ui.live.messages import Change
from mnist_core.ui.live.visit import Visit
from mnist_core.ui.parts.controls import too_large
from mnist_core.ui.parts.images import preview
from mnist_core.ui.site import PERSON_HEADER, Picture, Preview, Site

CAMERA_FILE = "camera"  # As controls.js names a photo.
MOST_FILES = 20_000
BYTES_AROUND_THE_FILES = 1_000_000


def read_picture(visit: Visit, files: dict[str, bytes]) -> Reply:
    visit.site.pictures.drop(visit.person)  # If this is refused, the last answer must not stay up.
    name, content = next(iter(files.items()))
    upright, found = in_picture(content)
    picture = Picture(
        preview(upright), found, one_symbol(upright, found), is_from_camera=name == CAMERA_FILE
    )
    visit.site.pictures.put(visit.person, picture)
    return Reply()


def preview_data(visit: Visit, files: dict[str, bytes]) -> Reply:
    scan, chosen = scan_upload(files), ImportChoices()
    visit.site.previews.put(visit.person, Preview(scan, chosen, assemble(scan, chosen)))
    return Reply()


def open_model(visit: Visit, files: dict[str, bytes]) -> Reply:
    with visit.desk.in_use:
        model = open_keras_file(visit.desk, *next(iter(files.items())))
        visit.desk.choices.choose_model(model.id)
    return Reply(f"{model.title} is now answering.", go="draw")


def take_dropped(visit: Visit, files: dict[str, bytes]) -> Reply:
    """A file's name says what it is for."""
    [first, *others] = files
    if all(is_meant_as_a_model(*each) for each in files.items()):
        if others:
            raise DigitLabError("Open one model at a time.")
        return open_model(visit, files)
    if not others and is_picture(first):
        return replace(read_picture(visit, files), go="numbers", change=Change({"tab": "upload"}))
    return replace(preview_data(visit, files), go="data", change=Change({"tab": "import"}))


HANDLERS: dict[str, Callable[[Visit, dict[str, bytes]], Reply]] = {
    "picture": read_picture,
    "data": preview_data,
    "model": open_model,
    "dropped": take_dropped,
}


class Uploads:
    """One at a time for each person and of each kind, because each can take a gigabyte."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.by_person: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.by_kind = {kind: asyncio.Lock() for kind in HANDLERS}
        self.by_kind["dropped"] = self.by_kind["data"]

    async def receive(self, request: Request) -> Response:
        visit, kind = Visit(self.site, request.headers[PERSON_HEADER]), request.path_params["kind"]
        size = request.headers.get("content-length", "")
        if kind not in HANDLERS or not size.isdecimal():
            return Response(status_code=400)
        limit = visit.desk.limits.upload_megabytes
        try:
            if int(size) > limit * 1e6 + BYTES_AROUND_THE_FILES:
                raise DigitLabError(too_large(limit))
            async with self.by_person[visit.person]:
                reply = await self.handle(visit, kind, request)
        except DigitLabError as problem:
            reply = Reply(str(problem), is_problem=True)
        except HTTPException:
            reply = Reply(
                f"Choose up to {MOST_FILES:,} files. Put more than that in a zip.", is_problem=True
            )
        except ClientDisconnect:
            return Response(status_code=400)
        self.site.lab.on_change(visit.person)
        return Response(msgspec.json.encode(reply.as_said()), media_type="application/json")

    async def handle(self, visit: Visit, kind: str, request: Request) -> Reply:
        async with request.form(max_files=MOST_FILES) as form, self.by_kind[kind]:
            sent = (each for each in form.getlist("files") if isinstance(each, UploadFile))
            if not (files := {each.filename or "upload": await each.read() for each in sent}):
                raise DigitLabError("No file was chosen.")
            return await run_in_threadpool(HANDLERS[kind], visit, files)
