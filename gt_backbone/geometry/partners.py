"""The partners of a group of nearby vertices: a weighted sample of all others that holds the likely ones.

A partner is on the list for certain if its link probability may exceed 1 / ``density``. Otherwise it is drawn
with a chance of ``density`` times that probability, and weighted by the inverse. So every sum over the list is
unbiased, with at most about 1 / ``density`` of the variance that the model's own randomness gives it.

In many dimensions the trees' bounds rule out little. Then only the nearest cells are searched, up to a budget, and
the others are sampled thinly. The sums get noisier, but stay unbiased, and their cost stays linear. Most of that noise
would come from the linked pairs, so a vertex's neighbours can be struck off such a list, and counted exactly.
"""

from typing import NamedTuple

import numpy as np

from gt_backbone.geometry.fastmath import LOG2_E, F, exp2, log2
from gt_backbone.geometry.forest import Forest, squared_gap
from gt_backbone.runtime.kernels import signed, subroutine, unsigned
from gt_backbone.runtime.lanes import LANES, filled, gather, load, prefetch, store, total

# A list is kept in tiles of `LANES` entries. These are a tile's rows: work space first, and last the offsets from an
# origin, which single precision resolves on any sphere. There are at least three of those.
ANGLE2, LOGIT, ODDS, SPARE, WEIGHT, REACH, OFFSET = range(7)
_FIRST = np.tri(LANES + 1, LANES, -1, F)  # row k starts with k ones
# A cell is opened if more partners than this are expected in it.
_FEW = 3
# The second draw is this much denser. Its chances are tight, where the first one's bounds are far too high.
_MARGIN = 8


class Law(NamedTuple):
    beta: float
    softening2: float
    density: float
    twin: int  # from a vertex's end as a source to its end as a target; 0 if there is no direction


