"""Greedy routing: whether a map is good enough to navigate by."""

from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import breadth_first_order

from gt_backbone.embedding.result import Embedding
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.geometry.hyperbolic import hyperbolic_distance
from gt_backbone.graphs.reading import require_undirected
from gt_backbone.graphs.result import Summarised
from gt_backbone.runtime.checks import require_count
from gt_backbone.runtime.progress import progress_bar
from gt_backbone.runtime.seeds import Seed, as_generator


@dataclass(frozen=True, repr=False)
class Routing(Summarised):
    """What `greedy_routing` returns.

    Attributes
    ----------
    success_rate : float
        The share of messages that arrive, among the pairs that a path joins.
    stretch : float
        The mean, over those that arrive, of their hops divided by those of a shortest path.
    n_pairs : int
    is_sampled : bool
        Whether only some vertices were targets.
    """

    success_rate: float
    stretch: float
    n_pairs: int
    is_sampled: bool

    def __str__(self) -> str:
        return (
            f"Greedy routing of {'a sample of' if self.is_sampled else 'all'} {self.n_pairs:,} connected pairs: "
            f"{self.success_rate:.1%} arrive, with stretch {self.stretch:.3f}"
        )


def _nearest_neighbours(links: sp.csr_array, distance: np.ndarray) -> np.ndarray:
    """Each vertex's neighbour of least ``distance``, the first on a tie; -1 if it has none."""
    degree = np.diff(links.indptr)
    starts, offered = links.indptr[:-1][degree > 0], distance[links.indices]
    best = np.flatnonzero(offered == np.repeat(np.minimum.reduceat(offered, starts), degree[degree > 0]))
    nearest = np.full(len(degree), -1)
    nearest[degree > 0] = links.indices[best[np.searchsorted(best, starts)]]
    return nearest


def _hops(successor: np.ndarray, target: int) -> np.ndarray:
    """The steps along ``successor`` (negative for none) to the target, or 0 if they never get there."""
    ahead = np.where(successor < 0, np.arange(len(successor)), successor)
    ahead[target] = target
    hops, arrived = (ahead != np.arange(len(ahead))).astype(np.int64), 0
    # Each round doubles the stride. Once nobody new arrives, the rest are going in circles.
    while (now := int(np.count_nonzero(ahead == target))) > arrived:
        hops, ahead, arrived = hops + hops[ahead], ahead[ahead], now
    return np.where(ahead == target, hops, 0)


def greedy_routing(
    embedding: Embedding, *, n_targets: int = 200, rng: Seed = None, progress: bool | None = None
) -> Routing:
    """Pass each message to the neighbour at the least hyperbolic distance from its target, until it arrives or loops.

    Parameters
    ----------
    embedding : Embedding
    n_targets : int
        Random vertices, each of which is sent a message from every other vertex of its component. A target takes time
        linear in the links.
    rng, progress
        As in `embed`.

    Examples
    --------
    >>> planted = gb.Embedding.from_coordinates(gb.generate_sd(200, beta=8, rng=1))
    >>> gb.evaluate.greedy_routing(planted, rng=1).success_rate > 0.8
    True
    """
    require_result(embedding, Embedding)
    network, radius = require_undirected(embedding.network, "greedy routing"), embedding.values["radius"]
    linked, links = np.flatnonzero(network.degree), network.adjacency.astype(float)
    targets = as_generator(rng).choice(linked, min(require_count("n_targets", n_targets), len(linked)), replace=False)
    n_pairs, n_arrived, stretch = 0, 0, 0.0
    with progress_bar(len(targets), "routing", "target", progress) as bar:
        for target in np.sort(targets):
            distance = hyperbolic_distance(radius, radius[target], embedding.bare.angle(np.arange(network.n), target))
            distance[target] = -1  # another vertex may be at the very same place
            greedy = _hops(_nearest_neighbours(links, distance), target)
            shortest = _hops(breadth_first_order(links, target)[1], target)
            n_pairs += int(np.count_nonzero(shortest))
            n_arrived += int(np.count_nonzero(greedy))
            stretch += float(np.sum(greedy[greedy > 0] / shortest[greedy > 0]))
            bar.update()
    return Routing(n_arrived / n_pairs, stretch / n_arrived, n_pairs, len(targets) < len(linked))
