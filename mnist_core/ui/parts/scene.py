"""What the stage is showing: which network, at which moment, and on which image."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from mnist_core.data.dataset import DIGIT_NAMES, Dataset, Examples
from mnist_core.data.samples import typical_image
from mnist_core.errors import DigitLabError
from mnist_core.images.pixels import IMAGE_SHAPE, Pixels
from mnist_core.lab.opening import data_of_model
from mnist_core.network.network import Network
from mnist_core.reading.canvas import SQUARE
from mnist_core.reading.reader import one_digit
from mnist_core.runs.store import Run
from mnist_core.ui.live.visit import Visit, within


@dataclass(frozen=True)
class StageState:
    """What every page with a stage has open."""

    moments: dict[str, int] = field(default_factory=dict)
    """How far each run is wound back, so that another run never starts in the middle."""
    playing: str = ""
    """The run that is being replayed."""
    is_correcting: bool = False
    is_unframed: bool = False
    asked: str = ""


@dataclass(frozen=True)
class Scene:
    visit: Visit
    state: StageState

    @cached_property
    def model(self) -> str:
        return self.visit.desk.chosen_model()

    @cached_property
    def run(self) -> Run | None:
        return self.visit.desk.store.get(self.model)

    @cached_property
    def moments(self) -> list[int]:
        """The snapshots that can be replayed."""
        if not self.run or self.run.record.active:
            return []
        return [batch for batch in self.run.record.snapshots if batch <= self.run.record.kept]

    @cached_property
    def moment(self) -> int:
        last = max(len(self.moments) - 1, 0)
        return within(self.state.moments.get(self.model, last), 0, last)

    @property
    def replayed_batch(self) -> int | None:
        return self.moments[self.moment] if self.moment < len(self.moments) - 1 else None

    @cached_property
    def network(self) -> Network:
        return self.visit.desk.network(self.model, self.replayed_batch)

    @cached_property
    def data(self) -> Dataset | None:
        """Images of the network's classes, if there are any here."""
        try:
            return data_of_model(self.visit.desk, self.model)
        except DigitLabError:
            return None

    @cached_property
    def held_out(self) -> tuple[str, Examples] | None:
        """Images that the network did not learn from, and what they are called."""
        if not self.data:
            return None
        if self.run and (count := self.run.record.plan.validation_size):
            return "validation", self.data.held_out(count)
        return ("test", self.data.test) if self.data.test else None

    @cached_property
    def drawing(self) -> Pixels | None:
        framed = self.network.framed and not self.state.is_unframed
        keep_dots = self.network.classes != DIGIT_NAMES
        found = one_digit(SQUARE.ink(self.visit.strokes), framed, keep_dots)
        return found[0].image if found else None

    @cached_property
    def image(self) -> Pixels:
        """The drawing or, until there is one, a sample."""
        if self.drawing is not None:
            return self.drawing
        return typical_image(self.data) if self.data else np.zeros(IMAGE_SHAPE, np.uint8)
