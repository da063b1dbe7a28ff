"""A result's stored form: internal property maps of plain types, and a JSON record.

Format 1 had vector maps, which networkx cannot read from GraphML, and no ``digest`` or ``other_links``.
Format 2 had no ``edge_maps`` or ``edge_digest``.
"""

import hashlib
import json
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph, GraphView

from gt_backbone.graphs.arrays import is_among, pair_keys
from gt_backbone.graphs.entries import edge_values
from gt_backbone.graphs.maps import component_names, new_map, set_side_names, side_names_of
from gt_backbone.graphs.names import as_names
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import read_one_mode, read_two_mode

FORMAT_VERSION = 3


def _digest(network: Network) -> str:
    return hashlib.sha256(network.edges.astype("<i4").tobytes()).hexdigest()


def _edge_digest(network: Network, maps: dict[str, str]) -> str | None:
    """Of the values in these maps, whatever the order of the edges."""
    if network.entries is None or not maps:
        return None
    table = pd.DataFrame({"link": network.entries.link} | {what: network.entries.values(what) for what in maps})
    return hashlib.sha256(json.dumps(table.sort_values(list(table)).to_dict("list")).encode()).hexdigest()


def _edges_used(g: Graph, network: Network, links: np.ndarray, maps: dict[str, str]) -> np.ndarray:
    """Which of the graph's edges the result saw. Their values tell parallel edges apart."""
    ends, total = g.get_edges().reshape(-1, 2), g.num_vertices()
    if network.entries is None or not maps:
        return is_among(ends, links, total, network.is_directed)
    ours = {"link": pair_keys(links, total)[network.entries.link]} | {
        what: network.entries.values(what) for what in maps
    }
    theirs = {"link": pair_keys(ends, total)} | {what: edge_values(g, name, what) for what, name in maps.items()}
    if "strata" in maps:
        theirs["strata"] = as_names(theirs["strata"]).to_numpy()
    used, present = (
        pd.MultiIndex.from_frame(table.assign(repeat=table.groupby(list(table), dropna=False).cumcount()))
        for table in map(pd.DataFrame, (ours, theirs))
    )
    if not used.isin(present).all():
        raise ValueError("cannot store the result in a graph whose weights or strata are not those that it used")
    return present.isin(used)


def write_result(
    g: Graph, prefix: str, kind: str, network: Network, values: dict[str, np.ndarray], settings: dict[str, Any]
) -> None:
    whole, indices = GraphView(g, skip_vfilt=True, skip_efilt=True), network.indices_in(g)
    ends = whole.get_edges([whole.edge_index]).reshape(-1, 3)
    links, total = indices[network.edges], whole.num_vertices()
    is_turned = network.is_directed and not g.is_directed()
    if (indices < 0).any() or is_turned or not is_among(links, ends, total, network.is_directed).all():
        raise ValueError("cannot store the result in a graph that lacks its vertices or links, as after removing some")
    if (np.diff(indices) < 0).any():
        raise ValueError("cannot store the result in a graph that has its vertices in another order")
    read_from = {} if network.entries is None else network.entries.maps
    edge_maps = {what: name for what, name in read_from.items() if name in g.ep}
    is_used = _edges_used(whole, network, links, edge_maps)

    maps = {**values, "included": np.ones(network.n, bool)}
    if network.side is not None:
        maps["side"] = network.side
    for name in (f"{prefix}_{name}" for name in {*maps, *_record(g, prefix).get("maps", ())}):
        for earlier in {name, *component_names(g.vp, name)} & set(g.vp.keys()):
            del g.vp[earlier]
    for name, array in ((f"{prefix}_{name}", array) for name, array in maps.items()):
        if array.ndim == 1:
            g.vp[name] = new_map(g, indices, array)
            continue
        for axis, column in enumerate(array.T):
            g.vp[f"{name}_{axis}"] = new_map(g, indices, column)
    included = g.new_ep("bool")
    included.a[ends[:, 2]] = is_used
    g.ep[f"{prefix}_included"] = included
    if "side_names" in g.gp:
        set_side_names(g, side_names_of(g), as_components=True)
    record = {
        "format": FORMAT_VERSION,
        "kind": kind,
        "size": [network.n, len(network.edges)],
        "digest": _digest(network),
        "edge_maps": edge_maps,
        "edge_digest": _edge_digest(network, edge_maps),
        "other_links": _other_links(whole, included),
        "two_mode": network.side is not None,
        "directed": network.is_directed,
        "notes": network.notes,
        "maps": list(values),
        "settings": settings,
    }
    g.gp[f"{prefix}_settings"] = g.new_gp("string", json.dumps(record))


def _record(g: Graph, prefix: str) -> dict[str, Any]:
    return json.loads(g.gp[f"{prefix}_settings"]) if f"{prefix}_settings" in g.gp else {}


def _other_links(whole: Graph, included: Any) -> int:
    return int(whole.num_edges() - np.count_nonzero(whole.own_property(included).fa))


def read_result(g: Graph, prefix: str, kind: str) -> tuple[Network, dict[str, np.ndarray], dict[str, Any]]:
    record = _record(g, prefix)
    if record.get("kind") != kind:
        raise ValueError(f"the graph holds no stored {kind} under the prefix {prefix!r}")
    if record["format"] > FORMAT_VERSION:
        raise ValueError(f"the {kind} is stored in format {record['format']}: upgrade gt_backbone")

    view = GraphView(g, skip_vfilt=True, skip_efilt=True)
    vertices, edges = view.vp[f"{prefix}_included"], view.ep[f"{prefix}_included"]
    others = _other_links(view, edges)
    if vertices.fa.all() and not others:
        is_whole = (g.num_vertices(), g.num_edges()) == (view.num_vertices(), view.num_edges())
        view = g if is_whole else view
    else:
        view = GraphView(view, vfilt=vertices.copy(), efilt=edges.copy())
    edge_maps = record.get("edge_maps", {})
    changed = ValueError(f"the weights or strata changed after the {kind} was stored, so it describes other data")
    if not all(name in view.ep for name in edge_maps.values()):
        raise changed
    if record["two_mode"]:
        network = read_two_mode(view, f"{prefix}_side", **edge_maps)
    else:
        network = read_one_mode(view, directed=record.get("directed", False), **edge_maps)
    if [network.n, len(network.edges)] != record["size"] or record.get("digest") not in (None, _digest(network)):
        raise ValueError(
            f"vertices or links were removed or changed after the {kind} was stored, so it describes another network"
        )
    if record.get("edge_digest") != _edge_digest(network, edge_maps):
        raise changed
    notes = tuple(record["notes"])
    if (added := others - record.get("other_links", others)) > 0:
        notes += (f"links added since it was stored are left out ({added:,})",)
    values = {name: network.read(f"{prefix}_{name}", name) for name in record["maps"]}
    return replace(network, notes=notes), values, record["settings"]
