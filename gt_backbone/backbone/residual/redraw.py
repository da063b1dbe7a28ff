"""Columns redrawn with no preferences: each keeps its total in each stratum, and rows attract as they were fitted.

Only the rows that are likely to be hit are visited one by one, so a draw costs about as much as it has links.
"""

import numpy as np

from gt_backbone.backbone.residual.table import Expectation, Table
from gt_backbone.runtime.kernels import kernel, subroutine

_RARE = 0.15  # expected visits, below which a row's own noise hardly matters


@subroutine
def _rare_row(cumulative: np.ndarray, first: int, rng: np.random.Generator) -> int:
    """One of the rows from ``first`` on, in proportion to its appeal."""
    point = cumulative[first] + rng.random() * (cumulative[-1] - cumulative[first])
    return min(np.searchsorted(cumulative, point, side="right") - 1, len(cumulative) - 2)


@subroutine
def _binomial(trials: int, chance: float, rng: np.random.Generator) -> int:
    """By halving at the median of the trials' uniform draws. numba 0.60's own can loop for ever."""
    count = 0
    while trials > 16:
        lower = (trials + 1) // 2
        median = rng.beta(lower, trials + 1 - lower)
        if median < chance:
            count, trials, chance = count + lower, trials - lower, (chance - median) / (1 - median)
        else:
            trials, chance = lower - 1, chance / median
    for _ in range(trials):
        count += rng.random() < chance
    return count


@kernel
def _draw_presences(
    totals: np.ndarray, appeal: np.ndarray, cumulative: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Pareto sampling: a column takes the rows with the smallest U / (1 - U) / appeal. Return (column, row, 1)."""
    out, filled, taken_by = np.ones((totals.sum(), 3), np.int64), 0, np.full(len(appeal), -1)
    for column, total in enumerate(totals):
        common = len(appeal) - np.searchsorted(appeal[::-1], _RARE * cumulative[-1] / total)
        common = len(appeal) if len(appeal) < 4 * total + common else common
        keys = np.empty(common)
        for row in range(common):
            uniform = rng.random()
            keys[row] = uniform / (1 - uniform) / appeal[row]
        order, rest, used = np.argsort(keys), cumulative[-1] - cumulative[common], 0
        arrival = -np.log1p(-rng.random()) / rest if common < len(appeal) else np.inf
        stop = filled + total
        while filled < stop:
            if used < common and keys[order[used]] < arrival:
                row = order[used]
                used += 1
            else:
                row = _rare_row(cumulative, common, rng)
                arrival -= np.log1p(-rng.random()) / rest
            if taken_by[row] != column:
                out[filled, 0], out[filled, 1], taken_by[row] = column, row, column
                filled += 1
    return out


@kernel
def _draw_counts(
    totals: np.ndarray, appeal: np.ndarray, cumulative: np.ndarray, dispersion: float, rng: np.random.Generator
) -> np.ndarray:
    """A multinomial, with gamma noise of this variance on each appeal. Return (column, row, count)."""
    out, filled = np.ones((np.minimum(totals, len(appeal)).sum(), 3), np.int64), 0
    slot_of, weights = np.full(len(appeal), -1), np.empty(len(appeal))
    for column, total in enumerate(totals):
        common = len(appeal) - np.searchsorted(appeal[::-1], _RARE * cumulative[-1] / total / max(1.0, dispersion))
        mass, left, first = cumulative[-1] - cumulative[common], total, filled
        for row in range(common):
            weights[row] = appeal[row] * (rng.gamma(1 / dispersion, dispersion) + 1e-12 if dispersion > 1e-6 else 1.0)
            mass += weights[row]
        for row in range(common):
            is_last = row == len(appeal) - 1 or weights[row] >= mass
            count = left if is_last or left == 0 else _binomial(left, weights[row] / mass, rng)
            mass, left = mass - weights[row], left - count
            if count:
                out[filled, 0], out[filled, 1], out[filled, 2] = column, row, count
                filled += 1
        for _ in range(left):
            row = _rare_row(cumulative, common, rng)
            if slot_of[row] >= first:
                out[slot_of[row], 2] += 1
            else:
                out[filled, 0], out[filled, 1], slot_of[row] = column, row, filled
                filled += 1
    return out[:filled]


class Redrawer:
    def __init__(self, table: Table, fit: Expectation) -> None:
        self._totals, self._n_rows, self._dispersion = table.totals(1).astype(np.int64), table.shape[0], fit.dispersion
        self._strata = []
        for appeal in fit.appeal.T:
            rows = np.argsort(-appeal, kind="stable")[: np.count_nonzero(appeal)]
            self._strata.append((rows, appeal[rows], np.r_[0, np.cumsum(appeal[rows])]))

    def columns_like(self, owners: np.ndarray, rng: np.random.Generator) -> Table:
        """A table with a new column for each of ``owners``."""
        parts, has_counts = [], self._dispersion >= 0
        for stratum, (rows, *appeal) in enumerate(self._strata):
            totals = self._totals[owners, stratum]
            seen = np.flatnonzero(totals)
            if has_counts:
                column, row, count = _draw_counts(totals[seen], *appeal, self._dispersion, rng).T
            else:
                column, row, count = _draw_presences(totals[seen], *appeal, rng).T
            parts.append((rows[row], seen[column], np.full(len(row), stratum), count.astype(float)))
        row, column, strata, count = map(np.concatenate, zip(*parts, strict=True))
        return Table(row, column, strata, count if has_counts else None, (self._n_rows, len(owners), len(self._strata)))
