"""Graphs to files that other programs open too."""

import re
from pathlib import Path

from graph_tool import Graph, GraphView

from gt_backbone.io.files.text import suffix_of
from gt_backbone.io.output import FilePath, atomic_path, require_output
from gt_backbone.runtime.checks import examples

GRAPHS = (".gt", ".graphml", ".gt.gz", ".graphml.gz")

_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")
# graph-tool's other types have no standard name in GraphML.
_STANDARD = {
    "bool": "bool",
    "int16_t": "int32_t",
    "int32_t": "int32_t",
    "int64_t": "int64_t",
    "double": "double",
    "long double": "double",
    "string": "string",
}


def save_graph(g: Graph, path: FilePath) -> None:
    """Write a graph as ``.gt``, or as GraphML that networkx and other programs open.

    Parameters
    ----------
    g : Graph
    path : str or Path
        It may end in ``.gz``. The file appears whole or not at all.

    Notes
    -----
    GraphML has no vectors, so a map such as ``vp.pos`` becomes ``pos_0``, ``pos_1`` and so on. Our functions still
    find it as ``"pos"``. Vectors of unequal lengths, and Python objects, become text.

    Examples
    --------
    >>> path = getfixture("tmp_path") / "planted.graphml"
    >>> gb.save_graph(gb.generate_sd(50, rng=1), path)
    >>> gb.Embedding.from_coordinates(gb.load_unipartite(path)).dim
    2
    """
    require_output(path, GRAPHS)
    is_xml = suffix_of(Path(path)) != ".gt"
    # graph-tool would write them, and then refuse its own file.
    if is_xml and (names := examples(filter(_NOT_IN_XML.search, map(str, g.vp.get("name", ()))))):
        raise ValueError(f"cannot write {path}: GraphML cannot hold the control characters in {names}; use .gt")
    with atomic_path(path) as temporary:
        (_with_standard_maps(g) if is_xml else g).save(temporary, fmt="xml" if is_xml else "gt")


def _with_standard_maps(g: Graph) -> Graph:
    view = GraphView(g)  # it has its own list of maps
    for (key, name), prop in list(view.properties.items()):
        kind = prop.value_type()
        if _STANDARD.get(kind) == kind:
            continue
        del view.properties[key, name]
        values = [prop[view]] if key == "g" else list(prop)
        parts = {name: values}
        if kind.startswith("vector"):
            kind, values = kind[len("vector<") : -1], [list(value) for value in values]
            names = [f"{name}_{axis}" for axis in range(max(map(len, values), default=0))]
            if len(set(map(len, values))) == 1 and names and not any((key, one) in view.properties for one in names):
                parts = dict(zip(names, map(list, zip(*values, strict=True)), strict=True))
            else:
                kind, parts = "text", {name: values}
        for part, column in parts.items():
            column = column if kind in _STANDARD else list(map(repr, column))
            view.properties[key, part] = view.new_property(
                key, _STANDARD.get(kind, "string"), None if key == "g" else column
            )
            if key == "g":
                view.gp[part] = column[0]
    return view
