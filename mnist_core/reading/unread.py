"""Whether digits were seen but left out, for being much smaller or paler than the rest."""

from mnist_core.reading.layout import darkness_of, height_of
from mnist_core.reading.search import Search
from mnist_core.reading.voting import Symbol

CREDIBLE = 0.7  # A confidence.
# As shares of the height or the darkness of the digits that were read.
COMPARABLE, VISIBLE = 0.5, 0.1
PART = 0.5  # The share of a box inside a digit's at which it is that digit's own loop or stroke.


def has_unread_writing(search: Search) -> bool:
    kept = [digit for row in search.rows for digit in row]
    if not kept:
        return False
    height, darkness = height_of(kept), darkness_of(kept)

    def is_writing(digit: Symbol) -> bool:
        """Grain makes digits too, but those are both small and pale."""
        is_dark = digit.darkness > COMPARABLE * darkness
        is_large = digit.height > COMPARABLE * height and digit.darkness > VISIBLE * darkness
        return digit.confidence > CREDIBLE and (is_dark or is_large)

    written = filter(is_writing, search.digits)
    return any(all(digit.share_in(each) < PART for each in kept) for digit in written)
