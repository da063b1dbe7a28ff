"""A copy of a user's graph, and the edits that fit it for a file or for a converter's promise."""

import warnings

import numpy as np
import pandas as pd
from graph_tool import Graph, GraphView

from gt_backbone.graphs.arrays import pair_keys
from gt_backbone.graphs.maps import unfiltered
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.network import Network

# graph-tool's other types have no standard name in GraphML.
_STANDARD = {kind: kind for kind in ("bool", "int32_t", "int64_t", "double", "string")}
_STANDARD |= {"int16_t": "int32_t", "long double": "double"}


def pruned_copy(g: Graph) -> Graph:
    """``Graph(g, prune=True)``, which for an unfiltered graph would take 5 kB an edge to copy an edge map."""
    whole = unfiltered(g)
    if (whole.num_vertices(), whole.num_edges()) != (g.num_vertices(), g.num_edges()):
        return Graph(g, prune=True)
    copy = Graph(whole, prune=True)
    for key, prop in g.properties.items():
        copy.properties[key] = copy.own_property(prop).copy()  # the indices are the same
    return copy


def visible_copy(g: Graph) -> Graph:
    """A graph with nothing hidden. Without ``vp.name``, the indices that the vertices had become their names.

    A stored result that loses vertices or links keeps its maps, but not the record that would reopen it.
    """
    whole, copy = unfiltered(g), pruned_copy(g)
    if "name" not in g.vp and copy.num_vertices() < whole.num_vertices():
        copy.vp["name"] = copy.new_vp("string", vals=as_names(g.get_vertices()).tolist())
    for prefix in [name.removesuffix("_settings") for name in g.gp if name.endswith("_settings")]:
        keys = [(key, f"{prefix}_included") for key in "ve" if (key, f"{prefix}_included") in g.properties]
        if any(whole.own_property(g.properties[key]).fa.sum() > copy.properties[key].fa.sum() for key in keys):
            del copy.gp[f"{prefix}_settings"]
            warnings.warn(
                f"the view hides part of the stored {prefix!r}, so this file will not reopen as that result: "
                "to keep it, save the whole graph too",
                stacklevel=3,
            )
    return copy


def vertices_alone(network: Network, keep: np.ndarray) -> Graph:
    """A new graph of these vertices and their maps, with no links. Without names, their indices become their names."""
    source = network.view(keep)
    g = Graph(GraphView(source, efilt=source.new_ep("bool")), prune=True)
    g.set_directed(network.is_directed)
    for key in [key for key in g.properties if key[0] != "v" and not key[1].startswith("side_names")]:
        del g.properties[key]
    if not network.is_named and not np.array_equal(network.vertices[keep], np.arange(keep.sum())):
        g.vp["name"] = g.new_vp("int64_t", vals=network.vertices[keep])
    return g


def with_standard_maps(g: Graph) -> Graph:
    """``g`` itself, with each map in a type that all GraphML readers take."""
    for (key, name), prop in list(g.properties.items()):
        kind = prop.value_type()
        if _STANDARD.get(kind) == kind:
            continue
        del g.properties[key, name]
        values = [prop[g]] if key == "g" else list(prop)
        parts = {name: values}
        if kind.startswith("vector"):
            kind, values = kind[len("vector<") : -1], [list(value) for value in values]
            names = [f"{name}_{axis}" for axis in range(max(map(len, values), default=0))]
            if len(set(map(len, values))) == 1 and names and not any((key, one) in g.properties for one in names):
                parts = dict(zip(names, map(list, zip(*values, strict=True)), strict=True))
            else:
                kind, parts = "text", {name: values}
        for part, column in parts.items():
            column = column if kind in _STANDARD else list(map(repr, column))
            g.properties[key, part] = g.new_property(key, _STANDARD.get(kind, "string"), None if key == "g" else column)
            if key == "g":
                g.gp[part] = column[0]
    return g


def merge_directions(g: Graph) -> list[str]:
    """One edge for each pair. Weights add up within a direction, and the larger direction's counts."""
    ends = g.get_edges([g.edge_index]).reshape(-1, 3)
    pair = pair_keys(ends, g.num_vertices())
    if "weight" in g.ep and g.ep["weight"].a is not None:
        sums = pd.Series(g.ep["weight"].a[ends[:, 2]], dtype=float).groupby([pair, ends[:, 0]]).transform("sum")
        g.ep["weight"] = g.new_ep("double")
        g.ep["weight"].a[ends[:, 2]] = sums.groupby(pair).transform("max")
    return keep_edges(g, ~pd.Index(pair).duplicated(), "repeated or returned links merged")


def keep_edges(g: Graph, keep: np.ndarray, note: str) -> list[str]:
    g.set_edge_filter(g.new_ep("bool", vals=keep.tolist()))
    g.purge_edges()
    g.set_edge_filter(None)
    return [f"{np.count_nonzero(~keep):,} {note}"] * (not keep.all())
