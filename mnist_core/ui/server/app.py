"""The Streamlit script, with our own routes beside it and the gate in front."""

import gc
import importlib
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from typing import Any

import cv2
import streamlit as st
from PIL import Image
from starlette.middleware import Middleware
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket
from threadpoolctl import threadpool_limits

from mnist_core.data.built_in import mnist
from mnist_core.network.network import starter_network
from mnist_core.ui.live.connection import Live
from mnist_core.ui.pages.all_pages import pages_for
from mnist_core.ui.server.downloads import download_routes
from mnist_core.ui.server.gate import Gate
from mnist_core.ui.server.uploads import Uploads
from mnist_core.ui.shell import script
from mnist_core.ui.shell.internals import in_front_of_streamlit
from mnist_core.ui.site import PERSON_HEADER, Site


def app_options(site: Site) -> dict[str, Any]:
    """The arguments of `st.App`, for both `streamlit run app.py` and `digit-lab serve`."""
    threading.Thread(target=warm_up, daemon=True).start()
    live = Live(site, pages_for)

    async def connect(socket: WebSocket) -> None:
        await live.serve(socket, socket.headers[PERSON_HEADER])

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        # Requests are small and many, so helper threads would only take cores from training.
        threadpool_limits(1)
        cv2.setNumThreads(1)
        live.start()
        gc.freeze()
        site.port = st.get_option("server.port")  # Streamlit moves on from a port that is taken.
        print(f"{site.invitation()}\nPress Ctrl+C to stop it.", flush=True)
        try:
            yield
        finally:
            site.lab.close()

    base = site.base_path
    routes = [
        WebSocketRoute(f"{base}/live", connect),
        Route(f"{base}/upload/{{kind}}", Uploads(site).receive, methods=["POST"]),
        *download_routes(site),
    ]
    return {
        "script_path": partial(script.show_app, site),
        "lifespan": lifespan,
        "routes": routes,
        "middleware": [
            Middleware(Gate, site=site),
            Middleware(in_front_of_streamlit, base_path=base),
        ],
        "on_script_error": script.explain_error,
    }


def warm_up() -> None:
    """Load what the first page needs while the browser is still on its way."""
    _ = mnist().id
    starter_network()
    Image.preinit()
    importlib.import_module("pandas")  # Streamlit imports it on a component's first use.
