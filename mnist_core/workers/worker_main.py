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
from dataclasses import replace
from typing import Any, BinaryIO

from mnist_core.errors import DigitLabError

Inbox = queue.Queue[Any]


def listen(pipe: BinaryIO, inboxes: dict[str, Inbox], interrupted: threading.Event) -> None:
    """The pipe closes however the server ends, even when it is killed."""
    try:
        while True:
            kind, content = pickle.load(pipe)
            if kind == "interrupt":
                interrupted.set()
                continue
            if kind == "train":
                interrupted.clear()
            inboxes[kind].put(content)
    finally:
        os._exit(0)


def speak(outbox: Inbox, pipe: BinaryIO) -> None:
    try:
        while True:
            pickle.dump(outbox.get(), pipe, pickle.HIGHEST_PROTOCOL)
            pipe.flush()
    finally:
        os._exit(0)


def answer(kind: str, work: Callable[..., object], inbox: Inbox, outbox: Inbox) -> None:
    while True:
        arguments = inbox.get()
        try:
            outbox.put((kind, work(*arguments)))
        except Exception as error:
            traceback.print_exc()
            outbox.put((kind, DigitLabError(f"TensorFlow failed with {type(error).__name__}.")))
        gc.collect()  # Models and their graphs refer to each other.


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # On Ctrl+C, the server first saves the run.
    # The pipes leave the standard streams, so that no library can read or print among the pickles.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    if sys.platform != "win32":
        os.nice(10)  # Answering a drawing comes before training.
    inboxes: dict[str, Inbox] = {"train": queue.Queue(), "errand": queue.Queue()}
    outbox: Inbox = queue.Queue(maxsize=4)
    interrupted = threading.Event()
    threading.Thread(target=listen, args=(requests, inboxes, interrupted), daemon=True).start()
    threading.Thread(target=speak, args=(outbox, replies), daemon=True).start()

    # Imported last, so that the parent's death is noticed while TensorFlow loads.
    from mnist_core.runs.record import Checkpoint, Record, Update, new_record
    from mnist_core.settings.settings import Settings
    from mnist_core.training.keras_model import keras_file
    from mnist_core.training.trainer import train_stage
    from mnist_core.training.tuning import fine_tune_and_score

    def report(update: Update) -> None:
        if update.record.active or update.checkpoint:
            outbox.put(
                ("train", Update(replace(update.record, status="training"), update.checkpoint))
            )

    def train(record: Record, checkpoint: Checkpoint | None) -> Update:
        return Update(train_stage(record, checkpoint, (), report, interrupted.is_set).record)

    def errand(name: str, arguments: tuple[Any, ...]) -> object:
        errands: dict[str, Callable[..., object]] = {
            "keras_file": keras_file,
            "fine_tune_and_score": fine_tune_and_score,
        }
        return errands[name](*arguments)

    train_stage(new_record(Settings(epochs=1, train_images=64)))  # The first trace is slow.
    gc.freeze()  # Or each collection would walk all of TensorFlow.
    outbox.put(("ready", None))
    threading.Thread(
        target=answer, args=("errand", errand, inboxes["errand"], outbox), daemon=True
    ).start()
    answer("train", train, inboxes["train"], outbox)


if __name__ == "__main__":
    main()
