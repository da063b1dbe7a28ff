"""A network as a table whose columns are the tested side, and what its totals alone would put in each cell."""

from typing import NamedTuple

import numpy as np

_RANK = 3  # of the soft configuration model's probabilities
_FITTING_ROUNDS = 30


class Table(NamedTuple):
    """A row for each filled cell of each stratum. ``visits`` is None for presence and absence."""

    row: np.ndarray
    column: np.ndarray
    stratum: np.ndarray
    visits: np.ndarray | None
    shape: tuple[int, int, int]  # rows, columns and strata

    @property
    def values(self) -> np.ndarray:
        return np.ones(len(self.row)) if self.visits is None else self.visits

    def totals(self, axis: int) -> np.ndarray:
        """Of each row or each column, with a column for each stratum."""
        size, n_strata = self.shape[axis], self.shape[2]
        keys = (self.column if axis else self.row).astype(np.int64) * n_strata + self.stratum
        return np.bincount(keys, self.values, size * n_strata).reshape(size, n_strata)

    def transposed(self) -> "Table":
        return Table(self.column, self.row, self.stratum, self.visits, (self.shape[1], self.shape[0], self.shape[2]))


class Expectation(NamedTuple):
    """The expected table, summed over the strata, is ``rows @ columns.T``. A cell's variance is e + dispersion e^2.

    ``appeal`` is how strongly each row draws links in each stratum. Presence and absence has the dispersion -1.
    """

    rows: np.ndarray
    columns: np.ndarray
    appeal: np.ndarray
    dispersion: float


def expectation(table: Table) -> Expectation:
    of_rows, of_columns = table.totals(0), table.totals(1)
    if table.visits is None:
        rows, columns, appeal = zip(*map(_soft_configuration, of_rows.T, of_columns.T), strict=True)
        return Expectation(np.hstack(rows), np.hstack(columns), np.column_stack(appeal), -1.0)
    total = of_rows.sum(axis=0)
    shares, other_shares = of_rows / total, of_columns / total
    expected = shares[table.row, table.stratum] * of_columns[table.column, table.stratum]
    # Pearson's statistic exceeds its degrees of freedom by the dispersion for each visit that the totals leave free.
    freedom = (((of_rows > 0).sum(axis=0) - 1) * ((of_columns > 0).sum(axis=0) - 1)).sum()
    free_visits = (total * (1 - (shares**2).sum(axis=0)) * (1 - (other_shares**2).sum(axis=0))).sum()
    excess = (table.visits**2 / expected).sum() - total.sum() - freedom
    return Expectation(shares, of_columns, shares, max(0.0, float(excess / max(free_visits, 1))))


def _soft_configuration(of_rows: np.ndarray, of_columns: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Low-rank factors of p = xy / (1 + xy) with these expected degrees, and x. Equal degrees are fitted once."""
    (degree, row, n_rows), (other, column, n_columns) = (
        np.unique(totals, return_inverse=True, return_counts=True) for totals in (of_rows, of_columns)
    )
    x, y = degree / of_rows.sum(), other
    for _ in range(_FITTING_ROUNDS):
        x = degree / (1 / (1 + x[:, None] * y) @ (n_columns * y))
        y = other / (1 / (1 + y[:, None] * x) @ (n_rows * x))
    odds = x[:, None] * y
    row_weight, column_weight = np.sqrt(n_rows / np.maximum(degree, 1)), np.sqrt(n_columns / np.maximum(other, 1))
    left, sizes, right = np.linalg.svd(odds / (1 + odds) * row_weight[:, None] * column_weight, full_matrices=False)
    rows, columns = left[:, :_RANK] * sizes[:_RANK] / row_weight[:, None], right[:_RANK].T / column_weight[:, None]
    return rows[row], columns[column], x[row]
