"""Scores from the short paths between two vertices, and the vertices that such paths make likely partners."""

import numpy as np

from gt_backbone.graphs.network import Network
from gt_backbone.runtime.kernels import kernel, subroutine

PATH_SCORES = ("common neighbours", "resource allocation", "paths of three", "L3", "allocation over three")
# A hub of degree k joins k^2 pairs and tells little about each, so paths through a larger one are left out.
LARGEST_MIDDLE = 10_000
_STEPS_PER_SOURCE = 30_000  # in the search for partners three links away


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


@subroutine
def keep_best(
    source: int, ends: np.ndarray, scores: np.ndarray, count: int, is_barred: np.ndarray, out: np.ndarray, filled: int
) -> int:
    """Append the source's pairs with the ``count`` best ends that score above 0, and return the new length."""
    for slot in range(len(ends)):
        if is_barred[ends[slot]]:
            scores[slot] = 0
    least = 0.0 if len(ends) <= count else max(0.0, np.partition(scores, len(ends) - count)[len(ends) - count])
    for is_tie in (False, True):
        for slot in range(len(ends)):
            if count and scores[slot] > 0 and (scores[slot] == least if is_tie else scores[slot] > least):
                out[filled, 0], out[filled, 1] = source, ends[slot]
                filled += 1
                count -= 1
    return filled


@subroutine
def bar(source: int, indptr: np.ndarray, indices: np.ndarray, is_barred: np.ndarray, value: bool) -> None:
    is_barred[source] = value
    for slot in range(indptr[source], indptr[source + 1]):
        is_barred[indices[slot]] = value


@kernel
def _path_partners(sources: np.ndarray, counts: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> np.ndarray:
    """For each source, its unlinked pairs that are best by resource allocation, and by L3 over the strongest paths."""
    n = len(indptr) - 1
    out, filled = np.empty((2 * counts.sum(), 2), np.int32), 0
    sums, third, is_barred = np.zeros((n, 3)), np.zeros(n), np.zeros(n, np.bool_)
    reached, far = np.empty(n, np.int32), np.empty(n, np.int32)
    for row, source in enumerate(sources):
        count, n_far, steps = _walk_two(source, indptr, indices, sums, reached), 0, 0
        shares, weights = np.empty(count), np.empty(count)
        for slot in range(count):
            middle = reached[slot]
            shares[slot] = sums[middle, 1]
            weights[slot] = sums[middle, 2] / np.sqrt(indptr[middle + 1] - indptr[middle])
            steps += indptr[middle + 1] - indptr[middle]
        budget = _STEPS_PER_SOURCE + 100 * counts[row]
        order = np.argsort(weights) if steps > budget else np.arange(count)
        for slot in order[::-1]:
            middle = reached[slot]
            budget -= indptr[middle + 1] - indptr[middle]
            for other in range(indptr[middle], indptr[middle + 1]):
                if third[indices[other]] == 0:
                    far[n_far] = indices[other]
                    n_far += 1
                third[indices[other]] += weights[slot]
            if budget < 0:
                break
        thirds = np.empty(n_far)
        for slot in range(n_far):
            thirds[slot], third[far[slot]] = third[far[slot]], 0
        bar(source, indptr, indices, is_barred, True)
        filled = keep_best(source, reached[:count], shares, counts[row], is_barred, out, filled)
        filled = keep_best(source, far[:n_far], thirds, counts[row], is_barred, out, filled)
        bar(source, indptr, indices, is_barred, False)
        _clear(sums, reached, count)
    return out[:filled]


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
        return _path_partners(sources, counts, *self._links)
