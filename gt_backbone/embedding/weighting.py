"""What each column of features weighs when two vertices are compared."""

from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

_FEW_MEASUREMENTS = 16
_OTHER_UNITS = 8  # times the usual size of a column's values


def of_length_one(rows: sp.csr_array) -> sp.csr_array:
    """An empty row stays empty."""
    length = np.sqrt(rows.power(2).sum(axis=1))
    return sp.csr_array((rows.data / np.repeat(length, np.diff(rows.indptr)), rows.indices, rows.indptr), rows.shape)


def _tidied(features: sp.csr_array | np.ndarray) -> tuple[sp.csc_array, np.ndarray]:
    """One form for all inputs, so that ties break alike; and which rows have any feature."""
    matrix = sp.csc_array(features, dtype=float, copy=True)
    matrix.eliminate_zeros()
    return matrix, np.bincount(matrix.indices, minlength=matrix.shape[0]) > 0


class Weighting(NamedTuple):
    """A column that most rows fill, with varied values, is a measurement. The others are words: rare ones weigh more.

    Measurements are standardised, and joined by a constant column so that near values have a high cosine.
    """

    is_measured: np.ndarray
    mean: np.ndarray
    deviation: np.ndarray
    word_weight: np.ndarray  # for each column; 0 if it is no word
    unit: float  # the size of a word's entry

    @classmethod
    def of(cls, features: sp.csr_array | np.ndarray, by_rarity: bool = True) -> "Weighting":
        matrix, is_known = _tidied(features)
        if not matrix.nnz:
            raise ValueError("every feature is zero for every vertex")
        count = np.diff(matrix.indptr)
        is_measured = 2 * count > is_known.sum()
        is_measured[is_measured] = [
            np.ptp(matrix.data[matrix.indptr[i] : matrix.indptr[i + 1]]) > 0 for i in np.flatnonzero(is_measured)
        ]
        is_word, weight, unit = ~is_measured & (count > 0), np.zeros(len(count)), 1.0
        values, words, count = matrix[:, is_measured].toarray()[is_known], matrix[:, is_word], count[is_word]
        if words.nnz:
            size = np.sqrt(words.power(2).sum(axis=0) / count)
            usual, rarity = np.quantile(size, 0.5, method="lower"), 1 + np.log((1 + len(is_known)) / (1 + count))
            weight[is_word] = rarity**by_rarity * np.where(size > _OTHER_UNITS * usual, usual / size, 1)
            unit = float(np.abs(words.data * np.repeat(weight[is_word], count)).mean())
        return cls(is_measured, values.mean(axis=0), values.std(axis=0), weight, unit)

    def apply(self, features: sp.csr_array | np.ndarray) -> tuple[sp.csr_array, np.ndarray | None]:
        """Rows of length 1 or 0, whose products say how alike two vertices are.

        If the features are all measurements, and few, they come standardised too, with NaN for an empty row.
        """
        (matrix, is_known), is_word = _tidied(features), self.word_weight > 0
        words = matrix[:, is_word] @ sp.diags_array(self.word_weight[is_word]) if is_word.any() else matrix[:, :0]
        if not self.is_measured.any():
            return of_length_one(sp.csr_array(words)), None
        values = (matrix[:, self.is_measured].toarray() - self.mean) / self.deviation
        measured = sp.csc_array(self.unit * np.c_[values, np.ones(len(values))] * is_known[:, None])
        are_few = not is_word.any() and values.shape[1] <= _FEW_MEASUREMENTS
        rows = of_length_one(sp.csr_array(sp.hstack([words, measured])))
        return rows, np.where(is_known[:, None], values, np.nan) if are_few else None
