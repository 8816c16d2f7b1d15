"""Parquet tables, as Hugging Face publishes data sets: a picture and a label in each row."""

import json
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from mnist_core.data.found import GIVEN, NotData, Stack
from mnist_core.data.from_arrays import class_names, from_arrays
from mnist_core.data.from_pictures import read_picture
from mnist_core.data.limits import check_images, check_memory
from mnist_core.data.names import LABEL_HEADINGS, listed, natural_order, part_in, tidy
from mnist_core.data.sources import File, uploaded


def from_parquet(file: File) -> list[Stack]:
    table = read_parquet(file)
    names, part = table.column_names, part_in(file.path)
    known = [name for name in names if name.lower() in LABEL_HEADINGS]
    whole = [name for name in names if isinstance(table[name][0].as_py(), dict | bytes | list)]
    others = known or [name for name in names if name not in whole]
    if len(others) != 1 and not known:
        raise NotData(f"{file.path} has no column 'label' among {listed(names)}. Rename one.")
    labels, classes = table[others[0]].to_numpy(), listed_classes(table, others[0])
    if labels.dtype.kind == "i" and np.all(labels == -1):  # The answers are kept secret.
        raise NotData(f"{file.path} has no labels.")
    if not whole:
        pixels = sorted((name for name in names if any(map(str.isdigit, name))), key=natural_order)
        images = np.array([table[name].to_numpy() for name in pixels]).T
        return from_arrays(images, labels, file.path, classes, part)
    if isinstance(table[whole[0]][0].as_py(), list):
        images = table[whole[0]].to_numpy()
        while images.dtype == object:  # Lists within lists.
            images = np.stack(list(images.ravel())).reshape(*images.shape, -1)
        return from_arrays(images, labels, file.path, classes, part)
    stacks = []
    cells = zip(table[whole[0]].to_pylist(), class_names(labels, file.path, classes), strict=True)
    for number, (cell, label) in enumerate(cells, start=1):
        content = cell.get("bytes") if isinstance(cell, dict) else cell
        row = uploaded(f"{file.path}, row {number:,}", content if type(content) is bytes else b"")
        stacks.append(Stack(row.path, partial(read_picture, row), 1, {GIVEN: [label]}, part))
    return stacks


def read_parquet(file: File) -> Any:
    import pyarrow  # Only now, because it takes a while to load.
    import pyarrow.parquet

    with file.open() as stream:
        try:
            reader = pyarrow.parquet.ParquetFile(stream)
            about, batches, size = reader.metadata, [], 0
            check_images(about.num_rows, file.path)
            groups = [about.row_group(number) for number in range(about.num_row_groups)]
            check_memory(sum(group.total_byte_size for group in groups), file.path)
            # A value that is repeated is stored once, so the file may hold far more than it says.
            stored = [g.column(c) for g in groups for c in range(about.num_columns)]
            check_memory(sum(column.num_values for column in stored), file.path)
            largest = max((column.total_uncompressed_size for column in stored), default=0)
            for batch in reader.iter_batches(max(1, min(4_096, 2**28 // (largest + 1)))):
                check_memory(size := size + batch.nbytes, file.path)
                batches.append(batch)
        except pyarrow.ArrowException as error:
            raise OSError from error  # Which `open` reports as damage.
    if not batches:
        raise NotData(f"{file.path} has no rows.")
    return pyarrow.Table.from_batches(batches, reader.schema_arrow)


def listed_classes(table: Any, column: str) -> tuple[str, ...]:
    with suppress(LookupError, TypeError, ValueError):
        features = json.loads(table.schema.metadata[b"huggingface"])["info"]["features"]
        return tuple(tidy(name) for name in features[column]["names"])
    return ()
