"""The filter's result, and labels from p-values."""

import math
from dataclasses import dataclass, fields, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from graph_tool import VertexPropertyMap
from scipy.special import ndtr

from gt_backbone.backbone.corrections import corrected_level, require_level
from gt_backbone.backbone.labelling import Labelling, side_mask
from gt_backbone.backbone.null import Null
from gt_backbone.graphs.network import Network
from gt_backbone.graphs.result import VertexMap


class Description(NamedTuple):
    """All in which the tests' results differ."""

    title: str
    column: str  # the statistic's name in tables and stored maps
    short_name: str
    axis_labels: tuple[str, str]  # long and short
    fits_tails: bool  # so that no vertex is unresolved
    has_a_null_for_each_degree: bool  # so that one line divides the statistic's signal from its noise


_DESCRIPTIONS = {
    "c3": Description("Geometric", "clustering", "C3", ("bipartite clustering C3", "C3"), False, True),
    "residual": Description(
        "Residual", "statistic", "statistic", ("z-score of the residuals' 4-cycles", "z-score"), True, False
    ),
}


@dataclass(frozen=True, eq=False, repr=False)
class Backbone(Labelling):
    """Each vertex of a bipartite graph labelled signal or noise, by `geometric_backbone` or `residual_backbone`.

    Attributes
    ----------
    graph : Graph
    statistic : VertexPropertyMap
        What was tested; NaN below degree 2.
    clustering : VertexPropertyMap
        The C3 test's name for it. It covers both sides.
    pvalue, zscore, null_mean : VertexPropertyMap
        Against the vertices of the same side and degree in all surrogates; NaN where not tested.
        ``pvalue`` is unadjusted.
    threshold : VertexPropertyMap
        The value that a vertex like this must exceed, interpolated for display; NaN where unresolved.
    signal, noise, unresolved : VertexPropertyMap
        One is true on each tested vertex. A vertex is unresolved when there are too few surrogates for any
        C3 to reach the level.
    powerless : VertexPropertyMap
        The noise vertices that no arrangement of their links could have made signal.
    network_zscore : dict
        For each tested side, its mean against the surrogates' means.
    surrogates_needed : int
        The ``n_surrogates`` at which no vertex is unresolved.
    test, alpha, correction, n_surrogates, sampler, method
        The settings.
    data : str
        What the test saw, such as "presence and absence".
    """

    alpha: float
    correction: str | None
    n_surrogates: int
    sampler: str
    network_zscore: dict[str, float]
    surrogates_needed: int
    _null: Null
    method: str = "c3"
    data: str = "presence and absence"

    _prefix = "backbone"

    clustering = VertexMap()
    pvalue = VertexMap()
    zscore = VertexMap()
    null_mean = VertexMap()
    threshold = VertexMap()
    unresolved = VertexMap()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(_upgraded(state))

    @property
    def description(self) -> Description:
        """:meta private:"""
        return _DESCRIPTIONS[self.method]

    @property
    def statistic(self) -> VertexPropertyMap:
        return self.network.vertex_map(self.values[self.description.column])

    def _levels(self, alpha: float, correction: str | None) -> np.ndarray:
        level = np.zeros(self.network.n)
        for side in "AB":
            members = self.is_tested & side_mask(self.network.side, side)
            level[members] = corrected_level(self.values["pvalue"][members], alpha, correction, int(members.sum()))
        return level

    @property
    def _is_powerless(self) -> np.ndarray:
        least = np.zeros(self.network.n)
        least[self.is_tested] = self._null.pvalues[self._null.start[1:] - 1][self._null.group]
        return self.values["noise"] & (least > self._levels(self.alpha, self.correction))

    @property
    def powerless(self) -> VertexPropertyMap:
        return self.network.vertex_map(self._is_powerless)

    def to_frame(self) -> pd.DataFrame:
        """A row for each visible vertex, indexed by vertex: name, side, degree and the maps."""
        frame = super().to_frame()
        frame["powerless"] = self._is_powerless
        return frame

    def summary(self) -> pd.Series:
        """The sizes, the counts of labels and a ``pvalue`` for the whole network, as one row of a table of networks.

        That p-value is the normal tail of ``zscore``; of the higher side, and doubled, if both were tested.

        Examples
        --------
        >>> int(gb.geometric_backbone(gb.datasets.southern_women(), rng=1).summary().links)
        89
        """
        network, zscore = self.network, max(self.network_zscore.values())
        n_b = int(side_mask(network.side, "B").sum())
        labels = {name: self.values[name] for name in ("signal", "noise", "unresolved")}
        labels |= {"powerless": self._is_powerless, "untested": self.on_tested_side & ~self.is_tested}
        sizes = {"n_a": network.n - n_b, "n_b": n_b, "links": len(network.edges)}
        settings = {"method": self.method, "test": self.test, "alpha": self.alpha, "correction": self.correction}
        pvalue = min(1.0, len(self.network_zscore) * float(ndtr(-zscore)))
        counts = {name: int(members.sum()) for name, members in labels.items()}
        return pd.Series(sizes | settings | counts | {"zscore": zscore, "pvalue": pvalue}, dtype=object)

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
        correction = self.correction if correction == "same" else correction
        alpha = require_level(alpha, correction)
        tested, pvalue = self.is_tested, self.values["pvalue"]
        level = self._levels(alpha, correction)

        class_size = np.bincount(self._null.group)[self._null.group]
        needed = np.zeros(self.network.n)
        if not self.description.fits_tails:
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
        network, description = self.network, self.description
        lines = [f"{description.title} backbone of {network.describe()}"]
        for side, zscore in self.network_zscore.items():
            members = side_mask(network.side, side)
            signal, noise, unresolved = (self.values[k][members].sum() for k in ("signal", "noise", "unresolved"))
            lines.append(
                f"  tested {network.describe_side(side == 'B')}: {signal:,} signal, {noise:,} noise, "
                + (f"{unresolved:,} unresolved, " if unresolved else "")
                + f"{(members & ~self.is_tested).sum():,} untested (degree below 2)"
            )
            if powerless := self._is_powerless[members].sum():
                lines.append(
                    f"    {powerless:,} of the noise are powerless: no arrangement of their links could be signal"
                )
            if (members & self.is_tested).any():
                name, mean = description.short_name, self.values[description.column][members & self.is_tested].mean()
                null = self.values["null_mean"][members & self.is_tested].mean()
                lines.append(f"    whole network: mean {name} {mean:.4g}, {null:.4g} by chance, z = {zscore:.1f}")
        lines.append(
            f"  alpha {self.alpha:g}, {self.correction or 'no'} correction, "
            f"{self.n_surrogates:,} surrogates ({self.sampler}) of {self.data}"
        )
        if self.values["unresolved"].any():
            lines.append(f"  resolving every vertex at this level takes n_surrogates={self.surrogates_needed}")
        return "\n".join(lines + [f"  {note}" for note in network.notes])

    def _settings(self) -> dict[str, Any]:
        names = [field.name for field in fields(self) if field.name not in ("network", "values", "_null")]
        return {name: getattr(self, name) for name in names} | {"null": self._null.to_lists()}

    @classmethod
    def _reopen(cls, network: Network, values: dict[str, np.ndarray], settings: dict[str, Any]) -> "Backbone":
        null = Null.from_lists(settings.pop("null"))
        return cls(network, values, _null=null, **_upgraded(settings))


def _upgraded(settings: dict[str, Any]) -> dict[str, Any]:
    """Format 2's residual test drew from a fitted model, and described its data under ``sampler``."""
    if settings.get("method") == "residual" and "data" not in settings:
        return settings | {"sampler": "fitted model", "data": settings["sampler"]}
    return settings
