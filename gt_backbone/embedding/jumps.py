"""Jumps out of local optima: a vertex tries a spot beside a random neighbour.

No sequence of short moves takes it there, across a region where it would be far from all its neighbours.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp

from gt_backbone.embedding.layer import Layer
from gt_backbone.geometry.coordinates import Coordinates
from gt_backbone.geometry.field import Sums
from gt_backbone.geometry.model import ends_of, growth
from gt_backbone.geometry.probes import probe
from gt_backbone.geometry.sphere import normalised
from gt_backbone.runtime.seeds import draw_seed


def _spots_beside(
    links: sp.csr_array, pos: np.ndarray, reach: np.ndarray, owners: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    neighbours = links.indices[links.indptr[owners] + rng.integers(np.diff(links.indptr)[owners])]
    widest, dim = reach.reshape(-1, len(pos)).max(axis=0), pos.shape[1] - 1
    scale = 0.5 * np.exp(np.minimum(widest[owners] + widest[neighbours], 0.5)) / np.sqrt(dim)
    return normalised(pos[neighbours] + rng.standard_normal((len(owners), dim + 1)) * scale[:, None])


def better_spots(
    layer: Layer, pos: np.ndarray, reach: np.ndarray, free: np.ndarray, softening: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The vertices that gain by a jump, no two of them linked, and their new positions and ends' reaches."""
    field, links = layer.field, layer.field.neighbours
    degree = np.diff(links.indptr)
    owners = free[degree[free] > 0]
    if not len(owners):
        return owners, pos[owners], reach[owners]
    ends, spots = ends_of(owners, field.twin), _spots_beside(links, pos, reach, owners, rng)
    options: dict[str, Any] = {"density": 0.5, "seed": draw_seed(rng), "softening": softening}
    here = at_best_reach(field.index(pos, reach).sums(pos, reach, with_loss=True, **options), layer.target, layer)[0]
    field.drop_trees()
    at = Coordinates(pos, reach, field.beta, None if field.twin else field.side)
    there = probe(field.links, at, owners, spots, run=field.run, **options)
    loss, shift = at_best_reach(there, layer.target[ends], layer)
    gain = field.by_vertex(here[ends] - loss)

    best = np.zeros(len(pos))
    best[owners] = np.maximum(gain, 0)
    rivals = np.zeros(len(pos))
    rivals[degree > 0] = np.maximum.reduceat(best[links.indices], links.indptr[:-1][degree > 0])
    chosen = gain > rivals[owners]
    return owners[chosen], spots[chosen], (reach[ends] + shift)[np.resize(chosen, len(ends))]


def at_best_reach(sums: Sums, target: np.ndarray, layer: Layer) -> tuple[np.ndarray, np.ndarray]:
    """The loss after the best change of reach, and that change, if the expected degree is exponential in it."""
    beta, expected = layer.field.beta, np.maximum(sums.expected, 1e-3)
    rate = np.maximum(sums.slope / expected, growth(layer.dim, beta))
    shift = np.clip(np.log(target / expected) / rate, -1, 1)
    return sums.loss + beta * (expected * np.expm1(rate * shift) / rate - target * shift), shift
