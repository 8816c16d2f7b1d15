"""What a person has chosen and drawn. It outlives a tab, a sleeping phone and a restart."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from mnist_core.data.dataset import Dataset
from mnist_core.errors import DigitLabError
from mnist_core.files import or_damaged, read_json, write_json
from mnist_core.lab.models import STARTER
from mnist_core.settings.presets import SMALL_SET, suited_to
from mnist_core.settings.settings import Settings

Strokes = list[list[tuple[float, float]]]
"""Strokes of points, each x and y in pixels of its canvas."""

STORED = ("settings", "model", "drawings", "notice")


@dataclass(frozen=True)
class Refusal:
    text: str
    message: str


@dataclass(frozen=True)
class Chosen:
    settings: Settings = field(default_factory=Settings)
    model: str = ""
    """The model that answers. With none, it is the latest run."""
    drawings: dict[str, Strokes] = field(default_factory=dict)
    """By the name of the canvas."""
    settings_before: Settings | None = None
    refused: dict[str, Refusal] = field(default_factory=dict)
    """What was typed for a setting and could not be used. Nothing trains until it is put right."""
    notice: str = ""
    """What happened while the person was not looking. It shows until they dismiss it."""


class Choices:
    def __init__(self, path: Path, on_change: Callable[[], None]) -> None:
        self.path, self.now, self._on_change = path, Chosen(), on_change
        self._lock = threading.RLock()
        with suppress(DigitLabError), or_damaged("Without its choices, a desk starts afresh."):
            stored = read_json(path)
            self.now = Chosen(
                Settings(**stored["settings"]),
                str(stored["model"]),
                dict(stored["drawings"]),
                notice=str(stored.get("notice", "")),
            )

    def checked_settings(self) -> Settings:
        for refusal in self.now.refused.values():
            raise DigitLabError(f"Nothing was trained. {refusal.message}")
        return self.now.settings

    def load_settings(self, settings: Settings) -> None:
        self._change(settings=settings, settings_before=self.now.settings, refused={})

    def choose_data(self, data: Dataset) -> None:
        """Between large sets only the data changes. A small set brings settings that suit it."""
        settings = self.now.settings
        if settings.data == data.name and len(data.train) >= SMALL_SET:
            return
        is_small_involved = len(data.train) < SMALL_SET or settings.copies > 1
        self.load_settings(
            suited_to(data) if is_small_involved else settings.changed(data=data.name, rare="")
        )

    def offer(self, name: str, given: object) -> None:
        """Change one setting, or remember why not. A value refused earlier may fit now."""
        with self._lock:
            wanted = {name: given} | {n: r.text for n, r in self.now.refused.items() if n != name}
            settings, refused = self.now.settings, {}
            for each, value in wanted.items():
                try:
                    settings = settings.changed(**{each: value})
                except DigitLabError as problem:
                    refused[each] = Refusal(str(value), str(problem))
            self._change(settings=settings, settings_before=self.now.settings, refused=refused)

    def choose_model(self, model_id: str = STARTER) -> None:
        self._change(model=model_id)

    def set_notice(self, notice: str) -> None:
        self._change(notice=notice)

    def keep_drawing(self, canvas: str, strokes: Strokes) -> None:
        with self._lock:
            if strokes != self.now.drawings.get(canvas, []):
                self._store(drawings=self.now.drawings | {canvas: strokes})

    def _change(self, **changes: Any) -> None:
        self._store(**changes)
        self._on_change()

    def _store(self, **changes: Any) -> None:
        with self._lock:
            self.now = replace(self.now, **changes)
            stored = {name: getattr(self.now, name) for name in STORED}
            with suppress(DigitLabError):  # A full disk must not stop anyone from drawing.
                write_json(self.path, stored, flush=False)
