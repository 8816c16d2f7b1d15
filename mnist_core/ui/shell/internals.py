"""All that our Python assumes about the insides of Streamlit 1.69."""

import gzip
import re
from functools import cache
from pathlib import Path

import streamlit
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

FOLDER = Path(streamlit.__file__).parent / "static" / "static"
SCRIPT_OR_STYLE = re.compile(r"/static/((js|css)/\w[\w.-]*\.\2)")
TYPES = {"js": "text/javascript", "css": "text/css"}
HEADERS = {
    "Content-Encoding": "gzip",
    "Vary": "Accept-Encoding",
    "Cache-Control": "public, immutable, max-age=31536000",  # Their names hold their hashes.
}
HOST_CONFIG = "/_stcore/host-config"
HEALTH_CHECKS = ("/_stcore/health", HOST_CONFIG)
UNUSED_ROUTES = ("/_stcore/upload_file", "/_stcore/agent")


@cache
def compressed(name: str) -> bytes:
    """Streamlit sends its scripts whole, at three times the size."""
    return gzip.compress((FOLDER / name).read_bytes(), compresslevel=6)


async def own_response(path: str, headers: Headers) -> Response | None:
    if path == HOST_CONFIG:
        # Or a box that asks about the internet would cover our own message when the server is down.
        config = {"allowedOrigins": [], "metricsUrl": "", "blockErrorDialogs": True}
        return JSONResponse(config, headers={"Cache-Control": "no-cache"})
    found = SCRIPT_OR_STYLE.fullmatch(path)
    if found and "gzip" in headers.get("accept-encoding", "") and (FOLDER / found[1]).is_file():
        content = await run_in_threadpool(compressed, found[1])
        return Response(content, headers=HEADERS, media_type=TYPES[found[2]])
    return None


def in_front_of_streamlit(app: ASGIApp, base_path: str) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unstored(message: Message) -> None:
            """Back would otherwise show a stored page without asking the gate who is there."""
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                if headers.get("content-type", "").startswith("text/html"):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        if scope["type"] != "http":
            return await app(scope, receive, send)
        response = await own_response(scope["path"].removeprefix(base_path), Headers(scope=scope))
        await (response or app)(scope, receive, send_unstored)

    return serve
