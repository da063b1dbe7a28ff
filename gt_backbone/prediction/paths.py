"""Scores from the short paths between two vertices, and the vertices that such paths make likely partners."""

import numpy as np

from gt_backbone.graphs.network import Network
from gt_backbone.runtime.kernels import kernel, subroutine

PATH_SCORES = ("common neighbours", "resource allocation", "paths of three", "L3", "allocation over three")
# A hub of degree k joins k^2 pairs and tells little about each, so paths through a larger one are left out.
LARGEST_MIDDLE = 10_000
_STEPS_PER_SOURCE = 30_000  # in the search for partners three links away
_PRIME = 2_654_435_761


@subroutine
def _walk_two(source: int, indptr: np.ndarray, indices: np.ndarray, sums: np.ndarray, reached: np.ndarray) -> int:
    """Add up the paths of two links by 1, 1 / k and 1 / root k of their middle. Return how many vertices they reach."""
    count = 0
    for slot in range(indptr[source], indptr[source + 1]):
        middle = indices[slot]
        degree = indptr[middle + 1] - indptr[middle]
        share, root = 1 / degree, 1 / np.sqrt(degree)
        for other in range(indptr[middle], indptr[middle + 1] if degree <= LARGEST_MIDDLE else 0):
            end = indices[other]
            if sums[end, 0] == 0:
                reached[count] = end
                count += 1
            sums[end, 0] += 1
            sums[end, 1] += share
            sums[end, 2] += root
    return count


@subroutine
def _clear(sums: np.ndarray, reached: np.ndarray, count: int) -> None:
    for slot in range(count):
        sums[reached[slot], 0] = sums[reached[slot], 1] = sums[reached[slot], 2] = 0


@kernel
def _path_scores(pairs: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """A column for each of PATH_SCORES. It is fastest if pairs are sorted by their first end."""
    n = len(indptr) - 1
    scores, sums, reached = np.zeros((len(pairs), 5)), np.zeros((n, 3)), np.empty(n, np.int32)
    source, count = -1, 0
    for row in range(len(pairs)):
        if pairs[row, 0] != source:
            _clear(sums, reached, count)
            source = pairs[row, 0]
            count = _walk_two(source, indptr, indices, sums, reached)
        target = pairs[row, 1]
        scores[row, 0], scores[row, 1] = sums[target, 0], sums[target, 1]
        for slot in range(indptr[target], indptr[target + 1]):
            middle = indices[slot]
            degree = indptr[middle + 1] - indptr[middle]
            if sums[middle, 0] and degree <= LARGEST_MIDDLE:
                scores[row, 2] += sums[middle, 0]
                scores[row, 3] += sums[middle, 2] / np.sqrt(degree)
                scores[row, 4] += sums[middle, 1] / degree
    return scores


@subroutine(_nrt=False)
def _strongest(scores: np.ndarray, costs: np.ndarray, budget: int, chosen: np.ndarray) -> int:
    """Fill ``chosen`` with the slots of the highest scores above 0, until they cost ``budget``. Return their number.

    numba takes ten seconds to compile its sort and its partition, so scores in a scattered order serve as pivots.
    """
    low, high, place, stride, count = 0.0, np.inf, 0, _PRIME % max(1, len(scores)), 0
    for _ in range(len(scores)):
        place += stride - len(scores) * (place + stride >= len(scores))
        pivot, spent = scores[place], 0
        if low < pivot and pivot < high:
            for slot in range(len(scores)):
                spent += costs[slot] * (scores[slot] >= pivot)
            low, high = (pivot, high) if spent >= budget else (low, pivot)
    for is_tie in range(1 + (low > 0)):
        for slot in range(len(scores)):
            if budget > 0 and (scores[slot] == low if is_tie else scores[slot] > low):
                chosen[count] = slot
                budget -= costs[slot]
                count += 1
    return count


@subroutine(_nrt=False)
def keep_best(source: int, ends: np.ndarray, scores: np.ndarray, count: int, work: np.ndarray, out: np.ndarray) -> int:
    """Fill ``out`` with the source's ``count`` best pairs that score above 0, and return their number.

    ``work`` has a row of ones, and one to spare.
    """
    count = _strongest(scores, work[0], count, work[1])
    for row in range(count):
        out[row, 0], out[row, 1] = source, ends[work[1, row]]
    return count


@kernel
def _path_partners(
    sources: np.ndarray, counts: np.ndarray, indptr: np.ndarray, indices: np.ndarray, work: np.ndarray, out: np.ndarray
) -> int:
    """For each source, its unlinked pairs that are best by resource allocation, and by L3 over the strongest paths."""
    n, filled = len(indptr) - 1, 0
    sums, values, reached, far = np.zeros((n, 3)), np.zeros((4, n)), np.empty(n, np.int32), np.empty(n, np.int32)
    third, scores, weights, barred_for = values[0], values[1], values[2], values[3]
    for row, source in enumerate(sources):
        count, n_far = _walk_two(source, indptr, indices, sums, reached), 0
        barred_for[source] = row + 1
        for slot in range(indptr[source], indptr[source + 1]):
            barred_for[indices[slot]] = row + 1
        for slot in range(count):
            middle = reached[slot]
            work[2, slot] = degree = indptr[middle + 1] - indptr[middle]
            scores[slot] = sums[middle, 1] * (barred_for[middle] <= row)
            weights[slot] = sums[middle, 2] / np.sqrt(degree)
        filled += keep_best(source, reached, scores[:count], counts[row], work, out[filled:])
        for slot in work[1, : _strongest(weights[:count], work[2], _STEPS_PER_SOURCE + 100 * counts[row], work[1])]:
            for other in range(indptr[reached[slot]], indptr[reached[slot] + 1]):
                if third[indices[other]] == 0:
                    far[n_far] = indices[other]
                    n_far += 1
                third[indices[other]] += weights[slot]
        for slot in range(n_far):
            scores[slot], third[far[slot]] = third[far[slot]] * (barred_for[far[slot]] <= row), 0
        filled += keep_best(source, far, scores[:n_far], counts[row], work, out[filled:])
        _clear(sums, reached, count)
    return filled


class Paths:
    def __init__(self, network: Network) -> None:
        self._links, self._degree = (network.adjacency.indptr, network.adjacency.indices), network.degree
        self._two_steps = network.adjacency @ np.where(network.degree > LARGEST_MIDDLE, 0, network.degree).astype("f4")

    def _cost(self, pairs: np.ndarray) -> float:
        is_first = np.bincount(pairs[:, 0], minlength=len(self._degree)) > 0
        return 3 * float(self._two_steps[is_first].sum()) + self._degree[pairs[:, 1]].sum()

    def scores(self, pairs: np.ndarray) -> np.ndarray:
        """Either end gives the same scores. The walks start from the first ends or the larger, as is less work."""
        larger_first = np.where(np.less(*self._degree[pairs].T)[:, None], pairs[:, ::-1], pairs)
        pairs, scores = min(pairs, larger_first, key=self._cost), np.empty((len(pairs), len(PATH_SCORES)))
        order = np.argsort(pairs[:, 0], kind="stable")
        scores[order] = _path_scores(pairs[order].astype(np.int32), *self._links)
        return scores

    def partners(self, sources: np.ndarray, counts: np.ndarray) -> np.ndarray:
        work, out = np.ones((3, len(self._degree)), np.int32), np.empty((2 * counts.sum(), 2), np.int32)
        return out[: _path_partners(sources, counts, *self._links, work, out)]
