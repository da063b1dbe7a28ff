"""Imports point only up the list of rooms, those inside functions included."""

import ast
import re
import sys
from importlib.util import resolve_name
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "gt_backbone"
ROOMS = [
    "runtime",
    "graphs",
    "io",
    "geometry",
    "backbone embedding",
    "mixture prediction",
    "evaluate plot datasets",
    "cli",
]
LEVEL = {room: level for level, rooms in enumerate(ROOMS) for room in rooms.split()}
# These stand above every room, as does a name imported from the package itself.
ENTRANCES = {"__init__", "__main__", "_install"}


def imported_rooms(source, package):
    """Each room that a module imports; "" for the package itself, which leads to all the public ones."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            names = [f"{module}.{alias.name}" for alias in node.names]
        else:
            continue
        for top, room, *_ in ([*name.split("."), ""] for name in names):
            if top == PACKAGE.name:
                yield room if room in LEVEL else ""


def faults(source, package, room):
    levels = LEVEL | {"": LEVEL["cli"]}
    apart = {"backbone": "embedding", "embedding": "backbone"}.get(room)
    return {other for other in imported_rooms(source, package) if levels[other] > LEVEL[room] or other == apart}


def test_imports_point_up():
    found = {}
    for path in PACKAGE.rglob("*.py*"):
        parts = path.relative_to(PACKAGE).with_suffix("").parts
        if path.suffix in (".py", ".pyi") and parts[0] not in ENTRANCES:
            assert parts[0] in LEVEL, f"{parts[0]} is in no room"
            found["/".join(parts)] = faults(path.read_text("utf-8"), ".".join([PACKAGE.name, *parts[:-1]]), parts[0])
    assert "graphs/network" in found
    assert {module: rooms for module, rooms in found.items() if rooms} == {}


@pytest.mark.parametrize(
    "source",
    [
        "import gt_backbone.plot.maps",
        "import gt_backbone as gb",
        "from gt_backbone import embed",
        "from ..embedding import fit",
        "def late():\n    from gt_backbone.mixture.fit import fit_mixture",
    ],
)
def test_an_import_that_points_down_is_found(source):
    assert faults(source, "gt_backbone.backbone", "backbone")


def test_the_declared_dependencies_are_those_imported():
    imported = set()
    for path in PACKAGE.rglob("*.py"):
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                imported |= {name.partition(".")[0] for name in names}
    imported -= {
        *sys.stdlib_module_names,
        PACKAGE.name,
        "graph_tool",
        "dask",
        "plotly",
        "IPython",
    }  # from conda; optional
    packages = {"sklearn": "scikit-learn", "umap": "umap-learn", "lazy_loader": "lazy-loader"}
    wanted = {packages.get(name, name) for name in imported}
    project = (PACKAGE.parent / "pyproject.toml").read_text().partition("dependencies = [")[2].partition("]")[0]
    assert set(re.findall(r'"([\w-]+)', project)) == wanted
    for file in ("environment.yml", "recipe.yaml"):
        listed = re.findall(r"- ([\w-]+)", (PACKAGE.parent / "conda" / file).read_text())
        assert wanted <= {name.removesuffix("-base") for name in listed}
