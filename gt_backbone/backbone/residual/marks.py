"""What each link's count is worth, in the table and in its surrogates."""

import numpy as np

from gt_backbone.backbone.table import Table

_FITTING_ROUNDS, _CENTRING_ROUNDS = 30, 4


def marks_of(table: Table) -> np.ndarray:
    """How far each count c is above what its ends explain: (c - m) / (c + m), which no clump can take past 1.

    m is the mean of a Poisson count that is not 0, with a factor for each end such that its marks add up to 0.
    """
    if table.counts is None:
        return np.zeros(len(table.ends))
    counts, (row, column) = table.counts, table.ends.T

    def at(log_rate: np.ndarray) -> np.ndarray:
        mean = np.exp(log_rate) / -np.expm1(-np.exp(log_rate))
        return (counts - mean) / (counts + mean)

    log_rate = _mean_by(column, np.log(counts))
    for unit in (row, column) * _FITTING_ROUNDS:
        log_rate += 2 * _mean_by(unit, at(log_rate))  # a mark falls at most half as fast as that rises
    return _centred(at(log_rate), row, column)


def _mean_by(unit: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.bincount(unit, values)[unit] / np.bincount(unit)[unit]


def _centred(marks: np.ndarray, row: np.ndarray, column: np.ndarray) -> np.ndarray:
    for unit in (row, column) * _CENTRING_ROUNDS:
        marks = marks - _mean_by(unit, marks)
    return marks


class Shuffler:
    """Gives a surrogate's links the marks of their column, in a random order and as if they had been fitted there."""

    def __init__(self, table: Table, marks: np.ndarray) -> None:
        (row, self._column), self._squares = table.ends.T, marks @ marks
        # Rare rows have noisier counts, so a mark travels in units of its row's spread.
        self._spread = np.sqrt((np.bincount(row, marks**2) + np.mean(marks**2) + 1e-30) / (np.bincount(row) + 1))
        self._marks = marks / self._spread[row]

    def __call__(self, row: np.ndarray, column: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        row = row[np.argsort(column + rng.random(len(column)))]
        # Real marks add up to 0 at each unit, which closes cycles. These must too, and yet keep their size.
        marks = _centred(self._marks * self._spread[row], row, self._column)
        return row, self._column, marks * np.sqrt(self._squares / (marks @ marks + 1e-20))
