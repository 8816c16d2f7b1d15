"""The worker process. It talks in pickles over its standard streams, and ends with its parent."""

import gc
import os
import pickle
import queue
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from typing import Any, BinaryIO

from mnist_core.errors import DigitLabError
from mnist_core.workers.control import Control

Outbox = queue.Queue[tuple[int, str, Any]]


def listen(pipe: BinaryIO, start: Callable[[int, Control, Any], None], outbox: Outbox) -> None:
    """The pipe closes however the server ends, even when it is killed."""
    controls: dict[int, Control] = {}
    try:
        while True:
            number, kind, content = pickle.load(pipe)
            if kind == "start":
                control = Control(lambda update, n=number: outbox.put((n, "update", update)))  # type: ignore[misc]
                controls = {n: each for n, each in controls.items() if not each.ended}
                controls[number] = control
                threading.Thread(target=start, args=(number, control, content), daemon=True).start()
            elif number in controls:
                controls[number].receive(kind)
    finally:
        os._exit(0)


def speak(outbox: Outbox, pipe: BinaryIO) -> None:
    try:
        while True:
            pickle.dump(outbox.get(), pipe, pickle.HIGHEST_PROTOCOL)
            pipe.flush()
    finally:
        os._exit(0)


def private_pipes() -> tuple[BinaryIO, BinaryIO]:
    """The pipes leave the standard streams, so that no library can print among the pickles."""
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    return requests, replies


def main() -> None:
    # Ctrl+C and systemd signal both processes, and the server needs this one to save the runs.
    for ending in (signal.SIGINT, signal.SIGTERM):
        signal.signal(ending, signal.SIG_IGN)
    requests, replies = private_pipes()
    if sys.platform != "win32":
        os.nice(10)  # Answering a drawing comes before training.
    outbox: Outbox = queue.Queue(maxsize=8)
    warm = threading.Event()

    def perform(number: int, control: Control, call: tuple[str, tuple[Any, ...]]) -> None:
        warm.wait()
        name, arguments = call
        try:
            outbox.put((number, "result", getattr(tasks, name)(control, *arguments)))
        except DigitLabError as problem:
            outbox.put((number, "error", str(problem)))
        except Exception as error:
            traceback.print_exc()
            outbox.put((number, "error", f"TensorFlow failed with {type(error).__name__}."))
        control.ended = True
        gc.collect()  # Models and their graphs refer to each other.

    threading.Thread(target=listen, args=(requests, perform, outbox), daemon=True).start()
    # Imported last, so that the parent's death is noticed while TensorFlow loads.
    from mnist_core.workers import tasks

    tasks.warm_up()
    gc.freeze()  # Or each collection would walk all of TensorFlow.
    outbox.put((0, "warm", None))
    warm.set()
    speak(outbox, replies)


if __name__ == "__main__":
    main()
