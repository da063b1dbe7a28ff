"""Where to try a vertex: importance sampling on the sphere."""

import numpy as np

from gt_backbone.geometry.sphere import random_positions
from gt_backbone.runtime.kernels import kernel


@kernel
def _draw(centres: np.ndarray, scales: np.ndarray, pos: np.ndarray, cell: np.ndarray) -> None:
    """Shrink the uniform directions in ``pos`` toward their centres, multiplying tan(angle / 2) by the scale.

    That conformal map has a density in closed form in every dimension.
    """
    n, count, width = pos.shape
    for v in range(n):
        for m in range(count):
            cos, scale = 0.0, scales[v, m]
            for d in range(width):
                cos += pos[v, m, d] * centres[v, m, d]
            near, far = 1 + cos, scale * scale * (1 - cos)
            for d in range(width):
                across = pos[v, m, d] - cos * centres[v, m, d]
                pos[v, m, d] = ((near - far) * centres[v, m, d] + 2 * scale * across) / (near + far)
        for m in range(count):
            density = 0.0
            for j in range(count):
                chord2, scale = 0.0, scales[v, j]
                for d in range(width):
                    chord2 += (pos[v, m, d] - centres[v, j, d]) ** 2
                density += (4 * scale / (scale * scale * (4 - chord2) + chord2)) ** (width - 1)
            cell[v, m] = 1 / density


def scatter(
    anchors: np.ndarray,
    neighbour_pos: np.ndarray,
    indptr: np.ndarray,
    neighbours: np.ndarray,
    link_angles: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """``count`` particles for each vertex, and the share of the sphere that each stands for.

    Half lie around its anchor, at all scales. The rest lie around its neighbours, in case the anchor is wrong.
    """
    n, half, degree = len(anchors), count // 2, np.diff(indptr)
    spaced = (rng.random((n, 1)) + np.arange(half)) / half
    slots = indptr[:-1, None] + (spaced * degree[:, None]).astype(int)
    near_neighbours = np.minimum(link_angles[slots] / 2, 1)
    finest = near_neighbours.min(axis=1) / np.sqrt(degree)
    scales = np.c_[finest[:, None] ** (1 - np.linspace(0, 1, half) ** 2), near_neighbours]
    centres = np.concatenate([np.repeat(anchors[:, None], half, axis=1), neighbour_pos[neighbours[slots]]], axis=1)
    pos = random_positions(n * count, anchors.shape[1] - 1, rng).reshape(centres.shape)
    cell = np.empty(scales.shape)
    _draw(centres, scales, pos, cell)
    return pos, cell
