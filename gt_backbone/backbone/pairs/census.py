"""The real pairs of a projection, by kind. A kind has two degrees and a number shared, and so one p-value."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy.sparse as sp

from gt_backbone.backbone.pairs.null import PairNull
from gt_backbone.backbone.pairs.sharing import (
    COUNTED,
    Lists,
    arranged,
    count_kinds,
    list_pairs,
    scratch,
    starts,
    wedges,
)
from gt_backbone.backbone.pairs.tails import fitted_tail, within_the_draws
from gt_backbone.runtime.limits import require_memory

_WEDGES_PER_CALL = 50_000_000  # Ctrl-C arrives only between calls
_KINDS_AT_ONCE = 200_000
_BYTES_PER_PAIR = 100


class Columns(NamedTuple):
    """The linked columns, sorted by profile: a profile is the class that a column has in each stratum."""

    vertex: np.ndarray
    lists: Lists
    borders: np.ndarray  # of the profiles
    classes: sp.csr_array  # of each profile in each stratum, from 1

    @classmethod
    def of(cls, row: np.ndarray, owner: np.ndarray, units: pd.DataFrame) -> "Columns":
        """From links between a row's unit and a vertex, and each column unit's vertex, stratum and group."""
        vertex, column = np.unique(units.vertex, return_inverse=True)
        classes = sp.csr_array((units.group + 1, (column, units.stratum)))
        keys = np.array([one.tobytes() for one in np.split(classes.data, classes.indptr[1:-1])], dtype=object)
        _, first, profile = np.unique(keys, return_index=True, return_inverse=True)
        order, column = np.argsort(profile, kind="stable"), np.searchsorted(vertex, owner)
        degree, rank = np.bincount(column, minlength=len(vertex)), np.argsort(order).astype(np.uint32)
        lists = arranged(row, column, rank, starts(degree[order]), starts(np.bincount(row)))
        return cls(vertex[order], lists, starts(np.bincount(profile)).astype(np.int64), classes[first])

    @property
    def bases(self) -> np.ndarray:
        """Where each profile's kinds begin: it has one for each number that it could share."""
        return starts(np.diff(self.lists.column_start)[self.borders[:-1]] + 1).astype(np.int64)

    def spans(self) -> Iterator[list[tuple[int, int]]]:
        """For each profile, its columns in runs of bounded work."""
        cuts = np.flatnonzero(np.diff(np.cumsum(wedges(self.lists)) // _WEDGES_PER_CALL)) + 1
        for first, last in zip(self.borders[:-1].tolist(), self.borders[1:].tolist(), strict=True):
            inner = cuts[np.searchsorted(cuts, first) : np.searchsorted(cuts, last)].tolist()
            yield list(zip([first, *inner], [*inner, last], strict=True))


def _kinds(columns: Columns, may_be_apart: np.ndarray) -> Iterator[np.ndarray]:
    """Columns of the profile, the other's, what they share, and the number of such pairs."""
    bases, size = columns.bases, np.diff(columns.borders)
    base, work = np.repeat(bases[:-1], size), scratch(len(columns.vertex))
    repeats, kinds = np.zeros((2, bases[-1] + 1), np.int64)
    for own, spans in enumerate(columns.spans()):
        n_kinds = 0
        for span in spans:
            n_kinds = count_kinds(span, columns.lists, base, repeats, kinds, n_kinds, work)
        seen = kinds[:n_kinds]
        other, count = np.searchsorted(bases, seen, side="right") - 1, repeats[seen]
        repeats[seen] = 0
        yield np.array([np.full(n_kinds, own), other, seen - bases[other], count])
        if may_be_apart[own]:
            pairs = np.r_[size[:own] * size[own], size[own] * (size[own] - 1) // 2]
            pairs -= np.bincount(other, count, own + 1).astype(np.int64)
            other = np.flatnonzero(may_be_apart[: own + 1] & (pairs > 0))
            yield np.array([np.full(len(other), own), other, 0 * other, pairs[other]])


def _batched(parts: Iterator[np.ndarray]) -> Iterator[np.ndarray]:
    batch, size = [np.empty((4, 0), np.int64)], 0
    for part in parts:
        if size > _KINDS_AT_ONCE:
            yield np.hstack(batch)
            batch, size = [], 0
        batch.append(part)
        size += part.shape[1]
    yield np.hstack(batch)


def _tested(
    kinds: np.ndarray, columns: Columns, null: PairNull, certain: np.ndarray, signed: bool
) -> dict[str, np.ndarray]:
    """The cumulants of the strata add. Where a pair meets in one stratum only, the draws can also be counted."""
    own, other, shared, repeats = kinds
    first, second = columns.classes[own], columns.classes[other]
    first, second = first.multiply(second > 0), second.multiply(first > 0)
    rows, n_strata = null.row(first.data - 1, second.data - 1), np.diff(first.indptr)

    def total(values: np.ndarray) -> np.ndarray:
        return np.bincount(np.repeat(np.arange(len(own)), n_strata), values, len(own))

    mean, variance, third = map(total, null.cumulants[rows].T)
    weights = null.cumulants[rows, 1] + 1 / null.draws[rows]
    draws = np.divide(total(weights), total(weights / null.draws[rows]), out=np.ones(len(own)), where=n_strata > 0)
    counted = np.flatnonzero((n_strata == 1) & (shared < COUNTED))
    row = rows[first.indptr[counted]]

    pvalue, sign = fitted_tail(shared, mean, variance, third, draws), np.ones(len(own), np.int16)
    hits = null.draws[row] - null.below[row, shared[counted]]
    pvalue[counted] = within_the_draws(pvalue[counted], hits, null.draws[row])
    if signed:
        lower = fitted_tail(-shared, -mean, variance, -third, draws)
        lower[counted] = within_the_draws(lower[counted], null.below[row, shared[counted] + 1], null.draws[row])
        pvalue, sign = np.minimum(2 * np.minimum(pvalue, lower), 1), np.where(lower < pvalue, -sign, sign)
    constant = total(certain[first.indices])
    table = {"own": own, "other": other, "shared": shared, "repeats": repeats}
    table |= {"weight": shared + constant, "expected": mean + constant, "pvalue": pvalue, "sign": sign}
    return {name: column[pvalue < 1] for name, column in table.items()}


@dataclass(frozen=True, eq=False)
class Census:
    """A row of ``table`` for each kind that some level could keep. Pairs are listed only when one does."""

    columns: Columns
    table: dict[str, np.ndarray]

    @classmethod
    def of(cls, columns: Columns, null: PairNull, certain: np.ndarray, signed: bool) -> "Census":
        """``certain`` is the number of rows that all columns of each stratum have, and that the lists leave out."""
        classes = columns.classes
        # Sharing nothing has a chance of at least 1 less the mean, which is highest with a stratum's largest class.
        largest = np.full(classes.shape[1], np.iinfo(np.int64).max)
        np.minimum.at(largest, classes.indices, classes.data)
        own, top = classes.data - 1, largest[classes.indices] - 1
        most = np.where(own == top, np.inf, null.cumulants[null.row(own, top), 0])
        may_be_apart = signed & (np.add.reduceat(most, classes.indptr[:-1]) > 0.4)
        parts = [_tested(kinds, columns, null, certain, signed) for kinds in _batched(_kinds(columns, may_be_apart))]
        return cls(columns, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]})

    @property
    def n_tests(self) -> int:
        return len(self.columns.vertex) * (len(self.columns.vertex) - 1) // 2

    def pairs(self, kept: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The pairs of vertices of these rising rows of the table, and each one's row."""
        columns, table, bases = self.columns, self.table, self.columns.bases
        total, size = int(table["repeats"][kept].sum()), np.diff(columns.borders)
        require_memory(total * _BYTES_PER_PAIR, f"a backbone of {total:,} pairs")
        base, profile = np.repeat(bases[:-1], size), np.repeat(np.arange(len(size)), size)
        found, n_found, wanted, work = np.empty((total, 3), np.int32), 0, np.full(bases[-1], -1), scratch(len(base))
        by_profile = np.split(kept, np.searchsorted(table["own"][kept], np.arange(1, len(size))))
        for rows, spans in zip(by_profile, columns.spans(), strict=True):
            other, shared = table["other"][rows], table["shared"][rows]
            strangers = np.flatnonzero(np.isin(profile, other[shared == 0])) if not shared.all() else other[:0]
            wanted[bases[other] + shared] = rows
            for span in spans if len(rows) else ():
                n_found = list_pairs(span, columns.lists, base, wanted, strangers, found, n_found, work)
            wanted[bases[other] + shared] = -1
        return np.sort(columns.vertex.astype(np.int32)[found[:, :2]], axis=1), found[:, 2]
