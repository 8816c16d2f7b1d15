"""How well real handwriting is read, beside two baselines. Never tune on these test figures."""

import argparse
import csv
import io
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import mnist_core
from benchmarks.report import heading, milliseconds, row
from benchmarks.training import EXAMPLE_CONVNET, EXAMPLE_CONVNET_FILE, plain_fit
from harness.photos import photograph, written
from harness.samples import as_png, drawn, not_a_digit, number, on_canvas
from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Examples
from mnist_core.images import framing
from mnist_core.images.paper import find_ink
from mnist_core.images.pictures import flattened, grey, open_picture
from mnist_core.images.pixels import Pixels
from mnist_core.network.network import STARTER_FILE, Network, starter_network
from mnist_core.reading.marks import SURE
from mnist_core.reading.reader import Model, every_digit, one_digit, read
from mnist_core.training.tuning import fine_tune
from recipes.strokes import PenDigit, read_pendigits

RANDOM = np.random.default_rng(0)
STARTER = starter_network()
Framing = Callable[[Pixels], Pixels]


def mnist_framing(ink: Pixels) -> Pixels:
    """Cropped, fitted to 20×20 and centred by mass, but with the pen as it was."""
    fitted = framing.fit_within(framing.crop_to_ink(ink), framing.DIGIT_BOX)
    return framing.just_resize(framing.centre_by_mass(fitted, 28 * framing.DETAIL))


def guesses(model: Model, frame: Framing, inks: list[Pixels]) -> np.ndarray:
    return model.probabilities(np.stack([frame(ink) for ink in inks])).argmax(axis=1)


def calibration_error(probabilities: np.ndarray, labels: np.ndarray) -> float:
    confidence, hits = probabilities.max(axis=1), probabilities.argmax(axis=1) == labels
    bins = np.minimum(confidence * 15, 14).astype(int)
    return float(np.abs(np.bincount(bins, hits - confidence)).sum() / len(labels))


def seconds(work: Callable[[], object], repeats: int = 5) -> list[float]:
    ends = [(work(), time.perf_counter())[1] for _ in range(repeats + 1)]
    return np.diff(ends).tolist()


def drawn_digits(inks: list[Pixels], pen: Examples, example: Model, dense: Network) -> None:
    heading("Drawn digits", "Model", "Framing", "MNIST test set", "Pen test set")
    test = mnist().test
    for name, model, how, frame in (
        ("Keras example convnet", example, "just resized", framing.just_resize),
        ("Keras example convnet", example, "MNIST's", mnist_framing),
        ("`dropout` preset", dense, "Digit Lab's", framing.to_mnist),
        ("`convnet` preset", mnist_core.train("convnet").network, "Digit Lab's", framing.to_mnist),
        ("Starter", STARTER, "Digit Lab's", framing.to_mnist),
    ):
        on_mnist = np.mean(model.probabilities(test.images).argmax(axis=1) == test.labels)
        row(
            name,
            how,
            f"{on_mnist:.2%}",
            f"{np.mean(guesses(model, frame, inks) == pen.labels):.2%}",
        )
    through_predict = (
        np.mean(
            [
                mnist_core.predict(as_png(ink)).text == str(label)
                for ink, label in zip(images, labels, strict=True)
            ]
        )
        for images, labels in ((test.images, test.labels), (inks, pen.labels))
    )
    row(
        "Starter",
        "`predict` on a PNG, which must also find one digit",
        *(f"{each:.2%}" for each in through_predict),
    )

    heading("The starter model's honesty, size and speed", "What", "Result")
    probabilities = STARTER.probabilities(pen.images)
    row(
        "Expected calibration error on the pen test set, 15 bins",
        f"{calibration_error(probabilities, pen.labels):.2%}",
    )
    row('"Not sure" of pen test digits', f"{np.mean(probabilities.max(axis=1) <= SURE):.1%}")
    for kind in ("scribble", "blob", "grid"):
        found = [each for _ in range(300) for each in one_digit(not_a_digit(kind, RANDOM))]
        row(
            f'"Not sure" of 300 {kind}s',
            f"{np.mean([not d.sure for d in read(found, STARTER).digits]):.1%}",
        )
    row("File size", f"{STARTER_FILE.stat().st_size / 1e6:.2f} MB")
    row(
        "Canvas pixels to answer",
        f"{1000 * np.median(seconds(lambda: read(one_digit(inks[0]), STARTER), 50)):.1f} ms",
    )


def numbers(digits: list[PenDigit]) -> None:
    heading("Numbers of 2 to 5 test digits", "Digits", "Numbers", "Exactly right", "Median time")
    test = mnist().test

    def by_pen(count: int) -> tuple[list[Pixels], list[int]]:
        chosen = [digits[index] for index in RANDOM.integers(len(digits), size=count)]
        height, pen = RANDOM.uniform(90, 140), int(RANDOM.integers(6, 13))
        return [drawn(d.strokes, height * RANDOM.uniform(0.85, 1.15), pen) for d in chosen], [
            d.label for d in chosen
        ]

    def scanned(count: int) -> tuple[list[Pixels], list[int]]:
        chosen = test[RANDOM.integers(len(test), size=count)]
        return [
            cv2.resize(image, None, fx=5, fy=5) for image in chosen.images
        ], chosen.labels.tolist()

    for label, source, touching, count in (
        ("Pen, not touching", by_pen, False, 1000),
        ("MNIST, not touching", scanned, False, 500),
        ("Pen, each touching the next", by_pen, True, 200),
    ):
        right, times = 0, []
        for _ in range(count):
            inks, labels = source(int(RANDOM.integers(2, 6)))
            ink, began = number(inks, RANDOM, touching), time.perf_counter()
            right += read(every_digit(ink), STARTER).text == "".join(map(str, labels))
            times.append(time.perf_counter() - began)
        row(label, count, f"{right / count:.1%}", milliseconds(times))


