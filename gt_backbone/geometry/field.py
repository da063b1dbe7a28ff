"""Sums over all pairs in time linear in the links: expected degrees, the likelihood and its gradient.

Nearby vertices share one list of partners. A partner is on it for certain if its link probability may exceed
1 / ``density``. Otherwise it is drawn with a chance of ``density`` times the bound on that probability, and
weighted by the inverse. So every sum is unbiased in any dimension, with at most about 1 / ``density`` of the
variance that the model's own randomness gives it.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gt_backbone.geometry.fastmath import F, arc_over_chord, exp2, log2, softplus2
from gt_backbone.geometry.forest import Forest, build_forest, cells_up_to, refit, squared_gap
from gt_backbone.runtime.kernels import kernel, subroutine
from gt_backbone.runtime.streams import stream, uniform
from gt_backbone.runtime.workers import Mapper

EXACT = 1e30  # a density at which no pair is left to chance
_EXACT_UP_TO = 5000
_GROUP_SIZE = 32
_LEAF_SIZE = 8
_LANES = 8
_VERTICES_PER_TASK = 8192
_TOO_FEW_TO_SHARE = 500
_MAX_TASKS = 64
LOG2_E = 1 / np.log(2)
# Keeps coincident points finite.
_LEAST_SOFTENING = 1e-9


class Sums(NamedTuple):
    """For each vertex, over its pairs. The loss is minus the log-likelihood; a pair counts at both ends."""

    expected: np.ndarray  # degree
    slope: np.ndarray  # of the expected degree in the vertex's reach
    gradient: np.ndarray  # of the loss, along the sphere
    curvature: np.ndarray  # a positive stand-in for the loss's second derivative
    loss: np.ndarray


class Partners(NamedTuple):
    """Offsets from the group's origin, which single precision resolves on any sphere, and work space."""

    offset: np.ndarray
    bias: np.ndarray
    weight: np.ndarray
    angle2: np.ndarray
    stretch: np.ndarray  # turns an offset into half the gradient of angle2
    logit: np.ndarray  # of 1 - p, in base 2
    odds: np.ndarray

    @classmethod
    def with_room(cls, size: int, width: int) -> "Partners":
        space = np.empty((width + 6, size), F)
        return cls(space[6:], *space[:6])


@subroutine(fastmath=True, _nrt=False)
def _list_partners(
    forest: Forest,
    group: int,
    cells: tuple[int, int],
    beta: float,
    soft2: float,
    density: float,
    phase: float,
    out: Partners,
) -> tuple[int, int]:
    """Fill ``out`` by systematic sampling. Return its length, and where in it the group's own points start."""
    _, pos, reach, start, stop, after, low, high, top = forest
    offset, bias, weight = out.offset, out.bias, out.weight
    origin = start[group]
    scale = beta * LOG2_E
    level = np.log2(density) + scale * top[group]
    count, own = 0, -1
    cell, last = cells
    while cell < last:
        gap2 = F(squared_gap(low, high, group, cell) + soft2)
        log_chance = F(level + scale * top[cell]) - F(beta / 2) * log2(gap2)
        size = stop[cell] - start[cell]
        is_own = cell <= group < after[cell]
        chance = 1.0 if log_chance >= 0 or is_own else float(exp2(log_chance))
        if cell != group and after[cell] != cell + 1 and (is_own or size * chance > 3):
            cell += 1
            continue
        if cell == group:
            own = count
        stride = 1 / chance
        while phase < size * chance:
            point = start[cell] + min(int(phase * stride), size - 1)
            for d in range(pos.shape[1]):
                offset[d, count] = pos[point, d] - pos[origin, d]
            bias[count] = scale * reach[point]
            weight[count] = stride
            count += 1
            phase += 1
        phase -= size * chance
        cell = after[cell]
    return _pad(out, count), own


