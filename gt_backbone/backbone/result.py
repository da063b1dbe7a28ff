"""The filter's result, and labels from p-values."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gt_backbone.backbone.labelling import Labelling, side_mask
from gt_backbone.backbone.null import Null
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.result import VertexMap
from gt_backbone.runtime.checks import require_choice, require_fraction

CORRECTIONS = (None, "fdr", "bonferroni")
_ROUNDING = 1 + 1e-12
_SETTINGS = ("test", "alpha", "correction", "n_surrogates", "sampler", "network_zscore", "surrogates_needed")


def _level(pvalues: np.ndarray, alpha: float, correction: str | None) -> float:
    """The largest unadjusted p-value that is signal, or would be if one more vertex had it."""
    m = len(pvalues)
    if correction is None or m == 0:
        return alpha
    if correction == "bonferroni":
        return alpha / m
    ranks = np.arange(1, m + 1)
    discoveries = int(ranks[np.sort(pvalues) <= alpha * ranks / m * _ROUNDING].max(initial=0))
    return alpha * min(discoveries + 1, m) / m


@dataclass(frozen=True, eq=False, repr=False)
class Backbone(Labelling):
    """Each vertex of a bipartite graph labelled signal or noise, as `geometric_backbone` returns it.

    Attributes
    ----------
    graph : Graph
    clustering : VertexPropertyMap
        C3 on both sides; NaN below degree 2.
    pvalue, zscore, null_mean : VertexPropertyMap
        Against the vertices of the same side and degree in all surrogates; NaN where not tested.
        ``pvalue`` is unadjusted.
    threshold : VertexPropertyMap
        The C3 that a vertex of this degree must exceed, interpolated for display; NaN where unresolved.
    signal, noise, unresolved : VertexPropertyMap
        One is true on each tested vertex. A vertex is unresolved when there are too few surrogates for any
        C3 to reach the level.
    network_zscore : dict
        For each tested side, its mean C3 against the surrogates' means.
    surrogates_needed : int
        The ``n_surrogates`` at which no vertex is unresolved.
    test, alpha, correction, n_surrogates, sampler
        The settings.
    """

    alpha: float
    correction: str | None
    n_surrogates: int
    sampler: str
    network_zscore: dict[str, float]
    surrogates_needed: int
    _null: Null

    _prefix = "backbone"

    clustering = VertexMap()
    pvalue = VertexMap()
    zscore = VertexMap()
    null_mean = VertexMap()
    threshold = VertexMap()
    unresolved = VertexMap()

    def at(self, alpha: float, correction: str | None = "same") -> "Backbone":
        """The same test at another level, with no new sampling.

        Parameters
        ----------
        alpha : float
        correction : {"same", None, "fdr", "bonferroni"}
            Applied within each side. By default this backbone's is kept.

        Examples
        --------
        >>> backbone = gb.geometric_backbone(gb.datasets.languages(), rng=1)
        >>> bool(backbone.at(0.01).signal.a.sum() < backbone.signal.a.sum())
        True
        """
        alpha = require_fraction("alpha", alpha)
        correction = self.correction if correction == "same" else correction
        require_choice("correction", correction, CORRECTIONS)
        tested, pvalue = self.is_tested, self.values["pvalue"]
        level = np.zeros(self.network.n)
        for side in "AB":
            members = tested & side_mask(self.network.side, side)
            level[members] = _level(pvalue[members], alpha, correction) * _ROUNDING

        class_size = np.bincount(self._null.group)[self._null.group]
        needed = np.zeros(self.network.n)
        needed[tested] = (1 / level[tested] - 1) / class_size
        signal = pvalue <= level
        unresolved = (needed > self.n_surrogates) & ~signal
        threshold = np.full(self.network.n, np.nan)
        if tested.any():
            threshold[tested] = self._null.threshold(level[tested])
        labels = {
            "threshold": np.where(unresolved, np.nan, threshold),
            "signal": signal,
            "noise": tested & ~signal & ~unresolved,
            "unresolved": unresolved,
        }
        return replace(
            self,
            values=self.values | labels,
            alpha=alpha,
            correction=correction,
            surrogates_needed=math.ceil(needed.max()),
        )

    def __str__(self) -> str:
        network = self.network
        lines = [f"Geometric backbone of {network.describe()}"]
        for side, zscore in self.network_zscore.items():
            members = side_mask(network.side, side)
            signal, noise, unresolved = (self.values[k][members].sum() for k in ("signal", "noise", "unresolved"))
            lines.append(
                f"  tested {network.describe_side(side == 'B')}: {signal:,} signal, {noise:,} noise, "
                + (f"{unresolved:,} unresolved, " if unresolved else "")
                + f"{(members & ~self.is_tested).sum():,} untested (degree below 2)"
            )
            if (members & self.is_tested).any():
                mean = self.values["clustering"][members & self.is_tested].mean()
                null = self.values["null_mean"][members & self.is_tested].mean()
                lines.append(f"    whole network: mean C3 {mean:.4g}, {null:.4g} by chance, z = {zscore:.1f}")
        lines.append(
            f"  alpha {self.alpha:g}, {self.correction or 'no'} correction, "
            f"{self.n_surrogates:,} surrogates ({self.sampler})"
        )
        if self.values["unresolved"].any():
            lines.append(f"  resolving every vertex at this level takes n_surrogates={self.surrogates_needed}")
        return "\n".join(lines + [f"  {note}" for note in network.notes])

    def _settings(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SETTINGS} | {"null": self._null.to_lists()}

    @classmethod
    def _reopen(cls, network: Network, values: dict[str, np.ndarray], settings: dict[str, Any]) -> "Backbone":
        null = Null.from_lists(settings["null"])
        return cls(network, values, _null=null, **{name: settings[name] for name in _SETTINGS})
