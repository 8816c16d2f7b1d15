"""Leave out marks that are not writing. The clear digits show what writing looks like here."""

from mnist_core.images.paper import is_well_inside, touches_edge
from mnist_core.images.pieces import Box
from mnist_core.images.pixels import Pixels
from mnist_core.reading.marks import Mark, usual_height


def without_surroundings(marks: list[Mark], ink: Pixels) -> list[Mark]:
    """What runs off the picture is a desk, a thumb or the page's edge, unless it fits in."""
    inner = [mark for mark in marks if not touches_edge(mark.box, ink)]
    outer = [mark for mark in marks if touches_edge(mark.box, ink)]
    if not outer:
        return inner
    tall = [mark for mark in outer if len(ink) / 3 < mark.box.height < 100 * mark.pen]
    cropped = [m for m in tall if 4 * m.box.width > ink.shape[1] or not hugs_a_side(m.box, ink)]
    digits = [mark for mark in inner if is_well_inside(mark.box, ink) and mark.is_clear]
    digits += [mark for mark in cropped if mark.is_unmistakable]
    if not digits:
        is_close_up = any(mark.is_clear or mark.box.height > 0.8 * len(ink) for mark in cropped)
        return marks if is_close_up else inner or cropped
    height, pen = usual_height(digits), max(digits, key=lambda mark: mark.area).pen

    def fits_in(mark: Mark) -> bool:
        box = mark.box
        if not 0.55 < mark.pen / pen < 1.8:
            return False
        if box.height < 0.6 * height:  # Perhaps a stroke of the digit next to it.
            return any(box.gap_to(digit.box) < 0.2 * height for digit in digits)
        if height > 0.7 * len(ink) or mark.is_unmistakable:
            return True
        return (mark.is_clear or box.height < 1.4 * height) and not hugs_a_side(box, ink)

    return inner + [mark for mark in outer if mark in digits or fits_in(mark)]


def hugs_a_side(box: Box, ink: Pixels) -> bool:
    """Whether it is a sliver along the left or right edge, or sits in a corner."""
    at_a_side = box.left <= 1 or box.right >= ink.shape[1] - 1
    at_an_end = box.top <= 1 or box.bottom >= len(ink) - 1
    return at_a_side and (at_an_end or box.width < 0.3 * box.height)


def without_objects(marks: list[Mark], ink: Pixels) -> list[Mark]:
    """Drop rings and boxes drawn around digits, and solid things that lie on the page."""
    if len(marks) < 2:
        return marks
    digits = [
        m
        for m in marks
        if is_well_inside(m.box, ink) and m.box.height > 4 * m.pen and m.is_unmistakable
    ]
    if not digits:
        return marks
    pen = max(digit.pen for digit in digits)

    def is_a_frame(mark: Mark) -> bool:
        is_round = not mark.is_clear or mark.probabilities.argmax() == 0
        return bool(is_round) and any(
            1.25 < mark.box.height / digit.box.height < 6
            and Box.around([mark.box, digit.box]) == mark.box
            for digit in digits
        )

    return [
        m for m in marks if not (m.pen > 3 * pen and not m.is_unmistakable) and not is_a_frame(m)
    ]


def without_crumbs(marks: list[Mark]) -> list[Mark]:
    """Drop specks, dashes and smudges."""
    if not marks:
        return []
    tallest = max(mark.box.height for mark in marks)
    clear = [mark for mark in marks if mark.box.height > tallest / 4 and mark.is_clear]
    height = usual_height(clear or marks)

    def fits(mark: Mark) -> bool:
        share = mark.box.height / height
        return share > 0.4 if mark in clear else 0.6 < share < 1.7 and mark.box.width < 7 * height

    return [mark for mark in marks if fits(mark)]
