"""`digit-lab serve`."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mnist_core.errors import DigitLabError
from mnist_core.lab.addresses import free_port
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.lab import Lab
from mnist_core.workers.scheduler import workers_for_a_class

CONFIG_FILE = Path(__file__).parents[1] / "assets" / "config.toml"


def serve(address: str | None, port: int | None, for_class: bool, max_visitors: int) -> None:
    if max_visitors < 1:
        raise DigitLabError(f"--max-visitors must be at least 1, but got {max_visitors}.")
    address = address or ("0.0.0.0" if for_class else "localhost")
    port = free_port(address, port)
    lab = Lab(workers=workers_for_a_class() if for_class else 1)
    classroom = Classroom(lab, address, port, max_visitors) if for_class else None

    # Imported now, so that the worker loads TensorFlow while this process loads Streamlit.
    import streamlit as st

    from mnist_core.ui.server.app import app_options
    from mnist_core.ui.shell import show_app

    config = dict(dotted(tomllib.loads(CONFIG_FILE.read_text(encoding="utf-8"))))
    config |= {"server.address": address, "server.port": port}
    st.App(show_app, **app_options(lab, classroom)).run(config=config)


def dotted(table: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in table.items():
        yield from (
            dotted(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else [(prefix + name, value)]
        )