@subroutine(fastmath=True, _nrt=False)
def pair_terms(partners: Partners, count: int, here: np.ndarray, own_bias: F, beta: F, soft2: F) -> None:
    """Fill the work space. Short loops overlap in the processor far better than one long one."""
    offset, bias, _, angle2, stretch, logit, odds = partners
    x, y = here[0], here[1]
    for k in range(count):
        angle2[k] = (offset[0, k] - x) * (offset[0, k] - x) + (offset[1, k] - y) * (offset[1, k] - y)
    for d in range(2, len(here)):
        x = here[d]
        for k in range(count):
            angle2[k] += (offset[d, k] - x) * (offset[d, k] - x)
    for k in range(count):
        stretch[k] = np.sqrt(max(F(1) - F(0.25) * angle2[k], F(1e-12)))
    for k in range(count):
        ratio = arc_over_chord(stretch[k])
        angle2[k] = angle2[k] * ratio * ratio + soft2
        stretch[k] = ratio / max(stretch[k], F(2e-3))  # the antipode is a cusp
    for k in range(count):
        logit[k] = beta * F(0.5) * log2(angle2[k]) - bias[k] - own_bias
    for k in range(count):
        odds[k] = exp2(logit[k])


@subroutine(fastmath=True, _nrt=False)
def _add_up(
    partners: Partners, count: int, total: int, here: np.ndarray, beta: F, with_loss: bool, vertex: int, sums: Sums
) -> None:
    """The first ``count`` entries are pairs. The rest, up to ``total``, are links, which add their logit."""
    offset, _, weight, angle2, stretch, logit, odds = partners
    expected = variance = curvature = loss = F(0)
    for k in range(count):
        inverse = F(1) / ((F(1) + odds[k]) * angle2[k])
        p, force = inverse * angle2[k], weight[k] * inverse
        expected += weight[k] * p
        variance += weight[k] * p * (p * odds[k])
        curvature += force * (p * odds[k])
        stretch[k] *= force
    curvature *= beta / F(len(here) - 1)
    for k in range(np.uint64(count), np.uint64(total)):
        force = weight[k] / angle2[k]
        curvature += force * odds[k] / (F(1) + odds[k])
        stretch[k] *= -force
        loss += weight[k] * logit[k]
    if with_loss:
        loss *= F(1 / LOG2_E)
        for k in range(count):
            loss += weight[k] * softplus2(-logit[k])
        sums.loss[vertex] = loss
    for d in range(len(here)):
        x, push = here[d], F(0)
        for k in range(total):
            push += stretch[k] * (offset[d, k] - x)
        sums.gradient[vertex, d] = beta * push
    sums.expected[vertex] = expected
    sums.slope[vertex] = beta * variance
    sums.curvature[vertex] = beta * curvature


@subroutine(inline="always")
def _pad(partners: Partners, count: int) -> int:
    """Weightless entries, so that vector loops have no remainder."""
    while count % _LANES:
        for d in range(len(partners.offset)):
            partners.offset[d, count] = 1
        partners.bias[count] = partners.weight[count] = 0
        count += 1
    return count


@kernel(fastmath=True, _nrt=False)
def _sum_groups(
    forest: Forest,
    groups: np.ndarray,
    first_b_cell: int,
    indptr: np.ndarray,
    neighbour_points: np.ndarray,
    beta: float,
    softening: float,
    density: float,
    with_loss: bool,
    seed: int,
    sums: Sums,
    partners: Partners,
    here: np.ndarray,
) -> None:
    order, pos, reach, start, stop = forest.order, forest.pos, forest.reach, forest.start, forest.stop
    width, scale, soft2 = pos.shape[1], beta * LOG2_E, softening**2
    for group in groups:
        cells = (0, first_b_cell) if group >= first_b_cell > 0 else (first_b_cell, len(start))
        phase = uniform(stream(seed, group))
        count, own = _list_partners(forest, group, cells, beta, soft2, density, phase, partners)
        origin = start[group]
        for point in range(origin, stop[group]):
            total = np.uint64(count)
            for slot in range(indptr[point], indptr[point + 1]):
                other = neighbour_points[slot]
                for d in range(width):
                    partners.offset[d, total] = pos[other, d] - pos[origin, d]
                partners.bias[total] = scale * reach[other]
                partners.weight[total] = 1
                total += np.uint64(1)
            padded = _pad(partners, np.int64(total))
            for d in range(width):
                here[d] = pos[point, d] - pos[origin, d]

            vertex = order[point]
            pair_terms(partners, padded, here, F(scale * reach[point]), F(beta), F(soft2))
            if own >= 0:
                partners.weight[own + point - origin] = 0
            _add_up(partners, count, padded, here, F(beta), with_loss, vertex, sums)
            if own >= 0:
                partners.weight[own + point - origin] = 1

            radial = 0.0
            for d in range(width):
                radial += sums.gradient[vertex, d] * pos[point, d]
            for d in range(width):
                sums.gradient[vertex, d] -= radial * pos[point, d]