class Workspace(NamedTuple):
    """Room for the worst case. Only the pages that are used cost memory."""

    tiles: np.ndarray
    points: np.ndarray  # those for the tiles. Past their end are older ones, which fill the last tile
    slots: np.ndarray  # where each point is on the list, if it is
    origin: np.ndarray  # a point whose reach is 0
    queue: np.ndarray  # of cells
    rates: np.ndarray  # for a level's cells, in tiles: the squared gap and then the chance; the log of its bound
    cells: np.ndarray  # those to draw from
    chances: np.ndarray
    borders: np.ndarray  # the running total of their expected draws
    owners: np.ndarray  # zero between uses

    @classmethod
    def for_forest(cls, forest: Forest, n_links: int) -> "Workspace":
        """It serves any forest of these points."""
        n, width = forest.points.shape
        n_cells = 2 * n + 16 * LANES
        return cls(
            np.empty((2 * (n // LANES + 2), REACH + width, LANES), F),  # everybody as a partner and as a neighbour
            np.zeros(n + n_links + 3 * LANES, np.uint32),
            np.zeros(n, np.uint32),
            np.zeros(width),
            np.empty(n_cells, np.uint32),
            np.empty((n_cells // LANES + 1, 2, LANES), F),
            np.empty(n_cells, np.uint32),
            np.empty(n_cells),
            np.empty(n_cells),
            np.zeros(n + 2, np.uint32),
        )


@subroutine(_nrt=False)
def fill(points: np.ndarray, first: int, count: int, tile: int, least: float, most: float, work: Workspace) -> int:
    """Fetch so many of the workspace's points into the tiles from ``tile`` on, and return where those end.

    Their weights are held from ``least`` to ``most``. The rest of the last tile gets none.
    """
    tiles, last_column = work.tiles, points.shape[1] - 4
    while count > 0:
        column = 0
        while True:
            gather(tiles, (tile, REACH + column, first, column), points, work.points, work.origin)
            if column == last_column:
                break
            column = min(column + 4, last_column)
        limit = most * load(_FIRST, (min(count, LANES),))
        store(tiles, (tile, WEIGHT), min(max(load(tiles, (tile, WEIGHT)), least), limit))
        tile, first, count = tile + 1, first + LANES, count - LANES
    return tile


@subroutine(_nrt=False)
def _keep_nearest(forest: Forest, group: int, first: int, last: int, budget: float, work: Workspace) -> None:
    """Lower the rates of the farther cells of a level, until at most ``budget`` would be opened."""
    _, _, start, stop, _, low, high, top = forest
    remoteness, limit = work.chances[len(work.chances) - (last - first) :], np.inf
    centre, extent = load(low, (group,)) + load(high, (group,)), load(high, (group,)) - load(low, (group,))
    own_extent2 = total(extent * extent) + 4 * np.exp(4 * top[group])
    for k in range(last - first):
        cell = work.queue[first + k]
        lower, upper = load(low, (cell,)), load(high, (cell,))
        apart, extent = lower + upper - centre, upper - lower
        distance2, extent2 = total(apart * apart), total(extent * extent) + own_extent2
        is_open = work.rates[k // LANES, 0, k % LANES] * (stop[cell] - start[cell]) > _FEW
        remoteness[k] = distance2 / extent2 if is_open else np.inf
    while True:
        count, mean = 0, 0.0
        for value in remoteness:
            count += value < limit
            mean += value if value < limit else 0
        if count <= budget:
            break
        limit = min(mean / count, 0.999 * limit)
    for k in range(last - first):
        if limit <= remoteness[k] < np.inf:
            cell = work.queue[first + k]
            work.rates[k // LANES, 0, k % LANES] = 0.99 * _FEW / (stop[cell] - start[cell])


@subroutine(_nrt=False)
def _find_cells(
    forest: Forest, group: int, roots: np.ndarray, law: Law, budget: float, work: Workspace
) -> tuple[int, bool]:
    """Cells that hold everybody but the group, each with the chance of its points.

    Returns their number, and whether the budget ran out. The walk goes level by level and never branches on a cell,
    so that the processor can overlap them.
    """
    _, _, start, stop, after, low, high, top = forest
    queue, rates, scale = work.queue, work.rates, law.beta * LOG2_E
    level, one, lanes = np.log2(law.density) + scale * top[group], unsigned(1), unsigned(LANES)
    for k in range(len(roots)):
        queue[k] = roots[k]
    first, last, found, is_thin = unsigned(0), unsigned(len(roots)), unsigned(0), False
    while first < last:
        count = last - first
        for tile in range((count + lanes - one) // lanes):
            store(rates, (tile, 0), filled(1))
            store(rates, (tile, 1), filled(0))
        for k in range(count):
            rates[k // lanes, 0, k % lanes] = squared_gap(low, high, unsigned(group), queue[first + k])
            rates[k // lanes, 1, k % lanes] = level + scale * top[queue[first + k]]
        for tile in range((count + lanes - one) // lanes):
            decay = law.beta / 2 * log2(load(rates, (tile, 0)) + law.softening2)
            store(rates, (tile, 0), min(exp2(load(rates, (tile, 1)) - decay), 1))
        if count > budget:
            _keep_nearest(forest, group, signed(first), signed(last), budget, work)
            is_thin = True
        for k in range(count):
            cell, rate = queue[first + k], rates[k // lanes, 0, k % lanes]
            left, is_other = signed(cell) + 1, cell != group
            is_wanted = (rate * F(stop[cell] - start[cell]) > F(_FEW)) | ((cell < group) & (group < after[cell]))
            opens = is_wanted & is_other & (after[cell] != left)
            queue[last], queue[last + one] = left, after[unsigned(min(left, len(after) - 1))]
            last += unsigned(2 * opens)
            work.cells[found], work.chances[found] = cell, rate
            found += unsigned(is_other & ~opens)
        first += count
    return signed(found), is_thin


@subroutine(_nrt=False)
def _draw_partners(forest: Forest, n_cells: int, first: int, phase: float, work: Workspace) -> int:
    """Sample the cells systematically into the list, from its slot ``first``. Returns the list's length."""
    start, stop, owners, border, lanes = forest.start, forest.stop, work.owners, -phase, unsigned(LANES)
    for k in range(n_cells):
        work.borders[k] = border
        owners[unsigned(np.ceil(border))] = k
        border += work.chances[k] * (stop[work.cells[k]] - start[work.cells[k]])
    count, owner = signed(np.ceil(border)), np.uint32(0)
    for draw in range(count):
        owner = max(owner, owners[draw])
        owners[draw] = 0
        cell, stride, slot = work.cells[owner], 1 / work.chances[owner], unsigned(first + draw)
        work.points[slot] = min(start[cell] + signed((draw - work.borders[owner]) * stride), stop[cell] - 1)
        work.tiles[slot // lanes, WEIGHT, slot % lanes] = stride
        prefetch(forest.points, work.points[slot])
    owners[count] = 0
    return first + count


@subroutine(_nrt=False)
def _thin(tiles: np.ndarray, n_own: int, count: int, law: Law, phase: float, work: Workspace) -> int:
    """Draw again, by the largest probability that each entry really has with the group. Returns the new length."""
    n_tiles, lanes, top = (count + LANES - 1) // LANES, unsigned(LANES), tiles[0, REACH, 0]
    for tile in range((n_own + LANES - 1) // LANES):
        store(work.rates, (tile, 0), exp2((top - load(tiles, (tile, REACH))) * (2 * LOG2_E)))
    for tile in range(n_tiles):
        nearest = filled(1e30)
        x, y, z = load(tiles, (tile, OFFSET)), load(tiles, (tile, OFFSET + 1)), load(tiles, (tile, OFFSET + 2))
        for own in range(unsigned(n_own)):
            home, lane = own // lanes, own % lanes
            dx, dy = x - tiles[home, OFFSET, lane], y - tiles[home, OFFSET + 1, lane]
            dz = z - tiles[home, OFFSET + 2, lane]
            chord2 = dx * dx + (dy * dy + (dz * dz + law.softening2))
            for row in range(OFFSET + 3, tiles.shape[1]):
                dx = load(tiles, (tile, row)) - tiles[home, unsigned(row), lane]
                chord2 += dx * dx
            nearest = min(nearest, chord2 * work.rates[home, 0, lane])
        level = law.beta * (LOG2_E * (top + load(tiles, (tile, REACH))) - 0.5 * log2(nearest))
        chance = min(exp2(level + np.log2(_MARGIN * law.density)), 1)
        store(tiles, (tile, SPARE), min(chance * load(tiles, (tile, WEIGHT)), 1))
        store(tiles, (tile, ODDS), max(load(tiles, (tile, WEIGHT)), 1 / chance))  # the weight if it is kept
    end, border = unsigned(n_own), n_own + phase
    for slot in range(unsigned(n_own), unsigned(count)):
        work.points[end] = work.points[slot]
        tiles[end // lanes, WEIGHT, end % lanes] = tiles[slot // lanes, ODDS, slot % lanes]
        border += tiles[slot // lanes, SPARE, slot % lanes]
        end = unsigned(signed(border))
    return signed(end)


@subroutine(inline="always")
def list_partners(
    forest: Forest,
    group: int,
    roots: np.ndarray,
    meets_itself: bool,
    law: Law,
    budget: float,
    phases: tuple[float, float],
    work: Workspace,
) -> tuple[int, bool]:
    """Fill the tiles, starting with the group's own points. Returns their number, and whether the budget ran out."""
    first, n_own = forest.start[group], signed(forest.stop[group] - forest.start[group])
    for d in range(1, len(work.origin)):
        work.origin[d] = forest.points[first, d]
    for own in range(n_own):
        work.points[own], work.tiles[own // LANES, WEIGHT, own % LANES] = first + own, meets_itself
    n_cells, is_thin = _find_cells(forest, group, roots, law, budget, work)
    count = _draw_partners(forest, n_cells, n_own, phases[0], work)
    zero = signed(0)  # a literal would have `fill` compiled once more
    fill(forest.points, zero, count, zero, 0.0, 1e30, work)
    count = _thin(work.tiles, n_own, count, law, phases[1], work)
    for slot in range(unsigned(count * (is_thin | (law.twin > 0)))):
        work.slots[work.points[slot]] = slot
    return fill(forest.points, zero, count, zero, 0.0, 1e30, work), is_thin


@subroutine(_nrt=False)
def _flip(point: int, n_tiles: int, work: Workspace) -> None:
    lanes, slot = unsigned(LANES), min(unsigned(work.slots[point]), unsigned(n_tiles * LANES - 1))
    work.tiles[slot // lanes, WEIGHT, slot % lanes] *= F(1 - 2 * (work.points[slot] == point))


@subroutine(_nrt=False)
def flip_weights(own: int, first: int, count: int, twin: int, n_tiles: int, work: Workspace) -> None:
    """Change the sign of the list's entry ``own``, of any ``twin`` point, and of so many of the workspace's points."""
    work.tiles[own // unsigned(LANES), WEIGHT, own % unsigned(LANES)] *= F(-1)
    if twin >= 0:
        _flip(np.uint32(twin), n_tiles, work)
    for k in range(unsigned(first), unsigned(first + count)):
        _flip(work.points[k], n_tiles, work)
