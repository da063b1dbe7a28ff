"""A few new vertices on a map that stays as it is, at a cost that follows their links.

Each goes to the mean of where its links allow it to be. The likeliest single spot hugs the neighbours that it has
and shuns all others, which ranks its further links worse.
"""

import numpy as np
from scipy.special import softmax

from gt_backbone.embedding.jumps import at_best_reach
from gt_backbone.embedding.layer import Layer
from gt_backbone.embedding.spread import scattered, spread_softening
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Sums
from gt_backbone.geometry.probes import probe
from gt_backbone.geometry.sphere import normalised

_SPOTS = 24
_ROUNDS = 2
_REACH_PASSES = 6


def place_newcomers(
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
    settle(_REACH_PASSES)
    return pos, reach, sums_at(new, pos[new], softening).curvature
