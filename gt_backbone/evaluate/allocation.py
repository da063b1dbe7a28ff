"""The resource-allocation index: the baseline of link prediction, which needs no geometry.

A pair scores 1 / k for each common neighbour of degree k. Across the sides of a two-mode network it scores
1 / (k k') for each path of three links through vertices of degrees k and k'. Both are A M A for a sparse M.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import scipy.sparse as sp

from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import count_non_links

# A hub of degree k joins k^2 pairs and adds only 1 / k to each, so a large network leaves out its costliest paths.
_EXACT_UP_TO_PAIRS = 50_000_000
_PATHS, _PATHS_PER_LINK = 100_000_000, 200
_ENTRIES_PER_BLOCK = 2_000_000


class ResourceAllocation:
    """The index of one network. ``is_exact`` says whether every path counts."""

    def __init__(self, network: Network) -> None:
        self._network, self._links = network, network.adjacency.astype(float)
        degree = network.degree.astype(float)
        if network.side is None:
            enter = leave = np.flatnonzero(degree > 1)
            weight = 1 / degree[enter]
        else:
            leave, enter = network.edges.T
            weight = 1 / (degree[enter] * degree[leave])
        paths = degree[enter] * degree[leave]
        kept = np.argsort(paths, kind="stable")
        if count_non_links(network) > _EXACT_UP_TO_PAIRS:
            kept = kept[np.cumsum(paths[kept]) <= _PATHS + _PATHS_PER_LINK * len(network.edges)]
        self.is_exact = len(kept) == len(paths)
        self._middle = sp.csr_array((weight[kept], (enter[kept], leave[kept])), shape=self._links.shape)

    def _blocks(self) -> Iterator[tuple[slice, sp.csr_array]]:
        """The matrix of scores, a few rows at a time."""
        n = self._network.n
        entries = np.minimum(self._links @ (self._middle.astype(bool) @ self._network.degree), n)
        starts = np.unique(np.cumsum(entries) // max(_ENTRIES_PER_BLOCK, 4 * n), return_index=True)[1]
        for first, last in pairwise([*starts, n]):
            yield slice(first, last), self._links[first:last] @ self._middle @ self._links

    def rank(self, positives: np.ndarray, others: np.ndarray) -> tuple[float, np.ndarray]:
        """The precision on ``positives``, with ties broken at random, and the scores of them and then of ``others``.

        Scores are rounded to single precision, so that the order of a sum decides no tie.
        """
        pairs, top = np.r_[positives, others], len(positives)
        wanted = sp.csr_array((np.ones(len(pairs), bool), pairs.T), shape=self._links.shape)
        found: list[sp.csr_array] = []
        floor: float = 0
        # Only the best scores above zero are kept, falling, with the number of unlinked pairs that have each.
        levels: np.ndarray = np.empty(0, np.float32)
        counts: np.ndarray = np.empty(0)
        for rows, block in self._blocks():
            found.append(block.multiply(wanted[rows]).tocsr())
            unlinked = (block - block.multiply(self._links[rows])).tocoo()
            scores = unlinked.data.astype(np.float32)
            if self._network.side is None:
                scores = scores[unlinked.col > unlinked.row + rows.start]
            new_levels, new_counts = np.unique(scores[scores >= floor], return_counts=True)
            levels, place = np.unique(-np.r_[levels, new_levels], return_inverse=True)
            levels, counts = -levels, np.bincount(place, np.r_[counts, new_counts])
            if (last := np.searchsorted(np.cumsum(counts), top)) < len(levels):
                levels, counts, floor = levels[: last + 1], counts[: last + 1], levels[last]

        matrix = sp.csr_array(sp.vstack(found))
        matrix.sum_duplicates()  # sorts the rows, for the look-up
        scores = matrix[pairs[:, 0], pairs[:, 1]].astype(np.float32)
        above = counts[levels > floor].sum()
        tied = counts[-1] if floor > 0 else count_non_links(self._network) - above
        hits = (scores[:top] > floor).sum() + (scores[:top] == floor).sum() * (top - above) / tied
        return float(hits / top), scores
