"""The worker process, as the page process sees it. Nothing here imports TensorFlow."""

import itertools
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import psutil

from mnist_core.errors import DigitLabError
from mnist_core.workers.control import Signal

DIED = "The training process stopped unexpectedly, perhaps for lack of memory."


@dataclass(eq=False)
class Task:
    """One call of a function in `tasks.py`, on a thread of the worker."""

    worker: "Worker"
    number: int
    on_update: Callable[[Any], None]
    result: Future[Any] = field(default_factory=Future)

    def signal(self, signal: Signal) -> None:
        self.worker.send((self.number, signal, None))


class Worker:
    def __init__(self) -> None:
        # Not `multiprocessing`, whose children would run the Streamlit script again.
        paths = [str(Path(__file__).parents[2]), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "mnist_core.workers.worker_main"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(paths), "MALLOC_ARENA_MAX": "2"},
        )
        self.warm, self.alive = False, True
        self.tasks: dict[int, Task] = {}
        self._numbers = itertools.count()
        self._lock = threading.Lock()
        self._sender = ThreadPoolExecutor(1)  # So that a full pipe holds nobody up.
        threading.Thread(target=self._listen, daemon=True).start()

    @property
    def megabytes(self) -> float:
        with suppress(psutil.Error):
            # On Windows, a virtual environment's python.exe only launches the real one.
            launcher = psutil.Process(self.process.pid)
            return sum(each.memory_info().rss for each in [launcher, *launcher.children()]) / 1e6
        return 0

    def start(
        self, name: str, arguments: tuple[Any, ...], on_update: Callable[[Any], None] = print
    ) -> Task:
        task = Task(self, next(self._numbers), on_update)
        with self._lock:
            if self.alive:
                self.tasks[task.number] = task
                self.send((task.number, "start", (name, arguments)))
            else:
                task.result.set_exception(DigitLabError(DIED))
        return task

    def send(self, message: object) -> None:
        with suppress(RuntimeError):  # It has been closed, which `_listen` reports.
            self._sender.submit(self._write, message)

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._sender.shutdown(wait=False, cancel_futures=True)
        assert self.process.stdin
        with suppress(OSError):
            self.process.stdin.close()

    def _write(self, message: object) -> None:
        assert self.process.stdin
        pickle.dump(message, self.process.stdin, pickle.HIGHEST_PROTOCOL)
        self.process.stdin.flush()

    def _listen(self) -> None:
        """Updates are stored on this thread, so a slow disk holds training back."""
        assert self.process.stdout
        try:
            with self.process.stdout, suppress(EOFError, pickle.UnpicklingError, OSError):
                while True:
                    self._deliver(*pickle.load(self.process.stdout))
        finally:
            with self._lock:
                self.alive, orphans, self.tasks = False, self.tasks, {}
            self.close()
            for task in orphans.values():
                task.result.set_exception(DigitLabError(DIED))

    def _deliver(self, number: int, kind: str, content: Any) -> None:
        match kind:
            case "warm":
                self.warm = True
            case "update":
                self.tasks[number].on_update(content)
            case "result":
                self.tasks.pop(number).result.set_result(content)
            case "error":
                self.tasks.pop(number).result.set_exception(DigitLabError(content))
