"""Starting positions from the links."""

from itertools import pairwise

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components

from gt_backbone.geometry.forest import build_forest
from gt_backbone.geometry.sphere import normalised, random_positions
from gt_backbone.graphs.arrays import unsigned_rows
from gt_backbone.runtime.kernels import kernel
from gt_backbone.runtime.lanes import LANES, filled, load, store
from gt_backbone.runtime.workers import Mapper

_SMALLEST_TO_UNFOLD = 20
_SPARE_MODES = 2
_FILTER_ROUNDS = 12
_CONVERGED_COSINE = 0.9995
_SMOOTHING_STEPS = 30
_HUB_DISCOUNT = 0.5  # a link to a hub says little about a place, so it weighs its ends' degrees to minus this power
_FITS_THE_CACHE = 200_000  # vertices
_LINKS_PER_TASK = 100_000


def _walked(links: sp.csr_array, degree: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """A step of the lazy walk, which averages a vertex with the mean of its neighbours."""
    return 0.5 * vectors + links @ vectors * (0.5 / degree)[:, None]


def _inner(first: np.ndarray, second: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Weighted mean products of columns. BLAS would round differently for each number of threads."""
    return np.einsum("ij,ik->jk", first * (weight / weight.sum())[:, None], second)


def _whitened(vectors: np.ndarray, weight: np.ndarray) -> np.ndarray:
    """Columns with mean zero and unit covariance, turned as little as possible."""
    vectors = vectors - np.einsum("i,ij->j", weight / weight.sum(), vectors)
    variance, axes = np.linalg.eigh(_inner(vectors, vectors, weight))
    return vectors @ (axes / np.sqrt(np.maximum(variance, 1e-14 * variance[-1] + 1e-300)) @ axes.T)


@kernel(_nrt=False)
def _recur(
    first: int,
    last: int,
    indptr: np.ndarray,
    indices: np.ndarray,
    shares: np.ndarray,
    now: np.ndarray,
    before: np.ndarray,
    gain: float,
) -> None:
    """A step of Chebyshev's recurrence in ``gain * walk - 2``, written over ``before``."""
    for vertex in range(first, last):
        for tile in range(now.shape[1]):
            own, change = load(now, (vertex, tile)), filled(0)
            for slot in range(indptr[vertex], indptr[vertex + 1]):
                change += (load(now, (indices[slot], tile)) - own) * shares[slot]
            walked = own + change * 0.5
            store(before, (vertex, tile), gain * walked - 2 * own - load(before, (vertex, tile)))


def _filtered(links: sp.csr_array, modes: np.ndarray, cutoff: float, order: int, run: Mapper) -> np.ndarray:
    """``modes`` times a polynomial in the walk, which stays within 1 below the cutoff and soars above it."""
    n, count = modes.shape
    now, before = np.zeros((2, n, -(-count // LANES), LANES), np.float32)
    now.reshape(n, -1)[:, :count] = modes
    borders = np.linspace(0, n, 2 + min(63, links.nnz // _LINKS_PER_TASK)).astype(int)
    rows = *unsigned_rows(links), links.data / links.sum(axis=1).repeat(np.diff(links.indptr))

    def work(span: tuple[int, int]) -> None:
        _recur(*span, *rows, now, before, 4 / cutoff)

    for step in range(order):
        list((run if len(borders) > 2 else map)(work, pairwise(borders)))
        now, before = before if step else np.divide(before, 2, out=before), now
    return now.reshape(n, -1)[:, :count].astype(float)


def _renumber(links: sp.csr_array, rank: np.ndarray) -> None:
    rows = links[rank]
    links.indptr, links.data = rows.indptr, rows.data
    np.argsort(rank).astype(rows.indices.dtype).take(rows.indices, out=links.indices)


def _slow_modes(
    links: sp.csr_array, count: int, rng: np.random.Generator, run: Mapper
) -> tuple[np.ndarray, np.ndarray]:
    """The slowest modes of the walk on a connected network, by Chebyshev-filtered subspace iteration.

    Unlike an eigensolver's, its work is bounded when the spectrum has no gap. A large network is renumbered on the
    way, in place, so each row's vertex is returned too.
    """
    vertex, degree = np.arange(links.shape[0]), links.sum(axis=1).astype(float)
    modes, cutoff = _whitened(rng.standard_normal((len(degree), count + _SPARE_MODES)), degree), 0.9
    longest = min(150, 10 + len(degree) ** (1 / (count - 1)) / 8)  # the sphere's width in links grows like this
    for turn in range(_FILTER_ROUNDS):
        if turn in (1, 3) and len(vertex) > _FITS_THE_CACHE:  # linked vertices have like modes by now
            rank = build_forest(modes, np.zeros(len(vertex)), None, leaf_size=256).order
            modes, degree, vertex = modes[rank], degree[rank], vertex[rank]
            _renumber(links, rank)
        # The polynomial grows by at most e^10 up to the eigenvalue 1.
        order = int(min(longest, 10 / np.arccosh(2 / cutoff - 1)))
        before, modes = modes[:, :count], _whitened(_filtered(links, modes, cutoff, order, run), degree)
        values, axes = np.linalg.eigh(_inner(modes, _walked(links, degree, modes), degree))
        modes, cutoff = modes @ axes[:, ::-1], np.clip(values[0], 0.3, 1 - 1e-7)
        if np.linalg.svd(_inner(before, modes[:, :count], degree))[1].min() > _CONVERGED_COSINE:
            break
    return modes[:, :count], vertex


def _unfolded(links: sp.csr_array, dim: int, rng: np.random.Generator, run: Mapper) -> np.ndarray:
    """A connected network spread over the whole sphere. It takes over ``links``."""
    degree = np.diff(links.indptr)
    scale = degree.astype(np.float32) ** -_HUB_DISCOUNT
    links.data = scale.repeat(degree) * scale[links.indices] * links.data.astype(np.float32, copy=False)
    modes, vertex = _slow_modes(links, dim + 1, rng, run)
    pos, degree = normalised(modes + 1e-12), links.sum(axis=1)
    # On real networks the modes sit on a few small communities. Smoothing on the sphere spreads them out.
    for _ in range(_SMOOTHING_STEPS):
        pos = normalised(_whitened(_walked(links, degree, pos), np.ones(len(pos))) + 1e-12)
    pos = evenly_spaced(pos) if dim == 1 else pos  # on the circle the modes get only the order right
    return pos[np.argsort(vertex)]


def evenly_spaced(pos: np.ndarray) -> np.ndarray:
    """Points of the circle in the same order, and turned as little as possible."""
    angle = np.arctan2(pos[:, 1], pos[:, 0])
    even = np.empty(len(pos))
    even[np.argsort(angle)] = np.linspace(0, 2 * np.pi, len(pos), endpoint=False)
    even += np.mean(angle - even)
    return np.c_[np.cos(even), np.sin(even)]


def structural_start(links: sp.csr_array, dim: int, rng: np.random.Generator, run: Mapper = map) -> np.ndarray:
    """A component with most of the vertices wraps the sphere. Each other one lies flat around a point."""
    n = links.shape[0]
    _, component = connected_components(links, directed=False)
    size = np.bincount(component)
    order, stops = np.argsort(component, kind="stable"), np.cumsum(size)
    place = np.argsort(order).astype(np.int32)
    centres, offsets = random_positions(len(size), dim, rng), rng.uniform(-1, 1, (n, dim + 1))
    # Components of a thousandth of the network find their own shape while the angles are soft.
    for index in np.flatnonzero(size >= max(_SMALLEST_TO_UNFOLD, n / 1000)):
        span = slice(stops[index] - size[index], stops[index])
        own = links[order[span]]
        own = sp.csr_array((own.data, place[own.indices] - int(span.start), own.indptr), shape=(size[index],) * 2)
        shape = _unfolded(own, dim, rng, run)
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
        pos[~placed] = structural_start(links @ sp.diags_array(1.0 * ~placed), dim, rng)[~placed]
    return pos
