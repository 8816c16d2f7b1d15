"""Streamlit's scripts, compressed once and kept. It sends them whole, at three times the size."""

import gzip
import re
from functools import cache
from pathlib import Path

import streamlit
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

FOLDER = Path(streamlit.__file__).parent / "static" / "static"
SCRIPT_OR_STYLE = re.compile(r"/static/((js|css)/\w[\w.-]*\.\2)")
TYPES = {"js": "text/javascript", "css": "text/css"}
HEADERS = {
    "Content-Encoding": "gzip",
    "Vary": "Accept-Encoding",
    "Cache-Control": "public, immutable, max-age=31536000",  # Their names hold their hashes.
}


@cache
def compressed(name: str) -> bytes:
    return gzip.compress((FOLDER / name).read_bytes(), compresslevel=6)


def compressed_static(app: ASGIApp, base_path: str) -> ASGIApp:
    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        found = scope["type"] == "http" and SCRIPT_OR_STYLE.fullmatch(
            scope["path"].removeprefix(base_path)
        )
        if (
            found
            and "gzip" in Headers(scope=scope).get("accept-encoding", "")
            and (FOLDER / found[1]).is_file()
        ):
            content = await run_in_threadpool(compressed, found[1])
            await Response(content, headers=HEADERS, media_type=TYPES[found[2]])(
                scope, receive, send
            )
        else:
            await app(scope, receive, send)

    return serve
