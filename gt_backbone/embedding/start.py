"""Starting positions from the links."""

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from gt_backbone.geometry.sphere import normalised, random_positions
from gt_backbone.runtime.kernels import kernel

_SMALLEST_TO_UNFOLD = 20
_SPARE_MODES = 2
_FILTER_ROUNDS = 12
_CONVERGED_COSINE = 0.9995
_SMOOTHING_STEPS = 30


def _lazy_walk(links: sp.csr_array) -> tuple[sp.csr_array, np.ndarray]:
    """The matrix that averages a vertex with the mean of its neighbours, and the degrees."""
    degree = np.diff(links.indptr).astype(float)
    return sp.csr_array(sp.diags_array(0.5 / degree) @ links + 0.5 * sp.eye_array(len(degree))), degree


def _inner(first: np.ndarray, second: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Weighted mean products of columns. BLAS would round differently for each number of threads."""
    return np.einsum("ij,ik->jk", first * (weight / weight.sum())[:, None], second)


def _whitened(vectors: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Columns with mean zero and unit covariance, turned as little as possible."""
    vectors = vectors - np.einsum("i,ij->j", weight / weight.sum(), vectors)
    variance, axes = np.linalg.eigh(_inner(vectors, vectors, weight))
    return vectors @ (axes / np.sqrt(np.maximum(variance, 1e-14 * variance[-1] + 1e-300)) @ axes.T)


def _slow_modes(walk: sp.csr_array, degree: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The slowest modes of the walk on a connected network, by Chebyshev-filtered subspace iteration.

    Unlike an eigensolver's, its work is bounded when the spectrum has no gap.
    """
    modes, cutoff = _whitened(rng.standard_normal((len(degree), count + _SPARE_MODES)), degree), 0.9
    longest = min(150, 10 + len(degree) ** (1 / (count - 1)) / 8)  # the sphere's width in links grows like this
    for _ in range(_FILTER_ROUNDS):
        # A polynomial that stays within 1 below the cutoff, and grows by at most e^10 up to the eigenvalue 1.
        order = int(min(longest, 10 / np.arccosh(2 / cutoff - 1)))
        shifted = 4 / cutoff * walk - 2 * sp.eye_array(len(degree))
        before = modes[:, :count]
        previous, modes = modes, shifted @ modes / 2
        for _ in range(order - 1):
            previous, modes = modes, shifted @ modes - previous
        modes = _whitened(modes, degree)
        values, axes = np.linalg.eigh(_inner(modes, walk @ modes, degree))
        modes, cutoff = modes @ axes[:, ::-1], np.clip(values[0], 0.3, 1 - 1e-7)
        if np.linalg.svd(_inner(before, modes[:, :count], degree))[1].min() > _CONVERGED_COSINE:
            break
    return modes[:, :count]


def _unfolded(links: sp.csr_array, dim: int, rng: np.random.Generator) -> np.ndarray:
    """A connected network spread over the whole sphere."""
    walk, degree = _lazy_walk(links)
    pos = normalised(_slow_modes(walk, degree, dim + 1, rng) + 1e-12)
    # On real networks the modes sit on a few small communities. Smoothing on the sphere spreads them out.
    for _ in range(_SMOOTHING_STEPS):
        pos = normalised(_whitened(walk @ pos, np.ones(len(pos))) + 1e-12)
    if dim == 1:  # the order is what the modes get right
        angle = 2 * np.pi * np.argsort(np.argsort(np.arctan2(pos[:, 1], pos[:, 0]))) / len(pos)
        pos = np.c_[np.cos(angle), np.sin(angle)]
    return pos


def structural_start(links: sp.csr_array, dim: int, rng: np.random.Generator) -> np.ndarray:
    """A component with most of the vertices wraps the sphere. Each other one lies flat around a point."""
    n = links.shape[0]
    _, component = connected_components(links, directed=False)
    size = np.bincount(component)
    order, stops = np.argsort(component, kind="stable"), np.cumsum(size)
    by_component = links[order][:, order]
    centres, offsets = random_positions(len(size), dim, rng), rng.uniform(-1, 1, (n, dim + 1))
    # Components of a thousandth of the network find their own shape while the angles are soft.
    for index in np.flatnonzero(size >= max(_SMALLEST_TO_UNFOLD, n / 1000)):
        span = slice(stops[index] - size[index], stops[index])
        shape = _unfolded(by_component[span, span], dim, rng)
        if 2 * size[index] > (size[component] > 1).sum():
            centres[index] = 0
        else:
            shape = shape[:, :dim] @ np.linalg.qr(np.c_[centres[index], np.eye(dim + 1)])[0][:, 1:].T
        offsets[order[span]] = shape
    return normalised(centres[component] + 2 * (size[component, None] / n) ** (1 / dim) * offsets)


@kernel
def _place_outward(pos: np.ndarray, placed: np.ndarray, indptr: np.ndarray, indices: np.ndarray) -> None:
    """Breadth first, each vertex joins its placed neighbours. What ``pos`` held for it becomes a small offset."""
    queue, queued = list(np.flatnonzero(placed)), placed.copy()
    head = 0
    while head < len(queue):
        vertex = queue[head]
        head += 1
        neighbours = indices[indptr[vertex] : indptr[vertex + 1]]
        if not placed[vertex]:
            total = 1e-3 * pos[vertex] + pos[neighbours[placed[neighbours]]].sum(axis=0)
            pos[vertex] = total / np.sqrt((total * total).sum())
            placed[vertex] = True
        for other in neighbours:
            if not queued[other]:
                queued[other] = True
                queue.append(np.int64(other))


def completed(pos: np.ndarray, known: np.ndarray, links: sp.csr_array, rng: np.random.Generator) -> np.ndarray:
    """``pos`` with the vertices that are not ``known`` placed from their neighbours, or from their own links."""
    if known.all():
        return pos
    dim, placed = pos.shape[1] - 1, known.copy()
    pos = np.where(known[:, None], pos, random_positions(len(pos), dim, rng))
    _place_outward(pos, placed, links.indptr, links.indices)
    if not placed.all():
        pos[~placed] = structural_start(links[~placed][:, ~placed], dim, rng)
    return pos


def count_adrift(links: sp.csr_array) -> int:
    """The vertices outside the largest component, whose place against it the links leave open."""
    return int(links.shape[0] - np.bincount(connected_components(links, directed=False)[1]).max())
