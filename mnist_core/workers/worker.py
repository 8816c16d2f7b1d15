"""A worker process, as the page process sees it. Nothing here imports TensorFlow."""

import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from mnist_core.errors import DigitLabError
from mnist_core.runs.record import Checkpoint, Record, Update

DIED = "The training process stopped unexpectedly, perhaps for lack of memory."


class Worker:
    """Trains one run at a time, and does one short errand at a time beside it."""

    def __init__(self) -> None:
        # Not `multiprocessing`, whose children would run the Streamlit script again.
        paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mnist_core.workers.worker_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "MALLOC_ARENA_MAX": "2"},
        )
        self.started = threading.Event()
        """Set once the worker is warm, or has died trying."""
        self.alive = True
        self.uses = 0
        # Bounded, so that a slow disk holds training back instead of filling the memory.
        self._updates: queue.Queue[Any] = queue.Queue(maxsize=4)
        self._results: queue.Queue[Any] = queue.Queue()
        self._sending, self._errand = threading.Lock(), threading.Lock()
        threading.Thread(target=self._listen, daemon=True).start()

    def train(self, record: Record, checkpoint: Checkpoint | None) -> Iterator[Update]:
        """Updates until the run is no longer active."""
        self.uses += 1
        self._send("train", (record, checkpoint))
        while True:
            update = self._receive(self._updates)
            yield update
            if not update.record.active:
                return

    def interrupt(self) -> None:
        self._send("interrupt", None)

    def run_errand(self, name: str, *arguments: object) -> Any:
        """Call one of `worker_main`'s errands, and wait for its result."""
        with self._errand:
            self.uses += 1
            self._send("errand", (name, arguments))
            return self._receive(self._results)

    def retire(self) -> None:
        with self._errand:
            self.close()

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()

    def _send(self, kind: str, content: object) -> None:
        assert self.process.stdin
        with self._sending, suppress(OSError, ValueError):  # `_listen` reports a dead worker.
            pickle.dump((kind, content), self.process.stdin, pickle.HIGHEST_PROTOCOL)
            self.process.stdin.flush()

    def _receive(self, inbox: queue.Queue[Any]) -> Any:
        while self.alive or not inbox.empty():
            with suppress(queue.Empty):
                message = inbox.get(timeout=0.2)
                if isinstance(message, DigitLabError):
                    raise message
                return message
        raise DigitLabError(DIED)

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout, suppress(EOFError, pickle.UnpicklingError, OSError):
            while True:
                kind, content = pickle.load(self.process.stdout)
                if kind == "ready":
                    self.started.set()
                else:
                    (self._updates if kind == "train" else self._results).put(content)
        self.alive = False
        self.started.set()
        self.process.wait()
