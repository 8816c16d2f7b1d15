"""Who is looking, and what their browser tab remembers from page to page."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from mnist_core.errors import DigitLabError
from mnist_core.lab.classroom import Classroom
from mnist_core.lab.desk import STARTER, TUNED, Desk
from mnist_core.lab.lab import Lab
from mnist_core.reading.reader import Found
from mnist_core.settings.settings import DEFAULT_PRESET, Settings
from mnist_core.ui.server.gate import person_with


@dataclass(frozen=True)
class Served:
    lab: Lab
    classroom: Classroom | None


SERVED: list[Served] = []
"""Filled once, at start-up. Streamlit has no way to hand its script an argument."""


@dataclass
class Visit:
    person: str
    desk: Desk
    settings: Settings = field(default_factory=Settings)
    preset: str = DEFAULT_PRESET
    settings_problem: tuple[str, str] | None = None
    """The setting that was last given a bad value, and the message about it."""
    own_model: str = ""
    """The chosen run, or the tuned model."""
    uses_own: bool = False
    drawing: list[Found] = field(default_factory=list)
    """The first page's digit, or nothing."""
    phase: str = ""
    pages: dict[str, st.Page] = field(default_factory=dict)
    notices: list[tuple[str, bool]] = field(default_factory=list)
    """Messages for the top of the next full page, each with whether it is a problem."""

    @property
    def model(self) -> str:
        return self.own_model if self.uses_own else STARTER

    def choose(self, model_id: str) -> None:
        self.uses_own = model_id != STARTER
        if self.uses_own:
            self.own_model = model_id

    def forget_what_is_gone(self) -> None:
        """A run can be deleted here, or in another tab."""
        tuned = self.own_model == TUNED and self.desk.handwriting.tuning
        if not tuned and not self.desk.store.get(self.own_model):
            runs = self.desk.store.runs()
            by_hand = [run for run in runs if not run.group]
            self.own_model = (by_hand or runs)[-1].id if runs else ""
            self.uses_own = bool(by_hand)


def current_visit() -> Visit:
    if "visit" not in st.session_state:
        served = SERVED[-1]
        person = person_with(st.context.cookies, served.classroom)
        if not person:
            raise DigitLabError("This class has ended. Ask your teacher for the new link.")
        st.session_state.visit = Visit(person, served.lab.desk(person))
    visit: Visit = st.session_state.visit
    return visit


@contextmanager
def then_refresh(visit: Visit, success: str = "") -> Iterator[None]:
    """Do something that may be refused, then redraw the page with the outcome on top."""
    try:
        yield
        if success:
            visit.notices.append((success, False))
    except DigitLabError as problem:
        visit.notices.append((str(problem), True))
    st.rerun()
