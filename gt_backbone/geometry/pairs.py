"""Searches over all pairs that visit few of them: draw the model's links, and find its likeliest pairs.

Both walk pairs of cells, splitting the wider cell until the bound on the link probability settles them.
"""

import heapq
import math

import numpy as np
import scipy.sparse as sp

from gt_backbone.geometry.forest import POINTLIKE, Forest, build_forest, cells_up_to, squared_gap
from gt_backbone.runtime.kernels import kernel, subroutine
from gt_backbone.runtime.lanes import LANES, least, load, store
from gt_backbone.runtime.streams import GOLDEN, stream, uniform
from gt_backbone.runtime.workers import Mapper

# Two cells are split while more candidate links than this are expected between them.
_CANDIDATES = 4.0
# Each level adds at most two pending pairs, and POINTLIKE and MAX_DIM bound the levels.
_STACK = 4096
# In many dimensions small cells still touch, and splitting them settles little. From this dimension, cells up to this
# size are screened pair by pair for the probabilities above _SCREENED.
_SCREEN_FROM_DIM, _BLOCK, _SCREENED = 4, 128, 0.01


@subroutine(inline="always")
def _width(low: np.ndarray, high: np.ndarray, after: np.ndarray, cell: int) -> float:
    """A cell's longest edge, or -1 for a leaf."""
    return -least(load(low, (cell,)) - load(high, (cell,))) if after[cell] != cell + 1 else -1.0


@subroutine(inline="always")
def _stack_of(cell_pairs: np.ndarray) -> tuple[np.ndarray, int]:
    """The pending pairs of a walk, the first on top, and their number."""
    stack = np.empty((len(cell_pairs) + _STACK, 2), np.int64)
    for pair in range(len(cell_pairs)):
        stack[pair, 0], stack[pair, 1] = cell_pairs[-1 - pair, 0], cell_pairs[-1 - pair, 1]
    return stack, len(cell_pairs)


@subroutine(inline="always")
def _push_children(stack: np.ndarray, depth: int, after: np.ndarray, u: int, v: int, split_u: bool) -> int:
    if u == v:
        left, right = u + 1, after[u + 1]
        stack[depth, 0], stack[depth, 1] = left, right
        stack[depth + 1, 0], stack[depth + 1, 1] = right, right
        stack[depth + 2, 0], stack[depth + 2, 1] = left, left
        return depth + 3
    stack[depth, 0], stack[depth, 1] = (after[u + 1], v) if split_u else (u, after[v + 1])
    stack[depth + 1, 0], stack[depth + 1, 1] = (u + 1, v) if split_u else (u, v + 1)
    return depth + 2


@subroutine(inline="always")
def _remoteness(points: np.ndarray, i: int, j: int) -> float:
    """The logit of 1 - p, over beta."""
    chord = 0.0
    for d in range(1, points.shape[1]):
        chord += (points[i, d] - points[j, d]) ** 2
    return np.log(2 * math.asin(min(1.0, math.sqrt(chord) / 2))) - points[i, 0] - points[j, 0]


@subroutine(inline="always")
def _least_remoteness(low: np.ndarray, high: np.ndarray, top: np.ndarray, u: int, v: int) -> float:
    return np.log(squared_gap(low, high, u, v)) / 2 - top[u] - top[v]


