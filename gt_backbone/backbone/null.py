"""A fixed-size summary of C3 in the surrogates, pooled over the vertices of one side and degree."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from gt_backbone.backbone.blocks import Links
from gt_backbone.graphs.c3 import ClusteringMeter
from gt_backbone.runtime.kernels import kernel

# Equal sums of fractions can round differently, and must still tie.
_TIE = 1 - 1e-10
# Log-ratios to a class's typical value, dense near zero: a hub's null is narrow, a small vertex's wide.
_GRID = np.exp(2e-3 * np.sinh(np.linspace(-9, 9, 127)))


@kernel
def _count(values: np.ndarray, group: np.ndarray, probes: np.ndarray, start: np.ndarray, hits: np.ndarray) -> None:
    """Add each value to the highest probe of its class that it reaches."""
    for i in range(len(values)):
        low, width = start[group[i]], start[group[i] + 1] - start[group[i]]
        while width > 1 and values[i] > 0:
            half = width >> 1
            low += half * (values[i] >= probes[low + half] * _TIE)
            width -= half
        hits[low] += 1


@dataclass(frozen=True, eq=False)
class Classes:
    """Where the null is counted.

    Each tested vertex belongs to a class, ``group``. A class has rising ``probes`` from 0, which begin at
    ``start``: its observed values, so that p-values are exact, and a grid, to draw thresholds.
    """

    tested: np.ndarray
    group: np.ndarray
    is_b: np.ndarray
    centre: np.ndarray
    probes: np.ndarray
    start: np.ndarray
    own_probe: np.ndarray

    @classmethod
    def around(
        cls, tested: np.ndarray, side: np.ndarray, degree: np.ndarray, observed: np.ndarray, pilot: np.ndarray
    ) -> "Classes":
        keys, group = np.unique(2 * degree[tested] + side[tested], return_inverse=True)
        centre = np.bincount(group, pilot[tested]) / np.bincount(group)
        grid = np.c_[0 * centre, np.minimum(np.outer(np.where(centre > 0, centre, 1e-3), _GRID), 1), 1 + 0 * centre]
        owner = np.r_[group, np.repeat(np.arange(len(keys)), grid.shape[1])]
        # Complex numbers sort by real part, then imaginary.
        probes, index = np.unique(owner + 1j * np.r_[observed[tested], grid.ravel()], return_inverse=True)
        start = np.searchsorted(probes.real, np.arange(len(keys) + 1))
        return cls(tested, group, keys % 2 == 1, centre, probes.imag.copy(), start, index[: len(tested)].copy())

    @property
    def size(self) -> np.ndarray:
        return np.bincount(self.group, minlength=len(self.centre))


@dataclass(eq=False)
class Tally:
    """Counts that add up across chains. Moments are about ``centre``, for each class and then each side."""

    hits: np.ndarray
    moments: np.ndarray
    side_moments: np.ndarray

    @classmethod
    def empty(cls, classes: Classes) -> "Tally":
        return cls(np.zeros(len(classes.probes), np.int64), np.zeros((2, len(classes.centre))), np.zeros((2, 2)))

    @classmethod
    def of(cls, classes: Classes, meter: ClusteringMeter, surrogates: Iterable[Links], seed: int = 0) -> "Tally":
        tally = cls.empty(classes)
        for links in surrogates:
            tally.record(classes, meter(*links))
        return tally

    def record(self, classes: Classes, clustering: np.ndarray) -> None:
        values = clustering.take(classes.tested)
        _count(values, classes.group, classes.probes, classes.start, self.hits)
        _add_moments(values, classes.group, classes.centre, classes.is_b, self.moments, self.side_moments)

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.hits + other.hits, self.moments + other.moments, self.side_moments + other.side_moments)

    def __mul__(self, times: int) -> "Tally":
        return Tally(times * self.hits, times * self.moments, times * self.side_moments)


@kernel
def _add_moments(
    values: np.ndarray,
    group: np.ndarray,
    centre: np.ndarray,
    is_b: np.ndarray,
    moments: np.ndarray,
    side_moments: np.ndarray,
) -> None:
    side_sum = np.zeros(2)
    for i in range(len(values)):
        offset = values[i] - centre[group[i]]
        moments[0, group[i]] += offset
        moments[1, group[i]] += offset * offset
        side_sum[int(is_b[group[i]])] += offset
    for side in range(2):
        side_moments[0, side] += side_sum[side]
        side_moments[1, side] += side_sum[side] ** 2


def _zscore(offset: np.ndarray, first: np.ndarray, second: np.ndarray, scale: np.ndarray) -> np.ndarray:
    """From a null's first two moments. One without spread gives 0 on a tie and an infinity otherwise."""
    rounding = (1 - _TIE) * scale
    excess = offset - first
    variance = second - first**2
    spread = np.sqrt(np.where(variance > rounding**2 + (1 - _TIE) * second, variance, 0))
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.abs(excess) <= rounding, 0.0, excess / spread)


