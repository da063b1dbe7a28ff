"""Sums over all pairs in time linear in the links: expected degrees, the likelihood and its gradient.

Nearby vertices share one list of partners, which `partners` draws.
"""

import threading
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gt_backbone.geometry.fastmath import LOG2_E, arc_over_chord, exp2, log2, softplus_of_minus
from gt_backbone.geometry.forest import Forest, build_forest, cells_up_to, refit
from gt_backbone.geometry.model import at_ends, ends_of
from gt_backbone.geometry.partners import (
    ANGLE2,
    LOGIT,
    ODDS,
    OFFSET,
    REACH,
    SPARE,
    WEIGHT,
    Law,
    Workspace,
    fill,
    flip_weights,
    list_partners,
)
from gt_backbone.graphs.arrays import unsigned_rows
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.kernels import kernel, signed, subroutine, unsigned
from gt_backbone.runtime.lanes import LANES, filled, load, prefetch, sqrt, store, total
from gt_backbone.runtime.streams import GOLDEN, stream, uniform
from gt_backbone.runtime.workers import Mapper

EXACT = 1e30  # a density at which no pair is left to chance
_EXACT_UP_TO = 5000
_GROUP_PER_DIM, _GROUP_SIZES = 24, (40, 128)  # a list costs more to draw in more dimensions, so more vertices share it
_LEAF_SIZE = 16
# Cells that are opened on a level of the trees, up to density 0.5 and for small degrees. Their cost grows with D.
_BUDGET_TIMES_DIM, _LEAST_BUDGET = 256, 64
_VERTICES_PER_TASK = 8192
_TOO_FEW_TO_SHARE = 500
_MAX_TASKS = 64
# Keeps coincident points finite.
_LEAST_SOFTENING = 1e-9


class Sums(NamedTuple):
    """For each vertex, over its pairs. The loss is minus the log-likelihood; a pair counts at both ends."""

    expected: np.ndarray  # degree
    slope: np.ndarray  # of the expected degree in the vertex's reach
    gradient: np.ndarray  # of the loss, along the sphere
    curvature: np.ndarray  # a positive stand-in for the loss's second derivative
    loss: np.ndarray


@subroutine(_nrt=False)
def pair_terms(tiles: np.ndarray, count: int, here: np.ndarray, beta: float, softening2: float) -> None:
    """Fill the work rows of the first tiles, as seen from the entry ``here``.

    Each step waits for the one before, so short loops overlap in the processor far better than one long one.
    """
    x, y, z = filled(here[OFFSET]), filled(here[OFFSET + 1]), filled(here[OFFSET + 2])
    for tile in range(count):
        dx, dy = load(tiles, (tile, OFFSET)) - x, load(tiles, (tile, OFFSET + 1)) - y
        dz = load(tiles, (tile, OFFSET + 2)) - z
        store(tiles, (tile, ANGLE2), dx * dx + dy * dy + dz * dz)
    for row in range(OFFSET + 3, tiles.shape[1]):
        x = filled(here[unsigned(row)])
        for tile in range(count):
            dx = load(tiles, (tile, row)) - x
            store(tiles, (tile, ANGLE2), load(tiles, (tile, ANGLE2)) + dx * dx)
    for tile in range(count):
        store(tiles, (tile, SPARE), sqrt(max(1 - 0.25 * load(tiles, (tile, ANGLE2)), 4e-6)))  # the antipode is a cusp
    for tile in range(count):
        ratio = arc_over_chord(load(tiles, (tile, SPARE)))
        store(tiles, (tile, ANGLE2), load(tiles, (tile, ANGLE2)) * ratio * ratio + softening2)
        store(tiles, (tile, SPARE), ratio / load(tiles, (tile, SPARE)))
    half_beta, scale, own_reach = filled(beta / 2), filled(beta * LOG2_E), filled(here[REACH])
    for tile in range(count):
        reaches = load(tiles, (tile, REACH)) + own_reach
        store(tiles, (tile, LOGIT), half_beta * log2(load(tiles, (tile, ANGLE2))) - scale * reaches)
    for tile in range(count):
        store(tiles, (tile, ODDS), exp2(load(tiles, (tile, LOGIT))))


