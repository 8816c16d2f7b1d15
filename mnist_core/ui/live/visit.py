"""Who is looking at a page, and what they have in front of them."""

from dataclasses import dataclass, field
from functools import cached_property

from mnist_core.classroom.classroom import Classroom
from mnist_core.errors import DigitLabError
from mnist_core.lab.choices import Strokes
from mnist_core.lab.desk import Desk
from mnist_core.lab.lab import OWNER
from mnist_core.ui.live.messages import Screen
from mnist_core.ui.site import Site


@dataclass(frozen=True)
class Visit:
    site: Site
    person: str
    screen: Screen = field(default_factory=Screen)
    strokes: Strokes = field(default_factory=list)

    @cached_property
    def desk(self) -> Desk:
        return self.site.lab.desk(self.person)

    @property
    def is_owner(self) -> bool:
        return self.person == OWNER

    @property
    def is_teacher(self) -> bool:
        return self.site.is_class and self.is_owner

    @property
    def own_classroom(self) -> Classroom:
        if not self.is_owner:
            raise DigitLabError("Only the teacher can do that.")
        return self.site.classroom

    @property
    def diagram_size(self) -> tuple[int, int]:
        return within(self.screen.width, 120, 4000), within(self.screen.height, 80, 2400)


def within(number: int, low: int, high: int) -> int:
    """A tab's state may be out of date, such as a unit of a network that has been replaced."""
    return min(max(number, low), high)
