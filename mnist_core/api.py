"""Train a network and read pictures, in a few lines."""

import time
import warnings
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mnist_core.data.dataset import Dataset
from mnist_core.data.loading import DataSource, load_data
from mnist_core.errors import DigitLabError
from mnist_core.files import write_bytes
from mnist_core.images.pictures import Source
from mnist_core.images.scales import pixel_scales, scale_named
from mnist_core.images.symbols import to_image
from mnist_core.keras_io.files import OnlyKerasCan, model_file
from mnist_core.keras_io.loading import About, read_about, read_model
from mnist_core.keras_io.matching import (
    belonging_to,
    candidate_for,
    changed,
    matched,
    mnist_candidate,
    what_was_found,
)
from mnist_core.network.model import Model
from mnist_core.network.network import Network, starter_network
from mnist_core.reading.reader import Found, Reading, in_picture, read
from mnist_core.runs import export
from mnist_core.runs.plan import plan_for
from mnist_core.runs.record import Record
from mnist_core.runs.summary import summary_of
from mnist_core.runs.sweeps import Spread, spreads, sweep_trials, verdict
from mnist_core.settings.presets import from_preset, suited_to
from mnist_core.settings.settings import Settings
from mnist_core.text import counted, percent
from mnist_core.workers.control import Control, lanes

if TYPE_CHECKING:
    import keras
    from matplotlib.figure import Figure


@dataclass(frozen=True, repr=False)
class Result:
    model: "keras.Model"
    record: Record
    history: dict[str, list[float]]
    """As from `model.fit`: a value an epoch, with whatever callbacks added to the logs."""

    @property
    def settings(self) -> Settings:
        return self.record.settings

    @property
    def classes(self) -> list[str]:
        return list(self.record.data.classes)

    @property
    def parameters(self) -> int:
        return self.record.plan.parameters

    @property
    def test_accuracy(self) -> float | None:
        return self.record.test_accuracy

    @property
    def test_loss(self) -> float | None:
        return self.record.test_loss

    @property
    def train_seconds(self) -> float:
        return self.record.seconds

    @property
    def network(self) -> Network:
        return self.record.network(tuple(self.model.get_weights()))

    def save(self, path: str | Path) -> None:
        """Write a `.keras` file, which stock Keras loads without this package."""
        from mnist_core.training.keras_model import model_bytes

        data = self.record.data
        write_bytes(
            keras_path(path),
            model_bytes(self.model, About(data.classes, data.framed, data.name, data.on_black)),
        )

    def plot(self) -> "Figure":
        """The loss and accuracy curves. A notebook shows the figure, and `savefig` saves it."""
        from matplotlib import pyplot

        figure = pyplot.figure(figsize=(9.6, 4), layout="constrained")
        pyplot.close(figure)  # Or a notebook would show it twice.
        return export.plot_curves(self.record, figure)

    def __repr__(self) -> str:
        return (
            f"Result({self.record.data.name}, {self.parameters:,} parameters, "
            f"{counted(len(self.record.by_epoch), 'epoch')}, "
            f"test accuracy {percent(self.test_accuracy, 2)})"
        )


@dataclass(frozen=True, repr=False)
class Sweep:
    setting: str
    runs: list[Result]
    """Every value with the first seed, then with the second… A run may have diverged."""
    seconds: float

    @property
    def spreads(self) -> list[Spread]:
        return spreads(
            [(run.settings.describe(self.setting), summary_of(run.record)) for run in self.runs]
        )

    @property
    def verdict(self) -> str:
        return verdict(self.spreads)

    def __repr__(self) -> str:
        return f"Sweep({counted(len(self.runs), 'run')} in {self.seconds:.1f} s. {self.verdict})"


def train(
    preset: str | None = None,
    *,
    data: DataSource = "mnist",
    callbacks: Sequence["keras.callbacks.Callback"] = (),
    **settings: Any,
) -> Result:
    """Train a preset, with any of its settings changed.

    >>> result = train("classic", epochs=3, callbacks=[keras.callbacks.CSVLogger("log.csv")])
    >>> result.test_accuracy > 0.96
    True
    """
    chosen, dataset = settings_and_data(preset, data, settings)
    record = Record((plan_for(chosen, dataset),))
    return unless_diverged(train_record(record, dataset, Control(), callbacks))


