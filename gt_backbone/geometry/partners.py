"""The partners of a group of nearby vertices: a weighted sample of all others that holds the likely ones.

A partner is on the list for certain if its link probability may exceed 1 / ``density``. Otherwise it is drawn
with a chance of ``density`` times that probability, and weighted by the inverse. So every sum over the list is
unbiased, with at most about 1 / ``density`` of the variance that the model's own randomness gives it.

In many dimensions the trees' bounds rule out little. Then only the nearest cells are searched, up to a budget, and
the others are sampled thinly. The sums get noisier, but stay unbiased, and their cost stays linear.
"""

from typing import NamedTuple

import numpy as np

from gt_backbone.geometry.fastmath import LOG2_E, F, exp2, log2
from gt_backbone.geometry.forest import Forest, squared_gap
from gt_backbone.runtime.kernels import signed, subroutine, unsigned
from gt_backbone.runtime.lanes import LANES, filled, load, store, total

# A list is kept in tiles of `LANES` entries. These are a tile's rows: work space first, and last the offsets from an
# origin, which single precision resolves on any sphere. BIAS is beta times the reach, in base 2.
ANGLE2, LOGIT, ODDS, SPARE, WEIGHT, BIAS, OFFSET = range(7)
# A cell is opened if more partners than this are expected in it.
_FEW = 3
# The second draw is this much denser. Its chances are tight, where the first one's bounds are far too high.
_MARGIN = 8


class Law(NamedTuple):
    beta: float
    softening2: float
    density: float


