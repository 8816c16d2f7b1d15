"""Results as Markdown tables, ready for docs/figures.md."""

from collections.abc import Iterable

import numpy as np


def heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|{'---|' * len(columns)}", flush=True)


def row(*cells: object) -> None:
    print(f"| {' | '.join(map(str, cells))} |", flush=True)


def milliseconds(seconds: Iterable[float], percentile: float = 50) -> str:
    return f"{1000 * np.percentile(list(seconds), percentile):,.0f} ms"
