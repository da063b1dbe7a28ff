"""A map's bare coordinates: all that link probabilities depend on, with no graph and no names."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import KDTree

from gt_backbone.geometry.model import at_ends, growth, link_logit, link_probability
from gt_backbone.geometry.pairs import PairRanking, sample_links
from gt_backbone.geometry.reciprocity import coupled, matching_reciprocity
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.graphs.arrays import distinct_pairs, returned_share
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.nonlinks import barred
from gt_backbone.runtime.workers import Mapper

_SHARP = 1e9  # times beta, at which probabilities are 0 or 1
_LINKS_TO_AVERAGE, _MOST_DRAWS = 3000, 5


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Unit vectors and reaches, a row for each vertex. Vertices are given as rows, and arrays of them broadcast.

    A directed map has twice the reaches: the sources', and then the targets'.
    """

    pos: np.ndarray
    reach: np.ndarray
    beta: float
    side: np.ndarray | None
    reciprocity: float = 0

    @property
    def twin(self) -> int:
        """What to add to a vertex for its reach as a target."""
        return len(self.reach) - len(self.pos)

    def as_ends(self) -> "Coordinates":
        if not self.twin:
            return self
        return Coordinates(at_ends(self.pos, self.reach), self.reach, self.beta, np.arange(2 * self.twin) >= self.twin)

    def angle(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return angle_between(self.pos[i], self.pos[j])

    def closeness(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """The logit of the link probability over beta. It ranks pairs even where that rounds to 0 or 1."""
        return np.minimum(link_logit(self.angle(i, j), self.reach[i] + self.reach[j + self.twin], 1), 1e3)

    def probability(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        may_link = i != j if self.side is None else self.side[i] != self.side[j]
        return link_probability(self.angle(i, j), self.reach[i] + self.reach[j + self.twin], self.beta) * may_link

    def widened(self, factor: float) -> "Coordinates":
        """With about ``factor`` times the links, and the same ranking of pairs."""
        return replace(self, reach=self.reach + np.log(factor) / (2 * growth(self.pos.shape[1] - 1, self.beta)))

    def _independent_links(self, seed: int, run: Mapper, odds: float = 1, sharpness: float = 1) -> np.ndarray:
        at = self.as_ends()
        links = sample_links(at.pos, at.reach + np.log(odds) / (2 * at.beta), at.beta * sharpness, at.side, seed, run)
        return links[links[:, 0] + self.twin != links[:, 1]] % self.twin if self.twin else links

    def draw_links(self, seed: int, run: Mapper = map) -> np.ndarray:
        if not (self.twin and self.reciprocity):
            return self._independent_links(seed, run)
        # Pairs are proposed at least as often as they have a link, and then decided. Where the directions shun each
        # other, that takes twice the odds, and for certain every pair with odds over 1 to 3.
        shuns = self.reciprocity < 0
        proposed = [self._independent_links(seed, run, 1 + shuns)]
        proposed += [self._independent_links(seed, run, 3, _SHARP)] if shuns else []
        pairs = distinct_pairs(np.concatenate(proposed), self.twin)
        there, back = self.probability(*pairs.T), self.probability(*pairs.T[::-1])
        missed = (1 - there) * (1 - back) / ((1 + shuns * there) * (1 + shuns * back))
        missed[shuns & (np.maximum(there, back) > 1 / 4)] = 0
        draws = np.random.default_rng(seed).random(len(pairs)) * (1 - missed)
        return coupled(pairs, there, back, self.reciprocity, draws)

    def reciprocity_of(self, network: Network, links: np.ndarray) -> float | None:
        """The nu at which these links would be returned as often as the network's are, or as nearly as can be."""
        if not self.twin:
            return None
        there, back = np.maximum(self.probability(*links.T), 1e-300), self.probability(*links.T[::-1])
        return matching_reciprocity(there, back, returned_share(network.edges, network.n))

    def returning(self, network: Network, seed: int, run: Mapper = map) -> "Coordinates":
        """With the reciprocity that suits its own draws."""
        if not self.twin:
            return self
        repeats = min(_MOST_DRAWS, 1 + _LINKS_TO_AVERAGE // len(network.edges))
        links = np.concatenate([self._independent_links(seed + index, run) for index in range(repeats)])
        return replace(self, reciprocity=self.reciprocity_of(network, links) or 0)

    def ranking(self, network: Network) -> PairRanking:
        """Of the pairs that are not linked in the network."""
        at = self.as_ends()
        return PairRanking(at.pos, at.reach, at.side, barred(network).adjacency, len(self.pos))

    def nearest(self, sources: np.ndarray, n: int, spread: np.ndarray) -> np.ndarray:
        """Pairs of each source and the ``n`` others of its side with the least angle^2 + spread^2, least first."""
        side = np.zeros(len(self.pos), bool) if self.side is None else self.side
        found: dict[int, np.ndarray] = {}
        for is_b in np.unique(side[sources]):
            members = np.flatnonzero(side == is_b)
            tree, own = KDTree(np.c_[self.pos, spread][members]), sources[side[sources] == is_b]
            centres = np.c_[self.pos[own], np.zeros(len(own))]
            first = members[tree.query(centres, range(1, min(n + 1, len(members)) + 1))[1]]
            # The tree measures chords, which are shorter than angles, so these balls hold all that could be nearer.
            radii = np.hypot(self.angle(own[:, None], first), spread[first]).max(axis=1) + 1e-12
            for source, centre, radius in zip(own, centres, radii, strict=True):
                rows = members[tree.query_ball_point(centre, radius, return_sorted=True)]
                rows = rows[rows != source]
                found[source] = rows[np.argsort(np.hypot(self.angle(source, rows), spread[rows]), kind="stable")[:n]]
        return np.array([(source, other) for source in sources for other in found[source]], np.int64).reshape(-1, 2)
