"""The statistic: a column's signed 4-cycles in the table of residuals, over its own sum of squares.

Residuals fill every cell. They are held as a sparse matrix minus one of low rank, so memory follows the links.
"""

import numpy as np
import scipy.sparse as sp

from gt_backbone.backbone.residual.table import Table, expectation
from gt_backbone.runtime.kernels import kernel

_CLIP = 3  # standard deviations
# A row is a hub if walking it for each of its cells takes this many passes over the table.
_HUB_WORK, _MOST_HUBS = 3, 32


@kernel
def _overlaps(
    indptr: np.ndarray,
    rows: np.ndarray,
    values: np.ndarray,
    squares: np.ndarray,
    owners: np.ndarray,
    table: tuple[np.ndarray, ...],
    n_columns: int,
) -> np.ndarray:
    """For each probe, over the filled cells: its squared products with all columns; and with its owner, the product
    and that of their squares. Hubs' rows are too long to walk, so their products with all rows are looked up."""
    row_start, columns, table_values, column_start, column_rows, column_values, column_squares, hub, hub_gram = table
    owners_row, owners_slot = np.full(len(row_start), -1), np.zeros(len(row_start), np.int64)
    out, product = np.zeros((3, len(owners))), np.zeros(n_columns)
    for probe, owner in enumerate(owners):
        steps, total, slots = 0, 0.0, range(indptr[probe], indptr[probe + 1])
        for slot in range(column_start[owner], column_start[owner + 1]):
            owners_row[column_rows[slot]], owners_slot[column_rows[slot]] = owner, slot
        for slot in slots:
            row, value = rows[slot], values[slot]
            if owners_row[row] == owner:
                out[1, probe] += value * column_values[owners_slot[row]]
                out[2, probe] += squares[slot] * column_squares[owners_slot[row]]
            if hub[row] >= 0:
                for other in slots:
                    total += (1 + (hub[rows[other]] < 0)) * value * values[other] * hub_gram[rows[other], hub[row]]
                continue
            steps += row_start[row + 1] - row_start[row]
            for other in range(np.uint64(row_start[row]), np.uint64(row_start[row + 1])):
                product[np.uint64(columns[other])] += value * table_values[other]
        if steps > n_columns:
            for column in range(n_columns):
                total, product[column] = total + product[column] ** 2, 0
        else:
            for slot in slots:
                for other in range(row_start[rows[slot]], row_start[rows[slot] + 1] if hub[rows[slot]] < 0 else 0):
                    total, product[columns[other]] = total + product[columns[other]] ** 2, 0
        out[0, probe] = total
    return out


def _dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)


