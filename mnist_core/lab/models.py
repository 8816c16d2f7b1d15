"""One person's models that are not runs: the tuned copy, and Keras files that they opened."""

from dataclasses import asdict, dataclass
from pathlib import Path

from mnist_core.errors import DigitLabError
from mnist_core.files import changing, discard, or_damaged, read_json, write_json, writing
from mnist_core.network.network import Network, cached_network

STARTER, UNTRAINED, TUNED = "starter", "untrained", "tuned"


@dataclass(frozen=True)
class Tuning:
    """Accuracies are before and after."""

    learned: tuple[str, ...]
    """The ids of the drawings that it was tuned on, where they are known."""
    tuned_on: int
    checked_on: int
    drawings: tuple[float, float] | None
    """On the drawings that were kept out of tuning."""
    mnist_images: int
    mnist: tuple[float, float]


@dataclass(frozen=True)
class SavedModel:
    id: str
    title: str
    tuning: Tuning | None = None
    test_accuracy: float | None = None
    tested_on: str = ""


class Models:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.damaged: list[str] = []
        self.saved: dict[str, SavedModel] = {}
        for path in sorted(folder.glob("*.json")):
            try:
                with or_damaged(f"{path} is damaged."):
                    content = read_json(path)
                    content["tuning"] = content["tuning"] and Tuning(**content["tuning"])
                    self.saved[content["id"]] = SavedModel(**content)
            except DigitLabError:
                self.damaged.append(path.name)

    def keep(self, model: SavedModel, network: Network) -> None:
        with writing(self.folder / f"{model.id}.npz") as file:
            network.save(file)
        write_json(self.folder / f"{model.id}.json", asdict(model))
        self.saved = self.saved | {model.id: model}

    def network(self, model_id: str) -> Network:
        with or_damaged("That model is damaged or missing. Tune it or open it again."):
            return cached_network(self.folder / f"{self.saved[model_id].id}.npz")

    def remove(self, model_id: str) -> None:
        if model_id in self.saved:
            with changing(self.folder / f"{model_id}.json"):
                (self.folder / f"{model_id}.json").unlink(missing_ok=True)
            self.saved = {key: model for key, model in self.saved.items() if key != model_id}
            discard(self.folder / f"{model_id}.npz")
