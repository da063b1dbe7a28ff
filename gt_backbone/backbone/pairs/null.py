"""The null of what two columns share. Columns of one stratum and degree are exchangeable, so their pairs are pooled."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from gt_backbone.backbone.blocks import Links
from gt_backbone.backbone.chains import NullModel, over_surrogates
from gt_backbone.backbone.pairs.sharing import COUNTED, arranged, scratch, starts, tally_pairs, wedges

# Counting pairs may cost about as much as the swaps do. Past that, some columns stand for their whole class.
_WEDGES_PER_LINK, _LEAST_WEDGES = 8, 50_000


@dataclass(frozen=True, eq=False)
class PairNull:
    """Each unit's class, ``group``, and a row for each pair of classes in a stratum.

    ``cumulants`` are the mean, the variance and the third. ``below`` counts the draws under 0, 1, ... `COUNTED`.
    """

    group: np.ndarray
    first: np.ndarray
    draws: np.ndarray
    cumulants: np.ndarray
    below: np.ndarray

    def row(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        return self.first[np.maximum(one, other)] + np.minimum(one, other)


@dataclass(frozen=True, eq=False)
class _Tallier:
    layout: tuple[np.ndarray, np.ndarray, np.ndarray]
    chosen: np.ndarray
    group: np.ndarray
    first: np.ndarray

    def __call__(self, surrogates: Iterator[Links], seed: int) -> np.ndarray:
        tally, work = np.zeros((self.first[-1] + len(self.first), COUNTED + 4)), scratch(len(self.group))
        for links in surrogates:
            tally_pairs(self.chosen, arranged(*links, *self.layout), self.group, self.first, tally, work)
        return tally


def _columns_to_count(size: np.ndarray, cost: np.ndarray, budget: float) -> np.ndarray:
    """How many of each class. Every class gets the same share of the budget, and leaves what it cannot use."""
    costs = np.sort(cost)
    share = ((budget - np.cumsum(costs) + costs) / np.arange(len(costs), 0, -1)).max()
    return np.clip(np.ceil(size * share / np.maximum(cost, 1)), 1, size).astype(int)


def draw_null(
    ends: np.ndarray,
    stratum: np.ndarray,
    is_column: np.ndarray,
    n_surrogates: int,
    rng: np.random.Generator,
    n_jobs: int | None,
    progress: bool | None,
) -> PairNull:
    """``ends`` are links from a row's unit to a column's. The other arrays have a value for each unit."""
    degree, units = np.bincount(ends.ravel(), minlength=len(stratum)), np.flatnonzero(is_column)
    # Largest first: a column is counted against the earlier ones, so the many small ones are the ones to sample.
    units = units[np.lexsort((-degree[units], stratum[units]))]
    begins = np.r_[True, (np.diff(degree[units]) != 0) | (np.diff(stratum[units]) != 0)]
    group, start = np.cumsum(begins) - 1, np.flatnonzero(begins)
    size, classes = np.bincount(group), np.arange(len(start))
    lowest = np.searchsorted(stratum[units[start]], stratum[units[start]])
    width = classes - lowest + 1
    first = np.cumsum(width) - width - lowest

    rank = np.zeros(len(stratum), np.uint32)
    rank[units] = np.arange(len(units))
    layout = rank, starts(degree[units]), starts(degree * ~is_column)
    taken, tally = size, np.zeros((width.sum(), COUNTED + 4))
    if len(ends):
        model = NullModel.burnt_in(ends, "numba", rng, stratum)
        cost = np.bincount(group, wedges(arranged(*model.links(model.marks), *layout)))
        taken = _columns_to_count(size, cost, max(_LEAST_WEDGES, _WEDGES_PER_LINK * len(ends)))
        chosen = np.flatnonzero(np.arange(len(units)) >= (start + size - taken)[group])
        tallier = _Tallier(layout, chosen, group, first)
        tally = over_surrogates(model, tallier, n_surrogates, rng, n_jobs, progress)

    own = np.repeat(classes, width)
    other = np.arange(len(own)) - first[own]
    draws = float(n_surrogates) * taken[own] * np.where(own == other, size[own] - (taken[own] + 1) / 2, size[other])
    draws = np.maximum(draws, 1)  # a class of one has no pair with itself
    tally[:, 0] = draws - tally[:, : COUNTED + 1].sum(axis=1)
    mean, square, cube = (
        ((tally[:, :COUNTED] * np.arange(COUNTED) ** power).sum(axis=1) + tally[:, COUNTED + power]) / draws
        for power in (1, 2, 3)
    )
    cumulants = np.c_[mean, np.maximum(square - mean**2, 0), cube - 3 * mean * square + 2 * mean**3]
    below = np.c_[np.zeros(len(own)), np.cumsum(tally[:, :COUNTED], axis=1)]
    return PairNull(group[rank], first, draws, cumulants, below)
