"""A saved model as one straight line of Keras's layers, and where each one's arrays are."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from mnist_core.keras_io.files import Entry, OnlyKerasCan, SavedFile

MODELS = {"Sequential", "Functional", "Model"}
GROUP_NAMES = {"BatchNormalization": "batch_normalization"}
LEARNED_ARRAYS = {"kernel", "bias", "gamma", "beta"}


@dataclass(frozen=True, eq=False)
class Part:
    """One of Keras's layers, at any depth of models within models."""

    entry: Entry
    group: str
    """Where a zip keeps its arrays: by class and count, such as sequential#0/dense#1."""
    outermost: str
    """The name of the top model's layer that it is, or is in."""

    @property
    def kind(self) -> str:
        return self.entry["class_name"]

    @property
    def config(self) -> Entry:
        return self.entry["config"]

    @property
    def title(self) -> str:
        return title_of(self.entry)

    @property
    def array_names(self) -> list[str]:
        """In Keras's order."""
        options = {"bias": "use_bias", "gamma": "scale", "beta": "center"}
        names = {
            "Dense": ["kernel", "bias"],
            "Conv2D": ["kernel", "bias"],
            "BatchNormalization": ["gamma", "beta", "mean", "variance"],
            "Normalization": ["mean", "variance", "count"]
            if self.config.get("mean") is None
            else [],
        }.get(self.kind, [])
        return [name for name in names if self.config.get(options.get(name, ""), True)]


def parts_of(model: Entry, group: str = "", outermost: str = "") -> Iterator[Part]:
    if model["class_name"] not in MODELS:
        raise OnlyKerasCan(
            f"The model is of a custom class, {model['class_name']}. Use keras.Sequential."
        )
    if model["class_name"] != "Sequential":
        check_straight(model["config"])
    counts = Counter[str]()
    config = model["config"]  # Before Keras 2.2.3, a Sequential's was just its list of layers.
    for entry in config if isinstance(config, list) else config["layers"]:
        name = GROUP_NAMES.get(entry["class_name"], entry["class_name"].lower())
        own_group, top = f"{group}{name}#{counts[name]}", outermost or entry["config"]["name"]
        if entry["class_name"] in MODELS:
            parts = list(parts_of(entry, f"{own_group}/", top))
        else:
            parts = [Part(entry, own_group, top)]
        counts[name] += any(part.array_names for part in parts)
        yield from parts


def array_paths(file: SavedFile, parts: list[Part]) -> dict[tuple[Part, str], str]:
    if file.array_names is None:
        return {
            (part, name): f"{part.group}/vars#0/{place}"
            for part in parts
            for place, name in enumerate(part.array_names)
        }
    paths: dict[tuple[Part, str], str] = {}
    for outermost, inside in groupby(parts, lambda part: part.outermost):
        arrays = [(part, name) for part in inside for name in part.array_names]
        # HDF5 lists all that a layer or an inner model learns, and then the rest.
        arrays.sort(
            key=lambda each: (
                each[1] not in LEARNED_ARRAYS or not each[0].config.get("trainable", True)
            )
        )
        paths |= zip(arrays, file.array_names[outermost] if arrays else [], strict=True)
    return paths


def check_straight(config: Entry) -> None:
    """Each layer must take only the output of the one before, and the last give the answer."""
    names = [entry["name"] for entry in config["layers"]]
    for place, entry in enumerate(config["layers"]):
        if feeders_of(entry) != names[:place][-1:]:
            raise OnlyKerasCan(
                f"{title_of(entry)} is part of a branch. Use one straight line of layers."
            )
        if any(each.get("training") for each in objects_in(entry["inbound_nodes"])):
            raise OnlyKerasCan(f"{title_of(entry)} is called with training=True. Leave that out.")
    match config["output_layers"]:
        case [str(name), _, _] | [[name, _, _]] if name == names[-1]:
            return
    raise OnlyKerasCan("The model has several outputs, or a named one. Give it just one.")


def feeders_of(entry: Entry) -> list[str]:
    nodes = entry["inbound_nodes"]
    if all(isinstance(node, list) for node in nodes):  # Keras 2 lists each input's layer first.
        return [source[0] for node in nodes for source in node]
    return [each["keras_history"][0] for each in objects_in(nodes) if "keras_history" in each]


def objects_in(value: object) -> Iterator[Entry]:
    """Every JSON object, at any depth."""
    if isinstance(value, dict):
        yield value
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            yield from objects_in(item)


def title_of(entry: Entry) -> str:
    return f"The {entry['class_name']} layer {entry['config'].get('name', '')!r}"