@subroutine(_nrt=False)
def _add_up(
    tiles: np.ndarray, ends: tuple[int, int, int], own: int, law: Law, with_loss: bool, vertex: int, sums: Sums
) -> None:
    """The tiles hold partners and then neighbours, which add their logit. A negative weight counts as none.

    ``ends`` are those of the partners, of the tiles that count as pairs, and of all.
    """
    n_partners, n_pairs, n_tiles = ends
    here, dim = tiles[own // unsigned(LANES), :, own % unsigned(LANES)], sums.gradient.shape[1] - 1
    pair_terms(tiles, n_tiles, here, law.beta, law.softening2)
    expected = variance = curvature = loss = filled(0)
    for tile in range(n_pairs):
        odds, angle2 = load(tiles, (tile, ODDS)), load(tiles, (tile, ANGLE2))
        weight, inverse = max(load(tiles, (tile, WEIGHT)), 0), 1 / (odds * angle2 + angle2)
        p, force = inverse * angle2, weight * inverse
        expected += weight * p
        variance += weight * p * (p * odds)
        curvature += force * (p * odds)
        store(tiles, (tile, SPARE), load(tiles, (tile, SPARE)) * force)
    curvature = curvature * (law.beta / dim)
    for tile in range(n_partners, n_tiles):
        force, odds = load(tiles, (tile, WEIGHT)) / load(tiles, (tile, ANGLE2)), load(tiles, (tile, ODDS))
        curvature += force * (odds / (1 + odds))
        # As a pair it has pushed already, and the link pulls 1 + odds times as hard.
        store(tiles, (tile, SPARE), 0 - load(tiles, (tile, SPARE)) * (odds if tile < n_pairs else force))
    if with_loss:
        for tile in range(n_pairs):
            loss += max(load(tiles, (tile, WEIGHT)), 0) * softplus_of_minus(load(tiles, (tile, LOGIT)))
        for tile in range(n_partners, n_tiles):
            loss += load(tiles, (tile, WEIGHT)) * load(tiles, (tile, LOGIT)) * (1 / LOG2_E)
    for d in range(dim + 1):
        x, push = filled(here[unsigned(OFFSET + d)]), filled(0)
        for tile in range(n_tiles):
            push += load(tiles, (tile, SPARE)) * (load(tiles, (tile, OFFSET + d)) - x)
        sums.gradient[vertex, d] = law.beta * total(push)
    sums.expected[vertex] = total(expected)
    sums.slope[vertex] = law.beta * total(variance)
    sums.curvature[vertex] = law.beta * total(curvature)
    if with_loss:
        sums.loss[vertex] = total(loss)


@kernel(_nrt=False)
def _sum_groups(
    forest: Forest,
    groups: np.ndarray,
    roots: np.ndarray,
    first_b_root: int,
    indptr: np.ndarray,
    neighbours: np.ndarray,
    rank: np.ndarray,
    law: Law,
    with_loss: bool,
    seed: int,
    sums: Sums,
    work: Workspace,
) -> None:
    points, width, one = forest.points, sums.gradient.shape[1], np.uint32(1)
    for group in groups:
        members, most_links = forest.order[forest.start[group] : forest.stop[group]], 0
        for vertex in members:
            most_links = max(most_links, signed(indptr[vertex + one] - indptr[vertex]))
            prefetch(neighbours, indptr[vertex])
        budget = max(2 * law.density, 1) * (max(_BUDGET_TIMES_DIM // (width - 1), _LEAST_BUDGET) + most_links)
        others = roots[:first_b_root] if first_b_root and group >= roots[first_b_root] else roots[first_b_root:]
        phases = uniform(stream(seed, group)), uniform(stream(seed, group) + GOLDEN)
        n_partners, is_thin = list_partners(forest, group, others, first_b_root == 0, law, budget, phases, work)
        slot = n_partners * LANES
        for vertex in members:
            prefetch(sums.gradient, vertex)
            prefetch(sums.expected, vertex)
            prefetch(sums.slope, vertex)
            prefetch(sums.curvature, vertex)
            for link in range(indptr[vertex], indptr[vertex + one]):
                work.points[unsigned(slot)] = point = rank[neighbours[link]]
                prefetch(points, point)
                slot += 1
        slot = n_partners * LANES
        for own in range(unsigned(len(members))):
            vertex, point = unsigned(members[own]), unsigned(forest.start[group]) + own
            degree = signed(indptr[vertex + one] - indptr[vertex])
            n_tiles = fill(points, slot, degree, n_partners, 1.0, 1.0, work)
            twin = signed(rank[(signed(vertex) + law.twin) % len(rank)]) if law.twin else -1
            # A thin list misses likely pairs. The likeliest are the links, so those are then taken exactly instead.
            flip_weights(own, slot, degree * is_thin, twin, n_partners, work)
            ends = n_partners, n_tiles if is_thin else n_partners, n_tiles
            _add_up(work.tiles, ends, own, law, with_loss, vertex, sums)
            flip_weights(own, slot, degree * is_thin, twin, n_partners, work)
            slot += degree

            radial = 0.0
            for d in range(width):
                radial += sums.gradient[vertex, d] * points[point, 1 + d]
            for d in range(width):
                sums.gradient[vertex, d] -= radial * points[point, 1 + d]


@dataclass(eq=False)
class Field:
    """The sums for one network, as its positions and reaches change.

    A directed network is the two-mode network of its `Network.ends`, in which both ends of a vertex have its position.
    So reaches and most sums then have 2n rows, and positions, gradients and curvatures n.
    """

    links: sp.csr_array
    side: np.ndarray | None
    beta: float
    run: Mapper = map
    twin: int = 0  # n if directed

    @classmethod
    def of(cls, network: Network, beta: float, run: Mapper, order: np.ndarray | None = None) -> "Field":
        """With the vertices in this ``order``."""
        links, side, twin = network.ends.adjacency, network.ends.side, network.n * network.is_directed
        if order is not None:
            order = ends_of(order, twin)
            links, side = links[order][:, order], None if side is None else side[order]
        return cls(links, side, beta, run, twin)

    @cached_property
    def neighbours(self) -> sp.csr_array:
        """Between vertices, whatever the direction."""
        n = self.twin
        return (self.links[:n, n:] + self.links[n:, :n]).sign() if n else self.links

    def by_vertex(self, values: np.ndarray) -> np.ndarray:
        """The sum over each vertex's ends."""
        return np.add(*np.split(values, 2)) if self.twin else values

    def __post_init__(self) -> None:
        self._links = unsigned_rows(self.links)
        self._local = threading.local()

    def at(self, beta: float) -> "Field":
        """The same links and work space, at another beta."""
        field = copy(self)
        field.beta = beta
        return field

    def drop_trees(self) -> None:
        """So that their memory serves the next ones."""
        vars(self).pop("_forest", None)

    def index(self, pos: np.ndarray, reach: np.ndarray, wanted: np.ndarray | None = None) -> "Field":
        """Build the trees. They stay right as vertices move, but get slower. Only ``wanted`` vertices get sums."""
        pos = at_ends(pos, reach)
        self.drop_trees()
        forest = self._forest = build_forest(pos, reach, self.side, _LEAF_SIZE)
        self._rank = np.empty(len(pos), np.uint32)
        self._rank[forest.order] = np.arange(len(pos), dtype=np.uint32)
        groups = cells_up_to(forest, int(np.clip(_GROUP_PER_DIM * (pos.shape[1] - 1), *_GROUP_SIZES)))
        if wanted is not None:
            groups = groups[np.logical_or.reduceat(wanted[forest.order], forest.start[groups])]
        n_tasks = min(_MAX_TASKS, 2 * (1 + len(pos) // (2 * _VERTICES_PER_TASK))) if len(pos) > _TOO_FEW_TO_SHARE else 1
        # Runs of neighbouring groups are dealt in turn, which balances the hubs and keeps memory access local.
        task = np.arange(len(groups)) // (1 + len(groups) // (16 * n_tasks)) % n_tasks
        self._tasks = [groups[task == index] for index in range(n_tasks)]
        roots = cells_up_to(forest, len(pos))
        self._roots = roots, 0 if self.side is None else int(np.searchsorted(forest.start[roots], (~self.side).sum()))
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
        pos, reach = np.ascontiguousarray(at_ends(pos, reach)), np.ascontiguousarray(reach)
        refit(self._forest, pos, reach)
        expected, slope, curvature, loss = np.zeros((4, len(pos)))
        sums = Sums(expected, slope, np.zeros(pos.shape), curvature, loss)
        law = Law(float(self.beta), max(float(softening), _LEAST_SOFTENING) ** 2, float(density), self.twin)
        shared = *self._roots, *self._links, self._rank, law, with_loss, seed, sums

        def work(groups: np.ndarray) -> None:
            if not hasattr(self._local, "space"):
                self._local.space = Workspace.for_forest(self._forest, self.links.nnz)
            _sum_groups(self._forest, groups, *shared, self._local.space)

        list((self.run if len(self._tasks) > 1 else map)(work, self._tasks))
        return sums._replace(gradient=self.by_vertex(sums.gradient), curvature=self.by_vertex(curvature))

    @property
    def fine_density(self) -> float:
        """For final values. It falls as the network grows, to keep their cost a small share of the fit's."""
        return float(np.clip(4e6 / self.links.nnz, 3, 30))

    def log_likelihood(self, pos: np.ndarray, reach: np.ndarray) -> float:
        """Over every pair for a small network, and a close estimate for a large one."""
        density = EXACT if len(pos) <= _EXACT_UP_TO else self.fine_density
        return min(
            0.0, float(-self.index(pos, reach).sums(pos, reach, density=density, seed=0, with_loss=True).loss.sum() / 2)
        )


def expected_degrees_at(
    pos: np.ndarray, reach: np.ndarray, side: np.ndarray | None, beta: float, *, density: float, seed: int, run: Mapper
) -> np.ndarray:
    """Each vertex's expected degree, for positions that have no network yet."""
    field = Field(sp.csr_array((len(reach), len(reach))), side, beta, run, len(reach) - len(pos)).index(pos, reach)
    return field.sums(pos, reach, density=density, seed=seed).expected
