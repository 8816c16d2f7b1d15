"""`digit-lab serve`."""

import argparse
from typing import Any

from mnist_core.classroom.classroom import MAX_VISITORS


def add_commands(commands: Any) -> None:
    serving = commands.add_parser("serve", help="start the app")
    serving.add_argument("--port", type=int, help="default: 8501, or the next free one")
    serving.add_argument("--address", help="default: localhost, or every network for a class")
    serving.add_argument("--classroom", action="store_true", help="let a class join by a link")
    serving.add_argument("--public-url", metavar="URL", help="its address behind a reverse proxy")
    serving.add_argument(
        "--max-visitors",
        type=int,
        default=MAX_VISITORS,
        metavar="N",
        help="the most students connected at once (default: %(default)s)",
    )
    serving.set_defaults(command=serve)


def serve(arguments: argparse.Namespace) -> int:
    from mnist_core.ui.server.launch import launch  # Streamlit takes a while to import.

    launch(
        arguments.address,
        arguments.port,
        arguments.classroom,
        arguments.public_url,
        arguments.max_visitors,
    )
    return 0
