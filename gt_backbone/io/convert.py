"""Graphs from data in memory."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from graph_tool import Graph

from gt_backbone.graphs.copies import pruned_copy
from gt_backbone.graphs.reading import require_direction
from gt_backbone.io.columns import columns_question
from gt_backbone.io.frames import is_grouped, networkx_links, table_and_layout
from gt_backbone.io.graph_maps import adopted, with_side_names
from gt_backbone.io.links import Links, graph_of, numbered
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
    drop_blank: bool | None = None,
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
    columns, weight, min_weight, strata, na_as_zero, drop_blank, side, side_names, names : optional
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
    options = Options(**{name: value for name, value in locals().items() if name not in ("data", "side_names")})
    return with_side_names(graph_from(data, options, one_mode=False), side_names)


def unipartite_graph(
    data: Any,
    *,
    n: int | None = None,
    directed: bool = False,
    layout: str | None = None,
    columns: Sequence[Column] | None = None,
    weight: Column | bool | None = None,
    min_weight: float | None = None,
    na_as_zero: bool | None = None,
    drop_blank: bool | None = None,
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
    directed : bool
        Keep each link's direction: from the first of a pair to the second, or from a matrix's row to its column.
    layout : {"edges", "matrix"}, optional
        Needed only where the data could be either.
    columns, weight, min_weight, na_as_zero, drop_blank, names : optional
        As in `load_bipartite`.

    Returns
    -------
    Graph
        With ``vp.name``, and any weights in ``ep.weight``. Unless ``directed``, a link given in both directions
        counts once, with the larger weight.

    Examples
    --------
    >>> edge_index = np.array([[0, 1, 1, 2], [1, 0, 2, 1]])
    >>> g = unipartite_graph(edge_index, n=4)
    >>> g.num_vertices(), g.get_edges().tolist()
    (4, [[0, 1], [1, 2]])
    """
    options = Options(**{name: value for name, value in locals().items() if name not in ("data", "n", "directed")})
    return graph_from(
        data, options, one_mode=True, n=None if n is None else require_count("n", n, 0), directed=directed
    )


def graph_from(data: Any, options: Options, one_mode: bool, n: int | None = None, directed: bool = False) -> Graph:
    if isinstance(data, Graph):
        options.allow_only("a Graph", "names", "weight", "min_weight", "side")
        copy = pruned_copy(require_direction(data, directed))
        return adopted(copy, "copy of a graph", options, one_mode, undirected=not directed)
    is_networkx = hasattr(data, "is_multigraph")  # which spares importing it
    links = networkx_links(data, options, one_mode) if is_networkx else _table_links(data, options, one_mode, n)
    return graph_of(links, options.min_weight, one_mode, directed)


def _table_links(data: Any, options: Options, one_mode: bool, n: int | None) -> Links:
    if is_grouped(data, options):  # two levels, beside that of the strata, are the names
        levels = [i for i, title in enumerate(data.index.names) if options.strata not in (i, title)]
        data = pd.DataFrame(data).reset_index(allow_duplicates=True)
        if options.columns is None and len(levels) > 2:
            raise ValueError(columns_question(data))
        options = replace(options, columns=options.columns or (levels if len(levels) == 2 else None))
    table, layout = table_and_layout(data, options, one_mode)
    if layout == "matrix":
        options.refuse("a matrix", "columns", "weight", "strata", "na_as_zero")
        links = matrix_links(table, options)
        if n not in (None, len(links.names[0])):
            raise ValueError(f"n is {n:,}, but the matrix has {len(links.names[0]):,} rows")
        return links
    if isinstance(table, np.ndarray) and not one_mode:
        sizes = _require_indices(table).max(axis=0, initial=-1) + 1
        names = numbered(sizes[0]), numbered(sizes[1])
        return Links(table, names, notes=("index pairs",), counts_repeats=options.weight is not False)
    table = pd.DataFrame(table)
    links = edge_list_links(table, options)
    are_indices = all(dtype.kind in "iu" for dtype in table.dtypes.iloc[:2]) and not isinstance(data, pd.DataFrame)
    return _by_index(links, n) if n is not None or (one_mode and are_indices) else links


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
