"""The time and memory that an import takes: python -m benchmarks.importing"""

import io
import tempfile
import time
import tracemalloc
import zipfile
from collections.abc import Callable
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path

import numpy as np
import pandas
from PIL import Image

from benchmarks.report import heading, row
from mnist_core import load_data

REPEATS, PICTURES = 3, 2_000


def measure(title: str, work: Callable[[], object]) -> None:
    seconds = []
    with redirect_stderr(io.StringIO()):
        for _ in range(REPEATS):
            began = time.process_time()
            work()
            seconds.append(time.process_time() - began)
        tracemalloc.start()  # Apart from the timing, because tracing slows the work.
        work()
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    row(title, f"{min(seconds):.2f} s", f"{peak / 1e6:,.0f} MB")


def main(folder: Path) -> None:
    digits = load_data("mnist").train
    table = pandas.DataFrame(digits.images.reshape(len(digits), -1)).add_prefix("pixel")
    table.insert(0, "label", digits.labels)
    table.to_csv(folder / "digits.csv", index=False)
    np.savez(folder / "digits.npz", x=digits.images, y=digits.labels)
    with zipfile.ZipFile(folder / "drawings.zip", "w") as archive:
        for number in range(PICTURES):
            with archive.open(f"{digits.labels[number]}/{number}.png", "w") as file:
                Image.fromarray(~digits.images[number]).resize((200, 200)).save(file, "PNG")
    heading("Importing", "What", "CPU time", "Peak of Python's and NumPy's memory")
    measure("60,000 rows, `pandas.read_csv`", partial(pandas.read_csv, folder / "digits.csv"))
    measure("60,000 rows, `load_data`", partial(load_data, folder / "digits.csv"))
    measure("60,000 images in an `.npz`", partial(load_data, folder / "digits.npz"))
    measure(f"{PICTURES:,} drawings in a zip", partial(load_data, folder / "drawings.zip"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
