"""Graphs from data in memory, and an incidence matrix from a graph."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from graph_tool import Graph

from gt_backbone.graphs.reading import Side, read_two_mode
from gt_backbone.io.files.options import Options
from gt_backbone.io.graph_maps import adopted, with_side_names
from gt_backbone.io.links import Links, as_frame, numbered, one_mode_graph, two_mode_graph
from gt_backbone.io.tables import LAYOUTS, Column, edge_list_links, matrix_links
from gt_backbone.runtime.checks import require_choice, require_count


def bipartite_graph(
    data: Any,
    *,
    layout: str | None = None,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    min_weight: float | None = None,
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
        A Graph is copied with all of its maps, as if from a graph file.
    layout : {"edges", "matrix"}, optional
        Needed only where the data could be either.
    columns, weight, min_weight, side, side_names, names : optional
        As in `load_bipartite`.

    Returns
    -------
    Graph
        Undirected, with ``vp.name``, ``vp.side`` and any weights in ``ep.weight``. Side A comes first.
        A matrix keeps its order and its empty rows and columns. The names in an edge list come in order
        of appearance, or rising if all are whole numbers. Repeated links are merged, their weights summed.

    Examples
    --------
    >>> g = bipartite_graph([("bee", "rose"), ("bee", "lily"), ("moth", "lily")])
    >>> list(g.vp.name), g.vp.side.a.tolist()
    (['bee', 'moth', 'rose', 'lily'], [0, 0, 1, 1])
    >>> bipartite_graph([[1, 0, 1], [0, 0, 1], [0, 0, 0]]).num_vertices()
    6
    """
    if isinstance(data, Graph):
        Options(columns=columns, layout=layout).allow_only("a Graph")
        return with_side_names(
            adopted(
                Graph(data, prune=True),
                "copy of a graph",
                Options(names=names, weight=weight, min_weight=min_weight, side=side),
                one_mode=False,
            ),
            side_names,
        )
    Options(side=side, names=names).allow_only("a table, only to a Graph")
    table, layout = _table_and_layout(data, layout, columns, weight)
    if layout == "matrix":
        links = matrix_links(table)
    elif isinstance(table, np.ndarray):
        sizes = _require_indices(table).max(axis=0, initial=-1) + 1
        links = Links(table, (numbered(sizes[0]), numbered(sizes[1])), notes=("index pairs",))
    else:
        links = edge_list_links(table, columns, weight)
    return with_side_names(two_mode_graph(links, min_weight), side_names)


def unipartite_graph(
    data: Any,
    *,
    n: int | None = None,
    layout: str | None = None,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    min_weight: float | None = None,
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
    columns, weight, min_weight, names : optional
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
    if isinstance(data, Graph):
        Options(columns=columns, layout=layout).allow_only("a Graph")
        return adopted(
            Graph(data, prune=True),
            "copy of a graph",
            Options(names=names, weight=weight, min_weight=min_weight),
            one_mode=True,
        )
    Options(names=names).allow_only("a table, only to a Graph")
    n = None if n is None else require_count("n", n, 0)
    table, layout = _table_and_layout(data, layout, columns, weight)
    if layout == "matrix":
        links = matrix_links(table)
        if n not in (None, len(links.names[0])):
            raise ValueError(f"n is {n:,}, but the matrix has {len(links.names[0]):,} rows")
        return one_mode_graph(links, min_weight)
    table = pd.DataFrame(table)
    links = edge_list_links(table, columns, weight)
    are_integers = all(dtype.kind in "iu" for dtype in table.dtypes.iloc[:2])
    if n is not None or (are_integers and not isinstance(data, pd.DataFrame)):
        links = _by_index(links, n)
    return one_mode_graph(links, min_weight)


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


def _table_and_layout(data: Any, layout: str | None, columns: Any, weight: Any) -> tuple[Any, str]:
    """A matrix; or edges, as a DataFrame of names or an E x 2 array of indices."""
    require_choice("layout", layout, LAYOUTS)
    if not sp.issparse(data) and (isinstance(data, str | bytes | PathLike | Mapping) or not isinstance(data, Iterable)):
        raise TypeError(
            f"expected pairs, a DataFrame or a matrix, not {type(data).__name__}; "
            "load_bipartite and load_unipartite read files"
        )
    if layout is None and (columns is not None or weight is not None):
        layout = "edges"
    if sp.issparse(data):
        if layout == "edges":
            raise ValueError("a sparse matrix cannot be read as an edge list")
        return data, "matrix"
    if isinstance(data, pd.DataFrame):
        return data, layout or _frame_layout(data)
    if isinstance(data, pd.MultiIndex) or not hasattr(data, "__array__"):
        data = [row if isinstance(row, list | tuple) else _as_row(row) for row in data]
        if layout != "matrix" and all(isinstance(row, tuple) or len(row) == 2 for row in data):
            frame = pd.DataFrame(data, columns=None if data else [0, 1])
            if frame.shape[1] > 3 and layout is None:
                raise ValueError("these rows could be a matrix or links: pass layout='matrix' or 'edges'")
            return frame, "edges"
    array = np.asarray(data)
    if array.ndim != 2:
        raise ValueError(f"expected pairs or a matrix, not an array of shape {array.shape}")
    if (layout or _array_layout(array)) == "matrix":
        return array, "matrix"
    array = array.T if array.shape[0] == 2 and array.shape[1] != 2 else array
    are_indices = array.dtype.kind in "iu" and array.shape[1] == 2 and columns is None
    return array.astype(np.int64) if are_indices else pd.DataFrame(array), "edges"


def _as_row(row: Any) -> list[Any]:
    if isinstance(row, str) or not isinstance(row, Iterable):
        raise ValueError(f"expected pairs or the rows of a matrix, not {row!r}")
    return list(row)


def _array_layout(array: np.ndarray) -> str:
    if array.dtype.kind not in "biuf":
        return "edges"
    if 2 not in array.shape or array.dtype.kind == "b" or (array.size and not (array > 1).any()):
        return "matrix"
    if array.dtype.kind == "f" and (array != np.round(array)).any():
        return "matrix"
    if array.dtype.kind == "f" or array.shape == (2, 2):
        raise ValueError(
            f"an array of shape {array.shape} could be a matrix or links: pass layout='matrix', "
            "or layout='edges' with a link in each row"
        )
    return "edges"


def _frame_layout(frame: pd.DataFrame) -> str:
    is_numeric = [pd.api.types.is_numeric_dtype(dtype) for dtype in frame.dtypes]
    if not all(is_numeric[:2]):
        if len(is_numeric) > 2 and all(is_numeric[1:]):
            raise ValueError(
                f"the DataFrame could be a matrix with its row names in {frame.columns[0]!r} "
                "(make that its index), or an edge list (pass layout='edges')"
            )
        return "edges"
    is_sparse = any(isinstance(dtype, pd.SparseDtype) for dtype in frame.dtypes)
    if is_sparse or frame.columns.name is not None or not pd.api.types.is_numeric_dtype(frame.index):
        return "matrix"
    if not all(is_numeric):
        return "edges"
    if frame.size and not (frame > 1).any(axis=None):
        return "matrix"
    if frame.shape[1] == 2:
        return "edges"
    raise ValueError("the DataFrame could be a matrix or an edge list: pass layout='matrix' or 'edges'")