class Workspace(NamedTuple):
    """Room for the worst case. Only the pages that are used cost memory."""

    tiles: np.ndarray
    queue: np.ndarray  # of cells
    rates: np.ndarray  # for a level's cells, in tiles: the squared gap and then the chance; the log of its bound
    cells: np.ndarray  # those to draw from
    chances: np.ndarray
    borders: np.ndarray  # the running total of their expected draws
    owners: np.ndarray  # zero between uses

    @classmethod
    def for_forest(cls, forest: Forest) -> "Workspace":
        (n, width), n_cells = forest.pos.shape, len(forest.start) + 16 * LANES
        return cls(
            np.empty((2 * (n // LANES + 2), OFFSET + width, LANES), F),  # everybody as a partner and as a neighbour
            np.empty(n_cells, np.uint32),
            np.empty((n_cells // LANES + 1, 2, LANES), F),
            np.empty(n_cells, np.uint32),
            np.empty(n_cells),
            np.empty(n_cells),
            np.zeros(n + 2, np.uint32),
        )


@subroutine(_nrt=False)
def put(tiles: np.ndarray, slot: int, pos: np.ndarray, origin: np.ndarray, bias: float, weight: float) -> None:
    tile, lane = unsigned(slot) // unsigned(LANES), unsigned(slot) % unsigned(LANES)
    tiles[tile, OFFSET, lane], tiles[tile, OFFSET + 1, lane] = pos[0] - origin[0], pos[1] - origin[1]
    for d in range(unsigned(2), unsigned(len(pos))):
        tiles[tile, unsigned(OFFSET) + d, lane] = pos[d] - origin[d]
    tiles[tile, BIAS, lane] = bias
    tiles[tile, WEIGHT, lane] = weight


@subroutine(_nrt=False)
def clear(tiles: np.ndarray, tile: int) -> None:
    """Weightless entries, for the end of a list."""
    for row in range(WEIGHT, tiles.shape[1]):
        store(tiles, (tile, row), filled(row >= OFFSET))


@subroutine(_nrt=False)
def _keep_nearest(forest: Forest, group: int, first: int, last: int, budget: float, work: Workspace) -> None:
    """Lower the rates of the farther cells of a level, until at most ``budget`` would be opened."""
    _, _, _, start, stop, _, low, high, top = forest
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
def _find_cells(forest: Forest, group: int, roots: np.ndarray, law: Law, budget: float, work: Workspace) -> int:
    """Cells that hold everybody but the group, each with the chance of its points. Returns their number.

    The walk goes level by level and never branches on a cell, so that the processor can overlap them.
    """
    _, _, _, start, stop, after, low, high, top = forest
    queue, rates, scale = work.queue, work.rates, law.beta * LOG2_E
    level, one, lanes = np.log2(law.density) + scale * top[group], unsigned(1), unsigned(LANES)
    for k in range(len(roots)):
        queue[k] = roots[k]
    first, last, found = unsigned(0), unsigned(len(roots)), unsigned(0)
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
    return signed(found)


@subroutine(_nrt=False)
def _draw_partners(
    forest: Forest, origin: np.ndarray, n_cells: int, first: int, scale: float, phase: float, work: Workspace
) -> int:
    """Sample the cells systematically into the list, from its slot ``first``. Returns the list's length."""
    start, stop, owners, border = forest.start, forest.stop, work.owners, -phase
    for k in range(n_cells):
        work.borders[k] = border
        owners[unsigned(np.ceil(border))] = k
        border += work.chances[k] * (stop[work.cells[k]] - start[work.cells[k]])
    count, owner = signed(np.ceil(border)), np.uint32(0)
    clear(work.tiles, max((first + count) // LANES, first // LANES + 1))
    for draw in range(count):
        owner = max(owner, owners[draw])
        owners[draw] = 0
        cell, stride = work.cells[owner], 1 / work.chances[owner]
        point = unsigned(min(start[cell] + signed((draw - work.borders[owner]) * stride), stop[cell] - 1))
        put(work.tiles, first + draw, forest.pos[point], origin, scale * forest.reach[point], stride)
    owners[count] = 0
    return first + count


@subroutine(_nrt=False)
def _thin(tiles: np.ndarray, n_own: int, count: int, law: Law, phase: float, work: Workspace) -> int:
    """Draw again, by the largest probability that each entry really has with the group. Returns the new length."""
    n_tiles, width, lanes = (count + LANES - 1) // LANES, tiles.shape[1] - OFFSET, unsigned(LANES)
    for tile in range((n_own + LANES - 1) // LANES):
        store(work.rates, (tile, 0), exp2((tiles[0, BIAS, 0] - load(tiles, (tile, BIAS))) * (2 / law.beta)))
    for tile in range(n_tiles):
        nearest = filled(1e30)
        for own in range(unsigned(n_own)):
            chord2 = filled(law.softening2)
            for d in range(width):
                offset = load(tiles, (tile, OFFSET + d)) - tiles[own // lanes, unsigned(OFFSET + d), own % lanes]
                chord2 += offset * offset
            nearest = min(nearest, chord2 * work.rates[own // lanes, 0, own % lanes])
        level = (
            np.log2(_MARGIN * law.density)
            + tiles[0, BIAS, 0]
            + load(tiles, (tile, BIAS))
            - law.beta / 2 * log2(nearest)
        )
        store(tiles, (tile, SPARE), min(min(exp2(level), 1) * load(tiles, (tile, WEIGHT)), 1))
    kept, border = unsigned(0), phase
    for slot in range(unsigned(n_own), unsigned(count)):
        work.owners[kept] = slot
        border += tiles[slot // lanes, SPARE, slot % lanes]
        kept = unsigned(border)
    for k in range(kept):
        source, target = unsigned(work.owners[k]), unsigned(n_own) + k
        work.owners[k] = 0
        tiles[source // lanes, WEIGHT, source % lanes] /= tiles[source // lanes, SPARE, source % lanes]
        for row in range(unsigned(WEIGHT), unsigned(tiles.shape[1])):
            tiles[target // lanes, row, target % lanes] = tiles[source // lanes, row, source % lanes]
    work.owners[kept] = 0
    end = unsigned(n_own) + kept
    for lane in range(end % lanes, lanes):
        tiles[end // lanes, WEIGHT, lane] = 0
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
) -> int:
    """Fill the tiles, starting with the group's own points, and return how many are used."""
    first, scale = forest.start[group], law.beta * LOG2_E
    origin, n_own = forest.pos[first], forest.stop[group] - first
    clear(work.tiles, n_own // LANES)
    for own in range(n_own):
        put(work.tiles, own, forest.pos[first + own], origin, scale * forest.reach[first + own], 1.0 * meets_itself)
    n_cells = _find_cells(forest, group, roots, law, budget, work)
    count = _draw_partners(forest, origin, n_cells, n_own, scale, phases[0], work)
    return (_thin(work.tiles, n_own, count, law, phases[1], work) + LANES - 1) // LANES
