"""EASE: each vertex's links regressed on the other vertices' links, with a ridge penalty.

It takes the cube of the vertices that it explains, so those are the ones of highest degree, on the smaller side.
"""

import ctypes

import numpy as np
from numba.extending import get_cython_function_address

from gt_backbone.graphs.network import Network
from gt_backbone.prediction.paths import keep_best
from gt_backbone.runtime.kernels import kernel

LARGEST_CORE = 5000
_NEGLIGIBLE = 1e-5  # a score that proposes no pair
_LAPACK = "scipy.linalg.cython_lapack"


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
    work: np.ndarray,
    out: np.ndarray,
) -> int:
    scores, kept, filled = np.empty(len(core), np.float32), np.empty(len(core) + 1), 0
    for row, source in enumerate(sources):
        if indptr[source] == indptr[source + 1]:
            continue
        scores[:] = n_kept = 0
        for slot in range(indptr[source], indptr[source + 1]):
            own = weights[indices[slot]]
            for column in range(len(core)):
                scores[column] += own[column]
        for slot in range(indptr[source], indptr[source + 1]):
            scores[indices[slot]] = 0
        for column in range(len(core)):
            kept[n_kept], work[2, n_kept] = scores[column], core[column]
            n_kept += (scores[column] > _NEGLIGIBLE) & (core[column] != source)
        filled += keep_best(source, work[2], kept[:n_kept], counts[row], work, out[filled:])
    return filled


@kernel(_nrt=False)
def _as_weights(inverse: np.ndarray, diagonal: np.ndarray) -> None:
    """From the lower triangle of P, in place: -P_ij / P_jj, and 0 on the diagonal. It goes by blocks, for the cache."""
    for top in range(0, len(inverse), 64):
        for i in range(top, len(inverse)):
            for j in range(top, min(top + 64, i)):
                inverse[j, i], inverse[i, j] = -inverse[i, j] / diagonal[i], -inverse[i, j] / diagonal[j]
            inverse[i, i] = 0


def _invert(matrix: np.ndarray) -> None:
    """The lower triangle of a positive definite matrix's inverse, in place. SciPy's wrappers would hold the GIL."""
    size, status = ctypes.byref(ctypes.c_int(len(matrix))), ctypes.byref(ctypes.c_int())
    for name in ("spotrf", "spotri") if len(matrix) else ():
        routine = ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * 5)(get_cython_function_address(_LAPACK, name))
        routine(b"U", size, matrix.ctypes.data, size, status)


class Ridge:
    """``penalty`` is in units of the mean degree. ``is_b`` names the side to explain."""

    def __init__(self, network: Network, penalty: float, is_b: bool | None = None) -> None:
        degree, side = network.degree, network.side
        is_b = 2 * side.sum() <= network.n if is_b is None and side is not None else is_b
        members = np.flatnonzero((degree > 0) & (True if side is None else side == is_b))
        self._core = np.sort(members[np.argsort(-degree[members], kind="stable")[:LARGEST_CORE]]).astype(np.int32)
        self._place = np.full(network.n, -1)
        self._place[self._core] = np.arange(len(self._core))
        self._links = network.adjacency[:, self._core]
        self._is_one_mode, self._weights = side is None, (self._links.T @ self._links).toarray(order="F").T
        self._weights[np.diag_indices(len(self._core))] += penalty * degree.mean()
        _invert(self._weights)
        self._diagonal = self._weights.diagonal().copy()
        _as_weights(self._weights, self._diagonal)

    def folded_in(self, neighbours: np.ndarray) -> np.ndarray:
        """A new vertex's score with every vertex: theirs as its links explain them, and its own as they explain it."""
        places, scores = self._place[neighbours], np.zeros(len(self._place))
        scores[self._core] = self._weights[places[places >= 0]].sum(axis=0)
        shared = self._links[neighbours].sum(axis=0).astype(np.float32)
        if shared.any():
            scores += self._links @ (self._diagonal * (shared - shared @ self._weights))
        return scores / (1 + (self._is_one_mode & (self._place >= 0)))

    def scores(self, pairs: np.ndarray) -> np.ndarray:
        return _ridge_scores(
            pairs.astype(np.int32), self._weights, self._place, self._links.indptr, self._links.indices
        )

    def partners(self, sources: np.ndarray, counts: np.ndarray) -> np.ndarray:
        links, out = (self._links.indptr, self._links.indices), np.empty((counts.sum(), 2), np.int32)
        work = np.ones((3, len(self._core) + 1), np.int32)
        return out[: _ridge_partners(sources, counts, self._weights, self._core, *links, work, out)]
