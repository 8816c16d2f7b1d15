"""What stands around the Streamlit script: the lab, the gate and the /live route."""

import gc
import importlib
import json
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import cv2
import streamlit as st
from PIL import Image
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from mnist_core.errors import DigitLabError
from mnist_core.lab.addresses import origin
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.lab import Lab
from mnist_core.network.network import starter_network
from mnist_core.ui import shell, visit
from mnist_core.ui.server.gate import Gate, person_with
from mnist_core.ui.views import live

MAX_LIVE_REQUEST_BYTES = 4_000


def open_lab() -> Lab:
    try:
        return Lab()
    except DigitLabError as problem:
        raise SystemExit(f"digit-lab: {problem}") from None


def warm_up() -> None:
    """Load what the first stroke needs while the browser is still loading the page."""
    importlib.import_module("pandas")  # Streamlit imports it on a component's first use.
    Image.preinit()
    starter_network()


def app_options(lab: Lab, classroom: Classroom | None = None) -> dict[str, Any]:
    """The arguments of `st.App`, for both `streamlit run app.py` and `digit-lab serve`."""
    visit.SERVED.append(visit.Served(lab, classroom))

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        # Requests are small and many, so helper threads would only take cores from training.
        threadpool_limits(1)
        cv2.setNumThreads(1)
        gc.freeze()
        threading.Thread(target=warm_up, daemon=True).start()
        here = origin(st.get_option("server.address") or "localhost", st.get_option("server.port"))
        print(
            classroom.invitation() if classroom else f"Digit Lab is running at {here}", flush=True
        )
        print("Press Ctrl+C to stop it.", flush=True)
        try:
            yield
        finally:
            lab.close()

    async def live_view(request: Request) -> Response:
        person = person_with(request.cookies, classroom)
        try:
            if not person or int(request.headers["content-length"]) > MAX_LIVE_REQUEST_BYTES:
                return Response(status_code=400)
            asked = live.Request(**json.loads(await request.body()))
            return JSONResponse(vars(await run_in_threadpool(live.view, lab.desk(person), asked)))
        except (ValueError, TypeError, KeyError):
            return Response(status_code=400)

    return {
        "lifespan": lifespan,
        "routes": [Route("/live", live_view, methods=["POST"])],
        "middleware": [Middleware(Gate, classroom=classroom)],
        "on_script_error": shell.explain_error,
    }