@subroutine
def _likely_pairs(forest: Forest, u: int, v: int, beta: float, tiles: np.ndarray, found: np.ndarray) -> int:
    """Write the pairs of two cells whose probability may exceed `_SCREENED` to ``found``, and return their number."""
    pos, reach, start, stop = forest.points[:, 1:], forest.points[:, 0], forest.start, forest.stop
    width, n_tiles, count = pos.shape[1], (stop[v] - start[v] + LANES - 1) // LANES, 0
    for k in range(n_tiles * LANES):
        j = min(start[v] + k, stop[v] - 1)
        for d in range(width):
            tiles[k // LANES, d, k % LANES] = pos[j, d] - pos[start[v], d]
        tiles[k // LANES, width, k % LANES] = np.exp(2 * (reach[j] - forest.top[v])) if j == start[v] + k else -1
    for i in range(start[u], stop[u]):
        limit = 1.01 * np.exp(2 * (reach[i] + forest.top[v] - np.log(_SCREENED) / beta)) + 1e-12
        for tile in range(n_tiles):
            excess = 0 - load(tiles, (tile, width)) * limit
            for d in range(width):
                offset = load(tiles, (tile, d)) - (pos[np.uint64(i), d] - pos[np.uint64(start[v]), d])
                excess += offset * offset
            if least(excess) <= 0:
                store(tiles, (tile, width + 1), excess)
                for lane in range(LANES):
                    found[count, 0], found[count, 1] = i, start[v] + tile * LANES + lane
                    count += tiles[tile, width + 1, lane] <= 0
    return count


@kernel
def _draw_links(
    forest: Forest,
    cell_pairs: np.ndarray,
    beta: float,
    seed: int,
    task: int,
    room: tuple[np.ndarray, np.ndarray] | None,
) -> np.ndarray:
    """Candidates come at the bound's rate by geometric skips, and each is kept with p over the bound.

    Small cells are screened if there is ``room`` for `_likely_pairs`. Without, that code is not even compiled.
    """
    order, points, start, stop, after, low, high, top = forest
    counter, block = stream(seed, task), 0 if room is None else _BLOCK
    links = [np.int32(0) for _ in range(0)]
    stack, depth = _stack_of(cell_pairs)
    while depth:
        depth -= 1
        u, v = stack[depth, 0], stack[depth, 1]
        columns = np.int64(stop[v] - start[v])
        size = columns * (stop[u] - start[u])
        bound = 1 / (1 + math.exp(beta * _least_remoteness(low, high, top, u, v)))
        is_small_u, is_small_v = stop[u] - start[u] <= block, columns <= block
        is_screened = is_small_u and is_small_v and bound > _SCREENED
        if room is not None:
            tiles, found = room
            bound = _SCREENED if is_screened else bound
            for k in range(_likely_pairs(forest, u, v, beta, tiles, found) if is_screened else 0):
                i, j = found[k, 0], found[k, 1]
                one_in = 1 + math.exp(beta * _remoteness(points, i, j))
                counter += GOLDEN
                if (u != v or i < j) and bound * one_in < 1 and uniform(counter) * one_in < 1:
                    links.append(order[i])
                    links.append(order[j])
        if size * bound > _CANDIDATES and not is_screened:
            width_u = -1.0 if is_small_u and not is_small_v else _width(low, high, after, u)
            width_v = -1.0 if is_small_v and not is_small_u else _width(low, high, after, v)
            if max(width_u, width_v) > POINTLIKE:
                depth = _push_children(stack, depth, after, u, v, width_u >= width_v)
                continue
        index = -1
        while index + 1 < size:
            if bound < 0.5:
                counter += GOLDEN
                draw = uniform(counter)
                if draw > (size - index - 1) * bound:  # certainly past the end, which saves two logarithms
                    break
                index += int(math.log1p(-draw) / math.log1p(-bound))
            index += 1
            i, j = start[u] + index // columns, start[v] + index % columns
            if index < size and (u != v or i < j):
                counter += GOLDEN
                rate = bound if bound < 0.5 else 1.0
                one_in = 1 + math.exp(beta * _remoteness(points, i, j))
                if uniform(counter) * rate * one_in < 1 and not (is_screened and bound * one_in < 1):
                    links.append(order[i])
                    links.append(order[j])
    return np.array(links)


def _partner_cells(forest: Forest, cells: np.ndarray, cell: int, side: np.ndarray | None) -> np.ndarray:
    """Pairs that start with ``cell``. Over all cells, they hold every pair of vertices that may link once."""
    if side is None:
        partners = cells[cells >= cell]
    else:
        partners = cells[side[forest.order[forest.start[cells]]] > side[forest.order[forest.start[cell]]]]
    return np.c_[np.full(len(partners), cell), partners].astype(np.int64)


def sample_links(
    pos: np.ndarray, reach: np.ndarray, beta: float, side: np.ndarray | None, seed: int, run: Mapper = map
) -> np.ndarray:
    """Link each pair independently with exactly the model's probability. Side A comes first in a link."""
    forest = build_forest(pos, reach, side, leaf_size=2)
    cells = cells_up_to(forest, max(1024, len(pos) // 64))

    def draw(cell: int) -> np.ndarray:
        room = None
        if pos.shape[1] > _SCREEN_FROM_DIM:
            room = (
                np.empty((_BLOCK // LANES, pos.shape[1] + 2, LANES), np.float32),
                np.empty((_BLOCK**2 + 1, 2), np.int32),
            )
        partners = _partner_cells(forest, cells, cell, side)
        return _draw_links(forest, partners, float(beta), seed, cell, room).reshape(-1, 2)

    return np.concatenate(list(run(draw, cells.tolist())))


@kernel
def _likeliest(
    forest: Forest, cell_pairs: np.ndarray, n: int, indptr: np.ndarray, indices: np.ndarray, is_source: np.ndarray
) -> np.ndarray:
    order, points, start, _, after, low, high, top = forest
    best = [(0.0, np.int32(0), np.int32(0)) for _ in range(0)]  # a heap with the least likely pair on top
    stack, depth = _stack_of(cell_pairs)
    while depth:
        depth -= 1
        u, v = stack[depth, 0], stack[depth, 1]
        if len(best) == n and -_least_remoteness(low, high, top, u, v) <= best[0][0]:
            continue
        width_u, width_v = _width(low, high, after, u), _width(low, high, after, v)
        if max(width_u, width_v) >= 0:
            depth = _push_children(stack, depth, after, u, v, width_u >= width_v)
            continue
        source, target = order[start[u]], order[start[v]]
        if source == target or (is_source[target] and target < source):
            continue
        neighbours = indices[indptr[source] : indptr[source + 1]]
        slot = np.searchsorted(neighbours, target)
        if slot == len(neighbours) or neighbours[slot] != target:
            entry = (-_remoteness(points, start[u], start[v]), source, target)
            if len(best) < n:
                heapq.heappush(best, entry)
            else:
                heapq.heappushpop(best, entry)
    pairs = np.empty((len(best), 2), np.int64)
    for row in range(len(best) - 1, -1, -1):
        _, pairs[row, 0], pairs[row, 1] = heapq.heappop(best)
    return pairs


class PairRanking:
    """Exact searches for the likeliest pairs that are not linked, likeliest first."""

    def __init__(
        self, pos: np.ndarray, reach: np.ndarray, side: np.ndarray | None, links: sp.csr_array, n: int
    ) -> None:
        """Points past ``n`` are the vertices again, as targets."""
        self._n = n
        self._forest = build_forest(pos, reach, side, leaf_size=1)
        self._side = side
        self._links = links.indptr.astype(np.int64), links.indices.astype(np.int32)
        self._roots = cells_up_to(self._forest, len(pos))
        self._leaf = cells_up_to(self._forest, 1)[np.argsort(self._forest.order)]
        self._nobody = np.zeros(len(pos), bool)

    def overall(self, n: int) -> np.ndarray:
        starts = [_partner_cells(self._forest, self._roots, root, self._side) for root in self._roots]
        pairs = _likeliest(self._forest, np.concatenate(starts), n, *self._links, self._nobody)
        return np.sort(pairs, axis=1) if self._side is None else pairs % self._n

    def around(self, sources: np.ndarray, n: int) -> np.ndarray:
        """Among the pairs with an end in ``sources``, which comes first."""
        source, root = np.repeat(sources, len(self._roots)), np.tile(self._roots, len(sources))
        starts = np.c_[self._leaf[source], root].astype(np.int64)
        if self._side is not None:
            starts = starts[self._side[source] != self._side[self._forest.order[self._forest.start[root]]]]
        is_source = self._nobody if len(sources) == 1 else np.isin(np.arange(len(self._leaf)), sources)
        return _likeliest(self._forest, starts, n, *self._links, is_source) % self._n
