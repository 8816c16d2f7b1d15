"""What students at their limits do to the memory, to a neighbour's run and to Stop."""

import argparse
import itertools
import tempfile
import threading
import time
from collections.abc import Sequence
from contextlib import suppress

import psutil

from benchmarks.report import heading, row
from mnist_core import PRESETS, DigitLabError, Lab, Settings

SECONDS_TO_SETTLE = 20
CONVNET = Settings(network="convnet", stride=1, hidden=(), epochs=5)
GREEDY = [
    CONVNET.changed(filters=(32, 32), kernel_size=(1, 9), batch_size=700),
    CONVNET.changed(filters=(127,), kernel_size=(1,), batch_size=4096),
    Settings(hidden=(1200,), copies=200, epochs=1, batch_size=4096),
    Settings(hidden=(1200,), epochs=100, early_stopping=20, shift=2),
]
SEEDS = itertools.count(1)


class PeakMemory:
    """Of this process and its workers together."""

    def __init__(self) -> None:
        self.megabytes = 0.0
        threading.Thread(target=self._watch, daemon=True).start()

    def _watch(self) -> None:
        while True:
            with suppress(psutil.Error):
                processes = [psutil.Process(), *psutil.Process().children()]
                now = sum(each.memory_info().rss for each in processes) / 1e6
                self.megabytes = max(self.megabytes, now)
            time.sleep(0.1)


def neighbours_seconds(lab: Lab) -> list[float]:
    desk, seconds = lab.desk("neighbour"), []
    for preset in ("dropout", "convnet"):
        began = time.perf_counter()
        desk.wait(desk.train(PRESETS[preset].changed(seed=next(SEEDS))).id)
        seconds.append(time.perf_counter() - began)
    return seconds


def slowest_stop(lab: Lab, people: Sequence[str]) -> float:
    seconds = []
    for desk in map(lab.desk, people):
        for run in desk.active_runs():
            began = time.perf_counter()
            desk.stop(run.id)
            with suppress(DigitLabError):  # One that had learned nothing is removed.
                desk.wait(run.id)
            seconds.append(time.perf_counter() - began)
    return max(seconds)


def main(lab: Lab, crowds: Sequence[int]) -> None:
    lab.desk().wait(lab.desk().train(Settings(epochs=1)).id)
    peak, alone = PeakMemory(), neighbours_seconds(lab)
    columns = "A neighbour's default run", "A neighbour's `convnet`", "Slowest Stop", "Peak memory"
    heading("Crowding", "Greedy students", *columns)
    row(0, *(f"{seconds:.1f} s" for seconds in alone), "", f"{peak.megabytes:,.0f} MB")
    for count in crowds:
        people = [f"greedy-{count}-{index}" for index in range(count)]
        for person, settings in zip(people, itertools.cycle(GREEDY)):
            for _ in range(2):
                lab.desk(person).train(settings.changed(seed=next(SEEDS)))
        time.sleep(SECONDS_TO_SETTLE + 3 * count)
        pairs = zip(neighbours_seconds(lab), alone, strict=True)
        times = [f"{seconds:.1f} s ({seconds / own:.1f}×)" for seconds, own in pairs]
        row(count, *times, f"{slowest_stop(lab, people):.1f} s", f"{peak.megabytes:,.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("crowds", nargs="*", type=int, default=[1, 4, 16])
    with tempfile.TemporaryDirectory() as temporary, Lab(temporary) as lab:
        main(lab, parser.parse_args().crowds)
