"""Graphs from data in memory, and an incidence matrix from a graph."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import Graph

from gt_backbone.graphs.matrices import as_frame
from gt_backbone.graphs.reading import Side, read_two_mode
from gt_backbone.io.frames import networkx_links, table_and_layout
from gt_backbone.io.graph_maps import adopted, with_side_names
from gt_backbone.io.links import Links, numbered, one_mode_graph, two_mode_graph
from gt_backbone.io.options import Column, Options
from gt_backbone.io.tables import edge_list_links, matrix_links
from gt_backbone.runtime.checks import require_count


def bipartite_graph(
    data: Any,
    *,
    layout: str | None = None,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    min_weight: float | None = None,
    strata: Column | None = None,
    na_as_zero: bool | None = None,
    side: str | None = None,
    side_names: Sequence[str] | None = None,
    names: str | None = None,
) -> Graph:
    """Build a two-mode graph from pairs, a DataFrame or a matrix.

    Parameters
    ----------
    data : iterable of tuples, DataFrame, array, sparse matrix or Graph
        Pairs (side A, side B), or triples with a weight; a DataFrame of such rows; an integer array of
        indices, E x 2 or 2 x E; or a matrix whose rows are side A, labelled if it is a DataFrame.
        Each side has its own ids. In a matrix a zero, stored or not, is no link, and NaN is an error.
        A Graph is copied with all of its maps, as if from a graph file. A networkx graph gives its nodes, its
        ``weight`` attribute and, for the sides, its ``bipartite`` attribute.
    layout : {"edges", "matrix"}, optional
        Needed only where the data could be either.
    columns, weight, min_weight, strata, na_as_zero, side, side_names, names : optional
        As in `load_bipartite`.

    Returns
    -------
    Graph
        Undirected, with ``vp.name``, ``vp.side`` and any weights in ``ep.weight``. Side A comes first.
        A matrix keeps its order and its empty rows and columns. The names in an edge list come in order
        of appearance, or rising if all are whole numbers. Repeated links add up to a weight.

    Examples
    --------
    >>> g = bipartite_graph([("bee", "rose"), ("bee", "lily"), ("moth", "lily")])
    >>> list(g.vp.name), g.vp.side.a.tolist()
    (['bee', 'moth', 'rose', 'lily'], [0, 0, 1, 1])
    >>> bipartite_graph([[1, 0, 1], [0, 0, 1], [0, 0, 0]]).num_vertices()
    6
    """
    options = Options(columns, weight, min_weight, strata, layout=layout, na_as_zero=na_as_zero, side=side, names=names)
    return with_side_names(graph_from(data, options, one_mode=False), side_names)


def unipartite_graph(
    data: Any,
    *,
    n: int | None = None,
    layout: str | None = None,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    min_weight: float | None = None,
    na_as_zero: bool | None = None,
    names: str | None = None,
) -> Graph:
    """Build a one-mode graph from pairs, a DataFrame, an adjacency matrix or an ``edge_index``.

    Parameters
    ----------
    data : iterable of tuples, DataFrame, array, sparse matrix or Graph
        As in `bipartite_graph`, but both ends share their ids and a matrix is square. Integers are
        vertex indices, except in a DataFrame without ``n``, where they are names.
    n : int, optional
        The number of vertices, to keep isolated ones past the highest index.
    layout : {"edges", "matrix"}, optional
        Needed only where the data could be either.
    columns, weight, min_weight, na_as_zero, names : optional
        As in `load_bipartite`.

    Returns
    -------
    Graph
        Undirected, with ``vp.name`` and any weights in ``ep.weight``. A link given in both directions
        counts once, with the larger weight.

    Examples
    --------
    >>> edge_index = np.array([[0, 1, 1, 2], [1, 0, 2, 1]])
    >>> g = unipartite_graph(edge_index, n=4)
    >>> g.num_vertices(), g.get_edges().tolist()
    (4, [[0, 1], [1, 2]])
    """
    options = Options(columns, weight, min_weight, layout=layout, na_as_zero=na_as_zero, names=names)
    return graph_from(data, options, one_mode=True, n=None if n is None else require_count("n", n, 0))


def graph_from(data: Any, options: Options, one_mode: bool, n: int | None = None) -> Graph:
    if isinstance(data, Graph):
        options.allow_only("a Graph", "names", "weight", "min_weight", "side")
        return adopted(Graph(data, prune=True), "copy of a graph", options, one_mode)
    is_networkx = hasattr(data, "is_multigraph")  # which spares importing it
    links = networkx_links(data, options, one_mode) if is_networkx else _table_links(data, options, one_mode, n)
    return (one_mode_graph if one_mode else two_mode_graph)(links, options.min_weight)


def _table_links(data: Any, options: Options, one_mode: bool, n: int | None) -> Links:
    table, layout = table_and_layout(data, options, one_mode)
    if layout == "matrix":
        options.refuse("a matrix", "columns", "weight", "strata", "na_as_zero")
        links = matrix_links(table)
        if n not in (None, len(links.names[0])):
            raise ValueError(f"n is {n:,}, but the matrix has {len(links.names[0]):,} rows")
        return links
    if isinstance(table, np.ndarray) and not one_mode:
        sizes = _require_indices(table).max(axis=0, initial=-1) + 1
        return Links(
            table,
            (numbered(sizes[0]), numbered(sizes[1])),
            notes=("index pairs",),
            counts_repeats=options.weight is None,
        )
    table = pd.DataFrame(table)
    links = edge_list_links(table, options)
    are_indices = all(dtype.kind in "iu" for dtype in table.dtypes.iloc[:2]) and not isinstance(data, pd.DataFrame)
    return _by_index(links, n) if n is not None or (one_mode and are_indices) else links


def incidence_frame(g: Graph, side: Side = None) -> pd.DataFrame:
    """The incidence matrix of a two-mode graph or view, as a labelled sparse DataFrame.

    Parameters
    ----------
    g : Graph
    side : VertexPropertyMap, optional
        True on side B. By default ``g.vp.side``.

    Returns
    -------
    DataFrame
        Side A in rows and side B in columns, in vertex order. A link is 1, or its ``ep.weight``, summed
        over parallel edges, where the graph has that map.

    Examples
    --------
    >>> incidence_frame(bipartite_graph([("bee", "rose"), ("bee", "lily"), ("moth", "lily")]))
          rose  lily
    bee      1     1
    moth     0     1
    """
    network = read_two_mode(g, side)
    is_b = np.asarray(network.side)
    edges, values = network.edges, np.ones(len(network.edges), np.int64)
    if "weight" in g.ep:
        ends = g.get_edges([g.edge_index]).reshape(-1, 3)
        edges, values = np.searchsorted(network.vertices, ends[:, :2]), np.asarray(g.ep["weight"].a)[ends[:, 2]]
        edges = np.where(is_b[edges[:, :1]], edges[:, ::-1], edges)
    rank = np.where(is_b, np.cumsum(is_b), np.cumsum(~is_b)) - 1
    titles = (None, None) if network.side_names == ("A", "B") else network.side_names
    rows, columns = (pd.Index(network.names[is_b == b], name=titles[b]) for b in (False, True))
    matrix = sp.coo_array((values, tuple(rank[edges].T)), shape=(len(rows), len(columns)))
    return as_frame(matrix, rows, columns)


def _require_indices(indices: np.ndarray) -> np.ndarray:
    if indices.min(initial=0) < 0:
        raise ValueError(f"a vertex index cannot be negative, as {indices.min()} is")
    return indices


def _by_index(links: Links, n: int | None) -> Links:
    """The links with their names taken as vertex indices, so that unlinked vertices keep their places."""
    try:
        rows, columns = (_require_indices(np.array(names, dtype=np.int64)) for names in links.names)
    except (ValueError, OverflowError) as error:
        raise ValueError(f"the ends must be vertex indices from 0, or names without n=: {error}") from None
    needed = int(max(rows.max(initial=-1), columns.max(initial=-1))) + 1
    if n is not None and n < needed:
        raise ValueError(f"n is {n:,}, but a link reaches vertex {needed - 1:,}")
    names = numbered(needed if n is None else n)
    return replace(links, ends=np.c_[rows[links.ends[:, 0]], columns[links.ends[:, 1]]], names=(names, names))