@dataclass(frozen=True, eq=False)
class Null:
    """The finished summary: a p-value at every probe, enough to label at any level."""

    group: np.ndarray
    probes: np.ndarray
    start: np.ndarray
    pvalues: np.ndarray

    def threshold(self, level: np.ndarray) -> np.ndarray:
        """For each tested vertex, the C3 above which p is at most its ``level``; NaN if none is."""
        class_level = np.zeros(len(self.start) - 1)
        class_level[self.group] = level
        above = self.pvalues > np.repeat(class_level, np.diff(self.start))
        low = self.start[:-1] + np.maximum(np.add.reduceat(above.astype(int), self.start[:-1]) - 1, 0)
        high = np.minimum(low + 1, self.start[1:] - 1)
        drop = np.log(self.pvalues[low] / self.pvalues[high])
        share = np.log(self.pvalues[low] / class_level) / np.where(drop > 0, drop, np.inf)
        # Short of the next probe, which may be a signal vertex's own value.
        step = np.clip(share, 0, 0.99) * (self.probes[high] - self.probes[low])
        return (self.probes[low] + step)[self.group]

    @classmethod
    def joined(cls, parts: "list[Null]", order: np.ndarray) -> "Null":
        """The classes of all parts, for their vertices taken in this order."""
        widths = [np.diff(part.start) for part in parts]
        firsts = np.cumsum([0, *map(len, widths)])
        group = np.concatenate([part.group + first for part, first in zip(parts, firsts, strict=False)])[order]
        probes, pvalues = (np.concatenate([getattr(part, name) for part in parts]) for name in ("probes", "pvalues"))
        return cls(group, probes, np.cumsum(np.concatenate([[0], *widths])), pvalues)

    def to_lists(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name).tolist() for field in fields(self)}

    @classmethod
    def from_lists(cls, lists: dict[str, Any]) -> "Null":
        return cls(**{k: np.array(v, dtype=int if k in ("group", "start") else float) for k, v in lists.items()})


def conclude(
    classes: Classes, tally: Tally, observed: np.ndarray, n_surrogates: int
) -> tuple[Null, dict[str, np.ndarray], np.ndarray]:
    """The null, each tested vertex's statistics, and the z-score of each side's mean C3."""
    group, widths = classes.group, np.diff(classes.start)
    samples = n_surrogates * classes.size
    reaching = np.repeat(np.cumsum(samples), widths) - np.cumsum(tally.hits) + tally.hits
    pvalues = (1 + reaching) / np.repeat(1 + samples, widths)

    centre = classes.centre[group]
    offset = observed[classes.tested] - centre
    first, second = (tally.moments / samples)[:, group]
    statistics = {
        "pvalue": pvalues[classes.own_probe],
        "zscore": _zscore(offset, first, second, centre + np.abs(first)),
        "null_mean": np.maximum(centre + first, 0),
    }
    is_b = classes.is_b[group]
    side_first, side_second = tally.side_moments / n_surrogates
    side_zscore = _zscore(np.bincount(is_b, offset, 2), side_first, side_second, np.bincount(is_b, centre, 2))
    return Null(group, classes.probes, classes.start, pvalues), statistics, side_zscore
