"""The Streamlit script, with our own routes beside it and the gate in front."""

import gc
import importlib
import socket
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any

import cv2
import streamlit as st
from PIL import Image
from starlette.middleware import Middleware
from starlette.routing import Route
from threadpoolctl import threadpool_limits

from mnist_core.data.built_in import mnist
from mnist_core.network.network import starter_network
from mnist_core.ui import shell
from mnist_core.ui.server.downloads import download_routes
from mnist_core.ui.server.gate import Gate
from mnist_core.ui.server.live import Live
from mnist_core.ui.server.static import compressed_static
from mnist_core.ui.server.uploads import Uploads
from mnist_core.ui.site import Site


def app_options(site: Site) -> dict[str, Any]:
    """The arguments of `st.App`, for both `streamlit run app.py` and `digit-lab serve`."""
    threading.Thread(target=warm_up, daemon=True).start()

    @asynccontextmanager
    async def lifespan(app: st.App) -> AsyncIterator[None]:
        # Requests are small and many, so helper threads would only take cores from training.
        threadpool_limits(1)
        cv2.setNumThreads(1)
        send_without_delay()
        gc.freeze()
        site.port = st.get_option("server.port")  # Streamlit moves on from a port that is taken.
        print(f"{site.invitation()}\nPress Ctrl+C to stop it.", flush=True)
        try:
            yield
        finally:
            site.lab.close()

    base = site.base_path
    routes = [
        Route(f"{base}/live", Live(site).receive, methods=["POST"]),
        Route(f"{base}/upload/{{kind}}", Uploads(site).receive, methods=["POST"]),
        *download_routes(site),
    ]
    return {
        "script_path": partial(shell.show_app, site),
        "lifespan": lifespan,
        "routes": routes,
        "middleware": [Middleware(Gate, site=site), Middleware(compressed_static, base_path=base)],
        "on_script_error": shell.explain_error,
    }


def send_without_delay() -> None:
    """Streamlit's socket holds a small reply back for 40 ms, and it offers no way to reach it.

    Each connection takes this option over from the socket that accepts it.
    """
    # Not `gc.get_objects()`, which would also hold what other threads are still building.
    for each in gc.get_referrers(socket.socket):
        if type(each) is socket.socket:
            with suppress(OSError):  # It is closed, or is not for TCP.
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)


def warm_up() -> None:
    """Load what the first page needs while the browser is still on its way."""
    _ = mnist().id
    starter_network()
    Image.preinit()
    importlib.import_module("pandas")  # Streamlit imports it on a component's first use.
