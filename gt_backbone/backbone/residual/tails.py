"""P-values from samples of two nulls, as fine as a correction for thousands of tests needs."""

import numpy as np
from scipy.stats import norm

from gt_backbone.backbone.null import Null

_TAIL = 10  # beyond the tenth-highest value of a null, its tail is fitted
_SHAPE = 0.15  # of that Pareto tail. A sum of squares has an exponential one, and this errs toward higher p-values
_TIE = 1e-7
_DISPLAYED = np.r_[0, 0.3, 0.5, 1 - np.geomspace(0.3, 1e-4, 25)]


def _slack(null: np.ndarray) -> float:
    return _TIE * (1 + abs(null[-1]))


def tail_probability(null: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The chance of each value or more. ``null`` is sorted."""
    counted = (1 + len(null) - np.searchsorted(null, values - _slack(null))) / (1 + len(null))
    start = null[-1 - _TAIL]
    scale = (null[-_TAIL:].mean() - start) * (1 - _SHAPE) + _slack(null)
    # Past the highest value, so that the fit only ever refines the smallest count.
    beyond = np.maximum(values - null[-1] - _slack(null), 0) / max(
        scale + _SHAPE * (null[-1] - start), 0.3 * null.std()
    )
    return counted * (1 + _SHAPE * beyond) ** (-1 / _SHAPE)


def summarised(
    group: np.ndarray, observed: np.ndarray, alone: list[np.ndarray], together: list[np.ndarray]
) -> tuple[Null, dict[str, np.ndarray]]:
    """From each class's two samples, of which the less surprised one counts."""
    statistics = {name: np.empty(len(group)) for name in ("pvalue", "zscore", "null_mean")}
    members = np.split(np.argsort(group, kind="stable"), np.cumsum(np.bincount(group)))[:-1]
    all_probes, all_pvalues = [], []
    for own, nulls in zip(members, zip(map(np.sort, alone), map(np.sort, together), strict=True), strict=True):
        top = max(null[-1] for null in nulls)
        further = top + max(null.std() for null in nulls) * np.geomspace(1, 100, 5)
        probes = np.unique(np.concatenate([observed[own], further, *(np.quantile(null, _DISPLAYED) for null in nulls)]))
        # Where the best arrangement has come up again and again, nothing beyond it can be reached.
        if nulls[0][-1] - nulls[0][-5] < _slack(nulls[0]):
            probes = probes[probes <= max(nulls[0][-1], observed[own].max())]
        pvalues = np.maximum(*(tail_probability(null, probes) for null in nulls))
        statistics["pvalue"][own] = pvalues[np.searchsorted(probes, observed[own])]
        statistics["null_mean"][own] = nulls[0].mean()
        statistics["zscore"][own] = (observed[own] - nulls[0].mean()) / max(nulls[0].std(), _slack(nulls[0]))
        all_probes.append(probes)
        all_pvalues.append(pvalues)
    start = np.r_[0, np.cumsum([len(probes) for probes in all_probes], dtype=int)]
    return Null(group, np.concatenate([[], *all_probes]), start, np.concatenate([[], *all_pvalues])), statistics


def network_zscore(observed: np.ndarray, tables: np.ndarray) -> float:
    """The normal score of the p-value of the mean statistic, each vertex in units of its own spread."""
    everything = np.r_[observed[None], tables]
    means = ((everything - everything.mean(axis=0)) / (everything.std(axis=0) + _TIE)).mean(axis=1)
    return float(norm.isf(np.clip(tail_probability(np.sort(means[1:]), means[:1])[0], 1e-300, 0.99)))
