"""Belief propagation on particles: where each vertex may be, as seen without each of its links.

A vertex's position is a weighted set of particles. For every link it keeps other weights, those that it
would have without that link, and only these reach the neighbour. So no vertex vouches for itself.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gt_backbone.geometry.fastmath import F
from gt_backbone.geometry.field import expected_degrees_at, pair_terms
from gt_backbone.geometry.forest import LEAST_AXES
from gt_backbone.geometry.meanfield import expected_degrees, uniform_law
from gt_backbone.geometry.partners import ODDS, OFFSET, REACH, WEIGHT
from gt_backbone.geometry.sphere import random_positions
from gt_backbone.mixture.particles import scatter
from gt_backbone.runtime.kernels import kernel, subroutine
from gt_backbone.runtime.lanes import LANES, filled, load, total
from gt_backbone.runtime.seeds import draw_seed
from gt_backbone.runtime.workers import Mapper

N_PARTICLES = 32
_TILES = N_PARTICLES // LANES  # for each neighbour
_REPLICAS = 4
_LINKS_PER_TASK = 4000
_TABLE = np.linspace(-30, 6, 1441)  # reach sums at which the mean link probability is tabulated
# A particle is smeared over this much of its cell. With none, vague beliefs look like a few sharp ones; with
# much more, vertices gain evidence by gathering, because the crowding is measured without the smear.
_SMEAR = 0.1


class Beliefs(NamedTuple):
    """About one side's vertices, with a column for each particle."""

    pos: np.ndarray
    cell: np.ndarray  # the share of the sphere that a particle stands for
    weight: np.ndarray  # sums to the probability that the vertex is geometric
    cavity: np.ndarray  # the same, a row for each link, without that link
    best: np.ndarray  # the likeliest position
    evidence: np.ndarray  # log P(links | geometric) / P(links | random)


@subroutine(inline="always")
def _mean_probability(table: np.ndarray, reach_sum: float) -> float:
    place = min(max((reach_sum - _TABLE[0]) / (_TABLE[1] - _TABLE[0]), 0), len(table) - 1.001)
    return table[int(place)] + (place - int(place)) * (table[int(place) + 1] - table[int(place)])


@subroutine
def _link_factors(
    pos: np.ndarray,
    reach_sums: np.ndarray,
    neighbours: np.ndarray,
    links: np.ndarray,
    other: Beliefs,
    beta: float,
    table: np.ndarray,
    tiles: np.ndarray,
) -> np.ndarray:
    """For each of a vertex's links and particles, the log of how much likelier the link is than by chance."""
    count, width = pos.shape
    chance, geometric = np.empty(len(links)), np.zeros(len(links))
    for k in range(len(links)):
        chance[k] = _mean_probability(table, reach_sums[k])
        for m in range(count):
            reach = reach_sums[k] + np.log1p(_SMEAR * other.cell[neighbours[k], m] / chance[k]) / (width - 1)
            tile, lane = k * _TILES + m // LANES, m % LANES
            for d in range(width):
                tiles[tile, OFFSET + d, lane] = other.pos[neighbours[k], m, d] - pos[0, d]
            tiles[tile, REACH, lane] = reach
            tiles[tile, WEIGHT, lane] = other.cavity[links[k], m] / _mean_probability(table, reach)
            geometric[k] += other.cavity[links[k], m]

    factors, here = np.empty((len(links), count)), np.zeros(tiles.shape[1], F)
    for own in range(count):
        for d in range(width):
            here[OFFSET + d] = pos[own, d] - pos[0, d]
        pair_terms(tiles, len(links) * _TILES, here, beta, 1e-18)
        for k in range(len(links)):
            linked = filled(0)
            for tile in range(k * _TILES, (k + 1) * _TILES):
                linked += load(tiles, (tile, WEIGHT)) / (1 + load(tiles, (tile, ODDS)))
            ratio = total(linked) + max(1 - geometric[k], 1e-9)
            # The second term is for drawing neighbours without replacement.
            factors[k, own] = np.log(ratio) + (ratio - 1) * chance[k] / 2
    return factors


@subroutine(inline="always")
def _normalise(log_weight: np.ndarray, prior_logit: float, out: np.ndarray) -> float:
    """Write weights that sum to the probability of being geometric, and return the log of their plain sum."""
    top = log_weight.max()
    weight = np.exp(log_weight - top)
    evidence = top + np.log(weight.sum())
    out[:] = weight / (weight.sum() * (1 + np.exp(-prior_logit - evidence)))
    return evidence


