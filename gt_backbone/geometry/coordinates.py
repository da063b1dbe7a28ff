"""A map's bare coordinates: all that link probabilities depend on, with no graph and no names."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse as sp
from scipy.spatial import KDTree

from gt_backbone.geometry.model import growth, link_logit, link_probability
from gt_backbone.geometry.pairs import PairRanking, sample_links
from gt_backbone.geometry.sphere import angle_between
from gt_backbone.runtime.workers import Mapper


@dataclass(frozen=True, eq=False)
class Coordinates:
    """Unit vectors and reaches, a row for each vertex. Vertices are given as rows, and arrays of them broadcast."""

    pos: np.ndarray
    reach: np.ndarray
    beta: float
    side: np.ndarray | None

    def angle(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        return angle_between(self.pos[i], self.pos[j])

    def closeness(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        """The logit of the link probability over beta. It ranks pairs even where that rounds to 0 or 1."""
        return np.minimum(link_logit(self.angle(i, j), self.reach[i] + self.reach[j], 1), 1e3)

    def probability(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        may_link = i != j if self.side is None else self.side[i] != self.side[j]
        return link_probability(self.angle(i, j), self.reach[i] + self.reach[j], self.beta) * may_link

    def widened(self, factor: float) -> "Coordinates":
        """With about ``factor`` times the links, and the same ranking of pairs."""
        return replace(self, reach=self.reach + np.log(factor) / (2 * growth(self.pos.shape[1] - 1, self.beta)))

    def draw_links(self, seed: int, run: Mapper = map) -> np.ndarray:
        return sample_links(self.pos, self.reach, self.beta, self.side, seed, run)

    def ranking(self, links: sp.csr_array) -> PairRanking:
        return PairRanking(self.pos, self.reach, self.side, links)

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
