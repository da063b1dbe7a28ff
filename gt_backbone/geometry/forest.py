"""The pair search's index: k-d trees that bound the link probability between any two cells.

There is a tree for each side and band of hidden degrees, so that one hub does not spoil a cell's bound.
"""

from typing import NamedTuple

import numpy as np

from gt_backbone.runtime.kernels import kernel, signed, subroutine, unsigned
from gt_backbone.runtime.lanes import LANES, load, prefetch, store, total

# Hidden degrees within a band differ by at most this factor.
_BAND = 6.0
# Cells narrower than this are not split in space, which bounds the depth.
POINTLIKE = 1e-12
# The pair sums always read this many axes, so a circle gets a third of zeros.
LEAST_AXES = 3
# Boxes are single precision, and a difference of two corners is off by less than this.
_ROUNDING = 2e-7


class Forest(NamedTuple):
    """Points are in tree order: point i is vertex ``order[i]``. Cells are numbered depth first.

    A cell holds the points from ``start`` up to ``stop``, inside the box from ``low`` to ``high``, with
    reaches up to ``top``. Its descendants end at ``after``; its children, if any, are cell + 1 and the cell
    after that one's descendants. A corner is one `Lanes`: its first axes, and then zeros.

    A row of ``points`` is a reach and then a position, with `LEAST_AXES` or more, so that one look-up finds both.
    """

    order: np.ndarray
    points: np.ndarray
    start: np.ndarray
    stop: np.ndarray
    after: np.ndarray
    low: np.ndarray
    high: np.ndarray
    top: np.ndarray


@subroutine(_nrt=False)
def _partition(order: np.ndarray, pos: np.ndarray, first: int, last: int) -> int:
    """Split points at the middle of their widest axis, and return where the upper part starts."""
    axis, middle, widest = 0, 0.0, 0.0
    for d in range(pos.shape[1]):
        low = high = pos[first, d]
        for i in range(first + 1, last):
            low, high = min(low, pos[i, d]), max(high, pos[i, d])
        if high - low > widest:
            axis, middle, widest = d, (low + high) / 2, high - low
    if widest < POINTLIKE:
        return (first + last) // 2
    split = first
    for i in range(first, last):  # always swapping is faster than a branch that cannot be predicted
        is_lower = pos[i, axis] < middle
        order[i], order[split] = order[split], order[i]
        for d in range(pos.shape[1]):
            pos[i, d], pos[split, d] = pos[split, d], pos[i, d]
        split += is_lower
    return split


@kernel(_nrt=False)
def _grow(
    order: np.ndarray, pos: np.ndarray, pending: np.ndarray, depth: int, leaf_size: int, cells: np.ndarray
) -> int:
    """Fill the rows ``start``, ``stop`` and ``after`` of ``cells``, and return how many there are.

    ``pending`` is a stack of the points at which the cells to come end, at first those of the trees.
    """
    count = first = signed(0)
    while depth:
        last = pending[depth - 1]
        cells[0, count], cells[1, count] = first, last
        count += 1
        if last - first > leaf_size:
            pending[depth] = _partition(order, pos, first, last)
            depth += 1
        else:
            first, depth = last, depth - 1
    for cell in range(count - 1, -1, -1):
        is_leaf = cells[1, cell] - cells[0, cell] <= leaf_size
        cells[2, cell] = cell + 1 if is_leaf else cells[2, cells[2, cell + 1]]
    return count


@kernel(_nrt=False)
def refit(forest: Forest, pos: np.ndarray, reach: np.ndarray) -> None:
    """Take in new positions and reaches, in vertex order. The cells keep their points."""
    order, points, start, stop, after, low, high, top = forest
    for i in range(unsigned(len(order))):
        ahead = order[min(i + unsigned(LANES), unsigned(len(order) - 1))]
        prefetch(pos, ahead)
        prefetch(reach, ahead)
        points[i, 0] = reach[unsigned(order[i])]
        for d in range(pos.shape[1]):
            points[i, 1 + d] = pos[unsigned(order[i]), d]
    for cell in range(len(start) - 1, -1, -1):
        if after[cell] == cell + 1:
            members = range(unsigned(start[cell]), unsigned(stop[cell]))
            top[cell] = -np.inf
            for i in members:
                top[cell] = max(top[cell], points[i, 0])
            for d in range(min(pos.shape[1], LANES)):
                least, most = np.inf, -np.inf
                for i in members:
                    least, most = min(least, points[i, 1 + d]), max(most, points[i, 1 + d])
                low[cell, d], high[cell, d] = least, most
        else:
            left, right = cell + 1, after[cell + 1]
            top[cell] = max(top[left], top[right])
            store(low, (cell,), min(load(low, (left,)), load(low, (right,))))
            store(high, (cell,), max(load(high, (left,)), load(high, (right,))))


def build_forest(pos: np.ndarray, reach: np.ndarray, side: np.ndarray | None, leaf_size: int) -> Forest:
    """Side A's trees come first, and on each side the hubs' trees."""
    dim = pos.shape[1] - 1
    anchor = np.median(reach[:: max(1, len(reach) // 1000)])
    band = np.clip(np.round((anchor - reach) * dim / np.log(_BAND)), -500, 500).astype(np.int16)
    if side is not None:
        band[side] += 2000
    order = np.argsort(band, kind="stable").astype(np.int32)
    ends = np.r_[len(order), 1 + np.flatnonzero(np.diff(band[order]))[::-1]]
    ordered, pending, cells = (
        pos.take(order, axis=0),
        np.empty(len(order) + 1, int),
        np.empty((3, 2 * len(order)), np.int32),
    )
    pending[: len(ends)] = ends
    start, stop, after = cells[:, : _grow(order, ordered, pending, len(ends), leaf_size, cells)].copy()
    low, high = np.zeros((2, len(start), LANES), np.float32)
    points = np.zeros((len(order), 1 + max(dim + 1, LEAST_AXES)))
    forest = Forest(order, points, start, stop, after, low, high, np.empty(len(start)))
    refit(forest, pos, reach)
    return forest


def cells_up_to(forest: Forest, size: int) -> np.ndarray:
    """The largest cells of at most ``size`` points, or leaves. They hold every point once."""
    cells = np.arange(len(forest.start), dtype=np.int32)
    cells = cells[(forest.stop - forest.start <= size) | (forest.after == cells + 1)]
    return cells[np.r_[True, cells[1:] >= np.maximum.accumulate(forest.after[cells])[:-1]]]


@subroutine(_nrt=False)
def squared_gap(low: np.ndarray, high: np.ndarray, u: int, v: int) -> float:
    """The squared distance between two cells' boxes. No angle between their points is smaller."""
    gap = max(max(load(low, (u,)) - load(high, (v,)), load(low, (v,)) - load(high, (u,))) - _ROUNDING, 0)
    return total(gap * gap)
