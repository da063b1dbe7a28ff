"""A map's bare coordinates: all that link probabilities depend on, with no graph and no names."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gt_backbone.geometry.model import link_probability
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

    def probability(self, i: np.ndarray, j: np.ndarray) -> np.ndarray:
        may_link = i != j if self.side is None else self.side[i] != self.side[j]
        return link_probability(self.angle(i, j), self.reach[i] + self.reach[j], self.beta) * may_link

    def draw_links(self, seed: int, run: Mapper = map) -> np.ndarray:
        return sample_links(self.pos, self.reach, self.beta, self.side, seed, run)

    def ranking(self, links: sp.csr_array) -> PairRanking:
        return PairRanking(self.pos, self.reach, self.side, links)
