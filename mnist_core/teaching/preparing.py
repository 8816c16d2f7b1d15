"""Why a model misreads a picture: its answer after each step of preparing it, and the code."""

import inspect
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image

from mnist_core.images.pixels import Pixels
from mnist_core.images.preprocess import blackened, centred, inverted, resized, thickened, upright
from mnist_core.images.scales import RAW, PixelScale
from mnist_core.network.network import Network
from mnist_core.reading.reader import Found


@dataclass(frozen=True, eq=False)
class Stage:
    name: str
    image: Pixels
    answer: str
    probability: float


def one_symbol(picture: Image.Image, found: list[Found]) -> Image.Image:
    """The picture or, of several digits, the first with a little room around it."""
    if len(found) > 1:
        left, top, right, bottom = np.multiply(found[0].box, picture.size * 2).round().tolist()
        across, down = (right - left) // 10, (bottom - top) // 10
        box = (
            max(left - across, 0),
            max(top - down, 0),
            min(right + across, picture.width),
            min(bottom + down, picture.height),
        )
        picture = picture.crop(box)
    small = picture.convert("L")
    small.thumbnail((400, 400))
    return small


def stages(picture: Image.Image, network: Network) -> list[Stage]:
    """Each adds to those before it. Until the last, the pixels are left from 0 to 255."""
    images = {"Only resized": resized(picture)}
    if network.framed:
        ink = inverted(picture)
        images["White on black"] = resized(ink)
        images["Cropped and centred"] = resized(centred(ink))
        images["Strokes thickened"] = resized(thickened(centred(ink)))
    elif network.on_black:
        images["White on black"] = resized(blackened(picture))
    unscaled = replace(network, pixel_scale=RAW)
    readings = [(name, image, unscaled) for name, image in images.items()]
    found = []
    for name, image, reader in [*readings, ("Scaled", readings[-1][1], network)]:
        [scores] = reader.probabilities(image[None])
        found.append(Stage(name, image, network.classes[scores.argmax()], float(scores.max())))
    return found


def which_step_mattered(found: list[Stage]) -> str:
    """The last one to change the answer. Whether that answer is right, only the person knows."""
    last = found[-1].answer
    if found[0].answer == last and any(each.answer != last for each in found):
        return f"The answer changed on the way, but it ends as it began: {last}."
    for before, after in zip(found[-2::-1], found[::-1], strict=False):
        if before.answer != last:
            return f"“{after.name}” mattered: it turned the answer from {before.answer} to {last}."
    return f"No step changed the answer: this model says {last} at every one."


def preprocess_code(network: Network) -> str:
    """The very functions that made the stages, and one that joins them for this model."""
    steps = [upright, inverted, centred, thickened] if network.framed else [upright]
    steps += [blackened] if network.on_black and not network.framed else []
    called = "picture"
    for step in steps:
        called = f"{step.__name__}({called})"
    lines = [
        "def preprocess(picture: Image.Image) -> np.ndarray:",
        '    """Then: model.predict(x.reshape(1, *model.input_shape[1:]))"""',
        f'    x = resized({called}).astype("float32")',
        f"    return {scaling_code(network.pixel_scale)}",
    ]
    imports = "import numpy as np\nfrom PIL import Image, ImageFilter, ImageOps\n"
    functions = map(inspect.getsource, [*steps, resized])
    return "\n\n".join([imports, *functions, "\n".join([*lines, ""])])


def scaling_code(scale: PixelScale) -> str:
    if scale.unit_axes:
        axes = tuple(axis - 1 for axis in scale.unit_axes)
        return f"x / np.maximum(np.sqrt(np.sum(x**2, axis={axes}, keepdims=True)), 1)"
    shifted = f"(x - {scale.zero:g})" if scale.zero else "x"
    return shifted if scale.unit == 1 else f"{shifted} / {scale.unit:g}"
