"""Two people's edits of one text become one text, with the words of both."""

import re
from difflib import SequenceMatcher

WORDS_AND_MARKS = re.compile(r"\w+|\W")


def merged(original: str, first: str, second: str) -> str:
    """Whatever either added is there, and only what one of them deleted is gone.

    >>> merged("It guesses.", "It only guesses.", "It guesses. By luck.")
    'It only guesses. By luck.'
    """
    if first in (original, second):
        return second
    words = WORDS_AND_MARKS.findall(original)
    (kept_first, added_first), (kept_second, added_second) = (
        edits(words, WORDS_AND_MARKS.findall(text)) for text in (first, second)
    )
    pieces = []
    for place, word in enumerate([*words, ""]):
        pieces.append(side_by_side(added_first.get(place, ""), added_second.get(place, "")))
        if place in kept_first and place in kept_second:
            pieces.append(word)
    return "".join(pieces)


def edits(before: list[str], after: list[str]) -> tuple[set[int], dict[int, str]]:
    """The places of the words that stayed, and what was put in front of each place."""
    kept: set[int] = set()
    added = {}
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if kind == "equal":
            kept.update(range(start, end))
        else:
            added[start] = "".join(after[new_start:new_end])
    return kept, added


def side_by_side(first: str, second: str) -> str:
    """Two additions at one place. If one only carries the other on, it is given once."""
    if first.startswith(second) or second.startswith(first):
        return max(first, second, key=len)
    are_apart = first[-1].isspace() or second[0].isspace()
    return first + second if are_apart else f"{first} {second}"