def _fourth_powers(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """The column sums of (rows @ columns.T) ** 4."""
    if rows.shape[1] ** 3 * (len(rows) + len(columns)) < len(rows) * len(columns):
        left, right = ((factor[:, :, None] * factor[:, None]).reshape(len(factor), -1) for factor in (rows, columns))
        return _dots(right @ (left.T @ left), right)
    blocks = np.array_split(columns, 1 + len(rows) * len(columns) // 2_000_000)
    return np.concatenate([np.square(np.square(block @ rows.T)).sum(axis=1) for block in blocks])


class Residuals:
    """(observed - expected) times a factor of the row and one of the column, which bring its variance near 1."""

    def __init__(self, table: Table) -> None:
        fit = self.fit = expectation(table)
        n_rows, self._n_columns, _ = table.shape
        self._n_strata, cells = table.shape[2], table.values.sum() / (n_rows * self._n_columns)
        means = table.totals(0).sum(axis=1) / self._n_columns, table.totals(1).sum(axis=1) / n_rows
        self._row_scale, self._column_scale = ((self._variance(mean) + 1e-12) ** -0.5 * (mean > 0) for mean in means)
        self._column_scale *= np.sqrt(self._variance(cells))
        self._u, self._v = u, v = fit.rows * self._row_scale[:, None], fit.columns * self._column_scale[:, None]

        self._own = filled, squares, low2 = self._cells(
            table.column, table.row, table.values, np.arange(self._n_columns)
        )
        by_row = filled.tocsc()
        length, hub = np.diff(by_row.indptr).astype(float), np.full(n_rows, -1)
        hubs = np.argsort(-length, kind="stable")[: min(_MOST_HUBS, int(np.sum(length**2 > _HUB_WORK * filled.nnz)))]
        hub[hubs] = np.arange(len(hubs))
        by_column, hub_gram = (
            (filled.indptr, filled.indices, filled.data, squares),
            filled.T @ by_row[:, hubs].toarray(),
        )
        self._table = by_row.indptr, by_row.indices, by_row.data, *by_column, hub, np.ascontiguousarray(hub_gram)
        self._gram = u.T @ u
        self._q = np.hstack([v, filled @ u - v @ self._gram])
        self._q_gram, self._q_of_rows = self._q.T @ self._q, filled.T @ self._q
        self._row_squares = np.bincount(filled.indices, squares, n_rows) + _dots(u @ (v.T @ v), u)
        self._low_squares = _dots(v @ self._gram, v)
        self._low_diagonal = _dots(v @ ((u.T * self._row_squares) @ u), v)
        self._own_overlap = _fourth_powers(u, v) + _sums(filled, squares * low2)

    def _variance(self, expected: np.ndarray) -> np.ndarray:
        dispersion = self.fit.dispersion / self._n_strata
        return np.maximum(expected + dispersion * expected**2, 0.1 * expected)

    def _cells(
        self, probe: np.ndarray, row: np.ndarray, values: np.ndarray, owners: np.ndarray
    ) -> tuple[sp.csr_array, np.ndarray, np.ndarray]:
        """The sparse part, a row for each probe; and in its cells, r^2 - low^2 and low^2, with r = sparse - low."""
        filled = sp.csr_array(
            (values, (probe.astype(np.int32), row.astype(np.int32))), shape=(len(owners), len(self._u))
        )
        row, column = filled.indices, np.repeat(owners, np.diff(filled.indptr))
        scale, low = (
            self._row_scale[row] * self._column_scale[column],
            _dots(self._u.take(row, 0), self._v.take(column, 0)),
        )
        # One visit is never cut, however unexpected: in a sparse table it is all that there is.
        filled.data = np.minimum(filled.data * scale, np.maximum(low + _CLIP, scale))
        return filled, filled.data * (filled.data - 2 * low), low**2

    def statistic(self, probes: Table | None = None, owners: np.ndarray | None = None) -> np.ndarray:
        """Of each column; or of each column of ``probes``, if it stood in place of the one that ``owners`` names."""
        if probes is None or owners is None:
            (filled, squares, low2), owners = self._own, np.arange(self._n_columns)
        else:
            filled, squares, low2 = self._cells(probes.column, probes.row, probes.values, owners)
        sparse = filled.indptr, filled.indices, filled.data, squares
        with_all, with_owner, both_filled = _overlaps(*sparse, owners, self._table, self._n_columns)
        z = np.hstack([filled @ self._u, self._v[owners]])
        products = with_all - 2 * _dots(filled @ self._q_of_rows, z) + _dots(z @ self._q_gram, z)
        products -= (with_owner - _dots(z, self._q[owners])) ** 2
        # Walks that stay in one row are no cycles.
        diagonal = _sums(filled, squares * self._row_squares[filled.indices]) + self._low_diagonal[owners]
        diagonal -= self._own_overlap[owners] + _sums(filled, squares * low2) + both_filled
        length = _sums(filled, squares) + self._low_squares[owners]
        return np.where(length > 1e-9, (products - diagonal) / np.maximum(length, 1e-9), 0)


def _sums(matrix: sp.csr_array, values: np.ndarray) -> np.ndarray:
    """Row sums, with these values in the matrix's cells."""
    return np.bincount(np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), values, matrix.shape[0])
