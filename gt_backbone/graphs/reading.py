"""Any graph or view as a simple one-mode or two-mode `Network`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeAlias

import numpy as np
from graph_tool import Graph, VertexPropertyMap
from graph_tool.topology import is_bipartite

from gt_backbone.graphs.align import align_rows
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.limits import require_size

Side: TypeAlias = VertexPropertyMap | np.ndarray | Sequence[bool] | str | None


def read_network(g: Graph, side: Side = None) -> Network:
    """Two-mode if sides are given or the graph has ``vp.side``, and otherwise one-mode."""
    return read_two_mode(g, side) if side is not None or "side" in _require_graph(g).vp else read_one_mode(g)


def _require_graph(g: Graph) -> Graph:
    if not isinstance(g, Graph):
        raise TypeError(
            f"expected a graph-tool Graph, not {type(g).__name__}: "
            "bipartite_graph and unipartite_graph convert data, load_bipartite and load_unipartite read files"
        )
    return g


def _notes(g: Graph, uses_weights: bool) -> list[str]:
    """How the graph was read, and what it holds that no analysis uses."""
    notes = [g.gp["read_as"]] if "read_as" in g.gp else []
    if "name" not in g.vp and "label" in g.vp:
        notes.append("vertices go by index: unipartite_graph or bipartite_graph(g, names='label') names them")
    ignored = ["direction"] * g.is_directed() + ["weights"] * ("weight" in g.ep and not uses_weights)
    ignored += ["values (ep.value)"] * ("value" in g.ep and "weight" not in g.ep and not uses_weights)
    return notes + [f"edge {' and '.join(ignored)} ignored"] * bool(ignored)


def _visible_part(g: Graph, uses_weights: bool = False) -> tuple[Network, list[str]]:
    """The snapshot with its edges still as the graph has them, and the notes so far."""
    require_size(_require_graph(g).num_vertices(), g.num_edges())
    network = Network.of_vertices(g)
    edges = g.get_edges().astype(np.int64, copy=False).reshape(-1, 2)
    if network.n < g.num_vertices(True):
        compact = np.zeros(g.num_vertices(True), np.int64)
        compact[network.vertices] = np.arange(network.n)
        edges = compact[edges]
    return replace(network, edges=edges), _notes(g, uses_weights)


def _simplified(network: Network, edges: np.ndarray, notes: list[str]) -> Network:
    keys = np.sort(edges[:, 0] * network.n + edges[:, 1])
    keys = keys[np.diff(keys, prepend=-1) > 0]
    if len(keys) < len(edges):
        notes.append(f"parallel edges count once ({len(edges) - len(keys):,} merged)")
    simple = np.column_stack(np.divmod(keys, max(network.n, 1))).astype(np.int32)
    return replace(network, edges=simple, notes=tuple(notes))


def read_one_mode(g: Graph) -> Network:
    """The visible part of ``g`` without direction, loops or parallel edges."""
    network, notes = _visible_part(g)
    first, second = network.edges.T
    loops = first == second
    if loops.any():
        notes.append(f"self-loops ignored ({loops.sum():,})")
    return _simplified(network, np.c_[np.minimum(first, second), np.maximum(first, second)][~loops], notes)


def read_two_mode(g: Graph, side: Side = None, *, uses_weights: bool = False, uses_repeats: bool = False) -> Network:
    """The visible part of ``g`` as simple links from side A to side B.

    The flags spare the notes on what the caller reads for itself.
    """
    network, notes = _visible_part(g, uses_weights)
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
    edges = np.where(source_is_b[:, None], network.edges[:, ::-1], network.edges)
    simple = _simplified(replace(network, side=is_b), edges, list(notes))
    return replace(simple, notes=tuple(notes)) if uses_repeats else simple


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


def require_links(network: Network) -> Network:
    if len(network.edges) == 0:
        raise ValueError("the graph is empty" if network.n == 0 else "the graph is empty: it has no links")
    return network
