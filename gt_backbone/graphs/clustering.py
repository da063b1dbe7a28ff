"""Clustering: triangles in a one-mode network, C3 in a two-mode one."""

import numpy as np
import scipy.sparse as sp
from graph_tool import Graph, VertexPropertyMap
from graph_tool.generation import random_rewire

from gt_backbone.graphs.arrays import build_graph, distinct_pairs
from gt_backbone.graphs.c3 import c3
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.reading import Side, read_two_mode, two_colouring
from gt_backbone.runtime.kernels import kernel
from gt_backbone.runtime.seeds import draw_seed, graph_tool_seeded, user_stream_kept


@kernel
def _triangles(indptr: np.ndarray, indices: np.ndarray, marked_by: np.ndarray, count: np.ndarray) -> np.ndarray:
    """At each vertex, given links that point from lower to higher degree."""
    for u in range(len(count)):
        for slot in range(indptr[u], indptr[u + 1]):
            marked_by[indices[slot]] = u
        for slot in range(indptr[u], indptr[u + 1]):
            v = indices[slot]
            for other in range(indptr[v], indptr[v + 1]):
                if marked_by[indices[other]] == u:
                    count[u] += 1
                    count[v] += 1
                    count[indices[other]] += 1
    return count


def local_clustering(edges: np.ndarray, n: int, two_mode: bool) -> np.ndarray:
    """Each vertex's clustering coefficient, or C3 if two-mode; NaN below degree 2.

    graph-tool's takes time quadratic in a hub's degree, and this runs on many surrogates.
    """
    if two_mode:
        return c3(edges, n)
    degree = np.bincount(edges.ravel(), minlength=n)
    rank = degree * n + np.arange(n)
    upward = np.where((rank[edges[:, 0]] < rank[edges[:, 1]])[:, None], edges, edges[:, ::-1])
    links = sp.csr_array((np.ones(len(edges), bool), upward.T.astype(np.int32)), shape=(n, n))
    triangles = _triangles(links.indptr, links.indices, np.full(n, -1, np.int32), np.zeros(n, np.int64))
    return triangles / np.where(degree > 1, degree * (degree - 1) / 2, np.nan)


def mean_clustering(edges: np.ndarray, n: int, two_mode: bool) -> float:
    """Over the vertices of degree 2 or more."""
    values = local_clustering(edges, n, two_mode)
    return float(np.nansum(values) / max(1, np.isfinite(values).sum()))


def clustering_of(network: Network, edges: np.ndarray) -> float:
    """The mean clustering with these links in place of the network's, whatever their direction."""
    edges = distinct_pairs(edges, network.n) if network.is_directed else edges
    return mean_clustering(edges, network.n, network.side is not None)


def bipartite_clustering(g: Graph, side: Side = None, *, prop: VertexPropertyMap | None = None) -> VertexPropertyMap:
    r"""The bipartite clustering coefficient C3 of every vertex.

    Parameters
    ----------
    g : Graph
        A bipartite graph or view. Direction is ignored, and parallel edges count once.
    side : VertexPropertyMap, optional
        C3 does not depend on the sides, so none are needed. If given, they are checked.
    prop : VertexPropertyMap, optional
        A double map to write to.

    Returns
    -------
    VertexPropertyMap
        C3 on both sides, NaN below degree 2.

    Notes
    -----
    With :math:`T_{ab}` the common neighbours of :math:`a` and :math:`b` other than :math:`i`,

    .. math:: C_3(i) = \binom{k_i}{2}^{-1} \sum_{\{a, b\} \subset N(i)} \frac{T_{ab}}{\min(k_a, k_b) - 1}.

    This is Eq. 4 of "Extracting the geometric backbone of bipartite networks". The time is linear in the
    sum over links of the smaller end's degree.

    Examples
    --------
    >>> g = gb.bipartite_graph([("x", 1), ("x", 2), ("y", 1), ("y", 2), ("z", 2)])
    >>> gb.bipartite_clustering(g).a.round(2).tolist()
    [1.0, 1.0, nan, 1.0, 0.33]
    """
    network = read_two_mode(g, two_colouring(g) if side is None else side)
    result = network.vertex_map(c3(network.edges, network.n))
    if prop is None:
        return result
    if prop.value_type() not in ("double", "long double"):
        raise ValueError(f"prop must be a double map, not {prop.value_type()}")
    prop.a[network.vertices] = result.a[network.vertices]
    return prop


def beats_rewired_copies(network: Network, real: float, rng: np.random.Generator) -> bool:
    """Whether the ``real`` mean clustering is clearly above that of random networks with the same degrees."""
    is_two_mode = network.side is not None
    copy, null = build_graph(network.n, network.edges, directed=is_two_mode), []  # the direction keeps the sides
    copy.set_fast_edge_removal(True)
    with user_stream_kept():
        for index in range(int(np.clip(100_000 // len(network.edges), 4, 20))):
            with graph_tool_seeded(draw_seed(rng)):
                random_rewire(copy, n_iter=2 if index else 5)
            null.append(mean_clustering(copy.get_edges(), network.n, is_two_mode))
            if null[-1] >= real:
                return False
    return bool(real > np.mean(null) + (2.5 + 10 / len(null)) * np.std(null, ddof=1) + 1e-9)
