"""Files that people send: a picture to read, a data set to preview, or a model to open."""

import asyncio
from collections import defaultdict
from collections.abc import Callable

from starlette.concurrency import run_in_threadpool
from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from mnist_core.data.loading import import_files
from mnist_core.errors import DigitLabError
from mnist_core.lab.own_models import open_keras_file
from mnist_core.reading.reader import in_picture
from mnist_core.ui.server.gate import PERSON_HEADER
from mnist_core.ui.server.live import reply_as_json
from mnist_core.ui.site import Picture, Site
from mnist_core.ui.views.html import too_large
from mnist_core.ui.views.images import preview
from mnist_core.ui.visit import Reply, Visit

CAMERA_FILE = "camera"  # As controls.js names a photo.
MOST_FILES = 20_000
BYTES_AROUND_THE_FILES = 1_000_000


def read_picture(visit: Visit, files: dict[str, bytes]) -> Reply:
    with visit.site.held_lock:  # If this one is refused, the last one's answer must not stay up.
        visit.site.pictures.pop(visit.person, None)
    name, content = next(iter(files.items()))
    upright, found = in_picture(content)
    picture = Picture(preview(upright), found, is_from_camera=name == CAMERA_FILE)
    with visit.site.held_lock:
        visit.site.pictures[visit.person] = picture
    return Reply()


def preview_data(visit: Visit, files: dict[str, bytes]) -> Reply:
    data = import_files(files)
    with visit.site.held_lock:
        visit.site.previews[visit.person] = data
    return Reply()


def open_model(visit: Visit, files: dict[str, bytes]) -> Reply:
    model = open_keras_file(visit.desk, *next(iter(files.items())))
    visit.desk.choices.choose_model(model.id)
    return Reply(f"{model.title} is now answering.", go="draw")


HANDLERS: dict[str, Callable[[Visit, dict[str, bytes]], Reply]] = {
    "picture": read_picture,
    "data": preview_data,
    "model": open_model,
}


class Uploads:
    """One at a time for each person and of each kind, because each can take a gigabyte."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.by_person: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.by_kind = {kind: asyncio.Lock() for kind in HANDLERS}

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
        return JSONResponse(reply_as_json(reply))

    async def handle(self, visit: Visit, kind: str, request: Request) -> Reply:
        async with request.form(max_files=MOST_FILES) as form, self.by_kind[kind]:
            sent = (each for each in form.getlist("files") if isinstance(each, UploadFile))
            if not (files := {each.filename or "upload": await each.read() for each in sent}):
                raise DigitLabError("No file was chosen.")
            return await run_in_threadpool(HANDLERS[kind], visit, files)
