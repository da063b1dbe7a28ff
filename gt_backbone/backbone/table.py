"""A network as a table whose columns are the tested side."""

from typing import NamedTuple

import numpy as np

from gt_backbone.graphs.network import Network
from gt_backbone.runtime.checks import examples

MAX_STRATA = 100_000


class Table(NamedTuple):
    """Links join units: a unit is a row, or a column, within one stratum. They are sorted by their column's unit."""

    ends: np.ndarray
    counts: np.ndarray | None
    place: np.ndarray  # each unit's row or column
    stratum: np.ndarray  # of each unit
    shape: tuple[int, int]

    @classmethod
    def of(cls, network: Network, is_b: bool) -> "Table":
        """With that side in the columns. Parallel edges of one stratum add up, or count once without weights."""
        entries, n_columns = network.entries, int(np.sum(network.side == is_b))
        weight, stratum = (None, None) if entries is None else (entries.weight, entries.stratum)
        ends = (network.edges if entries is None else network.edges[entries.link])[:, :: 1 if is_b else -1]
        stratum = np.zeros(len(ends), int) if stratum is None else stratum
        if (n_strata := stratum.max() + 1) > MAX_STRATA:
            raise ValueError(f"{n_strata:,} strata are past the limit of {MAX_STRATA:,}: give sites, years or layers")
        if weight is not None and (odd := examples(weight[~((weight >= 1) & (weight % 1 == 0) & (weight < 2**53))])):
            raise ValueError(
                f"the weights must be counts, whole numbers of 1 or more, not {odd}: "
                "rates and shares have another noise, so give the visits themselves, or test presence and absence"
            )
        units, unit = np.unique((ends * n_strata + stratum[:, None]).ravel(), return_inverse=True)
        keys, link = np.unique(unit[1::2] * len(units) + unit[::2], return_inverse=True)
        counts = None if weight is None else np.bincount(link, weight)
        place, shape = network.rank_in_side[units // n_strata], (network.n - n_columns, n_columns)
        return cls(np.column_stack(np.divmod(keys, len(units))[::-1]), counts, place, units % n_strata, shape)

    def classes(self, columns: np.ndarray) -> np.ndarray:
        """A number for each of these columns, shared by those that have the same null."""
        if self.counts is not None:
            return np.arange(len(columns))
        strata: dict[int, list[int]] = {}
        for column, stratum in zip(*(one[self.ends[:, 1]].tolist() for one in (self.place, self.stratum)), strict=True):
            strata.setdefault(column, []).append(stratum)
        numbers: dict[tuple[int, ...], int] = {}
        return np.array([numbers.setdefault(tuple(strata[column]), len(numbers)) for column in columns.tolist()], int)
