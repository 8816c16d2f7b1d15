"""Starting the server: `digit-lab serve`, and `streamlit run app.py`."""

import sys
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from mnist_core.classroom.addresses import free_port, is_this_computer
from mnist_core.errors import DigitLabError
from mnist_core.lab.lab import Lab
from mnist_core.ui.assets import asset
from mnist_core.ui.site import Site

OPEN_FILES = 8_192  # Each browser opens several connections, and macOS starts with 256 in all.


def launch(
    address: str | None, port: int | None, is_class: bool, public_url: str | None, max_visitors: int
) -> None:
    if max_visitors < 1:
        raise DigitLabError(f"--max-visitors must be at least 1, but got {max_visitors}.")
    url = checked_url(public_url) if public_url else ""
    address = address or ("0.0.0.0" if is_class and not url else "localhost")
    port = free_port(address, port)
    allow_more_open_files()
    is_private = is_this_computer(address) and not (is_class or url)
    site = Site(Lab(), address, port, is_private, is_class, url, max_visitors=max_visitors)

    # Imported now, so that the worker loads TensorFlow while this process loads Streamlit.
    import streamlit as st

    from mnist_core.ui.server.app import app_options

    config = dict(dotted(tomllib.loads(asset("shell/config.toml"))))
    st.App(**app_options(site)).run(
        config=config | {"server.address": address, "server.port": port}
    )


def site_for_streamlit_run() -> Site:
    """Streamlit's own settings say whether others can reach the server."""
    from streamlit import get_option

    allow_more_open_files()
    try:
        lab = Lab()
    except DigitLabError as problem:
        raise SystemExit(f"digit-lab: {problem}") from None

    address = get_option("server.address") or "0.0.0.0"
    base_path = f"/{get_option('server.baseUrlPath').strip('/')}".rstrip("/")
    hosts = [get_option("browser.serverAddress"), *get_option("server.allowedHosts")]
    expects_a_proxy = (
        not all(map(is_this_computer, hosts))
        or not get_option("server.enableCORS")
        or bool(get_option("server.corsAllowedOrigins"))
    )
    is_private = is_this_computer(address) and not expects_a_proxy
    return Site(lab, address, get_option("server.port"), is_private, base_path=base_path)


def checked_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url)
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and not (parts.query or parts.fragment)
        ):
            return f"{url.rstrip('/')}/"
    raise DigitLabError(f"--public-url must be like https://school.example/digits/, but got {url}.")


def allow_more_open_files() -> None:
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = OPEN_FILES if hard == resource.RLIM_INFINITY else min(OPEN_FILES, hard)
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, wanted), hard))


def dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from dotted(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value
