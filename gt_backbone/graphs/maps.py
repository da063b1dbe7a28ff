"""graph-tool's property maps as arrays and back, past the traps of views."""

from collections.abc import Sequence
from itertools import count, takewhile
from typing import Any

import numpy as np
from graph_tool import Graph, GraphView, VertexPropertyMap


def unfiltered(g: Graph) -> GraphView:
    return GraphView(g, skip_vfilt=True, skip_efilt=True, skip_properties=True)


def read_map(prop: VertexPropertyMap, g: Graph, indices: np.ndarray) -> np.ndarray:
    """A row for each of these vertices of ``g``, hidden or not."""
    whole = unfiltered(g)  # a map on a view that nobody holds loses its graph
    if not prop.is_writable():  # g.vertex_index
        return indices.copy()
    if prop.value_type().startswith("vector"):
        copy = whole.own_property(prop).copy()  # get_2d_array pads short vectors in place
        width = np.fromiter(map(len, copy), int)[indices].max(initial=0)
        return copy.get_2d_array(list(range(width))).reshape(width, whole.num_vertices()).T[indices]
    if prop.value_type() in ("string", "python::object"):
        return np.fromiter(whole.own_property(prop), dtype=object, count=whole.num_vertices())[indices]
    array = np.asarray(prop.a)[indices]
    return array.astype(bool) if prop.value_type() == "bool" else array


def new_map(g: Graph, indices: np.ndarray, values: np.ndarray) -> VertexPropertyMap:
    """A map with values for these vertices. The others get NaN, 0 or an empty vector."""
    if values.ndim == 2:
        prop, view = g.new_vp("vector<double>"), unfiltered(g)
        view.set_vertex_filter(new_map(view, indices, np.ones(len(indices), bool)))
        view.own_property(prop).set_2d_array(values[np.argsort(indices)].T)
        return prop
    prop = g.new_vp({"b": "bool", "f": "double"}.get(values.dtype.kind, "int64_t"))
    prop.a = np.nan if values.dtype.kind == "f" else 0
    prop.a[indices] = values
    return prop


def component_names(maps: Any, name: str) -> list[str]:
    """A vector in a form that all GraphML readers take is the maps ``name_0``, ``name_1`` and so on."""
    return list(takewhile(maps.__contains__, (f"{name}_{axis}" for axis in count())))


def side_names_of(g: Graph) -> tuple[str, str]:
    names = list(g.gp.get("side_names", ())) or [g.gp[name] for name in component_names(g.gp, "side_names")]
    first, second = names if len(names) == 2 else ("A", "B")
    # graph-tool 2.98 reads a list of strings back from GraphML in brackets, and split at every ", ".
    while first.startswith("(") and second.endswith(")") and first.count("(") > first.count(")"):
        first, second = first[1:], second[:-1]
    return first, second


def set_side_names(g: Graph, names: Sequence[str] | None, *, as_components: bool = False) -> None:
    for name in {"side_names", *component_names(g.gp, "side_names")} & set(g.gp.keys()):
        del g.gp[name]
    if names is not None and as_components:
        for axis, name in enumerate(names):
            g.gp[f"side_names_{axis}"] = g.new_gp("string", name)
    elif names is not None:
        g.gp["side_names"] = g.new_gp("vector<string>", list(names))