@dataclass(eq=False)
class Field:
    """The sums for one network, as its positions and reaches change."""

    links: sp.csr_array
    side: np.ndarray | None
    beta: float
    run: Mapper = map

    def index(self, pos: np.ndarray, reach: np.ndarray, wanted: np.ndarray | None = None) -> "Field":
        """Build the trees. They stay right as vertices move, but get slower. Only ``wanted`` vertices get sums."""
        forest = self._forest = build_forest(pos, reach, self.side, _LEAF_SIZE)
        groups = cells_up_to(forest, _GROUP_SIZE)
        if wanted is not None:
            groups = groups[np.logical_or.reduceat(wanted[forest.order], forest.start[groups])]
        n_tasks = min(_MAX_TASKS, 2 * (1 + len(pos) // (2 * _VERTICES_PER_TASK))) if len(pos) > _TOO_FEW_TO_SHARE else 1
        # Runs of neighbouring groups are dealt in turn, which balances the hubs and keeps memory access local.
        task = np.arange(len(groups)) // (1 + len(groups) // (16 * n_tasks)) % n_tasks
        self._tasks = [groups[task == index] for index in range(n_tasks)]
        self._first_b_cell = 0 if self.side is None else int(np.searchsorted(forest.start, (~self.side).sum()))
        point = np.empty(len(pos), np.uint32)
        point[forest.order] = np.arange(len(pos))
        links = self.links[forest.order]
        self._links = links.indptr.astype(np.uint32), point.take(links.indices)
        return self

    def sums(
        self,
        pos: np.ndarray,
        reach: np.ndarray,
        *,
        density: float,
        seed: int,
        softening: float = 0,
        with_loss: bool = False,
    ) -> Sums:
        """``softening`` is added in quadrature to every angle. The loss is only computed ``with_loss``."""
        refit(self._forest, pos, reach)
        expected, slope, curvature, loss = np.zeros((4, len(pos)))
        sums = Sums(expected, slope, np.zeros_like(pos), curvature, loss)
        settings = float(self.beta), max(softening, _LEAST_SOFTENING), float(density), with_loss, seed

        def work(groups: np.ndarray) -> None:
            # Room for every vertex as a partner and as a neighbour; only the pages that are used cost memory.
            partners, here = Partners.with_room(2 * len(pos) + 2 * _LANES, pos.shape[1]), np.empty(pos.shape[1], F)
            _sum_groups(self._forest, groups, self._first_b_cell, *self._links, *settings, sums, partners, here)

        list((self.run if len(self._tasks) > 1 else map)(work, self._tasks))
        return sums

    def log_likelihood(self, pos: np.ndarray, reach: np.ndarray) -> float:
        """Over every pair for a small network, and a close estimate for a large one."""
        density = EXACT if len(pos) <= _EXACT_UP_TO else float(np.clip(4e6 / self.links.nnz, 3, 30))
        return min(
            0.0, float(-self.index(pos, reach).sums(pos, reach, density=density, seed=0, with_loss=True).loss.sum() / 2)
        )


def expected_degrees_at(
    pos: np.ndarray, reach: np.ndarray, side: np.ndarray | None, beta: float, *, density: float, seed: int, run: Mapper
) -> np.ndarray:
    """Each vertex's expected degree, for positions that have no network yet."""
    field = Field(sp.csr_array((len(pos), len(pos))), side, beta, run).index(pos, reach)
    return field.sums(pos, reach, density=density, seed=seed).expected