def sweep(
    setting: str,
    values: Sequence[object],
    preset: str | None = None,
    *,
    seeds: int = 1,
    data: DataSource = "mnist",
    on_result: Callable[[Result], object] = lambda result: None,
    **settings: Any,
) -> Sweep:
    """Train once for each value of one setting and each seed, side by side on all cores.

    >>> sweep("dropout", [0, 0.2, 0.5], seeds=3, epochs=2).verdict
    'The best was dropout 0. …'
    """
    if setting in settings:
        raise DigitLabError(f"{setting} is being swept, so it cannot also be given one value.")
    base, dataset = settings_and_data(preset, data, settings)
    trials = sweep_trials(base, setting, values, seeds)
    records = [Record((plan_for(each, dataset),)) for _, each in trials]
    controls, results = [Control() for _ in records], []
    import mnist_core.training.trainer  # noqa: F401  Loading TensorFlow is not training time.

    began = time.perf_counter()
    # One more than there are cores, so that no core is idle while a run waits for Python.
    with ThreadPoolExecutor(lanes() + 1) as pool:
        try:
            for result in pool.map(train_record, records, [dataset] * len(records), controls):
                results.append(result)
                on_result(result)
        finally:  # After Ctrl+C, the runs that are under way must end too.
            pool.shutdown(wait=False, cancel_futures=True)
            for control in controls:
                control.receive("stop")
    return Sweep(setting, results, time.perf_counter() - began)


def predict(picture: Source, model: object = None) -> Reading:
    """Find and read the digits in a file, a file's bytes, a Pillow image or an array.

    A model of other classes reads the whole picture as one of them.

    >>> predict("homework.jpg").text
    '2027'
    """
    reader = load_model(model)
    if reader.reads_digits:
        return read(in_picture(picture)[1], reader)
    return read([Found(to_image(picture, reader.framed, reader.on_black))], reader)


def load_model(model: object = None, *, data: DataSource | None = None, pixels: str = "") -> Model:
    """The starter model, a result of `train`, a Keras model, or a `.keras` or `.h5` file.

    For a model from elsewhere, its `data` and the scale of its `pixels` are found, unless given.

    >>> load_model("raw.h5").pixel_scale.name
    '0 to 255'
    """
    loaded, is_known = as_model(model)
    loaded = prepared(loaded, is_known, data, pixels)
    if not (is_known or loaded.data):
        warnings.warn(f"{what_was_found(loaded)} Give load_model its data.", stacklevel=2)
    return loaded


def prepared(model: Model, is_known: bool, data: DataSource | None, pixels: str) -> Model:
    if data is not None:
        return belonging_to(model, candidate_for(load_data(data)), pixels)
    if not is_known:
        model = matched(model, [mnist_candidate()])
    return changed(model, pixel_scale=scale_named(pixels, pixel_scales())) if pixels else model


def as_model(model: object) -> tuple[Model, bool]:
    """The model, and whether it is known how its pictures are prepared."""
    if model is None:
        return starter_network(), True
    if isinstance(model, Result):
        return model.network, True
    if isinstance(model, Model):
        return model, True
    if not isinstance(model, str | Path):
        from mnist_core.training.keras_reader import reader_for

        return reader_for(model), False
    content = model_file(Path(model))
    try:
        network, about = read_model(content, Path(model).name)
        return network, about is not None
    except OnlyKerasCan as why:
        from mnist_core.training.keras_reader import load_reader

        reader, about = load_reader(content, str(why)), read_about(content)
        is_named = about is not None and len(about.classes) == len(reader.classes)
        return changed(reader, **vars(about)) if is_named else reader, is_named


def settings_and_data(
    preset: str | None, data: DataSource, changes: dict[str, Any]
) -> tuple[Settings, Dataset]:
    if preset is not None:
        from_preset(preset)  # A mistyped name is refused before any data is read.
    dataset = load_data(data)
    return suited_to(dataset, preset).changed(**changes), dataset


def train_record(
    record: Record,
    data: Dataset,
    control: Control,
    callbacks: Sequence["keras.callbacks.Callback"] = (),
) -> Result:
    from mnist_core.training.trainer import train_run  # After the checks: it loads TensorFlow.

    trained = train_run(
        record, data, callbacks=callbacks, report=control.report, should_stop=control.should_stop
    )
    logged = trained.model.history.history if callbacks else {}
    added = {name: values for name, values in logged.items() if name not in trained.record.history}
    return Result(trained.model, trained.record, trained.record.history | added)


def unless_diverged(result: Result) -> Result:
    if result.record.status == "diverged":
        raise DigitLabError(result.record.message)
    return result


def keras_path(path: str | Path) -> Path:
    if Path(path).suffix != ".keras":
        raise DigitLabError(f"A model's file name must end in .keras, but got {path}.")
    return Path(path)
