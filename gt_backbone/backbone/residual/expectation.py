"""What the degrees in each stratum put in each cell, and the scale that evens out the rest."""

from functools import cache
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from gt_backbone.backbone.blocks import split_into_blocks
from gt_backbone.backbone.table import Table

_FITTING_ROUNDS = 20
_UNSEEN = 0.1  # of the noise's own strongest component; weaker ones of the expectation are left out
_LEAST_VARIANCE = 1e-6  # of a mark, so that rounding is never magnified into a pattern


class Expectation(NamedTuple):
    """A cell's residual is its value times its two scales, less ``cells`` and less ``rows @ columns.T``."""

    row_scale: np.ndarray
    column_scale: np.ndarray
    cells: sp.csr_array  # a row for each of the table's columns
    rows: np.ndarray
    columns: np.ndarray

    @classmethod
    def of(cls, table: Table, marks: np.ndarray) -> "Expectation":
        """Small and dense blocks are held cell by cell, and the others as factors, so memory follows the links."""
        forced, blocks = split_into_blocks(table.ends, table.stratum)
        cells, factors = [(*forced, np.ones(len(forced[0])))], [[np.empty((0, n))] for n in table.shape]
        variance = np.bincount(table.ends.ravel()) * (np.mean(marks**2) + _LEAST_VARIANCE)
        fitted = cache(_soft_configuration)  # small blocks repeat
        for block, links in blocks:
            links, units = block.complement(links) if block.marks_gaps else links, (block.rows, block.columns)
            (degree, row, n_rows), (other, column, n_columns) = (
                np.unique(np.bincount(ends), return_inverse=True, return_counts=True) for ends in links
            )
            p = fitted(*(tuple(one.tolist()) for one in (degree, n_rows, other, n_columns)))
            variance[block.rows] += (p * (1 - p) @ n_columns)[row]
            variance[block.columns] += (n_rows @ (p * (1 - p)))[column]
            if len(row) * len(column) <= 4 * len(links[0]) + sum(table.shape):
                cells.append(
                    (block.rows.repeat(len(column)), np.tile(block.columns, len(row)), p[row][:, column].ravel())
                )
                continue
            row_weight, column_weight = np.sqrt(n_rows / degree), np.sqrt(n_columns / other)
            left, sizes, right = np.linalg.svd(p * row_weight[:, None] * column_weight, full_matrices=False)
            is_seen = sizes > _UNSEEN * np.sqrt(np.array(block.shape) / len(links[0])).sum()
            parts = ((left * sizes).T[is_seen] / row_weight)[:, row], (right[is_seen] / column_weight)[:, column]
            for axis, part in enumerate(parts):
                factors[axis].append(np.zeros((len(part), table.shape[axis])))
                factors[axis][-1][:, table.place[units[axis]]] = part

        scales = []
        for ends, size in zip(map(np.unique, table.ends.T), table.shape, strict=True):
            total = np.bincount(table.place[ends], variance[ends], size)
            # Without the mean, a chance meeting of two rare vertices would outweigh all else.
            scales.append(np.sqrt(2 * np.sqrt(total.sum()) / (total + total[total > 0].mean())))
        row, column, p = (np.concatenate(one) for one in zip(*cells, strict=True))
        row, column = table.place[row], table.place[column]
        held = sp.csr_array((p * scales[0][row] * scales[1][column], (column, row)), shape=table.shape[::-1])
        u, v = ((np.concatenate(factor) * scale).T.copy() for factor, scale in zip(factors, scales, strict=True))
        return cls(scales[0], scales[1], held, u, v)


def _soft_configuration(*classes: tuple[int, ...]) -> np.ndarray:
    """p = xy / (1 + xy) between the distinct degrees of the rows and of the columns, each given with their numbers."""
    degree, n_rows, other, n_columns = map(np.array, classes)
    x, y = degree / (degree @ n_rows), other.astype(float)
    for _ in range(_FITTING_ROUNDS):  # matching the odds of a link is quick for full rows as for empty ones
        for own, wanted, opposite, number in ((x, degree, y, n_columns), (y, other, x, n_rows)):
            absent = 1 / (1 + own[:, None] * opposite)
            own[:] = wanted / (number.sum() - wanted) * (absent @ number) / (absent @ (number * opposite))
    return 1 - 1 / (1 + x[:, None] * y)
