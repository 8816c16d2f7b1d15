"""Things that people draw and that are no digit: letters, faces, signs and doodles."""

import io
import zipfile
from pathlib import Path

import numpy as np
from numpy.random import Generator
from PIL import Image

from mnist_core.images.pixels import Pixels
from mnist_core.images.strokes import Stroke
from recipes.styles import OVAL, write

STEM = "24,0 24,50 24,100"

# In the notation of styles.py. Letters that are written like a digit (O, I, S, Z, l, g, q, b)
# are left out: to doubt them is to doubt the digit.
LETTERS = [
    "14,100 50,0 > 86,100; 26,62 74,62",
    "20,100 28,30 50,0 72,30 80,100; 22,58 78,58",
    f"{STEM}; 24,0 62,4 68,28 28,48 > 72,56 76,88 24,100",
    f"{STEM}; 12,4 56,0 72,22 40,48 > 76,62 70,94 12,98",
    "80,14 52,0 22,24 20,72 50,100 82,86",
    "78,4 40,4 16,46 36,94 80,96",
    f"{STEM}; 20,0 62,10 84,50 62,92 20,100",
    "80,0 24,0 > 24,100 > 80,100; 24,50 70,50",
    "80,0 24,0 > 24,100; 24,48 68,48",
    "78,10 48,0 18,30 22,82 54,100 82,84 > 82,56 > 52,56; 82,56 84,100",
    f"{STEM}; 78,0 78,100; 24,50 78,50",
    "30,0 90,0; 64,0 64,70 46,100 20,82",
    f"{STEM}; 78,0 24,54 > 80,100",
    "24,0 24,100 > 84,100",
    "4,100 12,0 > 50,70 > 88,0 > 96,100",
    "18,100 18,0 > 82,100 > 82,0",
    f"{STEM}; 24,0 66,4 76,28 60,50 24,54",
    f"{OVAL}; 54,68 96,108",
    f"{STEM}; 24,0 66,4 72,30 26,50 > 80,100",
    "6,0 94,0; 50,0 50,100",
    "16,0 18,70 50,100 82,70 84,0",
    "12,0 50,100 > 88,0",
    "-6,0 22,100 > 50,30 > 78,100 > 106,0",
    "16,0 84,100; 84,0 16,100",
    "14,0 50,50 > 86,0; 50,50 50,100",
    "80,14 44,0 12,40 26,96 62,84 80,14 > 84,84 104,100",
    "22,16 52,0 76,20 78,100 > 76,46 36,48 18,76 42,100 76,80",
    "72,56 40,46 18,74 40,100 72,80 > 74,0 > 74,100",
    "14,52 84,46 > 70,8 36,4 14,46 34,96 82,88",
    "76,10 58,0 42,18 42,100; 18,44 70,44",
    "24,0 24,100 > 30,60 56,46 74,62 74,100",
    "50,40 50,100; 50,6 51,8",
    "56,30 56,84 42,100 26,90; 56,2 57,4",
    "-10,0 -10,100 > 0,20 28,4 46,30 46,100 > 56,20 86,4 104,30 104,100",
    "14,0 14,100 > 24,26 56,2 84,26 86,100",
    "26,0 26,100 > 32,34 56,4 84,10",
    "46,0 46,84 58,100 74,92; 20,32 76,32",
    "14,0 16,72 44,100 78,64 82,0 > 86,100",
    "-10,0 4,84 26,98 48,40 > 70,98 94,84 106,0",
    "20,0 50,56; 80,0 50,56 28,100",
]
SIGNS = [
    "0,50 100,50; 50,0 50,100",
    "24,22 48,0 74,18 52,46 50,70; 50,98 51,99",
    "50,100 8,44 14,8 38,6 50,30 > 62,6 86,8 92,44 50,100",
    "20,100 50,0 > 80,100 > 0,38 > 100,38 > 20,100",
    "50,0 0,100 > 100,100 > 50,0",
    "0,50 100,50; 66,18 100,50 > 66,82",
    "36,0 28,100; 72,0 64,100; 6,32 96,32; 4,68 94,68",
    "78,22 50,12 26,30 50,50 76,68 50,88 22,78; 50,-6 50,106",
]
HEAD = "50,-16 2,4 -16,50 2,98 50,116 98,98 116,50 98,4 50,-16"
EYES = [
    "30,20 31,22; 70,20 71,22",
    "34,4 34,34; 66,4 66,34",
    "28,14 20,24 28,34 36,24 28,14; 72,14 64,24 72,34 80,24 72,14",
]
MOUTHS = [
    "6,56 26,86 50,94 74,86 94,56",
    "18,66 50,86 82,66",
    "10,96 28,68 50,62 72,68 90,96",
    "20,76 80,76",
    "14,60 50,94 86,60 > 14,60",
]

# Omniglot's characters that are written like a digit, by alphabet and number.
LIKE_A_DIGIT = {
    "Latin": {2, 7, 9, 12, 15, 17, 19, 26},
    "Greek": {3, 4, 6, 8, 9, 15, 17, 18, 21},
    "Korean": {5, 7, 9, 20, 21, 22, 27, 28, 33, 37},
    "Balinese": {5, 14},
}
ALPHABETS = ("Latin", "Greek", "Korean", "Balinese")  # Half of Early Aramaic looks like digits.


def letter(random: Generator) -> list[Stroke]:
    return write(random.choice(LETTERS), random)


def sign(random: Generator) -> list[Stroke]:
    return write(random.choice(SIGNS), random)


def face(random: Generator) -> list[Stroke]:
    parts = [random.choice(EYES), random.choice(MOUTHS)]
    return write(";".join([*parts, HEAD] if random.random() < 0.4 else parts), random)


def omniglot(folder: Path, alphabets: tuple[str, ...] = ALPHABETS) -> list[Pixels]:
    """Handwritten characters as ink, 105 pixels square."""
    inks = []
    with zipfile.ZipFile(folder / "omniglot-5-alphabets.zip") as archive:
        for name in sorted(name for name in archive.namelist() if name.endswith(".png")):
            alphabet, character = name.split("/")[-3:-1]
            if alphabet in alphabets and int(character[-2:]) not in LIKE_A_DIGIT.get(alphabet, ()):
                inks.append(~np.asarray(Image.open(io.BytesIO(archive.read(name))).convert("L")))
    return inks


def doodles(folder: Path) -> Pixels:
    """Quick, Draw! doodles at 28×28, without the bananas, which are written like a 1 or a 0."""
    with np.load(folder / "doodles.npz") as archive:
        return archive["x"][archive["classes"][archive["y"]] != "banana"].reshape(-1, 28, 28)
