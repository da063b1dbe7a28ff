"""Any graph or view as a simple one-mode or two-mode `Network`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeAlias

import numpy as np
from graph_tool import Graph, VertexPropertyMap
from graph_tool.topology import is_bipartite

from gt_backbone.graphs.align import align_rows
from gt_backbone.graphs.entries import Entries, edge_values
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.limits import require_size

Side: TypeAlias = VertexPropertyMap | np.ndarray | Sequence[bool] | str | None
LINK_BACKBONE_RECORD = "link_backbone_settings"
SOME_RETURNED = "of the links are given in both directions, and count once"


def read_network(g: Graph, side: Side = None, *, directed: bool = False) -> Network:
    """Two-mode if sides are given or the graph has ``vp.side``, and otherwise one-mode."""
    if side is not None or "side" in _require_graph(g).vp:
        if directed:
            raise ValueError("directed=True is for a one-mode network, and this one has sides")
        return read_two_mode(g, side)
    network = read_one_mode(g, directed=directed)
    has_direction = g.is_directed() or SOME_RETURNED in g.gp.get("read_as", "")
    hint = ("directed=True keeps the direction",) * (has_direction and not directed)
    return replace(network, notes=(*network.notes, *hint))


def _require_graph(g: Graph) -> Graph:
    if not isinstance(g, Graph):
        raise TypeError(
            f"expected a graph-tool Graph, not {type(g).__name__}: "
            "bipartite_graph and unipartite_graph convert data, load_bipartite and load_unipartite read files"
        )
    return g


def require_direction(g: Graph, directed: bool) -> Graph:
    if directed and not _require_graph(g).is_directed():
        raise ValueError("directed=True needs a directed graph, as the readers and converters make with that option")
    return g


def _notes(g: Graph, weight: Any, strata: Any, directed: bool) -> tuple[str, ...]:
    """How the graph was read, and what it holds that this call does not use."""
    notes = [g.gp["read_as"]] if "read_as" in g.gp else []
    if "name" not in g.vp and "label" in g.vp:
        notes.append("vertices go by index: unipartite_graph or bipartite_graph(g, names='label') names them")
    ignored = ["direction"] * (g.is_directed() and not directed) + ["weights"] * ("weight" in g.ep and weight is None)
    ignored += ["values (ep.value)"] * ("value" in g.ep and "weight" not in g.ep and weight is None)
    ignored += ["strata"] * ("stratum" in g.ep and strata is None)
    return (*notes, *[f"edge {' and '.join(ignored)} ignored"] * bool(ignored))


def has_counts_or_strata(g: Graph) -> bool:
    counts = g.ep["weight"].fa if "weight" in g.ep else None
    return "stratum" in g.ep or (counts is not None and not (counts % 1).any())


def _visible_part(g: Graph, weight: Any, strata: Any, directed: bool = False) -> Network:
    """The snapshot with its edges still as the graph has them."""
    require_size(_require_graph(g).num_vertices(), g.num_edges())
    network = Network.of_vertices(g)
    edges = g.get_edges().astype(np.int64, copy=False).reshape(-1, 2)
    if network.n < g.num_vertices(True):
        compact = np.zeros(g.num_vertices(True), np.int64)
        compact[network.vertices] = np.arange(network.n)
        edges = compact[edges]
    is_plain = weight is None and strata is None and g.is_directed() == directed
    entries = None if is_plain else Entries.of_edges(g, weight, strata)
    return replace(
        network, edges=edges, notes=_notes(g, weight, strata, directed), entries=entries, is_directed=directed
    )


def _simplified(network: Network, is_reversed: np.ndarray) -> Network:
    """With these edges turned round, and each link once."""
    source, target = network.edges.T
    keys = np.where(is_reversed, target * network.n + source, source * network.n + target)
    entries, notes = network.entries, network.notes
    if entries is None:
        distinct = np.sort(keys)
        distinct = distinct[np.diff(distinct, prepend=-1) > 0]
    else:
        distinct, link = np.unique(keys, return_inverse=True)
        entries = replace(entries, link=link, is_reversed=None if entries.is_reversed is None else is_reversed)
    if len(distinct) < len(keys) and (entries is None or (entries.weight is None and entries.stratum is None)):
        notes += (f"parallel edges count once ({len(keys) - len(distinct):,} merged)",)
    edges = np.column_stack(np.divmod(distinct, max(network.n, 1))).astype(np.int32)
    return replace(network, edges=edges, notes=notes, entries=entries)


def read_one_mode(g: Graph, *, weight: Any = None, strata: Any = None, directed: bool = False) -> Network:
    """The visible part of ``g`` as simple links, without loops. ``weight`` and ``strata`` are edge maps to read."""
    require_direction(g, directed)
    network = _visible_part(g, weight, strata, directed)
    if LINK_BACKBONE_RECORD in g.gp and "sign" in g.ep and (is_negative := edge_values(g, "sign", "sign") < 0).any():
        note = f"links of negative sign ignored ({is_negative.sum():,})"
        network = replace(network.only_links(~is_negative), notes=(*network.notes, note))
    loops = np.equal(*network.edges.T)
    if loops.any():
        network = replace(network.only_links(~loops), notes=(*network.notes, f"self-loops ignored ({loops.sum():,})"))
    return _simplified(network, np.greater(*network.edges.T) & (not directed))


def read_two_mode(g: Graph, side: Side = None, *, weight: Any = None, strata: Any = None) -> Network:
    """As `read_one_mode`, with links from side A to side B."""
    network = _visible_part(g, weight, strata)
    if network.n == 0:
        raise ValueError("the graph is empty")
    is_b = _sides(network, side)
    source_is_b, target_is_b = is_b[network.edges].T
    inside = np.flatnonzero(source_is_b == target_is_b)
    if len(inside):
        first, second = network.names[network.edges[inside[0]]].tolist()
        raise ValueError(
            f"the graph is not bipartite: the edge ({first!r}, {second!r}) lies inside "
            f"{network.describe_side(bool(source_is_b[inside[0]]))}; edges like it: {len(inside):,}"
            + ". If vp.side means something else, rename it"
            * (side is None and "side" in g.vp)
        )
    return _simplified(replace(network, side=is_b), source_is_b)


def _sides(network: Network, side: Side) -> np.ndarray:
    if side is None and "side" in network.graph.vp:
        side = "side"
    if side is not None:
        values = align_rows(network, side, "side")
        if values.ndim != 1 or values.dtype.kind not in "biuf" or not np.isin(values, (0, 1)).all():
            raise ValueError("side must be true or 1 on side B, and false or 0 on side A")
        return values.astype(bool)
    is_target = np.bincount(network.edges[:, 1], minlength=network.n) > 0
    if not network.graph.is_directed() or is_target[network.edges[:, 0]].any():
        raise ValueError(
            "the sides are unknown: pass side=, a bool vertex map that is true on side B, or set g.vp.side"
        )
    return is_target


def two_colouring(g: Graph) -> Side:
    """Sides for a measure that treats both alike: the graph's own, or any that make it bipartite."""
    if not isinstance(g, Graph) or "side" in g.vp:
        return None
    bipartite, colour, cycle = is_bipartite(g, partition=True, find_odd_cycle=True)
    if not bipartite:
        raise ValueError(f"the graph is not bipartite: it has the odd cycle {[int(v) for v in cycle]}")
    return colour


def require_undirected(network: Network, what: str) -> Network:
    if network.is_directed:
        raise ValueError(f"{what} has no direction, and this map is directed: embed without directed=True")
    return network


def require_links(network: Network) -> Network:
    if len(network.edges) == 0:
        raise ValueError("the graph is empty" if network.n == 0 else "the graph is empty: it has no links")
    return network
