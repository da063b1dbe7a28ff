"""The snapshot of a graph, and its way back to the graph as that is now."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import Graph, GraphView, VertexPropertyMap

from gt_backbone.graphs.arrays import adjacency_matrix, build_graph, distinct_pairs, is_among, pair_keys, rank_in_side
from gt_backbone.graphs.entries import Entries
from gt_backbone.graphs.maps import component_names, new_map, read_map, set_side_names, side_names_of
from gt_backbone.graphs.names import ABSENT, SHARED, Directory
from gt_backbone.runtime.checks import examples

_EDITED = "vertices were removed from the graph after this result was computed"


@dataclass(frozen=True, eq=False)
class Network:
    """A snapshot of a graph's visible part as a simple network on vertices 0 to n - 1.

    Attributes
    ----------
    graph : Graph
        The user's graph or view, which may have been edited since.
    vertices : ndarray of shape (n,)
        The index that each vertex had in ``graph``, rising.
    own_names : ndarray of shape (n,) or None
        ``vp.name``.
    side_names : pair of str
    stamp : tuple
        The number of all vertices, and a map of their indices, which graph-tool shifts if some are removed.
    edges : ndarray of shape (m, 2)
        Sorted links: (lower, higher), or (side A, side B) if two-mode.
    side : ndarray of shape (n,) or None
        True on side B; None if one-mode.
    notes : tuple of str
        How the file was read and what was ignored, for summaries.
    entries : Entries or None
        The edges behind the links, if they have a direction or the call reads their values.
    is_directed : bool
        Whether ``edges`` are (source, target) instead, so that a pair can have two.
    """

    graph: Graph
    vertices: np.ndarray
    own_names: np.ndarray | None
    side_names: tuple[str, str]
    stamp: tuple[int, VertexPropertyMap | None]
    edges: np.ndarray
    side: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    entries: Entries | None = None
    is_directed: bool = False

    @classmethod
    def of_vertices(cls, g: Graph, vertices: np.ndarray | None = None) -> "Network":
        """With no links yet; by default, of the visible vertices."""
        vertices = g.get_vertices().astype(np.int64) if vertices is None else vertices
        names = read_map(g.vp["name"], g, vertices) if "name" in g.vp else None
        return cls(g, vertices, names, side_names_of(g), _stamp(g), np.empty((0, 2), np.int32))

    def __getstate__(self) -> dict[str, Any]:
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"stamp": (self.stamp[0], None), "keeps_indices": self.keeps_indices}

    def __setstate__(self, state: dict[str, Any]) -> None:
        g, vertices = state["graph"], state["vertices"]
        if "stamp" not in state:  # format 1 left the names in the graph, unless it had used them
            is_whole = vertices[-1] < g.num_vertices(True)
            own = vars(self.of_vertices(g, vertices if is_whole else vertices[:0]))
            names = state.get("names", own["own_names"] if is_whole else None) if "name" in g.vp else None
            state = own | {"own_names": names, "stamp": (vertices[-1] + 1, None), "keeps_indices": is_whole} | state
        vars(self).update({field.name: state.get(field.name, field.default) for field in fields(self)})
        if state["keeps_indices"]:
            vars(self)["stamp"] = _stamp(g)

    @property
    def n(self) -> int:
        return len(self.vertices)

    @cached_property
    def degree(self) -> np.ndarray:
        return np.bincount(self.edges.ravel(), minlength=self.n)

    @cached_property
    def adjacency(self) -> sp.csr_array:
        """Symmetric, even if the links are directed."""
        return self.undirected.adjacency if self.is_directed else adjacency_matrix(self.edges, self.n)

    @cached_property
    def _undirected(self) -> "Network":
        return replace(self, edges=distinct_pairs(self.edges, self.n), entries=None, is_directed=False)

    @cached_property
    def _ends(self) -> "Network":
        everyone, edges = np.arange(2 * self.n), self.edges + np.array([0, self.n], np.int32)
        return Network(self.graph, everyone, None, ("out", "in"), (0, None), edges, everyone >= self.n)

    @property
    def undirected(self) -> "Network":
        return self._undirected if self.is_directed else self

    @property
    def ends(self) -> "Network":
        """What has a hidden degree. A directed vertex has two: i as a source on side A, and n + i as a target on B."""
        return self._ends if self.is_directed else self

    def keys(self, pairs: np.ndarray) -> np.ndarray:
        """One integer for each pair that could be a link."""
        return pair_keys(pairs, self.n, self.is_directed)

    def is_among(self, pairs: np.ndarray, others: np.ndarray) -> np.ndarray:
        return is_among(pairs, others, self.n, self.is_directed)

    @property
    def rank_in_side(self) -> np.ndarray:
        """Each vertex's row or column in the incidence matrix."""
        return rank_in_side(np.asarray(self.side))

    @property
    def weight(self) -> np.ndarray | None:
        """Each link's weight, summed over its edges, if the call read any."""
        if self.entries is None or self.entries.weight is None:
            return None
        return np.bincount(self.entries.link, self.entries.weight, len(self.edges))

    @property
    def is_named(self) -> bool:
        return self.own_names is not None

    @property
    def names(self) -> np.ndarray:
        """``vp.name``, or the vertex indices where the graph has none."""
        return self.vertices if self.own_names is None else self.own_names

    @cached_property
    def _directories(self) -> dict[bool | None, Directory]:
        return {}

    def directory(self, is_b: bool | None = None) -> Directory:
        """The names on one side, or on both."""
        if is_b not in self._directories:
            self._directories[is_b] = Directory(self.names, None if is_b is None else np.asarray(self.side == is_b))
        return self._directories[is_b]

    def side_called(self, name: Any) -> bool | None:
        """Whether "A", "B" or a side's name, in any letter case, is side B; None if it is neither side."""
        for spell in (str, str.casefold) if self.side is not None else ():
            for pair in (("A", "B"), self.side_names):
                first, second = (spell(own) == spell(str(name)) for own in pair)
                if first != second:
                    return second
        return None

    def require_side(self, name: Any, what: str = "side") -> bool:
        if self.side is None:
            raise ValueError(f"{what}={name!r} needs a two-mode network, and this one is one-mode")
        if (is_b := self.side_called(name)) is None:
            choices = ", ".join(map(repr, dict.fromkeys(("A", "B", *self.side_names))))
            raise ValueError(f"{what} must name a side, one of {choices}, not {name!r}")
        return is_b

    def describe_side(self, is_b: bool) -> str:
        """For example "side B", or "side B (plant)" if the side has a name."""
        letter, name = "AB"[is_b], self.side_names[is_b]
        return f"side {letter}" if name == letter else f"side {letter} ({name})"

    def describe(self) -> str:
        """The sizes, for the first line of a summary."""
        if self.side is None:
            return f"{self.n:,} vertices and {len(self.edges):,} {'directed ' * self.is_directed}links"
        n_b = self.side.sum()
        names = " x ".join(self.side_names)
        return f"{self.n - n_b:,} x {n_b:,} vertices ({names}) and {len(self.edges):,} links"

    @property
    def keeps_indices(self) -> bool:
        """Whether each vertex still has its index in the graph."""
        total, indices = self.stamp
        return indices is not None and np.array_equal(indices.a[:total], np.arange(total))

    def rows_in(self, other: "Network") -> np.ndarray:
        """Each vertex's row in another snapshot, or ABSENT: by name and side, or by index where there are no names."""
        are_whole = self.keeps_indices and other.keeps_indices
        is_same_graph = are_whole and self.graph.base is other.graph.base
        by_index = pd.Index(other.vertices).get_indexer(self.vertices)
        if not (self.is_named and other.is_named):
            if is_same_graph:
                return by_index
            if not all(one.is_named or one.keeps_indices for one in (self, other)):
                raise ValueError(f"{_EDITED}, and without vp.name the others cannot be told apart")
        is_turned = self._has_the_sides_turned(other)
        is_same_order = np.array_equal(np.asarray(self.side), np.asarray(other.side)) and not is_turned
        if is_same_graph and (by_index >= 0).all() and np.array_equal(self.names, other.names[by_index]):
            return by_index
        if is_same_order and np.array_equal(self.names, other.names):
            return np.arange(self.n)
        rows = np.empty(self.n, np.int64)
        for is_b in (None,) if self.side is None or other.side is None else (False, True):
            own = self.directory(is_b)
            rows[own.rows] = other.directory(not is_b if is_turned else is_b).find(own.names)
        is_unclear = (rows == SHARED) | ((rows >= 0) & pd.Index(rows).duplicated())
        if is_same_graph and (is_unclear.any() or (rows == ABSENT).all()):  # renamed, at most
            return by_index
        if is_unclear.any():
            raise ValueError(f"vertices go by name, but more than one is named {examples(self.names[is_unclear])}")
        return rows

    def _has_the_sides_turned(self, other: "Network") -> bool:
        """Whether a side's name is that of the opposite side there, as in "user, film" and "film, user"."""
        if self.side is None or other.side is None:
            return False
        own, theirs = ([name.casefold() for name in one.side_names] for one in (self, other))
        return any(own[i] == theirs[1 - i] != theirs[i] for i in (0, 1))

    def indices_in(self, g: Graph) -> np.ndarray:
        """Each vertex's index now in the graph or in a copy of it, or ABSENT."""
        is_own, total = g.base is self.graph.base, g.num_vertices(True)
        if is_own and self.keeps_indices:
            return self.vertices
        if not is_own and not (self.is_named and "name" in g.vp):
            is_copy = self.keeps_indices and total == self.graph.num_vertices(True)
            return self.vertices if is_copy else np.full(self.n, ABSENT)
        everyone = Network.of_vertices(g, np.arange(total))
        if self.side is not None and "side" in g.vp and g.vp["side"].a is not None:
            everyone = replace(everyone, side=g.vp["side"].a.astype(bool))
        return self.rows_in(everyone)

    def read(self, values: Any, what: str) -> np.ndarray:
        """A row per vertex from a vertex map, an internal map's name, or a sequence in vertex order.

        A sequence covers either the visible vertices or all of them.
        """
        g = self.graph
        if isinstance(values, str) and values in g.vp:
            return self._read_map(g.vp[values], g, what)
        if isinstance(values, str):
            if components := component_names(g.vp, values):
                return np.column_stack([self.read(name, what) for name in components])
            known = ", ".join(g.vp.keys()) or "none"
            raise ValueError(f"{what}: the graph has no vertex property {values!r} (it has: {known})")
        if isinstance(values, VertexPropertyMap):
            owner = values.get_graph()
            return self._read_map(values, g if owner is not None and owner.base is g.base else owner, what)
        array = np.asarray(values)
        if array.ndim and len(array) == g.num_vertices() and not self.keeps_indices:
            raise ValueError(f"{_EDITED}, so the order of {what} is unclear: give a Series indexed by name")
        if array.ndim and len(array) == self.n:
            return array
        if array.ndim and len(array) == g.num_vertices(True) and self.keeps_indices:
            return array[self.vertices]
        raise ValueError(f"{what} must have a row for each of the {self.n} vertices, not shape {array.shape}")

    def _read_map(self, prop: VertexPropertyMap, owner: Graph | None, what: str) -> np.ndarray:
        if owner is not None and ((indices := self.indices_in(owner)) >= 0).all():
            return read_map(prop, owner, indices)
        if owner is self.graph:
            raise ValueError(f"{_EDITED}, so {what} lacks {examples(self.names[indices < 0])}: give a Series by name")
        raise ValueError(f"{what} is a property map of another graph")

    def vertex_map(self, values: np.ndarray) -> VertexPropertyMap:
        """A new map of the graph that keeps the graph alive. Other vertices get NaN, 0 or an empty vector."""
        indices = self.indices_in(self.graph)
        prop = new_map(self.graph, indices[indices >= 0], values[indices >= 0])
        prop._graph_kept_alive = self.graph
        return prop

    def view(self, keep: np.ndarray) -> GraphView:
        """The graph with only the vertices where ``keep`` is true. It has its own ``vp.side`` if two-mode."""
        view = GraphView(self.graph, vfilt=self.vertex_map(keep))
        if self.side is not None:
            view.vp["side"] = view.own_property(self.vertex_map(self.side))
        return view

    def only_links(self, keep: np.ndarray) -> "Network":
        """The same vertices, with the links where ``keep`` is true."""
        return replace(self, edges=self.edges[keep], entries=self.entries and self.entries.of_links(keep))

    def without_graph(self) -> "Network":
        """The links and sides alone, for workers elsewhere."""
        return replace(self, graph=Graph(), own_names=None, stamp=(0, None))

    def restricted(self, keep: np.ndarray) -> "Network":
        """The snapshot of `view`."""
        inside = self.only_links(keep[self.edges].all(axis=1))
        return replace(
            inside,
            graph=self.view(keep),
            vertices=self.vertices[keep],
            own_names=None if self.own_names is None else self.own_names[keep],
            edges=(np.cumsum(keep, dtype=np.int32) - 1)[inside.edges],
            side=None if self.side is None else self.side[keep],
        )

    @cached_property
    def _without_links(self) -> Graph:
        g = build_graph(self.stamp[0], self.edges[:0], directed=self.is_directed)
        if self.own_names is not None:
            names = np.full(self.stamp[0], "" if self.own_names.dtype == object else 0, self.own_names.dtype)
            names[self.vertices] = self.own_names
            kind = {"i": "int64_t", "f": "double"}.get(names.dtype.kind, "object")
            g.vp["name"] = g.new_vp("string" if pd.api.types.infer_dtype(names) == "string" else kind, vals=names)
        if self.side is not None:
            g.vp["side"] = new_map(g, self.vertices, self.side)
        set_side_names(g, None if self.side_names == ("A", "B") else self.side_names)
        return g

    def with_edges(self, edges: np.ndarray) -> Graph:
        """A new graph with other links on the snapshot's vertex indices, names and sides."""
        g = self._without_links.copy()
        g.add_edge_list(self.vertices[edges])
        if self.n < g.num_vertices():
            g.set_vertex_filter(new_map(g, self.vertices, np.ones(self.n, bool)))
        return g


def _stamp(g: Graph) -> tuple[int, VertexPropertyMap]:
    indices = g.base.new_vp("int32_t")
    indices.a = np.arange(g.num_vertices(True))
    return g.num_vertices(True), indices
