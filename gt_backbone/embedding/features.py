"""Vertex features: who resembles whom, and starting positions from that."""

import warnings
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp

from gt_backbone.embedding.start import completed, structural_start
from gt_backbone.geometry.hyperbolic import spherical_angles
from gt_backbone.geometry.sphere import normalised, random_positions
from gt_backbone.graphs.arrays import adjacency_matrix

_NEIGHBOURS = 15  # UMAP's default; a row is its own first neighbour
_EXACT_SEARCH_UP_TO = 25_000
_REDUCED_COLUMNS = 100
_FEWEST_ROWS_FOR_UMAP = 10
_LINKS_TO_COMPARE = 5000
# From a spectral start, short steps match UMAP's defaults in a fifth of the epochs. Small inputs can afford all.
_LEARNING_RATE = 0.1
_EPOCHS, _EPOCHS_WHEN_SMALL, _SMALL = 100, 500, 1000


@dataclass(frozen=True, eq=False)
class Resemblance:
    """The nearest neighbours by cosine among the distinct feature rows. ``row`` is each vertex's, or -1 if empty.

    ``measurements`` has the standardised features, NaN for an empty row, if they are all measurements and few.
    """

    row: np.ndarray
    unit: sp.csr_array
    neighbours: np.ndarray
    distances: np.ndarray
    measurements: np.ndarray | None = None
    unweighted: "Resemblance | None" = None  # for FiD-Mercator's start, in which all words weigh alike

    @classmethod
    def of(cls, unit: sp.csr_array, measurements: np.ndarray | None, rng: np.random.Generator) -> "Resemblance":
        """From what `Weighting.apply` returns."""
        row = np.full(unit.shape[0], -1)
        present = np.flatnonzero(np.diff(unit.indptr))
        unit = unit[present][:, np.unique(unit.indices)]
        fingerprint = unit @ np.random.default_rng(0).standard_normal((unit.shape[1], 2))
        _, first, member = np.unique(fingerprint.round(11), axis=0, return_index=True, return_inverse=True)
        row[present] = member.ravel()
        distinct = unit[first]
        return cls(row, distinct, *_nearest(distinct, int(rng.integers(2**31))), measurements)

    def agreement(self, edges: np.ndarray) -> float:
        """How much more alike linked vertices are than the same vertices paired at random, in standard deviations."""
        rows = self.row[edges[:: 1 + len(edges) // _LINKS_TO_COMPARE]]
        first, second = rows[(rows >= 0).all(axis=1)].T
        if len(first) < 2:
            return 0.0
        others = np.random.default_rng(0).permutation(second)
        linked, random = (self.unit[first].multiply(self.unit[rows]).sum(axis=1) for rows in (second, others))
        return float((linked.mean() - random.mean()) / max(random.std(), 1e-9))

    def links(self, rng: np.random.Generator, count: int = _NEIGHBOURS - 1) -> sp.csr_array:
        """Each vertex joined to the vertices that resemble it most, equal ones drawn at random."""
        vertices = np.flatnonzero(self.row >= 0)
        size = np.bincount(self.row[vertices])
        members, first = vertices[np.argsort(self.row[vertices], kind="stable")], np.cumsum(size) - size
        reached = np.cumsum(size[self.neighbours], axis=1)
        pairs = []
        for rank in range(1, count + 1):
            column = np.minimum((reached <= rank).sum(axis=1), reached.shape[1] - 1)
            rows = self.neighbours[np.arange(len(size)), column][self.row[vertices]]
            pairs.append(np.c_[vertices, members[first[rows] + rng.integers(size[rows])]])
        return _simple_links(np.concatenate(pairs), len(self.row))

    def start(self, links: sp.csr_array, dim: int, rng: np.random.Generator, *, with_umap: bool) -> np.ndarray:
        """The structural start of the graph of nearest neighbours, which UMAP may refine."""
        count, k = self.neighbours.shape
        if count < _FEWEST_ROWS_FOR_UMAP:
            pos = random_positions(count, dim, rng)
        else:
            pairs = np.c_[np.repeat(np.arange(count), k), self.neighbours.ravel()]
            pos = structural_start(_simple_links(pairs, count), dim, rng)
            if with_umap:
                pos = self._umap(pos, int(rng.integers(2**31)))
        # Equal rows on one point would be linked for certain, so they share about the room that they are due.
        pos, size = pos[self.row], np.bincount(self.row[self.row >= 0])[self.row, None]
        spread = 0.3 * ((size - 1) / len(pos)) ** (1 / dim)
        return completed(normalised(pos + spread * rng.standard_normal(pos.shape)), self.row >= 0, links, rng)

    def _umap(self, start: np.ndarray, seed: int) -> np.ndarray:
        count, k = self.neighbours.shape
        angles = spherical_angles(start)
        angles[:2] = [[0, 0], [10, 10]]  # UMAP stretches a start to this range, which would wrap it round
        with warnings.catch_warnings():
            warnings.filterwarnings(
                "ignore", module="umap|tqdm"
            )  # about Tensorflow, widgets and transform(), all unused
            try:
                from umap import UMAP
            except RuntimeError as error:
                raise RuntimeError(f"UMAP needs a writable folder: set NUMBA_CACHE_DIR to one ({error})") from error

            reducer = UMAP(
                n_neighbors=k,
                metric="cosine",
                output_metric="haversine",
                precomputed_knn=(self.neighbours.copy(), self.distances.copy()),
                n_epochs=_EPOCHS_WHEN_SMALL if count < _SMALL else _EPOCHS,
                init=angles,
                learning_rate=_LEARNING_RATE,
                random_state=seed,
                n_jobs=1,
            )
            # Given the neighbours and a start, UMAP takes nothing from the data but its length.
            colatitude, longitude = reducer.fit_transform(np.ones((count, 1))).astype(float).T
        across = np.sin(colatitude)
        return np.c_[across * np.cos(longitude), across * np.sin(longitude), np.cos(colatitude)]


def _simple_links(pairs: np.ndarray, n: int) -> sp.csr_array:
    return adjacency_matrix(pairs[pairs[:, 0] != pairs[:, 1]], n).sign()


def _nearest(unit: sp.csr_array, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Each unit row's nearest rows, itself first, and the cosine distances to them."""
    count, columns = unit.shape
    k = max(1, min(_NEIGHBOURS, count - 1))
    if count > _EXACT_SEARCH_UP_TO:
        from pynndescent import NNDescent
        from sklearn.decomposition import TruncatedSVD

        is_wide = columns > _REDUCED_COLUMNS
        reduced = TruncatedSVD(_REDUCED_COLUMNS, random_state=seed).fit_transform(unit) if is_wide else unit.toarray()
        return NNDescent(reduced, metric="cosine", n_neighbors=k, random_state=seed, n_jobs=1).neighbor_graph

    from sklearn import config_context
    from sklearn.neighbors import NearestNeighbors

    neighbours, distances = np.arange(count, dtype=np.int32)[:, None], np.zeros((count, 1), np.float32)
    if k == 1:
        return neighbours, distances
    with config_context(working_memory=32):
        search = NearestNeighbors(n_neighbors=k - 1, metric="cosine")
        apart, others = search.fit(
            unit.astype(np.float32).toarray() if unit.nnz > 0.05 * count * columns else unit
        ).kneighbors()
    return np.hstack([neighbours, others], dtype=np.int32), np.hstack([distances, apart], dtype=np.float32)
