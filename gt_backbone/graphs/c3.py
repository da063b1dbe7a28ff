"""The bipartite clustering coefficient C3."""

import numpy as np

from gt_backbone.runtime.kernels import kernel

_ONE = np.uint32(1)


@kernel
def _sorted_neighbours(
    a: np.ndarray, b: np.ndarray, rank: np.ndarray, start: np.ndarray, first_rank: int
) -> tuple[np.ndarray, np.ndarray]:
    """Rising neighbour lists in rank numbering, and where each ends. Leaves close no cycle, and are left out."""
    unsorted = np.empty(start[-1], np.uint32)
    end = start[:-1].copy()
    for link in range(len(a)):
        u, v = rank[np.uint32(a[link])], rank[np.uint32(b[link])]
        if u >= first_rank and v >= first_rank:
            unsorted[end[u]] = v
            unsorted[end[v]] = u
            end[u] += _ONE
            end[v] += _ONE
    neighbours = np.empty_like(unsorted)
    filled = start[:-1].copy()
    for u in range(first_rank, len(end)):
        for slot in range(start[u], end[u]):
            v = unsorted[slot]
            neighbours[filled[v]] = u
            filled[v] += _ONE
    return neighbours, end


@kernel
def _cycle_sums(
    neighbours: np.ndarray, start: np.ndarray, end: np.ndarray, weight: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """For each wanted vertex, the sum over its 4-cycles of the larger weight among its two neighbours there.

    Each cycle is met once, from its top-ranked vertex u, as two wedges u - v - w. That order bounds the
    wedges by the sum over links of the smaller degree, wherever the hubs are.
    """
    n = len(end)
    total = np.zeros(n)
    count = np.zeros(n, np.int32)
    below = start[:-1].copy()  # below[v] ends the part of v's list that ranks under u
    for u in range(n):
        if start[u] == end[u]:
            continue
        middles = neighbours[start[u] : below[u]]
        wedges = 0
        own = 0.0
        # Falling degree, so that v is the smaller middle of every cycle that it closes.
        for v in middles[::-1]:
            wedges += below[v] - start[v]
            if wanted[u]:
                share = weight[v]
                closed = 0
                for slot in range(start[v], below[v]):
                    w = neighbours[slot]
                    earlier = count[w]
                    count[w] = earlier + 1
                    closed += earlier
                    total[w] += earlier * share
                own += closed * share
            else:
                for slot in range(start[v], below[v]):
                    count[neighbours[slot]] += 1
        total[u] += own
        if len(middles) and wanted[middles[0]]:
            for v in middles:
                own = 0.0
                for slot in range(start[v], below[v]):
                    w = neighbours[slot]
                    own += (count[w] - 1) * weight[w]
                total[v] += own
        if 16 * wedges > u:
            count[:u] = 0
        else:
            for v in middles:
                for slot in range(start[v], below[v]):
                    count[neighbours[slot]] = 0
        for slot in range(start[u], end[u]):
            below[neighbours[slot]] += _ONE
    return total


class ClusteringMeter:
    """C3 for any network with the given degrees. ``wanted`` marks whole sides; other vertices get NaN."""

    def __init__(self, degree: np.ndarray, wanted: np.ndarray | None = None) -> None:
        wanted = np.ones(len(degree), bool) if wanted is None else wanted
        order = np.argsort(degree, kind="stable")
        self._rank = np.argsort(order).astype(np.uint32)
        self._start = np.r_[0, np.cumsum(degree[order])].astype(np.uint32)
        self._first_rank = int((degree < 2).sum())
        self._weight = 1 / np.maximum(degree[order] - 1, 1)
        self._wanted = wanted[order]
        self._pairs = np.where(wanted & (degree > 1), degree * (degree - 1) / 2, np.nan)

    def __call__(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        a, b = np.ascontiguousarray(a, np.int32), np.ascontiguousarray(b, np.int32)
        neighbours, end = _sorted_neighbours(a, b, self._rank, self._start, self._first_rank)
        total = _cycle_sums(neighbours, self._start, end, self._weight, self._wanted)
        return total.take(self._rank) / self._pairs


def c3(edges: np.ndarray, n: int) -> np.ndarray:
    """C3 of every vertex of a simple bipartite network."""
    return ClusteringMeter(np.bincount(edges.ravel(), minlength=n))(*edges.T)
