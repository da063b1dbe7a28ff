"""A few new vertices on a map that stays as it is, with no search over the whole of it.

Each goes to the mean of where its links allow it to be. The likeliest single spot hugs the neighbours that it has
and shuns all others, which ranks its further links worse.
"""

import numpy as np
from scipy.special import softmax

from gt_backbone.embedding.jumps import at_best_reach
from gt_backbone.embedding.layer import Layer
from gt_backbone.embedding.result import Embedding
from gt_backbone.embedding.spread import local_spread, scattered, spread_softening, typical_link_length
from gt_backbone.embedding.start import completed
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Sums
from gt_backbone.geometry.probes import probe
from gt_backbone.geometry.sphere import normalised
from gt_backbone.graphs.network import Network

_SPOTS, _ROUNDS = 24, 2
_SLACK = 0.1  # a known vertex keeps its hidden degree while it expects its links to within this share


def hang_on(network: Network, is_fixed: np.ndarray) -> bool:
    """Whether the links of the free vertices mostly lead to fixed ones, so that each can be placed by itself."""
    free_ends = (~is_fixed)[network.edges].sum(axis=1)
    return bool(np.count_nonzero(free_ends == 1) >= 2 * np.count_nonzero(free_ends == 2))


def grown(
    network: Network, layer: Layer, earlier: Embedding, is_fixed: np.ndarray, rng: np.random.Generator
) -> tuple[Coordinates, np.ndarray]:
    """The earlier map with the other vertices added, and each vertex's local spread."""
    rows, new = network.rows_in(earlier.network), np.flatnonzero(~is_fixed)
    pos = completed(earlier.bare.pos[rows], rows >= 0, network.adjacency, rng)
    reach, spread = earlier.bare.reach[rows], earlier.values["spread"][rows]
    if len(new):
        reach[new] = np.median(reach[is_fixed])
        pos, reach, curvature = _placed(layer, pos, reach, new, rng)
        spread[new] = local_spread(curvature, network.degree[new], typical_link_length(network, pos), layer.dim)
    return Coordinates(pos, layer.finished(pos, reach, _SLACK * is_fixed), layer.field.beta, network.side), spread


def _placed(
    layer: Layer, pos: np.ndarray, reach: np.ndarray, new: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All positions and reaches, from those of the start, and the curvature of the loss at each newcomer."""
    field, pos, reach = layer.field, pos.copy(), reach.copy()
    links, target = field.links, layer.target[new]
    degree = np.diff(links.indptr)[new]
    softening = spread_softening(layer, reach)

    def sums_at(owners: np.ndarray, spots: np.ndarray, softening: float) -> Sums:
        at = Coordinates(pos, reach, field.beta, field.side)
        return probe(links, at, owners, spots, density=3, seed=0, softening=softening, run=field.run)

    def settle(passes: int) -> None:
        for _ in range(passes):
            reach[new] += 0.8 * at_best_reach(sums_at(new, pos[new], 0), target, layer)[1]

    owners = np.repeat(new[degree > 0], _SPOTS)
    for _ in range(_ROUNDS if len(owners) else 0):
        settle(2)
        slots = links.indptr[owners] + rng.integers(np.diff(links.indptr)[owners])
        toward = rng.random((len(owners), 1)) ** 2
        spots = scattered(
            normalised((1 - toward) * pos[owners] + toward * pos[links.indices[slots]] + 1e-12),
            np.full(len(owners), softening / 2),
            rng,
        )
        loss = at_best_reach(sums_at(owners, spots, softening), layer.target[owners], layer)[0]
        # Real links are less independent than the model's, so the evidence of k links counts as that of root k.
        weight = softmax(-loss.reshape(-1, _SPOTS) / np.sqrt(degree[degree > 0])[:, None], axis=1)
        pos[owners[::_SPOTS]] = normalised(np.einsum("is,isd->id", weight, spots.reshape(*weight.shape, -1)) + 1e-12)
    settle(2)
    return pos, reach, sums_at(new, pos[new], softening).curvature
