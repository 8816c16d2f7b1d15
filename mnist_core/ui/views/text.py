"""Words and tables. Everything that comes in here is escaped, so users' text stays text."""

from collections.abc import Iterable, Sequence
from html import escape


def paragraph(text: str, style: str = "note") -> str:
    return f'<p class="{style}">{escape(text)}</p>'


def notice(text: str, problem: bool = False) -> str:
    kind = 'class="notice problem" role="alert"' if problem else 'class="notice" role="status"'
    return f"<div {kind}>{escape(text)}</div>"


def table(headings: Iterable[str], rows: Iterable[Sequence[object]]) -> str:
    head = "".join(f"<th>{escape(heading)}</th>" for heading in headings)
    body = "".join(f"<tr>{''.join(cell(str(value)) for value in row)}</tr>" for row in rows)
    return f'<div class="scroll"><table class="sheet"><tr>{head}</tr>{body}</table></div>'


def cell(text: str) -> str:
    return f'<td class="long">{escape(text)}</td>' if len(text) > 14 else f"<td>{escape(text)}</td>"


def percent(share: float | None, decimals: int = 2) -> str:
    return "–" if share is None else f"{share:.{decimals}%}"


def duration(seconds: float) -> str:
    return f"{max(seconds, 1):.0f} s" if seconds < 90 else f"{seconds / 60:.0f} min"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
