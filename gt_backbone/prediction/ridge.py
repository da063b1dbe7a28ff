"""EASE: each vertex's links regressed on the other vertices' links, with a ridge penalty.

It takes the cube of the vertices that it explains, so those are the ones of highest degree, on the smaller side.
"""

import numpy as np
from scipy.linalg import lapack

from gt_backbone.graphs.network import Network
from gt_backbone.prediction.paths import keep_best
from gt_backbone.runtime.kernels import kernel

LARGEST_CORE = 5000


@kernel
def _ridge_scores(
    pairs: np.ndarray, weights: np.ndarray, place: np.ndarray, indptr: np.ndarray, indices: np.ndarray
) -> np.ndarray:
    """The mean over the ends that are in the core, each explained by the other end's neighbours."""
    scores = np.zeros(len(pairs))
    for row in range(len(pairs)):
        directions = 0
        for end in range(2):
            explained, other = place[pairs[row, end]], pairs[row, 1 - end]
            if explained >= 0:
                directions += 1
                for slot in range(indptr[other], indptr[other + 1]):
                    scores[row] += weights[indices[slot], explained]
        scores[row] /= max(directions, 1)
    return scores


@kernel
def _ridge_partners(
    sources: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    core: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
    n: int,
) -> np.ndarray:
    out, filled, is_barred = np.empty((counts.sum(), 2), np.int32), 0, np.zeros(n, np.bool_)
    for row, source in enumerate(sources):
        if indptr[source] == indptr[source + 1]:
            continue
        scores = np.zeros(len(core))
        for slot in range(indptr[source], indptr[source + 1]):
            own = weights[indices[slot]]
            for column in range(len(core)):
                scores[column] += own[column]
        for slot in range(indptr[source], indptr[source + 1]):
            scores[indices[slot]] = 0
        is_barred[source] = True
        filled = keep_best(source, core, scores, counts[row], is_barred, out, filled)
        is_barred[source] = False
    return out[:filled]


class Ridge:
    """``penalty`` is in units of the mean degree."""

    def __init__(self, network: Network, penalty: float) -> None:
        degree, side = network.degree, network.side
        members = np.flatnonzero((degree > 0) & (True if side is None else side == (2 * side.sum() <= network.n)))
        self.is_exact = len(members) <= LARGEST_CORE
        self._core = np.sort(members[np.argsort(-degree[members], kind="stable")[:LARGEST_CORE]]).astype(np.int32)
        self._place = np.full(network.n, -1)
        self._place[self._core] = np.arange(len(self._core))
        self._links = network.adjacency[:, self._core]
        gram = (self._links.T @ self._links).toarray(order="F")
        gram[np.diag_indices_from(gram)] += penalty * degree.mean()
        inverse = lapack.spotri(lapack.spotrf(gram, overwrite_a=True)[0], overwrite_c=True)[0].T
        inverse += np.tril(inverse, -1).T
        inverse /= -inverse.diagonal().copy()
        np.fill_diagonal(inverse, 0)
        self._weights = inverse

    def scores(self, pairs: np.ndarray) -> np.ndarray:
        return _ridge_scores(pairs, self._weights, self._place, self._links.indptr, self._links.indices)

    def partners(self, sources: np.ndarray, counts: np.ndarray) -> np.ndarray:
        links = self._links
        return _ridge_partners(sources, counts, self._weights, self._core, links.indptr, links.indices, links.shape[0])
