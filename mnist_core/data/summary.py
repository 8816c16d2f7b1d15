"""What a run remembers of its data set."""

from dataclasses import dataclass, field

from mnist_core.data.dataset import Dataset

FEWEST_TO_TRUST = 100
"""With fewer validation or test images, one image moves a score by more than a point."""


@dataclass(frozen=True)
class DataSummary:
    id: str
    name: str
    classes: tuple[str, ...]
    framed: bool
    train_count: int
    """With the images that validation holds back."""
    test_count: int
    on_black: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "classes", tuple(self.classes))  # JSON gives a list.


def summary_of(data: Dataset) -> DataSummary:
    counts = len(data.train), len(data.test)
    return DataSummary(data.id, data.name, data.classes, data.framed, *counts, data.on_black)
