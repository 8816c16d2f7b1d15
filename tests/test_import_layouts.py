"""Data sets laid out as published ones are, and the choices that a person has about them."""

import gzip
import io
import json
import struct
import zipfile
from contextlib import suppress
from dataclasses import replace

import cv2
import numpy as np
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from mnist_core import DigitLabError, load_data
from mnist_core.cli import parser
from mnist_core.cli.training import changed_settings
from mnist_core.data import from_csv, limits
from mnist_core.data.assembling import assemble
from mnist_core.data.built_in import mnist
from mnist_core.data.choices import ImportChoices
from mnist_core.data.loading import import_files, scan_upload
from mnist_core.data.saving import dataset_bytes
from mnist_core.data.sources import uploaded
from mnist_core.images.framing import to_mnist
from mnist_core.images.symbols import to_image

WORDS = {1: "one", 4: "four", 7: "seven"}
DIGITS = ("1", "4", "7")
SOME = mnist().train[:400][np.isin(mnist().train.labels[:400], list(WORDS))]
X, Y, X_TEST, Y_TEST = SOME.images[:36], SOME.labels[:36], SOME.images[36:48], SOME.labels[36:48]


def saved(write, *arguments, **options):
    write(content := io.BytesIO(), *arguments, **options)
    return content.getvalue()


def png(pixels):
    return saved(Image.fromarray(pixels).save, "PNG")


def pictures(pattern, x=X, y=Y):
    return {
        pattern.format(n=number, y=label, word=WORDS[label], half=number % 2 + 1): png(image)
        for number, (image, label) in enumerate(zip(x, y, strict=True))
    }


