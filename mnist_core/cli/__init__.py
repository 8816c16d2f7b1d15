"""The `digit-lab` command."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from mnist_core import __version__
from mnist_core.cli import predicting, serving, training
from mnist_core.errors import DigitLabError


def main(words: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # Redirected on Windows, it cannot take "→".
            stream.reconfigure(errors="backslashreplace")
    arguments = parser().parse_args((sys.argv[1:] if words is None else words) or ["serve"])
    try:
        status: int = arguments.command(arguments)
    except DigitLabError as problem:
        print(f"digit-lab: {problem}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("digit-lab: Stopped.", file=sys.stderr)
        return 130
    except BrokenPipeError:  # Whoever was reading, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    return status


def parser() -> argparse.ArgumentParser:
    top = argparse.ArgumentParser(
        prog="digit-lab",
        description="Watch a neural network learn to read handwriting. With no command, it serves.",
    )
    top.add_argument("--version", action="version", version=__version__)
    commands = top.add_subparsers(title="commands", required=True, metavar="COMMAND")
    for module in (serving, training, predicting):
        module.add_commands(commands)
    return top
