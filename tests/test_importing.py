import gzip
import io
import struct
import unicodedata
import zipfile
from contextlib import suppress

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mnist_core.data import limits
from mnist_core.data.built_in import mnist
from mnist_core.data.dataset import Examples
from mnist_core.data.loading import import_files, load_data
from mnist_core.data.saving import dataset_bytes
from mnist_core.data.splitting import split
from mnist_core.errors import DigitLabError
from mnist_core.images.framing import is_framed, to_mnist
from mnist_core.images.symbols import to_image

X, Y = mnist().train.images[:60], mnist().train.labels[:60]
X_TEST, Y_TEST = mnist().train.images[60:80], mnist().train.labels[60:80]
HEADER = ["label", *(f"pixel{number}" for number in range(784))]


def png(pixels):
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "PNG")
    return content.getvalue()


def ink(corners, place=0, side=200):
    """A polygon's outline."""
    turns = np.arange(corners) * 2 * np.pi / corners
    points = side * (0.45 + place / 100 + 0.25 * np.column_stack([np.sin(turns), -np.cos(turns)]))
    return cv2.polylines(np.zeros((side, side), np.uint8), [points.astype(int)], True, 255, 6)


def drawings(classes=("três", "square"), count=3):
    return {
        f"{name}/{number}.png": png(255 - ink(corners, number))
        for corners, name in enumerate(classes, start=3)
        for number in range(count)
    }


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def zipped_by(system, encoding, files):
    """A zip whose names are in the system's own encoding, without the flag for UTF-8."""

    class Member(zipfile.ZipInfo):
        def _encodeFilenameFlags(self):
            return self.filename.encode(encoding), self.flag_bits

    members = {Member(name): data for name, data in files.items()}
    for member in members:
        member.create_system = system
    return zipped(members)


