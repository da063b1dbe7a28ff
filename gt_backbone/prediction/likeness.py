"""Scores from vertex features: the cosines of their weighted rows, as they are and averaged over neighbours."""

import numpy as np
import scipy.sparse as sp

from gt_backbone.embedding.weighting import of_length_one
from gt_backbone.graphs.network import Network
from gt_backbone.runtime.kernels import kernel

LIKENESS_SCORES = ("features", "neighbours' features", "wider features")


@kernel
def _cosines(pairs: np.ndarray, indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, width: int) -> np.ndarray:
    cosines, own, source = np.zeros(len(pairs)), np.zeros(width, np.float32), 0
    for row in range(len(pairs)):
        if row == 0 or pairs[row, 0] != source:
            for slot in range(indptr[source], indptr[source + 1]):
                own[indices[slot]] = 0
            source = pairs[row, 0]
            for slot in range(indptr[source], indptr[source + 1]):
                own[indices[slot]] = data[slot]
        for slot in range(indptr[pairs[row, 1]], indptr[pairs[row, 1] + 1]):
            cosines[row] += own[indices[slot]] * data[slot]
    return cosines


def row_products(rows: sp.csr_array, pairs: np.ndarray) -> np.ndarray:
    """It is fastest if the pairs are sorted by their first end."""
    return _cosines(pairs.astype(np.int32), rows.indptr, rows.indices, rows.data, rows.shape[1])


class Likeness:
    def __init__(self, network: Network, rows: sp.csr_array) -> None:
        self._scale = (1 / np.sqrt(1 + network.degree)).astype(np.float32)
        scale = sp.diags_array(self._scale)
        spread = sp.csr_array(scale @ (network.adjacency + sp.eye_array(network.n, dtype=np.float32)) @ scale)
        self._rows = [rows]
        for _ in LIKENESS_SCORES[1:]:
            self._rows.append(of_length_one(_strongest(spread @ self._rows[-1])))

    def scores(self, pairs: np.ndarray) -> dict[str, np.ndarray]:
        return {name: row_products(rows, pairs) for name, rows in zip(LIKENESS_SCORES, self._rows, strict=True)}

    def folded_in(self, neighbours: np.ndarray, own: sp.csr_array) -> dict[str, np.ndarray]:
        """A new vertex's scores with every vertex, from its own row."""
        columns, around = {}, sp.csr_array(self._scale[None, neighbours])
        for name, rows in zip(LIKENESS_SCORES, self._rows, strict=True):
            columns[name] = rows @ own.toarray()[0].astype(np.float32)
            own = of_length_one(
                _strongest(sp.csr_array(around @ rows[neighbours] + own / np.sqrt(1 + len(neighbours))))
            )
        return columns


def _strongest(rows: sp.csr_array, most: int = 300) -> sp.csr_array:
    """Averaging fills the rows, so each keeps only its largest entries."""
    for row in np.flatnonzero(np.diff(rows.indptr) > most):
        own = rows.data[rows.indptr[row] : rows.indptr[row + 1]]
        own[np.argpartition(np.abs(own), -most)[:-most]] = 0
    rows.eliminate_zeros()
    return rows
