"""The style sheets, scripts and icons in the assets folder."""

from functools import cache
from pathlib import Path


@cache
def asset(*names: str) -> str:
    folder = Path(__file__).parents[1] / "assets"
    return "\n".join((folder / name).read_text(encoding="utf-8") for name in names)
