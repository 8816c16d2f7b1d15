"""The style sheets, scripts and icons, each of which lies beside the code that it serves."""

from functools import cache
from pathlib import Path


@cache
def asset(*patterns: str) -> str:
    """The text of these files, one after another."""
    paths = (path for each in patterns for path in sorted(Path(__file__).parent.glob(each)))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)
