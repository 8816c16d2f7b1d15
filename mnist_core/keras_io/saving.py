"""What we change in a `.keras` file that Keras has written."""

import io
import json
import zipfile

from mnist_core.keras_io.files import ABOUT_FILE
from mnist_core.keras_io.loading import About
from mnist_core.keras_io.structure import objects_in

NEWER_OPTIONS = {
    "input_axes": None,
    "output_axes": None,
    "quantization_config": None,
    "optional": False,
    "renorm": False,
    "renorm_clipping": None,
    "renorm_momentum": 0.99,
}
"""Keras 3.10 refuses these. With these values they change nothing, so they are left out."""


def with_about(content: bytes, about: About) -> bytes:
    """The same model, for more versions of Keras, and with one more member that Keras ignores."""
    result = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result, "w") as new:
        for member in old.infolist():
            if member.filename == "config.json":
                new.writestr(
                    member, json.dumps(without_newer_options(json.loads(old.read(member))))
                )
            elif member.filename != ABOUT_FILE:
                new.writestr(member, old.read(member))
        new.writestr(zipfile.ZipInfo(ABOUT_FILE), json.dumps(vars(about)))
    return result.getvalue()


def without_newer_options(model: object) -> object:
    for entry in list(objects_in(model)):
        for option, usual in NEWER_OPTIONS.items():
            if option in entry and entry[option] == usual:
                del entry[option]
    return model
