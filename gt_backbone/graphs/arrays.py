"""Links as an array, and as the graph or matrix that a library wants."""

import numpy as np
import scipy.sparse as sp
from graph_tool import Graph


def build_graph(n: int, edges: np.ndarray, *, directed: bool = False) -> Graph:
    """A graph of ``n`` vertices with the given links."""
    g = Graph(directed=directed)
    if n:
        g.add_vertex(int(n))
    if len(edges):
        g.add_edge_list(np.ascontiguousarray(edges, dtype=np.int64))
    return g


def adjacency_matrix(edges: np.ndarray, n: int) -> sp.csr_array:
    """The symmetric matrix of simple links, with sorted rows and 32-bit indices."""
    ends = edges.astype(np.int32, copy=False)
    pairs = np.r_[ends[:, 0], ends[:, 1]], np.r_[ends[:, 1], ends[:, 0]]
    matrix = sp.csr_array((np.ones(2 * len(edges), np.float32), pairs), shape=(n, n))
    matrix.sort_indices()
    return matrix


def unsigned_rows(matrix: sp.csr_array) -> tuple[np.ndarray, ...]:
    """Its ``indptr`` and ``indices`` for a kernel, with no copy if they have 32 bits."""
    return tuple(part.astype(np.int32, copy=False).view(np.uint32) for part in (matrix.indptr, matrix.indices))


def rank_in_side(is_b: np.ndarray) -> np.ndarray:
    return np.where(is_b, np.cumsum(is_b), np.cumsum(~is_b)) - 1


def pair_keys(pairs: np.ndarray, n: int, ordered: bool = False) -> np.ndarray:
    """One integer for each pair of vertices below ``n``; unless ``ordered``, the same for its reverse."""
    first, second = pairs[:, 0].astype(np.int64), pairs[:, 1].astype(np.int64)
    return first * n + second if ordered else np.minimum(first, second) * n + np.maximum(first, second)


def distinct_pairs(pairs: np.ndarray, n: int, ordered: bool = False) -> np.ndarray:
    """Each once, sorted."""
    keys = np.sort(pair_keys(pairs, n, ordered))
    return np.column_stack(np.divmod(keys[np.diff(keys, prepend=-1) > 0], n)).astype(np.int32)


def is_among(pairs: np.ndarray, others: np.ndarray, n: int, ordered: bool = False) -> np.ndarray:
    import pandas as pd  # the filter's workers import this module

    return pd.Index(pair_keys(pairs, n, ordered)).isin(pair_keys(others, n, ordered))


def returned_share(edges: np.ndarray, n: int) -> float:
    """Of simple directed links, the share whose reverse is one too."""
    return 2 - 2 * len(distinct_pairs(edges, n)) / len(edges) if len(edges) else 0.0