def written(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def npz(**arrays):
    content = io.BytesIO()
    np.savez(content, **arrays)
    return content.getvalue()


def idx(array):
    return struct.pack(f">HBB{array.ndim}I", 0, 8, array.ndim, *array.shape) + array.tobytes()


def rows(x=X, y=Y):
    return [[label, *image.ravel()] for image, label in zip(x, y, strict=True)]


def table(lines, delimiter=",", end="\n"):
    return "".join(delimiter.join(map(str, line)) + end for line in lines).encode()


def numbered(labels):
    """Examples whose first pixel is their place in the list."""
    images = np.zeros((len(labels), 28, 28), np.uint8)
    images[:, 0, 0] = range(len(labels))
    return Examples(images, np.array(labels, np.uint8))


IDX_FILES = {
    "train-images-idx3-ubyte.gz": gzip.compress(idx(X)),
    "train-labels-idx1-ubyte.gz": gzip.compress(idx(Y)),
    "t10k-images.idx3-ubyte": idx(X_TEST),
    "t10k-labels.idx1-ubyte": idx(Y_TEST),
}
label_lists = st.integers(0, 250).flatmap(
    lambda size: st.lists(st.integers(0, 2), min_size=size, max_size=size)
)


@given(label_lists)
def test_splitting_loses_nothing_and_tests_on_a_tenth_of_each_class(labels):
    dataset = split("any", "abc", numbered(labels))
    places = [*dataset.train.images[:, 0, 0], *dataset.test.images[:, 0, 0]]
    assert sorted(places) == list(range(len(labels)))
    for label in range(3):
        assert np.sum(dataset.test.labels == label) == labels.count(label) // 10


@given(label_lists, st.integers(0, 250))
def test_adding_drawings_moves_none_between_test_and_training(labels, count):
    before, after = (split("any", "abc", numbered(labels[:end])) for end in (count, 250))
    assert set(before.test.images[:, 0, 0]) <= set(after.test.images[:, 0, 0])
    assert set(before.train.images[:, 0, 0]) <= set(after.train.images[:, 0, 0])


@given(st.lists(st.integers(1, 80), min_size=3, max_size=3))
def test_every_head_and_tail_has_a_fair_mix(counts):
    labels = split("any", "abc", numbered(np.repeat(range(3), counts))).train.labels
    for label in range(3):
        fair = np.mean(labels == label) * np.arange(1, len(labels) + 1)
        assert np.abs(np.cumsum(labels == label) - fair).max() < 1.5


def test_mnist_s_own_arrays_are_mnist():
    train, test = mnist().train, mnist().test
    assert load_data(((train.images, train.labels), (test.images, test.labels))).id == mnist().id
    assert load_data("mnist") is load_data(mnist()) is mnist()


@pytest.mark.parametrize("key", [lambda y: y, lambda y: y // 5], ids=["sorted", "in halves"])
def test_a_sorted_training_part_is_mixed_and_the_test_part_kept(key):
    some = mnist().train[:2000]
    ordered = some[np.argsort(key(some.labels), kind="stable")]
    dataset = load_data(((ordered.images, ordered.labels), (X_TEST, Y_TEST)))
    assert set(dataset.train.labels[:30]) == set(dataset.held_out(30).labels) == set(range(10))
    assert np.array_equal(dataset.test.images, X_TEST)


@pytest.mark.parametrize(
    ("x", "y"),
    [
        (X.reshape(-1, 784) / 255, Y.astype(float)),
        (X[..., np.newaxis].astype(np.float32), np.eye(10)[Y]),
        (X[:, np.newaxis], Y[:, np.newaxis]),
        (np.stack([X] * 3, axis=-1), Y.astype(str)),
        (X.tolist(), Y.astype(bytes)),
        (255 - X, Y.tolist()),
    ],
)
def test_arrays_in_any_usual_form_give_the_same_set(x, y):
    assert load_data((x, y)).id == load_data((X, Y)).id


def test_every_format_with_a_test_part_gives_the_same_set(tmp_path):
    expected = load_data(((X, Y), (X_TEST, Y_TEST)))
    tables = {"a_train.csv": table(rows()), "a_test.csv": table(rows(X_TEST, Y_TEST))}
    keras_keys = {"a.npz": npz(x_train=X, y_train=Y, x_test=X_TEST, y_test=Y_TEST)}
    for number, files in enumerate([IDX_FILES, tables, keras_keys]):
        assert import_files(files).id == expected.id
        assert import_files({"all.zip": zipped(files)}).id == expected.id
        assert load_data(written(tmp_path / str(number), files)).id == expected.id
    assert import_files(tables).name == "a"


def test_one_idx_file_finds_its_siblings_and_no_others(tmp_path):
    others = {"other-train-images-idx3-ubyte": b"", "train-labels-idx1-ubyte": idx(Y), "a.txt": b""}
    folder = written(tmp_path / "clothes", IDX_FILES | others)
    dataset = load_data(folder / "t10k-labels.idx1-ubyte")
    assert (dataset.name, dataset.id) == ("clothes", import_files(IDX_FILES).id)


def test_mnist_as_pictures_is_left_as_it_is():
    files = {f"{y}/{place}.png": png(x) for place, (x, y) in enumerate(zip(X, Y, strict=True))}
    assert import_files(files).id == load_data((X, Y)).id


TABLES = {
    "header": lambda: table([HEADER, *rows()]),
    "spreadsheet": lambda: b"\xef\xbb\xbf" + table([HEADER, *rows(), [""] * 785], ";", "\r\n"),
    "old Mac": lambda: table(rows(), end="\r"),
    "title": lambda: table([["My digits", *[""] * 784], [], HEADER, *rows()], "\t"),
    "quoted": lambda: table([[f'"{cell}"' for cell in row] for row in [HEADER, *rows()]], ", "),
    "label last": lambda: table([[*row[1:], row[0]] for row in rows()]),
    "row numbers": lambda: table([["", *HEADER], *([n, *row] for n, row in enumerate(rows()))]),
    "numbered headings": lambda: table([range(785), *rows()]),
    "columns reversed": lambda: table([row[::-1] for row in [HEADER, *rows()]]),
    "notes": lambda: table([[*HEADER, "notes"], *([*row, "neat"] for row in rows())]),
    "exponents": lambda: table([[f"{cell:.2E}" for cell in row] for row in rows()], " "),
    "trailing commas": lambda: table(rows(), end=",\n"),
    "decimal commas": lambda: table(rows(X / 255, Y / 1), ";").replace(b".", b","),
}


@pytest.mark.parametrize("form", TABLES)
def test_tables_however_saved_give_the_same_set(form):
    assert import_files({"digits.CSV": TABLES[form]()}).id == load_data((X, Y)).id


def test_classes_are_any_text_sorted_naturally():
    names = np.array(["page 10", "NA", "page 2", "é", "007", "a"])[Y % 6]
    dataset = import_files({"a.csv": table(rows(X, names))})
    assert dataset.classes == ("007", "a", "NA", "page 2", "page 10", "é")


def test_an_npz_s_classes_name_its_labels():
    dataset = import_files({"a.npz": npz(x=X[:2], y=[1, 0], classes=["zero", "five"])})
    assert dataset.classes == ("zero", "five")
    assert np.array_equal(dataset.train.images[dataset.train.labels == 1], X[:1])


def test_folders_and_zips_from_any_system_give_the_same_set(tmp_path):
    files = drawings()
    expected = load_data(written(tmp_path / "shapes", files | {"square/.DS_Store": b"?"}))
    assert (expected.name, expected.classes) == ("shapes", ("square", "três"))
    mac = {unicodedata.normalize("NFD", f"shapes/{name}"): data for name, data in files.items()}
    mac |= {"__MACOSX/shapes/square/._0.png": b"?", "shapes/.DS_Store": b"?", "shapes/": b""}
    windows = {name.replace("/", "\\"): data for name, data in reversed(files.items())}
    windows |= {"square\\Thumbs.db": b"?", "desktop.ini": b"?"}
    for content in (zipped(files), zipped_by(3, "utf-8", mac), zipped_by(0, "cp437", windows)):
        assert import_files({"shapes.zip": content}).id == expected.id


def test_a_readme_and_a_licence_are_not_data():
    notes = dict.fromkeys(["README.md", "LICENSE", "README.dataset.txt"], b"Shapes, by us.")
    for files in (drawings(["license", "readme"]), IDX_FILES, {"a.csv": table(rows())}):
        assert import_files({"a.zip": zipped(files | notes)}).id == import_files(files).id


def test_every_kind_of_picture_that_is_read_is_also_imported():
    Image.fromarray(255 - ink(5)).save(content := io.BytesIO(), "AVIF")
    assert "five" in import_files(drawings() | {"five/1.avif": content.getvalue()}).classes


def test_train_and_test_folders_are_parts_and_never_the_two_classes():
    files = {f"set/Train/{name}": data for name, data in drawings(count=3).items()}
    files |= {f"set/test/{name}": data for name, data in drawings(count=2).items()}
    dataset = import_files(files)
    assert (len(dataset.train), len(dataset.test)) == (6, 4)
    with pytest.raises(DigitLabError, match="no labels"):
        import_files(drawings(["train", "test"]))


def test_drawings_are_framed_as_they_will_be_when_read():
    dataset = import_files(drawings(count=1))
    assert dataset.framed and all(map(is_framed, dataset.train.images))
    assert np.array_equal(dataset.train.images[1], to_image(drawings()["três/0.png"], framed=True))


def test_ready_made_images_are_left_alone(random):
    shirts = np.zeros((20, 28, 28), np.uint8)
    shirts[:, 1:27, 5:23] = random.integers(100, 220, (20, 26, 18))
    for images in (shirts, random.integers(256, size=(20, 28, 28), dtype=np.uint8)):
        dataset = load_data(((images, [0, 1] * 10), (images, [0, 1] * 10)))
        assert not dataset.framed
        assert np.array_equal(dataset.train.images, images)
        assert np.array_equal(to_image(png(images[0]), framed=False), images[0])


@pytest.mark.parametrize("kind", ["dark", "light", "transparent", "photo", "chalk", "on a desk"])
def test_a_symbol_looks_the_same_however_it_was_made(kind, random):
    strokes = ink(3, side=600)
    light = np.linspace(130, 230, 600) + random.normal(0, 3, strokes.shape)
    photo = (light * (1 - strokes / 500)).astype(np.uint8)
    picture = {
        "dark": 255 - strokes,
        "light": strokes,
        "transparent": np.dstack([np.full_like(strokes, 255)] * 3 + [strokes]),
        "photo": photo,
        "chalk": 255 - photo,
        "on a desk": np.pad(photo, (20, 70), constant_values=40),
    }[kind]
    image = to_image(png(picture), framed=True)
    assert np.corrcoef(image.ravel(), to_mnist(strokes).ravel())[0, 1] > 0.9


@given(st.integers(1, 900), st.sampled_from([1, 2, 28, 45]), st.integers(1, 256))
def test_any_picture_gives_an_image_or_a_message(height, width, shades):
    picture = np.random.default_rng(0).integers(shades, size=(height, width), dtype=np.uint8)
    with suppress(DigitLabError):
        assert to_image(picture, framed=True).shape == (28, 28)
    with suppress(DigitLabError):
        assert len(import_files({"a/1.png": png(picture), "b/1.png": png(picture.T)}).train) == 2


def test_a_blank_picture_is_no_symbol():
    with pytest.raises(DigitLabError, match="blank"):
        to_image(np.full((90, 90), 255, np.uint8), framed=True)


@given(st.lists(st.integers(0, 2), max_size=40), st.booleans())
def test_a_saved_set_comes_back_the_same(labels, framed):
    dataset = split("mine ★", ("z", "é", "10"), numbered(labels), framed)
    again = import_files({"download (1).npz": dataset_bytes(dataset)})
    assert (again.id, again.name) == (dataset.id, dataset.name)
    assert import_files({"a.npz": dataset_bytes(dataset)}, "new").name == "new"


BAD_FILES = {
    "no files": {".DS_Store": b""},
    "a.zip is damaged": {"a.zip": zipped(drawings())[:-30]},
    "a.pdf.* cannot be imported": {"a.pdf": b"%PDF"},
    "subfolder for each": drawings(["only"]),
    "1 to 60 characters": drawings(["a", "b" * 61]),
    "101 classes": {"a.npz": npz(x=np.zeros((101, 784)), y=range(101))},
    "1 class ": {"a.npz": npz(x=X, y=Y * 0)},
    "test images of '11'": {"a.npz": npz(x=X, y=Y, x_test=X[:1], y_test=[11])},
    "y.npy in a.npz .* Python objects": {"a.npz": npz(x=X, y=Y.astype(object))},
    "one label for each": {"a.npz": npz(x=X, y=Y[1:])},
    "pixels from -2": {"a.npz": npz(x=X / 127.5 - 2, y=Y)},
    "pixels from nan": {"a.npz": npz(x=X * np.nan, y=Y)},
    "whole numbers or names": {"a.npz": npz(x=X, y=Y / 3)},
    "names 2 classes": {"a.npz": npz(x=X, y=Y, classes=["a", "b"])},
    "a.npz has images, but no labels": {"a.npz": npz(pictures=X)},
    "a file of labels beside": {"train-images-idx3-ubyte": idx(X)},
    "t10k-images.* not as long": IDX_FILES | {"t10k-images.idx3-ubyte": idx(X_TEST)[:-1]},
    "over 300,000 images": IDX_FILES | {"t10k-labels.idx1-ubyte": b"\0\0\x08\1\xff\xff\xff\xff"},
    "a.csv is not a table": {"a.csv": b"name,age\nAda,36\n"},
    "not UTF-8": {"a.csv": table(rows()).decode().encode("utf-16")},
    "Line 61 of a.csv has 3 values": {"a.csv": table([*rows(), [1, 0, 0]])},
    "Line 61 of a.csv has '256' as pixel 784": {"a.csv": table([*rows(), [*[0] * 784, 256]])},
    "no label, only '#REF!'": {"a.csv": table([*rows(), ["#REF!", *[0] * 784]])},
    "Line 61 of a.csv has no label": {"a.csv": table([*rows(), ["", *[0] * 784]])},
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_gets_a_message_that_names_the_cause(message):
    with pytest.raises(DigitLabError, match=message):
        import_files(BAD_FILES[message])


@pytest.mark.parametrize("source", ["mnsit", "", 7, (X,), (Y, X), ([[1], [1, 2]], [0, 1])])
def test_a_bad_source_gets_a_message(source):
    with pytest.raises(DigitLabError):
        load_data(source)


@pytest.mark.parametrize(
    "limit", ["MAX_IMAGES", "MAX_FILES", "MAX_UNPACKED_MEGABYTES", "MAX_TOTAL_MEGAPIXELS"]
)
def test_each_limit_refuses(limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 0.001 if "MEGA" in limit else 5)
    with pytest.raises(DigitLabError, match=r"a\.zip (has|is) over"):
        import_files({"a.zip": zipped(drawings())})


SOUND_FILES = {
    "a.zip": zipped(drawings(count=1)),
    "a.npz": npz(x=X[:2], y=Y[:2]),
    "saved.npz": dataset_bytes(load_data((X[:2], Y[:2]))),
    "a.csv": table([HEADER, *rows()[:2]]),
    "train-labels-idx1-ubyte.gz": IDX_FILES["train-labels-idx1-ubyte.gz"],
}


@pytest.mark.parametrize("name", SOUND_FILES)
@given(st.data())
def test_damage_anywhere_gives_a_set_or_a_message(name, data):
    content = SOUND_FILES[name]
    place = data.draw(st.integers(-len(content), len(content)))
    damaged = content[:place] + data.draw(st.binary(max_size=3)) + content[place:][3:]
    with suppress(DigitLabError):
        import_files((IDX_FILES if name in IDX_FILES else {}) | {name: damaged})