def pictures(data: Path, example: Model) -> None:
    scores: dict[str, list[bool]] = defaultdict(list)
    by_source: dict[str, list[bool]] = defaultdict(list)
    with (data / "pictures/labels.csv").open(encoding="utf-8") as file:
        for entry in csv.DictReader(file):
            path, single = data / "pictures" / entry["file"], "single" in entry["kind"]
            right = mnist_core.predict(path).text == entry["label"].replace("/", "\n")
            scores["Single digits" if single else "Several digits"].append(right)
            by_source[entry["source_repo"]].append(right)
            if single:
                shades = grey(flattened(open_picture(path)))
                negative = 255 - shades if shades.mean() > 60 else shades
                for name, frame, ink in (
                    ("just resized", framing.just_resize, negative),
                    ("MNIST's framing of our ink", mnist_framing, find_ink(shades)),
                ):
                    scores[f"Single digits, Keras example convnet, {name}"].append(
                        str(guesses(example, frame, [ink])[0]) == entry["label"]
                    )
    heading("Pictures (a development set)", "Pictures", "Exactly right")
    for name, hits in scores.items():
        row(name, f"{sum(hits)} of {len(hits)}")
    imperfect = [
        f"{name} ({sum(hits)} of {len(hits)})" for name, hits in by_source.items() if not all(hits)
    ]
    row(f"Sources with a miss, of {len(by_source)}", ", ".join(imperfect) or "none")
    suite = sorted((data / "formats").rglob("*.png"))
    row(
        "PngSuite files that open",
        f"{sum(mnist_core.predict(path) is not None for path in suite)} of {len(suite)}",
    )

    heading("Time to read a picture", "Picture", "Median")
    photo = Image.fromarray(photograph(written("2027", RANDOM), "shadow", RANDOM))
    sheet = Image.fromarray(255 - written("/".join(["01234567890123456789"] * 10), RANDOM, 60, 4))
    for label, picture, kind in (
        ("12-megapixel JPEG", photo.resize((4000, 3000)), "JPEG"),
        ("12-megapixel HEIC", photo.resize((4000, 3000)), "HEIF"),
        ("12-megapixel PNG", photo.resize((4000, 3000)), "PNG"),
        ("50-megapixel JPEG", photo.resize((8200, 6100)), "JPEG"),
        ("A page of 200 digits", sheet, "PNG"),
    ):
        picture.save(content := io.BytesIO(), kind)
        row(label, milliseconds(seconds(lambda: mnist_core.predict(content.getvalue()))))


def teaching(digits: list[PenDigit], pen: Examples, dense: Network) -> None:
    heading(
        "Learning a writer from 3 drawings a digit",
        "`dropout` preset, mean over the test writers",
        "Before",
        "After",
    )
    writers, results = np.array([digit.writer for digit in digits]), []
    for writer in np.unique(writers):
        own = pen[writers == writer]
        taught = np.zeros(len(own), bool)
        for digit in range(10):
            taught[np.flatnonzero(own.labels == digit)[:3]] = True
        began = time.perf_counter()
        tuned = fine_tune(dense, own[taught])
        took = time.perf_counter() - began
        results.append(
            [
                *(1 - each.accuracy(own[~taught]) for each in (dense, tuned)),
                tuned.accuracy(mnist().test),
                took,
            ]
        )
    before, after, on_mnist, took = np.mean(results, axis=0)
    row("Errors on the writer's other digits", f"{before:.1%}", f"{after:.1%}")
    row("MNIST test accuracy", f"{dense.accuracy(mnist('test')):.2%}", f"{on_mnist:.2%}")
    row("Time", "", f"{took:.1f} s")


def main(data: Path) -> None:
    if not EXAMPLE_CONVNET_FILE.exists():
        EXAMPLE_CONVNET_FILE.parent.mkdir(exist_ok=True)
        plain_fit(EXAMPLE_CONVNET, EXAMPLE_CONVNET_FILE)
    example, dense = mnist_core.load_model(EXAMPLE_CONVNET_FILE), mnist_core.train().network
    digits = read_pendigits(data / "pendigits/pendigits-orig.tes")
    inks = [on_canvas(digit, RANDOM) for digit in digits]
    pen = Examples(
        np.stack([one_digit(ink)[0].image for ink in inks]), np.uint8([d.label for d in digits])
    )
    drawn_digits(inks, pen, example, dense)
    numbers(digits)
    pictures(data, example)
    teaching(digits, pen, dense)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a folder with pendigits/, pictures/ and formats/")
    main(parser.parse_args().data)
