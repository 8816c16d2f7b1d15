"""The /live route: do a page's action, if it has one, and send the slots that have changed."""

import asyncio
import json
import logging
import zlib
from dataclasses import asdict, replace
from typing import Any

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response

from mnist_core.errors import DigitLabError
from mnist_core.lab.own_models import TUNING
from mnist_core.ui.pages.all_pages import pages_of
from mnist_core.ui.server.gate import PERSON_HEADER
from mnist_core.ui.sidebar import sidebar_version
from mnist_core.ui.site import Site
from mnist_core.ui.views.html import message
from mnist_core.ui.visit import ACTIONS, Reply, View, Visit

MAX_REQUEST_BYTES = 500_000
# Milliseconds until it is worth asking again.
WHILE_TRAINING, WHILE_NEARLY_THERE, WHILE_IDLE = 200, 1_000, 2_000
SECONDS_A_PICTURE_MAY_WAIT = 0.08
UNEXPECTED = "Something went wrong. Your work is safe. Reload the page to go on."


class Live:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.following_a_pen = asyncio.Lock()

    async def receive(self, request: Request) -> Response:
        try:
            if int(request.headers["content-length"]) > MAX_REQUEST_BYTES:
                return Response(status_code=413)
            asked = json.loads(await request.body())
            visit = visit_for(self.site, request.headers[PERSON_HEADER], asked)
            pages_of(self.site)[asked["page"]]
        except (ValueError, TypeError, KeyError, AttributeError):
            return Response(status_code=400)
        if visit.pen_is_down and not asked.get("call") and not asked.get("restore"):
            answered = await self.follow_pen(visit, asked)
        else:
            answered = await run_in_threadpool(answer, visit, asked)
        return Response(json.dumps(answered), media_type="application/json")

    async def follow_pen(self, visit: Visit, asked: dict[str, Any]) -> dict[str, Any]:
        """Moving pens take turns and may miss a picture, so that a lifted pen never waits long."""
        try:
            async with asyncio.timeout(SECONDS_A_PICTURE_MAY_WAIT):
                await self.following_a_pen.acquire()
        except TimeoutError:
            return {"slots": {}, "then": None, "reply": None, "wait": WHILE_TRAINING}
        try:
            return await run_in_threadpool(answer, visit, asked)
        finally:
            self.following_a_pen.release()


def visit_for(site: Site, person: str, asked: dict[str, Any]) -> Visit:
    state = {str(name): str(value) for name, value in asked.get("state", {}).items()}
    strokes = [[[float(x), float(y)] for x, y in stroke] for stroke in asked.get("strokes", [])]
    return Visit(site, person, state, strokes, bool(asked.get("penIsDown")))


def answer(visit: Visit, asked: dict[str, Any]) -> dict[str, Any]:
    page, desk, restored = pages_of(visit.site)[asked["page"]], visit.desk, None
    if page.canvas and asked.get("restore"):
        restored = desk.choices.now.drawings.get(page.canvas.name, [])
        visit = replace(visit, strokes=restored)
    elif page.canvas and asked.get("drawn"):
        desk.choices.keep_drawing(page.canvas.name, visit.strokes)
    reply, view = None, View({})
    try:
        if called := asked.get("call"):
            reply = perform(visit, called)
            if reply.go in ("", page.path):
                visit = replace(visit, state={**visit.state, **reply.state})
        view = page.view(visit)
    except DigitLabError as problem:
        reply = Reply(str(problem), is_problem=True)
    except Exception:
        logging.getLogger(__name__).exception("The %s page failed.", page.path)
        reply = Reply(UNEXPECTED, is_problem=True)
    hashes = {name: zlib.crc32(html.encode(errors="replace")) for name, html in view.slots.items()}
    have = asked.get("have") or {}
    return {
        "slots": {
            name: [hashes[name], html]
            for name, html in view.slots.items()
            if have.get(name) != hashes[name]
        },
        "then": view.then and asdict(view.then),
        "reply": reply and reply_as_json(reply),
        "strokes": restored,
        "sidebar": sidebar_version(desk) if page.has_sidebar and not visit.pen_is_down else None,
        "wait": wait(visit),
    }


def perform(visit: Visit, called: dict[str, Any]) -> Reply:
    arguments = {name: str(value) for name, value in called["arguments"].items()}
    try:
        return ACTIONS[called["name"]](visit, **arguments) or Reply()
    except DigitLabError as problem:
        return Reply(str(problem), is_problem=True)


def reply_as_json(reply: Reply) -> dict[str, object]:
    return {
        "message": message(reply) if reply.message else "",
        "state": reply.state,
        "go": reply.go,
    }


def wait(visit: Visit) -> int:
    desk = visit.desk
    waits = [desk.queue_place(run.id).seconds for run in desk.active_runs()]
    if desk.tuning_status == TUNING or any(seconds < 1 for seconds in waits):
        return WHILE_TRAINING
    return WHILE_NEARLY_THERE if any(seconds < 5 for seconds in waits) else WHILE_IDLE
