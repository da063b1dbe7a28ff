"""How well a filter finds planted noise."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from gt_backbone.backbone.labelling import Labelling
from gt_backbone.backbone.result import Backbone
from gt_backbone.evaluate.inputs import require_result
from gt_backbone.graphs.align import align_labels

PERCENTILES = (50, 60, 70, 80, 85, 90, 95, 99)


def _is_random(result: Labelling, truth: Any) -> np.ndarray:
    """For each tested vertex."""
    values = pd.Series(align_labels(result.network, truth)[result.is_tested])
    if values.empty:
        raise ValueError("no vertex was tested, so there is nothing to score")
    if not values.isin([0, 1]).all():
        raise ValueError("truth must be true or 1 on each geometric vertex, and false or 0 on each random one")
    return ~values.to_numpy(bool)


def _scores(result: Labelling, is_random: np.ndarray) -> dict[str, float]:
    called = result.values["noise"][result.is_tested]
    hits, positives = int((called & is_random).sum()), int(called.sum() + is_random.sum())
    return {
        "f_score": 2 * hits / positives if positives else np.nan,
        "true_positives": hits,
        "false_positives": int((called & ~is_random).sum()),
        "false_negatives": int((~called & is_random).sum()),
    }


def f_score(result: Labelling, truth: Any = "geometric") -> float:
    """2 TP / (2 TP + FP + FN) over the tested vertices, with noise as the positive class.

    An unresolved vertex is not called noise. With no noise, planted or called, the score is NaN.

    Parameters
    ----------
    result : Backbone or Mixture
    truth : VertexPropertyMap, str, Series, dict or array_like
        True on the geometric vertices. By default ``vp.geometric``, which `generate_mixture` sets.

    Examples
    --------
    >>> g = gb.generate_mixture(beta=3, rng=1)
    >>> gb.evaluate.f_score(gb.geometric_backbone(g, n_surrogates=100, rng=1), g.vp.geometric) > 0.9
    True
    """
    if not isinstance(result, Labelling):
        raise TypeError(f"expected a Backbone or a Mixture, not {type(result).__name__}")
    return _scores(result, _is_random(result, truth))["f_score"]


def f_score_curve(
    result: Backbone, truth: Any = "geometric", *, percentiles: Sequence[float] = PERCENTILES
) -> pd.DataFrame:
    """`f_score` at several percentiles of the null, with the backbone's correction and no new sampling.

    Parameters
    ----------
    result : Backbone
    truth
        As in `f_score`.
    percentiles : sequence of float
        95 stands for ``alpha=0.05``.

    Returns
    -------
    DataFrame
        ``percentile``, ``f_score``, ``true_positives``, ``false_positives`` and ``false_negatives``.

    Examples
    --------
    >>> backbone = gb.geometric_backbone(gb.generate_mixture(200, 100, 100, rng=1), n_surrogates=100, rng=1)
    >>> gb.evaluate.f_score_curve(backbone).true_positives.is_monotonic_increasing
    True
    """
    require_result(result, Backbone)
    if len(percentiles) == 0 or not all(1 <= percentile < 100 for percentile in percentiles):
        raise ValueError(f"percentiles must be from 1 to below 100, as in 95 for alpha=0.05, not {percentiles!r}")
    is_random = _is_random(result, truth)
    return pd.DataFrame(
        {"percentile": percentile} | _scores(result.at((100 - percentile) / 100), is_random)
        for percentile in percentiles
    )