def zipped(files):
    with zipfile.ZipFile(content := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()


def table(*columns, header="", delimiter=","):
    rows = np.column_stack([np.reshape(each, (len(each), -1)) for each in columns])
    return (header + "".join(delimiter.join(map(str, row)) + "\n" for row in rows)).encode()


def idx(array, kind=8):
    return struct.pack(f">HBB{array.ndim}I", 0, kind, array.ndim, *array.shape) + array.tobytes()


def parquet(columns, about=None):
    return saved(
        lambda file: pyarrow.parquet.write_table(pyarrow.table(columns, metadata=about), file)
    )


def shrunk(side):
    return np.array([cv2.resize(x[4:24, 4:24], (side, side), interpolation=3) for x in X])


NAMES = [f"{number}.png" for number in range(36)]
HUGGING_FACE = {"huggingface": json.dumps({"info": {"features": {"label": {"names": DIGITS}}}})}
# Each gives X and Y exactly.
WHOLE = {
    "two writers": lambda: pictures("Set{half}/{y}/{n}.png"),
    "sizes of writers": lambda: pictures("{half}0px/Set1/{y}/{n}.png"),
    "writers by name": lambda: pictures("{half}nd/images/{y}/{n}.png"),
    "batches in classes": lambda: pictures("{y}/batch{half}/{n}.png"),
    "test beside classes": lambda: pictures("{y}/{n}.png") | pictures("test/{n}.png"),
    "test in a folder": lambda: pictures("train/{y}/{n}.png") | pictures("test/all/{n}.png"),
    "a repository": lambda: pictures("data/{y}/{n}.png") | {"docs/a.png": png(X[0]), "a.py": b"#"},
    "label first": lambda: pictures("{y}_{n}.png"),
    "label last": lambda: pictures("img{n}-{y}.png"),
    "names in batches": lambda: pictures("writer{half}/{y} ({n}).png"),
    "table of names": lambda: pictures("img/{n}.png") | {"a.csv": table(NAMES, Y)},
    "table of ids": lambda: (
        pictures("train/{n}.png")
        | pictures("test/{n}.png", X_TEST, Y_TEST)
        | {"train.csv": table(range(36), Y, Y % 2, header="id;label;writer\n", delimiter=";")}
        | {"sample_submission.csv": table(range(12), [1] * 12, header="id,label\n")}
    ),
    "one-hot table": lambda: (
        pictures("{n}.png")
        | {"_classes.csv": table(NAMES, (Y[:, None] == [1, 4, 7]) * 1, header="file, 1, 4, 7\n")}
    ),
    "samples": lambda: {
        f"{y}-samples.zip": zipped(pictures("{n}.png", X[y == Y], Y[y == Y])) for y in WORDS
    },
    "project": lambda: {"a.tm": zipped(pictures("{y}-!-{n}.png") | {"manifest.json": b"{}"})},
    "competition": lambda: {"train.csv": table(Y, X), "test.csv": table(X_TEST), "a.txt": b"Hi"},
    "labels apart": lambda: {"x.csv": table(X), "y.csv": table(Y, header="label\n")},
    "one-hot rows": lambda: {"a.data": table(X, np.eye(10, dtype=int)[Y], delimiter=" ")},
    "packed table": lambda: {"a.csv.gz": gzip.compress(table(X, Y))},
    "two formats": lambda: {"a.csv": table(Y, X), "a.npz": saved(np.savez, X, Y)},
    "array a class": lambda: {f"bitmap_{y}.npy": saved(np.save, X[y == Y]) for y in WORDS},
    "QMNIST": lambda: {
        "qmnist-images-idx3-ubyte": idx(X),
        "qmnist-labels-idx2-int": idx(np.column_stack([Y, *[Y + 30] * 7]).astype(">i4"), 12),
    },
    "EMNIST": lambda: {
        "emnist-images-idx3-ubyte": idx(X.transpose(0, 2, 1)),
        "emnist-labels-idx1-ubyte": idx(Y // 3),
        "emnist-mapping.txt": b"0 49\n1 52\n2 55\n",
    },
    "sideways": lambda: {"a.csv": table(Y, X.transpose(0, 2, 1))},
    "EMNIST set upright": lambda: {"emnist.csv": table(Y, X)},
    "Hugging Face": lambda: {
        "a.parquet": parquet(
            {"image": [{"bytes": png(x)} for x in X], "label": Y // 3}, HUGGING_FACE
        )
    },
    "Parquet lists": lambda: {"a.parquet": parquet({"image": X.tolist(), "label": Y})},
}
PARTS = {
    "sets": lambda: (
        pictures("training_set/{y}/{n}.png") | pictures("test_set/{y}/{n}.png", X_TEST, Y_TEST)
    ),
    "inside classes": lambda: (
        pictures("{y}/train/{n}.png") | pictures("{y}/test/{n}.png", X_TEST, Y_TEST)
    ),
    "names": lambda: pictures("train/{y}.{n}.png") | pictures("test/{y}.{n}.png", X_TEST, Y_TEST),
    "a table of only the training part": lambda: (
        pictures("{word}/{n}.png")
        | pictures("test/{word}/t{n}.png", X_TEST, Y_TEST)
        | {"data.csv": table(list(pictures("{word}/{n}.png")), Y)}
    ),
    "tables": lambda: {"train/a.csv": table(Y, X), "test/a.csv": table(Y_TEST, X_TEST)},
    "pairs": lambda: {
        f"k-{name}.npz": saved(np.savez, values)
        for name, values in {
            "train-imgs": X,
            "train-labels": Y,
            "test-imgs": X_TEST,
            "test-labels": Y_TEST,
        }.items()
    },
}


def contents(data, *parts):
    pairs = (zip(part.labels, part.images, strict=True) for part in parts)
    return sorted((data.classes[label], image.tobytes()) for each in pairs for label, image in each)


@pytest.mark.parametrize("layout", WHOLE)
def test_every_image_gets_its_own_label(layout):
    expected = sorted((str(y), x.tobytes()) for x, y in zip(X, Y, strict=True))
    for files in (WHOLE[layout](), {"all.zip": zipped(WHOLE[layout]())}):
        data = import_files(files)
        assert data.classes == DIGITS
        assert contents(data, data.train, data.test) == expected
        assert not scan_upload(files).labelling.is_ambiguous


@pytest.mark.parametrize("layout", PARTS)
def test_a_test_part_stays_the_test(layout):
    data, expected = import_files(PARTS[layout]()), load_data(((X, Y), (X_TEST, Y_TEST)))
    assert contents(data, data.train) == contents(expected, expected.train)
    assert contents(data, data.test) == contents(expected, expected.test)


def test_a_class_may_be_called_train():
    files = {f"{'train' if y == 1 else y}/{n}.png": png(X[n]) for n, y in enumerate(Y)}
    assert import_files(files).classes == ("4", "7", "train")


@pytest.mark.parametrize(("side", "black", "white"), [(8, 0, 16), (16, -1, 1), (32, 0, 255)])
def test_other_sizes_and_scales_in_a_table_look_like_the_digits_they_were(side, black, white):
    shades = (black + shrunk(side) / 255 * (white - black)).round(2)
    data = import_files(
        {"train.txt": table(shades, Y, delimiter=" "), "test.txt": table(shades, Y)}
    )
    assert data.classes == DIGITS and data.framed
    assert np.corrcoef(data.train.images.ravel(), X.ravel())[0, 1] > 0.7


def test_files_that_do_not_belong_are_left_out_and_named(tmp_path, capsys):
    strays = {"notes.txt": b"Hi", "1/a.png": b"", "4/b.png": png(X[0] * 0), "c.png": png(X[0])}
    (tmp_path / "a.zip").write_bytes(zipped(pictures("{y}/{n}.png") | strays | {"9/": b""}))
    assert load_data(tmp_path / "a.zip").id == load_data((X, Y)).id
    printed = capsys.readouterr()
    assert printed.out == "" and "Left out 5 files" in printed.err
    assert all(f" {name}" in printed.err for name in [*strays, "9/"])


def test_what_is_ambiguous_is_refused_until_it_is_chosen(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped(pictures("writer{half}_{y}_{n}.png")))
    with pytest.raises(DigitLabError, match=r"not clear.*word-3 \(File names: '1', '4', '7'"):
        load_data(tmp_path / "a.zip")
    assert load_data(tmp_path / "a.zip", labels="word-3").classes == DIGITS
    with pytest.raises(DigitLabError, match="several data sets"):
        import_files({"a-train.csv": table(Y, X), "b-train.csv": table(Y_TEST, X_TEST)})


def test_the_command_takes_the_same_choices_as_the_api(tmp_path):
    np.savez(path := tmp_path / "a.npz", x=X, y=Y)
    flags = f"train --data {path.as_posix()} --classes a,b,a --framing resize --invert --turn on"
    data = changed_settings(parser().parse_args(flags.split()))["data"]
    assert data.id == load_data(path, classes=[*"aba"], framing="resize", invert=True, turn=True).id
    assert (data.classes, data.framed) == (("a", "b"), False)
    assert (~X[0].T).tobytes() in {image.tobytes() for image in data.train.images}


@pytest.mark.parametrize(
    "choice",
    [{"labels": "folder"}, {"classes": "a"}, {"classes": 3}, {"framing": "x"}, {"turn": "no"}],
)
def test_a_bad_choice_gets_a_message(choice):
    with pytest.raises(DigitLabError):
        load_data((X, Y), **choice)


def test_labels_that_are_nearly_the_same_are_pointed_out(capsys):
    load_data((X, ["cat", "Cat.", "dog"] * 12))
    assert "'cat' and 'Cat.'" in capsys.readouterr().err


@pytest.mark.parametrize("radius", [30, 58])
@pytest.mark.parametrize("grain", [0, 3])
def test_dark_filled_shapes_are_as_the_canvas_would_give_them(radius, grain, random):
    def ink(corners):
        turns = (np.arange(corners) + 0.5) * 2 * np.pi / corners
        points = 64 + radius * np.column_stack([np.sin(turns), np.cos(turns)])
        return cv2.fillPoly(np.zeros((128, 128), np.uint8), [points.astype(int)], 255)

    def photo(corners):
        return png(np.uint8(230 - 0.8 * ink(corners) + random.normal(0, grain, (128, 128))))

    data = import_files({f"{corners}/a.png": photo(corners) for corners in (3, 4, 40)})
    assert data.framed
    for image, corners in zip(data.train.images, (3, 4, 40), strict=True):
        for later in (to_mnist(ink(corners)), to_image(photo(corners), framed=True)):
            assert np.corrcoef(image.ravel(), later.ravel())[0, 1] > 0.97


def test_photos_of_a_room_are_not_taken_for_drawings(random):
    room = np.full((200, 200), 200, np.uint8)
    room[90:], room[:, 60:64], room[40:44] = 120, 20, 20
    photo = np.uint8(room + random.normal(0, 3, room.shape).clip(-9, 9))
    assert not import_files({"a/1.png": png(photo), "b/1.png": png(photo.T)}).framed


def test_doodles_that_fill_their_frame_are_not_cropped_again():
    doodles = np.array([cv2.resize(x[3:25, 3:25], (28, 28)) for x in X])
    data = load_data(((doodles, Y), (doodles, Y)))
    assert np.array_equal(data.train.images, doodles)
    assert np.array_equal(to_image(png(doodles[0]), data.framed), doodles[0])


@pytest.mark.parametrize("paper", [0, 255])
def test_bold_ink_that_covers_most_of_its_picture_is_not_taken_for_paper(paper):
    def ring(width):
        blank = np.full((32, 32), paper, np.uint8)
        return png(cv2.circle(blank, (16, 16), 15 - width // 2, 255 - paper, width))

    thin = {f"thin/{n}.png": ring(2) for n in range(5)}
    data = import_files(thin | {"bold/1.png": ring(8)})
    [bold] = data.train.images[data.train.labels == 0]
    assert bold[14, 14] == bold[5, 5] == 0 and bold[14, 6] > 200


def test_a_test_part_that_repeats_the_training_images_is_pointed_out(capsys):
    load_data(((X, Y), (X_TEST, Y_TEST)))
    assert "also training images" not in capsys.readouterr().err
    load_data(((X, Y), (SOME.images[30:42], SOME.labels[30:42])))
    assert "50% of the test images are also training images" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("labels", "turn", "is_in_doubt"),
    [(Y, None, False), (Y + 10, None, True), (Y + 1, None, True), (Y + 10, False, False)],
)
def test_a_table_that_may_be_sideways_says_so(labels, turn, is_in_doubt, tmp_path, capsys):
    (tmp_path / "a.csv").write_bytes(table(labels, X))
    load_data(tmp_path / "a.csv", turn=turn)
    assert ("which way is up" in capsys.readouterr().err) == is_in_doubt


def test_many_stray_files_do_not_hide_the_pictures_that_were_left_out(tmp_path, capsys):
    strays = {f"code/{n}.py": b"#" for n in range(30)} | {"4/blank.png": png(X[0] * 0)}
    (tmp_path / "a.zip").write_bytes(zipped(pictures("{y}/{n}.png") | strays))
    load_data(tmp_path / "a.zip")
    printed = capsys.readouterr().err
    assert "and 25 more: It is not a picture" in printed and "4/blank.png: It is blank" in printed


def test_a_chosen_folder_gives_the_set_its_whole_name():
    assert import_files(pictures("Year 9 images/{y}/{n}.png")).name == "Year 9 images"


def test_a_saved_set_changes_only_as_chosen():
    data = load_data((X, Y))
    scan = scan_upload({"a.npz": dataset_bytes(data)})
    named = assemble(scan, ImportChoices(classes="a, b, c")).dataset
    assert named.id == replace(data, classes=("a", "b", "c")).id
    inverted = assemble(scan, ImportChoices(invert=True)).dataset
    assert np.array_equal(inverted.test.images, ~data.test.images)


@given(st.integers(0, 11), st.integers(0, 64), st.text('0159.,-e" \t\nTrueNan', max_size=4))
def test_pandas_and_the_row_by_row_reader_agree(row, column, cell):
    cells = np.column_stack([Y, shrunk(8).reshape(36, -1)])[:12].astype(str)
    cells = np.array([*cells[:3], *cells], object)
    cells[3 + row, column] = cell

    def outcome():
        try:
            return [each.values.tolist() for each in from_csv.from_csv(file)]
        except DigitLabError as problem:
            return str(problem)

    file = uploaded("a.csv", table(cells))
    quickly = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(from_csv, "read_quickly", lambda *_: None)
        assert outcome() == quickly


def test_a_bad_row_far_down_a_table_is_named_by_its_line(monkeypatch):
    monkeypatch.setattr(from_csv, "CHARACTERS_AT_ONCE", 5_000)
    with pytest.raises(DigitLabError, match=r"Line 39 of a\.csv has 'x' as pixel 1 "):
        import_files({"a.csv": table(Y, X, header="Title\n\n") + b"1" + b",x" * 784})


@pytest.mark.parametrize("layout", ["packed table", "array a class", "Hugging Face", "samples"])
def test_what_unpacks_to_too_much_is_refused(layout, monkeypatch):
    monkeypatch.setattr(limits, "MAX_MEGABYTES_IN_MEMORY", 0.005)
    with pytest.raises(DigitLabError, match="of memory"):
        import_files({"a.zip": zipped(WHOLE[layout]())})


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "1", "test", "train", "Set1", ""]), max_size=4))
)
def test_any_tree_of_pictures_gives_a_set_or_a_message(paths):
    files = {"/".join([*path, f"{n % 3}_{n}.png"]): png(X[0]) for n, path in enumerate(paths)}
    with suppress(DigitLabError):
        scan = scan_upload(files)
        for source in scan.labelling.sources:
            done = assemble(scan, ImportChoices(source))
            assert len(done.dataset.train) + len(done.dataset.test) + len(done.left_out) == len(
                files
            )


@pytest.mark.parametrize("layout", ["Hugging Face", "Parquet lists", "EMNIST", "labels apart"])
@given(st.data())
def test_damage_gives_a_set_or_a_message(layout, data):
    files = WHOLE[layout]()
    name = data.draw(st.sampled_from(list(files)))
    place = data.draw(st.integers(-len(files[name]), len(files[name])))
    files[name] = files[name][:place] + data.draw(st.binary(max_size=3)) + files[name][place:][3:]
    with suppress(DigitLabError):
        import_files(files)