@kernel
def _weigh(
    first: int,
    last: int,
    own: Beliefs,
    other: Beliefs,
    indptr: np.ndarray,
    neighbours: np.ndarray,
    links: np.ndarray,
    reach_sums: np.ndarray,
    log_crowding: np.ndarray,
    prior_logit: float,
    beta: float,
    table: np.ndarray,
    tiles: np.ndarray,
) -> None:
    for vertex in range(first, last):
        span = slice(indptr[vertex], indptr[vertex + 1])
        factors = _link_factors(
            own.pos[vertex], reach_sums[span], neighbours[span], links[span], other, beta, table, tiles
        )
        factors -= log_crowding[vertex]
        joint = np.log(own.cell[vertex]) + factors.sum(axis=0)
        own.evidence[vertex] = _normalise(joint, prior_logit, own.weight[vertex])
        own.best[vertex] = own.pos[vertex, np.argmax(joint - np.log(own.cell[vertex]))]
        for k, link in enumerate(links[span]):
            _normalise(joint - factors[k], prior_logit, own.cavity[link])


def certain_beliefs(pos: np.ndarray, probability: np.ndarray, link_ends: np.ndarray) -> Beliefs:
    """Vertices that are at ``pos`` if they are geometric. ``link_ends`` is this side's vertex on each link."""
    weight = np.repeat(probability[:, None] / N_PARTICLES, N_PARTICLES, axis=1).astype(F)
    particles = np.repeat(pos[:, None], N_PARTICLES, axis=1)
    return Beliefs(particles, np.zeros(weight.shape), weight, weight[link_ends], pos, np.zeros(len(pos)))


@dataclass(frozen=True, eq=False)
class Inference:
    """Updates one side's beliefs from the other's. ``links`` has a row a vertex, and holds each link's number."""

    links: sp.csr_array
    reach: np.ndarray
    other_reach: np.ndarray
    beta: float
    run: Mapper

    def update(self, anchors: np.ndarray, other: Beliefs, prior_logit: float, rng: np.random.Generator) -> Beliefs:
        """New beliefs, with particles around ``anchors`` and around the neighbours."""
        n, dim = len(anchors), anchors.shape[1] - 1
        indptr, neighbours = self.links.indptr, self.links.indices
        degree = np.diff(indptr)
        reach_sums = np.repeat(self.reach, degree) + self.other_reach[neighbours]
        pos, cell = scatter(anchors, other.best, indptr, neighbours, np.exp(reach_sums), N_PARTICLES, rng)
        own = Beliefs(
            pos, cell, np.empty(cell.shape, F), np.empty_like(other.cavity), np.empty_like(anchors), np.empty(n)
        )
        log_crowding = self._log_crowding(pos, other, rng)
        table = uniform_law(dim, self.beta)(_TABLE)
        borders = np.unique(np.r_[np.searchsorted(indptr, np.arange(0, indptr[-1], _LINKS_PER_TASK)), n])

        def work(task: int) -> None:
            first, last = borders[task : task + 2]
            tiles = np.zeros((degree[first:last].max() * _TILES + 1, OFFSET + max(dim + 1, LEAST_AXES), LANES), F)
            network = indptr, neighbours, self.links.data, reach_sums
            _weigh(first, last, own, other, *network, log_crowding, prior_logit, self.beta, table, tiles)

        list(self.run(work, range(len(borders) - 1)))
        return own

    def _log_crowding(self, pos: np.ndarray, other: Beliefs, rng: np.random.Generator) -> np.ndarray:
        """The degree to expect at each particle, over that on a uniform sphere: links come cheap in a crowd."""
        n, count, width = pos.shape
        # A few draws of the other side. A vertex that is not geometric could be anywhere.
        owner = np.tile(np.arange(len(other.pos)), _REPLICAS)
        pick = (np.cumsum(other.weight, axis=1)[owner] < rng.random((len(owner), 1))).sum(axis=1)
        draws = np.where(
            (pick < count)[:, None], other.pos[owner, pick % count], random_positions(len(owner), width - 1, rng)
        )
        expected = expected_degrees_at(
            np.r_[pos.reshape(-1, width), draws],
            np.r_[np.repeat(self.reach, count), self.other_reach[owner]],
            np.arange(n * count + len(owner)) >= n * count,
            self.beta,
            density=1,
            seed=draw_seed(rng),
            run=self.run,
        )
        reach = np.r_[self.reach, self.other_reach]
        uniform = expected_degrees(
            reach, np.arange(len(reach)) >= n, np.ones(len(reach)), uniform_law(width - 1, self.beta)
        )
        # Half a link is added to both, against the luck of a few draws.
        return np.log((expected[: n * count].reshape(n, count) / _REPLICAS + 0.5) / (uniform[:n, None] + 0.5))
