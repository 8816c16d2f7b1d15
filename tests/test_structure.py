"""Imports point one way, so that each part can be read without those above it."""

import ast
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
LOWEST_FIRST = (
    *(
        "errors",
        "files",
        "text",
        "images",
        "data",
        "network",
        "keras_io",
        "settings",
        "reading",
        "runs",
    ),
    *("training", "workers", "teaching", "lab", "classroom", "api", "__init__", "ui", "cli"),
    "__main__",
)
UI_LOWEST_FIRST = (
    "assets",
    "html",
    "site",
    "live",
    "parts",
    "pages",
    "shell",
    "server",
)


def imported_by(node):
    """Every module or name that this code imports when it runs, also inside functions."""
    match node:
        case ast.Import(names):
            return [each.name for each in names]
        case ast.ImportFrom(module, names, level):
            assert not level, "A relative import would slip past these tests."
            return [f"{module}.{each.name}" for each in names]
        case ast.If(test=ast.Name("TYPE_CHECKING")):
            return []
    return [name for child in ast.iter_child_nodes(node) for name in imported_by(child)]


def imports_in(folder):
    return [
        (path.relative_to(ROOT / folder).with_suffix("").parts, name.split("."))
        for path in (ROOT / folder).rglob("*.py")
        for name in imported_by(ast.parse(path.read_bytes()))
    ]


def height(part):
    """What is not a part, such as `__version__`, comes from the package's `__init__`."""
    is_part = (ROOT / "mnist_core" / part).is_dir() or (ROOT / f"mnist_core/{part}.py").exists()
    return LOWEST_FIRST.index(part if is_part else "__init__")


def test_no_part_imports_one_above_it():
    own = [(file, name) for file, name in imports_in("mnist_core") if name[0] == "mnist_core"]
    assert own
    upward = [
        (file, name) for file, name in own if height([*name, "__init__"][1]) > height(file[0])
    ]
    assert upward == []


def test_inside_the_ui_imports_point_one_way_and_a_page_knows_only_anothers_state():
    own = [
        (file, name[2:])
        for file, name in imports_in("mnist_core/ui")
        if name[:2] == ["mnist_core", "ui"]
    ]
    place = UI_LOWEST_FIRST.index
    assert own
    assert [(file, name) for file, name in own if place(name[0]) > place(file[0])] == []
    across = [
        name for file, name in own if len(file) == 3 and name[0] == "pages" and name[1] != file[1]
    ]
    assert {name[2] for name in across} == {"state"}


@pytest.mark.parametrize(
    ("libraries", "part"), [({"tensorflow", "keras"}, "training"), ({"streamlit"}, "ui")]
)
def test_only_one_part_imports_each_framework(libraries, part):
    assert {file[0] for file, name in imports_in("mnist_core") if name[0] in libraries} == {part}


@pytest.mark.parametrize(
    ("folder", "forbidden"),
    [
        ("tests", {"tests", "benchmarks"}),
        ("benchmarks", {"tests"}),
        ("harness", {"tests", "benchmarks"}),
        ("mnist_core", {"tests", "benchmarks", "harness", "recipes"}),
    ],
)
def test_tests_and_benchmarks_stand_alone(folder, forbidden):
    assert [(file, name) for file, name in imports_in(folder) if name[0] in forbidden] == []
